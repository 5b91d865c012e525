"""Shuffles more rows than fit in memory, as an external sort by random keys."""

from collections.abc import Iterator
from contextlib import AbstractContextManager

import numpy as np
import pyarrow as pa

from resample_fast._core.threads import slices
from resample_fast._core.types import Array
from resample_fast.batch._files import RowStore, sizes

_SLOT_BITS = 13  # a key's leading bits name its slot, and whole slots are read back together


class Shuffler(AbstractContextManager["Shuffler"]):
    """The order depends on the generator and the number of rows, but not on ``memory_bytes``."""

    def __init__(self, schema: pa.Schema, generator: np.random.Generator, memory_bytes: int) -> None:
        self._schema, self._generator = schema, generator
        # Sorting holds the rows, a contiguous copy of them, and the result.
        self._run_bytes = memory_bytes // 3
        self._store = RowStore(schema.append(pa.field("key", pa.uint64())), 0)
        self._waiting: list[pa.Table] = []
        self._waiting_bytes = self._total_bytes = 0
        self._slot_starts: list[Array] = []  # for each sorted run, where in the store each slot starts

    def __exit__(self, *exception: object) -> None:
        self._store.close()

    def add(self, cells: pa.Table) -> None:
        keys = self._generator.bit_generator.random_raw(len(cells))
        columns = [*cells.select(self._schema.names).columns, keys]
        self._waiting.append(pa.Table.from_arrays(columns, schema=self._store.schema))
        self._waiting_bytes += self._waiting[-1].nbytes
        if self._waiting_bytes >= self._run_bytes:
            self._spill()

    def batches(self) -> Iterator[pa.Table]:
        for run in self._merged() if self._slot_starts else self._unspilled():
            run, order = _with_order(run)
            for some in sizes.runs_within(sizes.row_bytes(run)[order], sizes.BATCH_BYTES):
                yield run.select(range(len(self._schema))).take(order[some])

    def _unspilled(self) -> Iterator[pa.Table]:
        waiting, self._waiting = self._waiting, []
        if waiting:
            yield pa.concat_tables(waiting)

    def _spill(self) -> None:
        for run, order in map(_with_order, self._unspilled()):
            slots = (_keys(run)[order] >> (64 - _SLOT_BITS)).astype(np.int64)
            starts = np.searchsorted(slots, np.arange(2**_SLOT_BITS + 1))
            self._slot_starts.append(self._store.num_rows + starts)
            self._store.append(run.take(order))
        self._total_bytes += self._waiting_bytes
        self._waiting_bytes = 0

    def _merged(self) -> Iterator[pa.Table]:
        self._spill()
        slots = 2**_SLOT_BITS
        for some in slices(slots, slots * self._run_bytes // self._total_bytes):
            spans = [np.arange(starts[some.start], starts[some.stop]) for starts in self._slot_starts]
            yield self._store.take(np.concatenate(spans))


def _keys(run: pa.Table) -> Array:
    return run.column(run.num_columns - 1).to_numpy()


def _with_order(run: pa.Table) -> tuple[pa.Table, Array]:
    return run.combine_chunks(), np.argsort(_keys(run), kind="stable")
