"""A source without some of its rows."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pyarrow as pa

from resample_fast._core.spill import walk
from resample_fast._core.types import Array
from resample_fast.batch._files.source import Rows, Source


class Subset(Source):
    """The rows that are set in the mask ``kept``, numbered from 0. It takes a bit for each row."""

    def __init__(self, whole: Source, kept: Array) -> None:
        self._whole, self._bits = whole, np.packbits(kept, bitorder="little")
        for name in (
            *("path", "schema", "cell_schema", "decoded_bytes", "buffer_bytes", "target", "notes"),
            *("index_columns", "categorical_columns", "code_columns"),
        ):
            setattr(self, name, getattr(whole, name))
        self._bounds = [0, int(np.count_nonzero(kept))]
        self._narrow = np.int32 if len(kept) < 2**31 else np.int64
        self._n_rows = len(kept)

    @cached_property
    def _kept_before(self) -> Array:
        """For each row that is left out."""
        pieces, left_out = [], 0
        for some in walk(self._n_rows):
            bits = np.unpackbits(
                self._bits[some.start // 8 :], count=some.stop - some.start, bitorder="little"
            )
            rows = np.flatnonzero(bits == 0)
            pieces.append((rows + (some.start - left_out) - np.arange(len(rows))).astype(self._narrow))
            left_out += len(rows)
        return np.concatenate(pieces)

    def in_whole(self, rows: Array) -> Array:
        """The numbers that these rows have in the whole."""
        return rows + np.searchsorted(self._kept_before, rows.astype(self._narrow), "right")

    def values(self, cells: Rows) -> Rows:
        return self._whole.values(cells)

    def cells(self, column: str, values: pa.Array) -> pa.Array:
        return self._whole.cells(column, values)

    def describe(self, column: str) -> str:
        return self._whole.describe(column)

    def locate(self, row: int) -> str:
        return self._whole.locate(int(self.in_whole(np.array([row]))[0]))

    def _read_segment(self, segment: int, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        bits, start = pa.py_buffer(self._bits), 0
        # A batch without columns could not be filtered.
        for cells in self._whole.batches(schema.names or self.schema.names[:1]):
            kept = pa.Array.from_buffers(pa.bool_(), len(cells), [None, bits], offset=start)
            start += len(cells)
            if kept.true_count:
                yield cells.filter(kept).select(schema.names)
