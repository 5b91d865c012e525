"""Batches are measured in decoded bytes, since one row can be a thousand times as long as another."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from resample_fast._core.threads import slices
from resample_fast._core.types import Array

BATCH_BYTES = 16 << 20

TEXTS = {pa.string(), pa.large_string(), pa.binary(), pa.large_binary()}


def fixed_bytes(kind: pa.DataType) -> int | None:
    """What each value takes, or None if that varies."""
    if pa.types.is_primitive(kind) or pa.types.is_decimal(kind) or pa.types.is_fixed_size_binary(kind):
        return max(1, kind.bit_width // 8)
    return None


def row_bytes(rows: pa.RecordBatch | pa.Table) -> Array:
    """What each row takes, with a dictionary's codes counted as the values that they stand for."""
    widths = [fixed_bytes(kind) for kind in rows.schema.types]
    sizes = np.full(len(rows), sum(filter(None, widths)), np.int64)
    for place, width in enumerate(widths):
        if width is None and len(rows):
            chunks = getattr(rows.column(place), "chunks", [rows.column(place)])
            sizes += np.concatenate([_value_bytes(chunk) for chunk in chunks])
    return sizes


def _value_bytes(values: pa.Array) -> Array:
    if values.type in TEXTS:
        lengths = pc.binary_length(values)
        return (lengths.fill_null(0) if values.null_count else lengths).to_numpy() + 4
    if pa.types.is_dictionary(values.type) and len(values.dictionary):
        return _value_bytes(values.dictionary)[values.indices.fill_null(0).to_numpy()]
    if isinstance(values, pa.ExtensionArray):
        return _value_bytes(values.storage)
    if pa.types.is_struct(values.type):
        return sum(map(_value_bytes, values.flatten()), np.ones(len(values), np.int64))
    if isinstance(values, pa.ListArray | pa.LargeListArray):
        offsets = values.offsets.to_numpy()
        ends = np.r_[0, np.cumsum(_value_bytes(values.values[offsets[0] : offsets[-1]]))]
        return np.diff(ends[offsets - offsets[0]]) + 4
    return np.full(len(values), values.nbytes // max(1, len(values)))


def runs_within(sizes: Array, most_bytes: int) -> list[slice]:
    """Cut rows of these sizes into runs that take at most so much, or are a single row."""
    ends, runs, start = np.cumsum(sizes), [], 0
    while start < len(sizes):
        stop = max(start + 1, int(np.searchsorted(ends, ends[start] - sizes[start] + most_bytes, "right")))
        runs.append(slice(start, stop))
        start = stop
    return runs


def decoded_bytes(rows: pa.RecordBatch | pa.Table) -> int:
    has_codes = any("dictionary<" in str(kind) for kind in set(rows.schema.types))
    return int(row_bytes(rows).sum()) if has_codes else rows.nbytes


def cut(rows: pa.RecordBatch | pa.Table, most_bytes: int) -> list[slice]:
    if decoded_bytes(rows) <= most_bytes:
        return slices(len(rows), len(rows))
    return runs_within(row_bytes(rows), most_bytes)


def joined(batches: Iterable[pa.RecordBatch], enough_rows: int) -> Iterator[pa.RecordBatch]:
    """The same rows, with small batches joined and large ones cut."""
    waiting: list[pa.RecordBatch] = []
    size = count = 0
    for batch in batches:
        for some in cut(batch, BATCH_BYTES // 2):
            waiting.append(batch[some])
            size, count = size + decoded_bytes(waiting[-1]), count + len(waiting[-1])
            if size >= BATCH_BYTES // 2 or count >= enough_rows:
                yield pa.concat_batches(waiting)
                waiting, size, count = [], 0, 0
    if waiting:
        yield pa.concat_batches(waiting)


def rows_per_batch(bytes_per_row: float, most: int) -> int:
    """A power of two, so that batches of two such sizes end together."""
    return min(most, 1 << (max(1, int(BATCH_BYTES / max(bytes_per_row, 1))).bit_length() - 1))
