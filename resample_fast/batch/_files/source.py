"""What every input file offers, whatever its format."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import pyarrow as pa
from numpy.typing import ArrayLike

from resample_fast.batch._files.gather import gather
from resample_fast.batch._files.names import find_column

Rows = TypeVar("Rows", pa.RecordBatch, pa.Table)

BATCH_BYTES = 16 << 20


class Source(ABC):
    """A table on disk. It keeps no file open between calls, and can be pickled.

    Attributes
    ----------
    schema : pyarrow.Schema
        The columns as `values` gives them.
    cell_schema : pyarrow.Schema
        The columns as `batches` and `take` give them.
    batch_rows : int
        The most rows in a batch, at first about 16 MB of cells. Set it to change that.
    buffer_bytes : int
        About what the reader's pages take, which grows with the columns. Set it lower to have a few
        columns read at a time, through a temporary file.
    target : str or None
        The file's spelling of the target that was asked for.
    index_columns : list of str
        Columns that hold a pandas index, which are no features.
    categorical_columns : sequence of str
        Columns that the file marks as categories, though their type does not show it.
    zero_padded_columns : sequence of str
        Integers that are written with leading zeros.
    notes : list of str
        What was detected or skipped in the file as a whole, for a summary.
    """

    path: Path
    schema: pa.Schema
    cell_schema: pa.Schema
    batch_rows: int
    buffer_bytes = 0
    target: str | None
    index_columns: list[str]
    categorical_columns: Sequence[str] = ()
    zero_padded_columns: Sequence[str] = ()
    notes: list[str]
    # The first row of each segment that can be read on its own, and then the row count.
    _bounds: list[int]

    @property
    def num_rows(self) -> int:
        return self._bounds[-1]

    def find_column(self, name: str) -> str:
        """The file's spelling of a name that a user typed. The other methods need that spelling."""
        return find_column(name, self.schema.names, self.path)

    def batches(self, columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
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

    @abstractmethod
    def describe(self, column: str) -> str:
        """How a column was read, in a few words."""

    @abstractmethod
    def locate(self, row: int) -> str:
        """Where a user finds a row, such as ``claims.csv, line 7``. Slow: meant for error messages."""

    def _projected(self, columns: Sequence[str] | None) -> pa.Schema:
        schema = self.cell_schema
        return schema if columns is None else pa.schema(map(schema.field, columns), schema.metadata)

    @abstractmethod
    def _read_segment(self, segment: int, schema: pa.Schema) -> Iterator[pa.RecordBatch]: ...


def rows_per_batch(row_bytes: float) -> int:
    return max(1, int(BATCH_BYTES / max(row_bytes, 64)))
