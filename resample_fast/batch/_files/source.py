"""What every input file offers, whatever its format."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import Self, TypeVar

import pyarrow as pa
from numpy.typing import ArrayLike
from pyarrow import fs

from resample_fast.batch._files.gather import gather
from resample_fast.batch._files.locations import Location
from resample_fast.batch._files.names import find_column
from resample_fast.batch._files.scratch import scratch_folder

Rows = TypeVar("Rows", pa.RecordBatch, pa.Table)


class Source(ABC):
    """A table on disk. Use it in a ``with``, to free its temporary files.

    Attributes
    ----------
    schema : pyarrow.Schema
        The columns as `values` gives them.
    cell_schema : pyarrow.Schema
        The columns as `batches` and `take` give them.
    decoded_bytes : int
        About what all the cells would take in memory. A batch takes at most `sizes.BATCH_BYTES`.
    buffer_bytes : int
        About what the reader's pages take, which grows with the columns. Set it lower to have a few
        columns read at a time, through a temporary file.
    target : str or None
        The file's spelling of the target that was asked for.
    index_columns : list of str
        Columns that hold a pandas index, which are no features.
    categorical_columns : sequence of str
        Columns that the file marks as categories, though their type does not show it.
    code_columns : mapping of str to str
        Integers that are written as codes are, each with what shows it: "leading zeros", say.
    lost_types : mapping of str to str
        Columns whose type no output could keep, each with that type.
    notes : list of str
        What was detected or skipped in the file as a whole, for a summary.
    """

    path: Location
    schema: pa.Schema
    cell_schema: pa.Schema
    decoded_bytes: int
    buffer_bytes = 0
    target: str | None
    index_columns: list[str]
    categorical_columns: Sequence[str] = ()
    code_columns: Mapping[str, str] = {}
    lost_types: Mapping[str, str] = {}
    notes: list[str]
    # The first row of each segment that can be read on its own, and then the row count.
    _bounds: list[int]

    @cached_property
    def _resources(self) -> ExitStack:
        return ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._resources.close()

    @property
    def num_rows(self) -> int:
        return self._bounds[-1]

    def find_column(self, name: str) -> str:
        """The file's spelling of a name that a user typed. The other methods need that spelling."""
        return find_column(name, self.schema.names, self.path)

    def batches(self, columns: Sequence[str] | None = None) -> Generator[pa.RecordBatch, None, None]:
        """The cells of every row, in file order. Each call starts a pass of its own."""
        schema = self._projected(columns)
        for segment in range(len(self._bounds) - 1):
            yield from self._read_segment(segment, schema)

    def take(self, rows: ArrayLike, columns: Sequence[str] | None = None) -> pa.Table:
        """The cells of any rows, in the order given. Costs up to one pass: for many, use a `RowStore`."""
        schema = self._projected(columns)
        return gather(rows, self._bounds, lambda segment: self._read_segment(segment, schema), schema)

    def values(self, cells: Rows) -> Rows:
        """The typed view of any of the columns. Missing cells become nulls."""
        return cells

    def cells(self, column: str, values: pa.Array) -> pa.Array:
        """New values of the column's type in `schema`, as the file would hold them."""
        return values

    @property
    def stored_schema(self) -> pa.Schema:
        """The columns as `stored` gives them."""
        return self.schema

    def stored(self, cells: pa.Table) -> pa.Table:
        """Any of the columns for a file with types. Unlike `values`, it loses nothing that a cell says."""
        return cells

    @abstractmethod
    def describe(self, column: str) -> str:
        """How a column was read, in a few words."""

    @abstractmethod
    def locate(self, row: int) -> str:
        """Where a user finds a row, such as ``claims.csv, line 7``. Slow: meant for error messages."""

    def _local(self, files: list[Location]) -> list[str]:
        """Paths on this machine. A store's files are fetched once, as they are read in small pieces."""
        if files[0].is_local:
            return [file.path for file in files]
        folder = self._resources.enter_context(scratch_folder())
        copies = [str(folder / str(number)) for number in range(len(files))]
        for file, copy in zip(files, copies, strict=True):
            fs.copy_files(
                file.path,
                copy,
                source_filesystem=file.filesystem,
                destination_filesystem=fs.LocalFileSystem(),
            )
        return copies

    def _projected(self, columns: Sequence[str] | None) -> pa.Schema:
        schema = self.cell_schema
        return schema if columns is None else pa.schema(map(schema.field, columns), schema.metadata)

    @abstractmethod
    def _read_segment(self, segment: int, schema: pa.Schema) -> Iterator[pa.RecordBatch]: ...
