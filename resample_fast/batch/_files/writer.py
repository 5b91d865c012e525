"""Writing rows in the background, to a file that appears only when it is complete."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import pyarrow as pa

from resample_fast._core.threads import in_background
from resample_fast.batch._files.arrow_sink import ArrowSink
from resample_fast.batch._files.csv_sink import CsvSink
from resample_fast.batch._files.destination import atomic, check_destination
from resample_fast.batch._files.errors import FileError, quoted
from resample_fast.batch._files.locations import ARROW_SUFFIXES, CSV_SUFFIXES, Location, PathLike
from resample_fast.batch._files.parquet_sink import ParquetSink, PartsSink
from resample_fast.batch._files.sizes import decoded_bytes
from resample_fast.batch._files.source import Source

GROUP_BYTES = 16 << 20
# A Parquet footer is held until the end, and has an entry for each column of each group.
GROUP_BYTES_PER_COLUMN = 8000

Write = Callable[[pa.RecordBatch | pa.Table], None]


@contextmanager
def open_writer(
    destination: PathLike,
    source: Source,
    *,
    extra: Sequence[pa.Field] = (),
    overwrite: bool = False,
    part_bytes: int | None = None,
    group_bytes: int | None = None,
    published_by: ExitStack | None = None,
) -> Iterator[Write]:
    """Yield ``write(cells)``, which appends rows to a file of the format that the suffix says.

    The file gets its name when the block ends without an exception. Rows are written later, on another
    thread, so an array that was passed in must not be changed or reused.

    Parameters
    ----------
    source : Source
        Gives the columns and their conventions. `write` takes those of its ``cell_schema``, by name.
    extra : sequence of pyarrow.Field
        Typed columns to add at the end.
    part_bytes : int, optional
        Write a folder of Parquet parts of about this size.
    group_bytes : int, optional
        Batches are collected to this size, a Parquet row group, and two such groups are held at a time.
    published_by : ExitStack, optional
        The file gets its name only when this stack closes, so that two outputs appear together.
    """
    destination, added = Location.of(destination), pa.schema(extra)
    check_destination(destination, source.path, overwrite=overwrite, is_folder=part_bytes is not None)
    if taken := [name for name in added.names if name in source.schema.names]:
        raise FileError(
            f"{source.path} already has the columns {quoted(taken)}, which the output adds: rename them"
        )
    if lost := [f"{quoted(name)} ({kind})" for name, kind in source.lost_types.items()]:
        raise FileError(f"{source.path}: no output could keep the type of {', '.join(lost)}: save it as text")
    group_bytes = group_bytes or max(GROUP_BYTES, GROUP_BYTES_PER_COLUMN * len(source.schema))

    with ExitStack() as own:
        temporary = (published_by or own).enter_context(
            atomic(destination, overwrite, part_bytes is not None)
        )
        with _blaming(destination):
            sink = _sink(temporary, destination, source, added, part_bytes)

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


class _TypedSink:
    """Turns cells into the values that a format with types stores."""

    def __init__(self, sink: ParquetSink | PartsSink | ArrowSink, source: Source, schema: pa.Schema) -> None:
        self._sink, self._source, self._schema = sink, source, schema
        self.close = sink.close

    def write(self, cells: pa.Table) -> None:
        own = len(self._source.schema)
        columns = [*self._source.stored(cells.select(range(own))).columns, *cells.columns[own:]]
        self._sink.write(pa.Table.from_arrays(columns, schema=self._schema))


def _sink(
    path: Path, destination: Location, source: Source, extra: pa.Schema, part_bytes: int | None
) -> CsvSink | _TypedSink:
    if destination.suffix in CSV_SUFFIXES:
        return CsvSink(path, destination, source, extra)
    metadata, pandas = source.schema.metadata, source.schema.pandas_metadata
    if pandas is not None and extra:
        # Where pandas numbered the columns, it would fail to turn the added names into numbers.
        metadata = {**metadata, b"pandas": json.dumps({**pandas, "column_indexes": []}).encode()}
    schema = pa.schema([*source.stored_schema, *extra], metadata)
    if destination.suffix in ARROW_SUFFIXES:
        return _TypedSink(ArrowSink(path, schema, source), source, schema)
    sink = ParquetSink(path, schema) if part_bytes is None else PartsSink(path, schema, part_bytes)
    return _TypedSink(sink, source, schema)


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
            self._bytes += decoded_bytes(table)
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
def _blaming(destination: Location) -> Iterator[None]:
    """Name the output in an error of the file system, which names the temporary file or none."""
    try:
        yield
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise OSError(error.errno, f"cannot write {destination}: {reason}") from error
