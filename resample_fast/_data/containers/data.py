"""What every container offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from resample_fast._core.types import Container, Matrix
from resample_fast._data.checks import checked_numbers
from resample_fast._data.columns import Column
from resample_fast._data.feature_space import FeatureSpace, common_dtype
from resample_fast._data.row_sources import ColumnRows, RowSource
from resample_fast._data.table_writer import write_columns
from resample_fast._plan.plan import Plan

if TYPE_CHECKING:
    import pandas as pd

# The index of a pandas output. Other containers have none.
RowLabels: TypeAlias = "pd.Index | None"


def is_uniform(space: FeatureSpace | None) -> bool:
    """Whether all columns are written alike, as the fastest writers need."""
    return space is None or space.is_whole_table


class Data(ABC):
    """The caller's X or y. Unless a container knows better, it is read and written column by column."""

    shape: tuple[int, ...]
    names: Sequence[Any] | None = None
    is_frame = False

    @abstractmethod
    def columns(self) -> list[Column]: ...

    @abstractmethod
    def assemble(self, columns: list[Any], index: RowLabels = None) -> Container:
        """The container, from what its columns' methods returned."""

    @abstractmethod
    def plain(self) -> Matrix:
        """An array or sparse matrix of the values as they are."""

    @abstractmethod
    def wrap(self, matrix: Matrix) -> Container:
        """A matrix that a user's sampler made, in this kind of container."""

    def row_bytes(self) -> float:
        return 8.0 * float(np.prod(self.shape[1:]))

    def flattened(self) -> "Data":
        """A single column as labels come back: a matrix becomes a vector, and a frame stays a frame."""
        return self

    def column(self, place: int) -> Column:
        return self.columns()[place]

    def labels_column(self) -> Column:
        """The only column."""
        return self.columns()[0]

    def index_of(self, plan: Plan) -> Any:
        """The row labels of the kept rows, for a container that has any."""
        return None

    def numeric_space(self, threads: int = 1) -> FeatureSpace:
        """Every column as a number, or an error that names one that is not."""
        dtypes = [checked_numbers(column).values.dtype for column in self.columns()]
        return FeatureSpace.of_numbers(len(dtypes), common_dtype(dtypes))

    def rows(self, space: FeatureSpace, threads: int = 1) -> RowSource:
        """The rows in a space that was built for this table."""
        columns = self.columns()
        return ColumnRows(columns, [space.codes(columns[p], p) for p in space.categories], space, threads)

    def numeric_rows(self, threads: int = 1) -> RowSource:
        return self.rows(self.numeric_space(threads), threads)

    def write(
        self, plan: Plan, space: FeatureSpace | None = None, threads: int = 1, index: RowLabels = None
    ) -> Container:
        """The output, in this kind of container. A plan that only copies rows needs no ``space``."""
        return self.assemble(write_columns(self.columns(), space, plan, threads), index)

    def write_labels(self, plan: Plan, index: RowLabels = None) -> Container:
        return self.assemble([column.labels(plan) for column in self.columns()], index)
