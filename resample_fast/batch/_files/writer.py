"""Writing rows in the background, to a file that appears only when it is complete."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from functools import partial
from os import PathLike
from pathlib import Path

import pyarrow as pa

from resample_fast._core.threads import in_background
from resample_fast.batch._files.csv_sink import CsvSink
from resample_fast.batch._files.destination import atomic, check_destination
from resample_fast.batch._files.errors import FileError, quoted
from resample_fast.batch._files.names import PARQUET_SUFFIXES, format_suffix, user_path
from resample_fast.batch._files.parquet_sink import ParquetSink
from resample_fast.batch._files.source import Source

GROUP_BYTES = 16 << 20


@contextmanager
def open_writer(
    destination: str | PathLike[str],
    source: Source,
    *,
    extra: Sequence[pa.Field] = (),
    overwrite: bool = False,
    group_bytes: int = GROUP_BYTES,
) -> Iterator[Callable[[pa.RecordBatch | pa.Table], None]]:
    """Yield ``write(cells)``, which appends rows to a Parquet or CSV file, as the suffix says.

    The file gets its name when the block ends without an exception. Rows are written later, on another
    thread, so an array that was passed in must not be changed or reused.

    Parameters
    ----------
    source : Source
        Gives the columns and their conventions. `write` takes those of its ``cell_schema``, by name.
    extra : sequence of pyarrow.Field
        Typed columns to add at the end.
    group_bytes : int
        Batches are collected to this size, a Parquet row group, and two such groups are held at a time.
    """
    destination = user_path(destination)
    check_destination(destination, source.path, overwrite=overwrite)
    added = pa.schema(extra)
    if taken := [name for name in added.names if name in source.schema.names]:
        raise FileError(
            f"{source.path} already has the columns {quoted(taken)}, which the output adds: rename them"
        )

    with atomic(destination, overwrite) as temporary:
        sink: ParquetSink | CsvSink
        with _blaming(destination):
            if format_suffix(destination) in PARQUET_SUFFIXES:
                sink = ParquetSink(temporary, source, added)
            else:
                sink = CsvSink(temporary, destination, source, added)

        def write_group(cells: pa.Table) -> None:
            with _blaming(destination):
                sink.write(cells)

        queue = _GroupQueue(pa.schema([*source.cell_schema, *added]), group_bytes, write_group)
        try:
            yield queue.add
            queue.finish()
        except BaseException:
            queue.abandon()
            with suppress(OSError):  # The first error is the one to report.
                sink.close()
            raise
        with _blaming(destination):
            sink.close()


class _GroupQueue:
    """Collects one group of rows while another thread writes the one before."""

    def __init__(self, schema: pa.Schema, group_bytes: int, write: Callable[[pa.Table], None]) -> None:
        self._schema = schema
        self._group_bytes = group_bytes
        self._write = write
        self._tables: list[pa.Table] = []
        self._bytes = 0
        self._writing: Future[None] | None = None

    def add(self, cells: pa.RecordBatch | pa.Table) -> None:
        table = pa.table(cells).select(self._schema.names)
        # A cast would hide typed values passed for cells, and print 1.5 among decimal commas.
        if table.schema.types != self._schema.types:
            raise TypeError(
                "the columns must have the types of the source's cell_schema and of the extra fields"
            )
        table = pa.Table.from_arrays(table.columns, schema=self._schema)
        if len(table):
            self._tables.append(table)
            self._bytes += table.nbytes
        if self._bytes >= self._group_bytes:
            self._hand_over()

    def finish(self) -> None:
        self._hand_over()
        self._wait()

    def abandon(self) -> None:
        """Let the group that is being written end, so that the file can be closed."""
        wait([self._writing] if self._writing else [])

    def _hand_over(self) -> None:
        if self._tables:
            self._wait()
            self._writing = in_background(partial(self._write, pa.concat_tables(self._tables)))
            self._tables, self._bytes = [], 0

    def _wait(self) -> None:
        if self._writing is not None:
            self._writing.result()


@contextmanager
def _blaming(destination: Path) -> Iterator[None]:
    """Name the output in an error of the file system, which names the temporary file or none."""
    try:
        yield
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise OSError(error.errno, f"cannot write {destination}: {reason}") from error
