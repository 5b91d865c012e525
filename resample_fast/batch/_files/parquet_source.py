"""A Parquet file, or a folder of them, as one table."""

import json
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import accumulate, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from resample_fast.batch._files.errors import FileError, first_line, quoted
from resample_fast.batch._files.names import require_distinct
from resample_fast.batch._files.parquet_parts import list_parts, partition_columns
from resample_fast.batch._files.row_store import RowStore
from resample_fast.batch._files.source import Source, rows_per_batch

# With a buffer, and without pre_buffer, Arrow reads page by page instead of loading a whole row group.
COLUMN_BUFFER_BYTES = 1 << 16
# While a column is read, its page and its dictionary are held, stored and decoded. Each is about 1 MB.
COLUMN_PAGE_BYTES = 3_500_000


class ParquetSource(Source):
    def __init__(self, path: Path, target: str | None) -> None:
        self.path = path
        self._parts = list_parts(path)
        self._int96_unit = _int96_unit(self._parts)
        self._footers = []
        schemas = []
        for part in self._parts:
            with _opened(part, int96_unit=self._int96_unit) as file:
                self._footers.append(file.metadata)
                schemas.append(file.schema_arrow)

        schema = _common_schema(self._parts, schemas)
        schema = pa.schema(
            field.with_type(_with_wide_codes(field.type)) if self._outgrows_codes(field) else field
            for field in schema
        )
        self._partitions = {
            name: values
            for name, values in partition_columns(path, self._parts).items()
            if name not in schema.names
        }
        for name, values in self._partitions.items():
            schema = schema.append(pa.field(name, values.type))
        self.index_columns, metadata = _pandas_metadata(schemas[0], schema)
        self.schema = self.cell_schema = schema.with_metadata(metadata)
        self.categorical_columns = _pandas_categories(schemas[0])

        self._row_groups = [
            (part, group)
            for part, footer in enumerate(self._footers)
            for group in range(footer.num_row_groups)
            if footer.row_group(group).num_rows
        ]
        groups = [self._footers[part].row_group(group) for part, group in self._row_groups]
        if not groups:
            raise FileError(f"{path} has no rows")
        self._bounds = list(accumulate((group.num_rows for group in groups), initial=0))
        self.batch_rows = rows_per_batch(max(map(_row_bytes, groups)))
        self.buffer_bytes = self._bytes_for_all_columns = max(map(_page_bytes, groups))
        self.target = None if target is None else self.find_column(target)
        self.notes = [f"{len(self._parts)} Parquet parts"] if len(self._parts) > 1 else []

    def describe(self, column: str) -> str:
        origin = ", from the folder names" if column in self._partitions else ""
        return f"{self.schema.field(column).type}{origin}"

    def locate(self, row: int) -> str:
        part, _ = self._row_groups[bisect_right(self._bounds, row) - 1]
        rows_before = sum(footer.num_rows for footer in self._footers[:part])
        return f"{self._parts[part]}, row {row - rows_before + 1}"

    def _outgrows_codes(self, field: pa.Field) -> bool:
        """Whether a single file's row groups together have more levels than the column's codes can number."""
        if not pa.types.is_dictionary(field.type) or field.type.index_type.bit_width >= 32:
            return False
        levels = pa.array([], field.type.value_type)
        with _opened(self._parts[0], self._footers[0]) as file:
            for group in range(file.num_row_groups):
                # The first row comes with the whole dictionary.
                for batch in islice(file.iter_batches(1, [group], [field.name]), 1):
                    levels = pa.concat_arrays(
                        [levels, batch[field.name].dictionary.cast(levels.type)]
                    ).unique()
                if len(levels) > np.iinfo(str(field.type.index_type)).max:
                    return True
        return False

    def _read_segment(self, segment: int, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        at_once = max(1, len(self.schema) * self.buffer_bytes // self._bytes_for_all_columns)
        if len(schema) <= at_once:
            yield from self._read_columns(segment, schema)
            return
        with ExitStack() as stack:
            stores = []
            for first in range(0, len(schema), at_once):
                some = pa.schema(list(schema)[first : first + at_once])
                stores.append(stack.enter_context(RowStore(some, memory_bytes=0)))
                for batch in self._read_columns(segment, some):
                    stores[-1].append(batch)
            for start in range(0, stores[0].num_rows, self.batch_rows):
                tables = [store.between(start, start + self.batch_rows) for store in stores]
                # Copied, so that a batch that is kept does not keep its neighbours mapped.
                columns = [pa.concat_arrays(column.chunks) for table in tables for column in table.columns]
                yield pa.RecordBatch.from_arrays(columns, schema=schema)

    def _read_columns(self, segment: int, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        part, group = self._row_groups[segment]
        stored = [name for name in schema.names if name not in self._partitions]
        with _opened(self._parts[part], self._footers[part], self._int96_unit) as file:
            for batch in file.iter_batches(self.batch_rows, row_groups=[group], columns=stored):
                yield pa.RecordBatch.from_arrays(
                    [self._column(batch, part, f) for f in schema], schema=schema
                )

    def _column(self, batch: pa.RecordBatch, part: int, field: pa.Field) -> pa.Array:
        if field.name in self._partitions:
            return pa.repeat(self._partitions[field.name][part], len(batch))
        column = batch.column(field.name)
        return column if column.type == field.type else column.cast(field.type)


@contextmanager
def _opened(
    part: Path, footer: pq.FileMetaData | None = None, int96_unit: str = "ns"
) -> Iterator[pq.ParquetFile]:
    with pa.OSFile(str(part)) as file:
        try:
            yield pq.ParquetFile(
                file,
                metadata=footer,
                buffer_size=COLUMN_BUFFER_BYTES,
                pre_buffer=False,
                coerce_int96_timestamp_unit=int96_unit,
                page_checksum_verification=True,
            )
        except (pa.ArrowInvalid, OSError) as error:
            raise FileError(f"{part} is truncated, damaged or not Parquet: {first_line(error)}") from error


def _int96_unit(parts: list[Path]) -> str:
    """The unit that holds every one of Spark's INT96 timestamps exactly.

    Arrow's nanoseconds wrap round outside the years 1677 to 2262, and its microseconds drop digits.
    """
    too_far = too_fine = None
    for part in parts:
        with _opened(part) as fine, _opened(part, int96_unit="us") as coarse:
            for path in (leaf.path for leaf in fine.schema if leaf.physical_type == "INT96"):
                both = (file.iter_batches(columns=[path]) for file in (fine, coarse))
                for batches in zip(*both, strict=True):
                    nanoseconds, microseconds = (_ticks(batch.column(0)) for batch in batches)
                    if (np.abs(microseconds) >= 2**63 // 1000).any():
                        too_far = path
                    if (
                        nanoseconds != microseconds * 1000
                    ).any():  # both sides overflow in the same way, so they still compare
                        too_fine = path
    if too_far and too_fine:
        raise FileError(
            f"{parts[0]}: column {quoted(too_far)} has times outside the years 1677 to 2262, and "
            f"{quoted(too_fine)} has nanoseconds; no one type holds both: save the times in microseconds"
        )
    return "us" if too_far else "ns"


def _ticks(column: pa.Array) -> np.ndarray:
    """The timestamps in a column with one leaf, however deeply they are nested, as integers."""
    while pa.types.is_nested(column.type):
        column = column.flatten()[0] if pa.types.is_struct(column.type) else column.values
    return column.drop_null().cast(pa.int64()).to_numpy()


def _page_bytes(group: pq.RowGroupMetaData) -> int:
    columns = map(group.column, range(group.num_columns))
    return sum(min(3 * column.total_uncompressed_size, COLUMN_PAGE_BYTES) for column in columns)


def _row_bytes(group: pq.RowGroupMetaData) -> float:
    """An estimate of the decoded size, for which the stored size of well-encoded columns is too low."""
    columns = map(group.column, range(group.num_columns))
    return (
        sum(max(column.total_uncompressed_size, 8 * column.num_values) for column in columns) / group.num_rows
    )


def _common_schema(parts: list[Path], schemas: list[pa.Schema]) -> pa.Schema:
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
    return pa.schema(field.with_type(_gatherable(field.type, len(parts))) for field in common)


def _gatherable(type: pa.DataType, part_count: int) -> pa.DataType:
    # Several parts can have more levels than the 8-bit codes of each can number.
    if pa.types.is_dictionary(type) and part_count > 1:
        return _with_wide_codes(type)
    # Arrow cannot take rows from views. Parquet stores both forms alike.
    if pa.types.is_string_view(type):
        return pa.large_string()
    return pa.large_binary() if pa.types.is_binary_view(type) else type


def _with_wide_codes(type: pa.DictionaryType) -> pa.DictionaryType:
    return pa.dictionary(pa.int32(), type.value_type, type.ordered)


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
