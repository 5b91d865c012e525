"""A Parquet file, or a folder of them, as one table."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import accumulate, islice

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from resample_fast._data.statistics import PIECE
from resample_fast.batch._files import sizes
from resample_fast.batch._files.errors import FileError, first_line
from resample_fast.batch._files.parts import Parts
from resample_fast.batch._files.row_store import RowStore
from resample_fast.batch._files.spark_times import int96_unit
from resample_fast.batch._files.typed_source import TypedSource, common_schema, with_wide_codes

# A footer does not say how long decoded text is, so text is decoded this many rows at a time, and measured.
TEXT_ROWS = 1024
# With a buffer, and without pre_buffer, Arrow reads page by page instead of loading a whole row group.
COLUMN_BUFFER_BYTES = 1 << 16
# While a column is read, its page and its dictionary are held, stored and decoded. Each is about 1 MB.
COLUMN_PAGE_BYTES = 3_500_000


class ParquetSource(TypedSource):
    def __init__(self, parts: Parts, target: str | None) -> None:
        self._parts, self._paths = parts.files, self._local(parts.files)
        self._footers: dict[int, pq.FileMetaData] = {}
        self._int96_unit = int96_unit(self._parts, self._opened)
        schemas, lost = [], dict[str, str]()
        for part in range(len(self._parts)):
            with self._opened(part) as file:
                schemas.append(_with_enums_as_text(file))
                lost |= _lost_types(file)
        self.lost_types, footers = lost, list(self._footers.values())
        schema = pa.schema(
            field.with_type(with_wide_codes(field.type)) if self._outgrows_codes(field) else field
            for field in common_schema(self._parts, schemas)
        )
        self._set_columns(parts, schema, schemas[0], target)

        self._row_groups = [
            (part, group)
            for part, footer in enumerate(footers)
            for group in range(footer.num_row_groups)
            if footer.row_group(group).num_rows
        ]
        groups = [footers[part].row_group(group) for part, group in self._row_groups]
        if not groups:
            raise FileError(f"{self.path} has no rows")
        self._bounds = list(accumulate((group.num_rows for group in groups), initial=0))
        self._part_starts = list(accumulate((footer.num_rows for footer in footers), initial=0))
        self.buffer_bytes = self._bytes_for_all_columns = max(map(_page_bytes, groups))
        self.decoded_bytes = sum(map(_least_decoded_bytes, groups))
        if any(self._is_text(field) for field in schema):  # One stored value can stand for many long ones.
            self.decoded_bytes = max(self.decoded_bytes, self.num_rows * 4096)

    @contextmanager
    def _opened(self, part: int, int96_unit: str | None = None) -> Iterator[pq.ParquetFile]:
        with pa.OSFile(self._paths[part]) as raw:
            try:
                file = pq.ParquetFile(
                    raw,
                    metadata=self._footers.get(part),
                    buffer_size=COLUMN_BUFFER_BYTES,
                    pre_buffer=False,
                    coerce_int96_timestamp_unit=int96_unit or self._int96_unit,
                    page_checksum_verification=True,
                )
                self._footers.setdefault(part, file.metadata)
                yield file
            except (pa.ArrowInvalid, OSError) as error:
                cause = first_line(error)
                raise FileError(
                    f"{self._parts[part]} is truncated, damaged or not Parquet: {cause}"
                ) from error

    def _outgrows_codes(self, field: pa.Field) -> bool:
        """Whether a single file's row groups together have more levels than the column's codes can number."""
        if not pa.types.is_dictionary(field.type) or field.type.index_type.bit_width >= 32:
            return False
        levels = pa.array([], field.type.value_type)
        with self._opened(0) as file:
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
            stores, row_bytes = [], np.zeros(self._bounds[segment + 1] - self._bounds[segment], np.int64)
            for first in range(0, len(schema), at_once):
                some = pa.schema(list(schema)[first : first + at_once])
                stores.append(store := stack.enter_context(RowStore(some, memory_bytes=0)))
                for batch in self._read_columns(segment, some):
                    row_bytes[store.num_rows : store.num_rows + len(batch)] += sizes.row_bytes(batch)
                    store.append(batch)
            for run in sizes.runs_within(row_bytes, sizes.BATCH_BYTES):
                tables = (store.between(run.start, run.stop) for store in stores)
                # Copied, so that a batch that is kept does not keep its neighbours mapped.
                columns = [pa.concat_arrays(column.chunks) for table in tables for column in table.columns]
                yield pa.RecordBatch.from_arrays(columns, schema=schema)

    def _is_text(self, field: pa.Field) -> bool:
        """Or anything else whose values can be of any length. A dictionary's codes are short."""
        return sizes.fixed_bytes(field.type) is None and not pa.types.is_dictionary(field.type)

    def _read_columns(self, segment: int, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        part, group = self._row_groups[segment]
        stored = [field for field in schema if field.name not in self._partitions]
        texts = [field.name for field in stored if self._is_text(field)]
        others = [field for field in stored if not self._is_text(field)]
        batch_rows = sizes.rows_per_batch(sum(sizes.fixed_bytes(field.type) or 4 for field in others), PIECE)
        with ExitStack() as stack:

            def read(rows: int, names: list[str]) -> Iterator[pa.RecordBatch]:
                # A reader for each call, since one has a single batch size.
                return stack.enter_context(self._opened(part)).iter_batches(rows, [group], names)

            batches = read(batch_rows, [field.name for field in others])
            if texts:
                footer = self._footers[part].row_group(group)
                step = sizes.rows_per_batch(footer.total_byte_size / footer.num_rows, TEXT_ROWS)
                batches = _side_by_side(batches, sizes.joined(read(step, texts), batch_rows))
            for batch in batches:
                batch = self._conformed(batch, part, schema)
                yield from (batch[some] for some in sizes.cut(batch, sizes.BATCH_BYTES))


def _side_by_side(
    left: Iterator[pa.RecordBatch], right: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """Joins two streams of the same rows, which are cut in different places."""
    other: pa.RecordBatch = pa.record_batch({})
    for batch in left:
        start = 0
        while start < len(batch):
            other = other if len(other) else next(right)
            count = min(len(batch) - start, len(other))
            columns = dict(zip(batch.schema.names, batch.slice(start, count).columns, strict=True))
            yield pa.record_batch(columns | dict(zip(other.schema.names, other[:count].columns, strict=True)))
            start, other = start + count, other[count:]


def _with_enums_as_text(file: pq.ParquetFile) -> pa.Schema:
    """Arrow takes the names of an enum for bytes."""
    enums, schema = {leaf.path for leaf in file.schema if leaf.converted_type == "ENUM"}, file.schema_arrow
    return pa.schema((f.with_type(pa.string()) if f.name in enums else f for f in schema), schema.metadata)


def _lost_types(file: pq.ParquetFile) -> dict[str, str]:
    """The columns of a type that Arrow reads as a plainer one, and could not write again."""
    lost = dict.fromkeys(re.findall(r"group field_id=\S+ (.*) \(Variant", str(file.schema)), "VARIANT")
    is_from_arrow = b"ARROW:schema" in (file.metadata.metadata or {})  # which once called every time UTC
    for leaf in file.schema:
        kind = str(leaf.logical_type)
        if kind.startswith(("Interval", "Geometry", "Geography", "BSON")):
            lost[leaf.path] = kind.partition("(")[0].upper()
        elif kind.startswith("Time(isAdjustedToUTC=true") and not is_from_arrow:
            lost[leaf.path] = "TIME WITH TIME ZONE"
    return lost


def _page_bytes(group: pq.RowGroupMetaData) -> int:
    columns = map(group.column, range(group.num_columns))
    return sum(min(3 * column.total_uncompressed_size, COLUMN_PAGE_BYTES) for column in columns)


def _least_decoded_bytes(group: pq.RowGroupMetaData) -> int:
    """The stored size of well-encoded columns is far too low."""
    columns = map(group.column, range(group.num_columns))
    return sum(max(column.total_uncompressed_size, 8 * column.num_values) for column in columns)
