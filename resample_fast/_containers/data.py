"""What every container offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._plan import Plan
from .._rows import RowSource
from .columns import Column
from .layout import ColumnRows, Layout, numeric_layout
from .table_writer import write_columns


class Data(ABC):
    """The caller's X or y. Unless a container knows better, it is read and written column by column."""

    shape: tuple[int, ...]
    names: Sequence[Any] | None = None
    is_frame = False
    # Set by whoever reads the rows, so that writing treats each column as the plan meant.
    layout: Layout | None = None

    @abstractmethod
    def columns(self) -> list[Column]: ...

    @abstractmethod
    def assemble(self, columns: list[Any], index: Any = None) -> Any:
        """The container, from what its columns' methods returned."""

    @abstractmethod
    def plain(self) -> Any:
        """An array or sparse matrix of the values as they are."""

    @abstractmethod
    def wrap(self, matrix: Any) -> Any:
        """A matrix that a user's sampler made, in this kind of container."""

    def row_bytes(self) -> float:
        return 8.0 * float(np.prod(self.shape[1:]))

    def flattened(self) -> "Data":
        """A single column as labels come back: a matrix becomes a vector, and a frame stays a frame."""
        return self

    def labels_column(self) -> Column:
        """The only column."""
        return self.columns()[0]

    def index_of(self, plan: Plan) -> Any:
        """The row labels of the kept rows, for a container that has any."""
        return None

    def numeric_rows(self, threads: int) -> RowSource:
        """Every column as a finite number, or an error that names one that is not."""
        return self.rows_for(numeric_layout(self.columns()), threads)

    def rows_for(self, layout: Layout, threads: int) -> RowSource:
        self.layout = layout
        return ColumnRows(self.columns(), layout, threads)

    def write(self, plan: Plan, threads: int = 1, index: Any = None) -> Any:
        return self.assemble(write_columns(self.columns(), self.layout, plan, threads), index)

    def write_labels(self, plan: Plan, index: Any = None) -> Any:
        return self.assemble([column.labels(plan) for column in self.columns()], index)
