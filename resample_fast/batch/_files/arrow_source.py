"""Arrow IPC files and streams, which Feather files are, as one table."""

import mmap
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import pyarrow as pa

from resample_fast.batch._files import sizes
from resample_fast.batch._files.errors import FileError, first_line
from resample_fast.batch._files.parts import Parts
from resample_fast.batch._files.row_store import RowStore
from resample_fast.batch._files.typed_source import TypedSource, common_schema

FILE_START, STREAM_START = b"ARROW1\0\0", b"\xff\xff\xff\xff"


class ArrowSource(TypedSource):
    """The file's own batches can be of any size, so it is read once and kept in small ones.

    ``require`` is told the bytes that a compressed batch took, and raises if that is too much.
    """

    def __init__(self, parts: Parts, target: str | None, require: Callable[[int, str], None]) -> None:
        self._parts, self._paths = parts.files, self._local(parts.files)
        schemas = []
        for part in range(len(self._parts)):
            with self._opened(part) as (schema, _, _):
                schemas.append(schema)
        self._set_columns(parts, common_schema(self._parts, schemas), schemas[0], target)
        self._store = self._resources.enter_context(RowStore(self.schema, memory_bytes=0))
        self._part_starts, self.decoded_bytes = [], 0
        for part in range(len(self._parts)):
            self._part_starts.append(self._store.num_rows)
            for batch in sizes.joined(self._pieces(part, require), enough_rows=1 << 16):
                self._store.append(batch)
                self.decoded_bytes += sizes.decoded_bytes(batch)
        self._bounds = self._store.bounds
        if not self.num_rows:
            raise FileError(f"{self.path} has no rows")

    @contextmanager
    def _opened(self, part: int) -> Iterator[tuple[pa.Schema, Iterator[pa.RecordBatch], mmap.mmap]]:
        try:
            with open(self._paths[part], "rb") as file:
                window = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            if window[: len(FILE_START)] == FILE_START:
                reader = pa.ipc.open_file(pa.py_buffer(window))
                yield reader.schema, map(reader.get_batch, range(reader.num_record_batches)), window
            else:
                stream = pa.ipc.open_stream(pa.py_buffer(window))
                yield stream.schema, iter(stream), window
        except FileError:
            raise
        except (ValueError, OSError) as error:
            cause = first_line(error)
            raise FileError(f"{self._parts[part]} is truncated, damaged or not Arrow IPC: {cause}") from error

    def _pieces(self, part: int, require: Callable[[int, str], None]) -> Iterator[pa.RecordBatch]:
        before = pa.total_allocated_bytes()
        with self._opened(part) as (_, batches, window):
            for batch in batches:
                require(pa.total_allocated_bytes() - before, f"A compressed batch of {self._parts[part]}")
                batch.validate()
                step = sizes.rows_per_batch(batch.get_total_buffer_size() / max(1, len(batch)), 1 << 16)
                for start in range(0, len(batch), step):
                    piece = batch.slice(start, step)
                    piece.validate(full=True)  # Arrow trusts a file's offsets, and would read beyond it.
                    piece = self._conformed(piece, part, self.schema)
                    for some in sizes.cut(piece, sizes.BATCH_BYTES // 2):
                        yield piece[some]
                        if hasattr(window, "madvise"):  # Pages that were read would count as our memory.
                            window.madvise(mmap.MADV_DONTNEED)
                batch = piece = None  # free it before the next is decoded

    def _read_segment(self, segment: int, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        # Copied, so that a column that is kept does not keep its neighbours mapped.
        yield pa.concat_batches([self._store.block(segment).select(schema.names)])
