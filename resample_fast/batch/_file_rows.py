"""A file's rows as a row source."""

import threading
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, suppress

import numpy as np
import pyarrow as pa

from resample_fast._core.spill import release_pages
from resample_fast._core.threads import run_tasks, slices
from resample_fast._core.types import Array
from resample_fast._data.row_sources import RowSource
from resample_fast._plan.row_sets import RowSet
from resample_fast.batch._features import FileFeatures
from resample_fast.batch._files import RowStore
from resample_fast.batch._row_cache import RowCache

_BYTES_AT_ONCE = 4 << 20


class _Matrix:
    """Unscaled rows, each stored as one value. They are read on first use, and spilled unless all fit."""

    def __init__(
        self,
        features: FileFeatures,
        read: Callable[[], Iterable[pa.RecordBatch]],
        n_rows: int,
        memory_bytes: int,
    ) -> None:
        self._features, self._read, self._dtype = features, read, features.unscaled_dtype
        self._columns = len(features.numbers) + len(features.categories)
        self._type = pa.binary(self._columns * self._dtype.itemsize)
        fits = n_rows * self._type.byte_width <= memory_bytes
        self.store = RowStore(pa.schema({"row": self._type}), memory_bytes if fits else 0)
        self._filling = threading.Lock()

    def _fill(self) -> None:
        with self._filling:
            for cells in () if self.store.num_rows else self._read():
                buffer = pa.py_buffer(self._features.unscaled(cells))
                rows = pa.Array.from_buffers(self._type, len(cells), [None, buffer])
                self.store.append(pa.record_batch([rows], self.store.schema))

    def take(self, rows: RowSet, threads: int) -> Array:
        self._fill()
        space = self._features.space
        out = np.empty((len(rows), self._columns), space.dtype)
        scales = None if space.scales is None else np.r_[space.scales, np.ones(len(space.categories))]

        def copy(some: slice) -> None:
            wanted, start = rows[some], some.start
            table = self.store.between(wanted.start, wanted.stop) if isinstance(wanted, range) else None
            for chunk in (self.store.take(wanted) if table is None else table).column(0).chunks:
                values = np.frombuffer(
                    chunk.buffers()[1],
                    self._dtype,
                    len(chunk) * self._columns,
                    chunk.offset * self._type.byte_width,
                ).reshape(len(chunk), -1)
                if scales is None:
                    out[start : start + len(chunk)] = values
                else:
                    np.divide(values, scales, out=out[start : start + len(chunk)])
                start += len(chunk)

        run_tasks(copy, slices(len(rows), max(1, _BYTES_AT_ONCE // self._type.byte_width)), threads)
        return out


class FileRows(RowSource, AbstractContextManager["FileRows"]):
    """Rows come from ``held`` where it has them. Only a request for others reads the whole file."""

    def __init__(
        self,
        features: FileFeatures,
        read: Callable[[], Iterable[pa.RecordBatch]],
        n_rows: int,
        held: RowCache,
        memory_bytes: int,
        block_rows: int,
        threads: int,
    ) -> None:
        space = features.space
        shape = (n_rows, space.n_columns)
        super().__init__(shape, space.dtype, space.metric, block_rows)
        self._held, self._threads = held, threads
        self._few = _Matrix(features, held.store.batches, held.store.num_rows, memory_bytes // 4)
        self._all = _Matrix(features, read, n_rows, memory_bytes * 3 // 4)

    def __exit__(self, *exception: object) -> None:
        self._few.store.close()
        self._all.store.close()

    def take(self, rows: RowSet) -> Array:
        release_pages()
        if len(rows) <= self._held.store.num_rows:
            with suppress(KeyError):
                return self._few.take(self._held.places(rows), self._threads)
        return self._all.take(rows, self._threads)
