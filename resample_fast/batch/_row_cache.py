"""Some of a file's rows, set aside during a pass and then found by their numbers in the file."""

from collections.abc import Iterator
from contextlib import AbstractContextManager

import numpy as np
import pyarrow as pa

from resample_fast._core.types import Array
from resample_fast._plan.row_sets import RowSet, as_array
from resample_fast.batch._files import RowStore
from resample_fast.batch._files.sizes import row_bytes

# Rare rows are joined into blocks, since every block costs something each time that it is read.
_LEAST_BLOCK_BYTES = 4 << 20


class RowCache(AbstractContextManager["RowCache"]):
    """``store`` holds the rows in file order. A bit for each row of the file says which are there."""

    def __init__(self, schema: pa.Schema, n_rows: int, memory_bytes: int) -> None:
        self.store, self._n_rows = RowStore(schema, memory_bytes), n_rows
        self._words = np.zeros(-(-n_rows // 64), "<u8")
        self._rows_before = np.zeros(len(self._words), np.int64)
        self._size_bits: list[Array] = []  # each row's bytes, rounded up to a power of two

    def __exit__(self, *exception: object) -> None:
        self.store.close()

    def want(self, rows: RowSet) -> None:
        numbers = as_array(rows).ravel()
        np.bitwise_or.at(self._words, numbers >> 6, np.uint64(1) << (numbers & 63).view(np.uint64))

    def keeping(self, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        """Hand on every batch of the file, and keep the rows that are wanted."""
        counts = np.bitwise_count(self._words)
        self._rows_before = np.cumsum(counts, dtype=np.int64) - counts
        bits, start = pa.py_buffer(self._words), 0
        found: list[pa.RecordBatch] = []
        found_bytes = 0
        for cells in batches:
            wanted = pa.Array.from_buffers(pa.bool_(), len(cells), [None, bits], offset=start)
            if wanted.true_count:
                found.append(cells.filter(wanted))
                found_bytes += found[-1].nbytes
                self._size_bits.append(np.ceil(np.log2(row_bytes(found[-1]).clip(min=1))).astype(np.uint8))
            start += len(cells)
            if found and (found_bytes >= _LEAST_BLOCK_BYTES or start == self._n_rows):
                self.store.append(pa.Table.from_batches(found).combine_chunks())
                found, found_bytes = [], 0
            yield cells

    def most_bytes(self, places: RowSet) -> Array:
        """For each of the store's rows at these places."""
        if len(self._size_bits) > 1:
            self._size_bits = [np.concatenate(self._size_bits)]
        return np.int64(1) << self._size_bits[0][as_array(places)]

    def places(self, rows: RowSet) -> Array:
        """Where these rows are in ``store``. Raises KeyError unless all are."""
        numbers = as_array(rows)
        word = numbers >> 6
        # Shifted so that a row's own bit is the highest, and only those of earlier rows lie below it.
        bits = self._words.take(word) << (~numbers & 63).view(np.uint64)
        if bits.view(np.int64).max(initial=-1) >= 0:
            raise KeyError("a row is not in the cache")
        return self._rows_before.take(word) + (np.bitwise_count(bits) - 1)
