"""What Parquet and Feather have in common: parts with types of their own, and pandas' notes on them."""

import json
from bisect import bisect_right

import pyarrow as pa

from resample_fast.batch._files.errors import FileError, first_line, quoted
from resample_fast.batch._files.locations import Location
from resample_fast.batch._files.names import require_distinct
from resample_fast.batch._files.parts import Parts
from resample_fast.batch._files.source import Source


class TypedSource(Source):
    _part_starts: list[int]  # each part's first row

    def _set_columns(self, parts: Parts, schema: pa.Schema, first: pa.Schema, target: str | None) -> None:
        """``schema`` holds the values of every part, and ``first`` is the first part's own."""
        self.path, self._parts = parts.path, parts.files
        self._partitions = {
            name: values for name, values in parts.partition_columns().items() if name not in schema.names
        }
        for name, values in self._partitions.items():
            schema = schema.append(pa.field(name, values.type))
        self.index_columns, metadata = _pandas_metadata(first, schema)
        self.schema = self.cell_schema = schema.with_metadata(metadata | _geometry_metadata(first))
        self.categorical_columns = _pandas_categories(first)
        self.target = None if target is None else self.find_column(target)
        self.notes = [f"{len(self._parts)} parts"] if len(self._parts) > 1 else []

    def describe(self, column: str) -> str:
        origin = ", from the folder names" if column in self._partitions else ""
        return f"{self.schema.field(column).type}{origin}"

    def locate(self, row: int) -> str:
        part = bisect_right(self._part_starts, row) - 1
        return f"{self._parts[part]}, row {row - self._part_starts[part] + 1}"

    def _conformed(self, batch: pa.RecordBatch, part: int, schema: pa.Schema) -> pa.RecordBatch:
        """A part's rows with the columns and types of ``schema``."""
        if batch.schema.equals(schema):
            return batch
        columns = []
        for field in schema:
            if field.name in self._partitions:
                columns.append(pa.repeat(self._partitions[field.name][part], len(batch)))
                continue
            try:
                columns.append(batch.column(field.name).cast(field.type))
            except pa.ArrowInvalid as error:
                raise FileError(
                    f"{self._parts[part]}: column {quoted(field.name)} does not fit {field.type}, which it "
                    f"has in other parts: {first_line(error)}"
                ) from error
        return pa.RecordBatch.from_arrays(columns, schema=schema)


def common_schema(parts: list[Location], schemas: list[pa.Schema]) -> pa.Schema:
    """The first part's columns, in types that hold the values of every part."""
    common = schemas[0]
    for part, schema in zip(parts, schemas, strict=True):
        require_distinct(schema.names, part)
        if unshared := sorted(set(schema.names) ^ set(common.names)):
            raise FileError(f"only one of {parts[0]} and {part} has the columns {quoted(unshared)}")
        try:
            common = pa.unify_schemas([common, schema], promote_options="permissive")
        except (pa.ArrowInvalid, pa.ArrowTypeError) as error:
            raise FileError(f"the types in {part} differ from earlier parts: {first_line(error)}") from error
    for part, schema in zip(parts, schemas, strict=True):
        if rounded := [f.name for f in schema if _decimals(f.type) > _decimals(common.field(f.name).type)]:
            raise FileError(
                f"the columns {quoted(rounded)} hold decimals in {part} and floats in another part, so some "
                "would be rounded: save every part with one type"
            )
    return pa.schema(field.with_type(_gatherable(field.type, len(parts))) for field in common)


def _decimals(type: pa.DataType) -> int:
    """How many decimal types are in this one, which may be nested."""
    return pa.types.is_decimal(type) + sum(_decimals(type.field(i).type) for i in range(type.num_fields))


def _gatherable(type: pa.DataType, part_count: int) -> pa.DataType:
    # Several parts can have more levels than the 8-bit codes of each can number.
    if pa.types.is_dictionary(type) and part_count > 1:
        return with_wide_codes(type)
    # Arrow cannot take rows from views. Parquet stores both forms alike.
    if pa.types.is_string_view(type):
        return pa.large_string()
    if pa.types.is_dictionary(type) and pa.types.is_string_view(type.value_type):
        return pa.dictionary(type.index_type, pa.large_string(), type.ordered)
    return pa.large_binary() if pa.types.is_binary_view(type) else type


def with_wide_codes(type: pa.DictionaryType) -> pa.DictionaryType:
    return pa.dictionary(pa.int32(), _gatherable(type.value_type, 1), type.ordered)


def _geometry_metadata(first: pa.Schema) -> dict[bytes, bytes]:
    """GeoParquet's note, without which shapes are mere bytes. What it says of the rows is no longer true."""
    if b"geo" not in (first.metadata or {}):
        return {}
    note = json.loads(first.metadata[b"geo"])
    for column in note.get("columns", {}).values():
        column.pop("bbox", None)
        column["geometry_types"] = []
    return {b"geo": json.dumps(note).encode()}


def _pandas_categories(schema: pa.Schema) -> list[str]:
    """Arrow reads categories of numbers back as plain numbers, so only pandas' note tells them apart."""
    columns = (schema.pandas_metadata or {}).get("columns", [])
    marked = {column.get("field_name") for column in columns if column.get("pandas_type") == "categorical"}
    return [f.name for f in schema if f.name in marked and not pa.types.is_dictionary(f.type)]


def _pandas_metadata(first: pa.Schema, common: pa.Schema) -> tuple[list[str], dict[bytes, bytes]]:
    """The stored index columns, and the metadata that stays true when rows are added or removed."""
    pandas = first.pandas_metadata
    if pandas is None:
        return [], {}
    # A RangeIndex is no column but a description, which holds the old row count.
    pandas["index_columns"] = [name for name in pandas["index_columns"] if isinstance(name, str)]
    # pandas would force its old type on a column that is widened, or read from the folder names.
    retyped = set(common.names) - {
        field.name
        for field in first
        if field.type == common.field(field.name).type or pa.types.is_dictionary(field.type)
    }
    pandas["columns"] = [
        column
        for column in pandas["columns"]
        if column.get("field_name") not in retyped - set(pandas["index_columns"])
    ]
    attrs = {key: value for key, value in first.metadata.items() if key == b"PANDAS_ATTRS"}
    return pandas["index_columns"], {b"pandas": json.dumps(pandas).encode(), **attrs}
