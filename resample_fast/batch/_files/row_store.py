"""Rows that are written once and then fetched by number, in bounded resident memory."""

import mmap
import tempfile
import weakref
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, NamedTuple, Self

import pyarrow as pa
from numpy.typing import ArrayLike

from resample_fast.batch._files.gather import gather
from resample_fast.batch._files.sizes import cut

BLOCK_BYTES = 16 << 20


class Extent(NamedTuple):
    offset: int
    length: int


class RowStore:
    """Batches stay in memory up to `memory_bytes`; the rest go to a temporary Arrow IPC file.

    The file has no name, so the system removes it even if the process is killed. It is mapped one block at
    a time, which keeps resident memory within the budget, one block and the rows that the caller holds.
    Once everything is appended, any number of threads may read.

    >>> batch = pa.record_batch({"x": [10, 11, 12]})
    >>> with RowStore(batch.schema, memory_bytes=0) as store:
    ...     store.append(batch)
    ...     store.take([2, 0, 2]).to_pydict()
    {'x': [12, 10, 12]}
    """

    def __init__(self, schema: pa.Schema, memory_bytes: int) -> None:
        self.schema = schema
        self.spilled_bytes = 0
        self._free_bytes = memory_bytes
        self._blocks: list[pa.RecordBatch | Extent] = []
        self.bounds = [0]  # each block's first row, and then the row count
        self._file: IO[bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def num_rows(self) -> int:
        return self.bounds[-1]

    def append(self, rows: pa.RecordBatch | pa.Table) -> None:
        if rows.schema != self.schema:
            raise ValueError("the rows do not have the store's schema")
        for batch in filter(len, pa.table(rows).to_batches()):
            # A slice keeps the whole of its parent's buffers alive.
            if (size := batch.get_total_buffer_size()) <= self._free_bytes:
                self._free_bytes -= size
                self._add(batch, len(batch))
                continue
            for some in cut(batch, BLOCK_BYTES):
                self._add(self._spill(batch[some]), some.stop - some.start)

    def batches(self) -> Iterator[pa.RecordBatch]:
        return map(self.block, range(len(self._blocks)))

    def take(self, rows: ArrayLike) -> pa.Table:
        """Any rows, in the order given. Each block is visited once, so ask for many rows at a time."""
        return gather(rows, self.bounds, lambda block: [self.block(block)], self.schema)

    def between(self, start: int, stop: int) -> pa.Table:
        """Rows `start` up to `stop`, or up to the end, without a copy."""
        stop = min(stop, self.num_rows)
        blocks = range(bisect_right(self.bounds, start) - 1, bisect_left(self.bounds, stop))
        table = pa.Table.from_batches(map(self.block, blocks), self.schema)
        return table.slice(start - self.bounds[blocks.start], max(stop - start, 0))

    def close(self) -> None:
        self._blocks, self.bounds = [], [0]
        if self._file is not None:
            _close_quietly(self._file)

    def _add(self, block: pa.RecordBatch | Extent, rows: int) -> None:
        self._blocks.append(block)
        self.bounds.append(self.num_rows + rows)

    def _spill(self, block: pa.RecordBatch) -> Extent:
        if self._file is None:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
            weakref.finalize(self, _close_quietly, self._file)
        offset = self._file.seek(self.spilled_bytes + -self.spilled_bytes % mmap.ALLOCATIONGRANULARITY)
        try:
            # A stream of its own per block, so that each carries its own dictionaries.
            with pa.ipc.new_stream(self._file, self.schema) as stream:
                stream.write_batch(block)
            self._file.flush()
        except OSError as error:
            folder = tempfile.gettempdir()
            raise OSError(error.errno, f"cannot spill rows to {folder}: {error.strerror}") from error
        self.spilled_bytes = self._file.tell()
        return Extent(offset, self.spilled_bytes - offset)

    def block(self, place: int) -> pa.RecordBatch:
        block = self._blocks[place]
        if not isinstance(block, Extent):
            return block
        assert self._file is not None
        # Unmapped as soon as the last array that points into it is dropped.
        window = mmap.mmap(self._file.fileno(), block.length, access=mmap.ACCESS_READ, offset=block.offset)
        return pa.ipc.open_stream(pa.py_buffer(window)).read_next_batch()


def _close_quietly(file: IO[bytes]) -> None:
    # Closing flushes, which fails again on a full disk. The rows are no longer needed.
    with suppress(OSError):
        file.close()
