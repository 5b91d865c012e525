"""What Polars and PyArrow share: columns that never change, and may lie in several chunks."""

from abc import abstractmethod
from functools import cached_property
from typing import Any

import numpy as np

from resample_fast._core.types import Array, Container, Matrix
from resample_fast._data.columns import Column, NumpyColumn
from resample_fast._data.containers.data import RowLabels
from resample_fast._data.containers.frames import FrameData
from resample_fast._data.containers.narwhals_column import NarwhalsColumn
from resample_fast._data.feature_space import FeatureSpace
from resample_fast._plan.plan import Plan
from resample_fast._write.column_groups import ColumnGroup, group_columns, ungrouped


class ChunkedData(FrameData):
    """A table or a series, whose native columns are ``_series``."""

    _table: Any
    _series: list[Any]
    _takes_chunks = True

    @abstractmethod
    def _has_plain_numbers(self) -> bool:
        """Whether NumPy has the type of every column, and no value is null."""

    @abstractmethod
    def _as_numpy(self, series: Any) -> Array: ...

    @abstractmethod
    def _from_columns(self, columns: list[Any]) -> Container:
        """The container, from NumPy arrays or native series of the right types."""

    @abstractmethod
    def _followed_by(self, tail: Any) -> Container:
        """The container with more rows, as further chunks."""

    @cached_property
    def _vectors(self) -> list[Array]:
        return list(map(self._as_numpy, self._series)) if self._has_plain_numbers() else []

    @cached_property
    def _columns(self) -> list[Column]:
        names = [getattr(self._table, "name", "")] if self.names is None else self.names
        return [NarwhalsColumn(n, series) for n, series in zip(names, self._series, strict=True)]

    def columns(self) -> list[Column]:
        return self._columns

    def labels_column(self) -> Column:
        return NumpyColumn("y", self._vectors[0]) if self._vectors else super().labels_column()

    def _read_groups(self) -> list[ColumnGroup]:
        return group_columns(self._vectors)

    def _from_groups(self, groups: list[ColumnGroup], blocks: list[Array], index: RowLabels) -> Container:
        return self._from_columns(ungrouped(groups, blocks))

    def _write_anew(self, plan: Plan, space: FeatureSpace | None, threads: int) -> Container:
        return super().write(plan, space, threads)

    def write(
        self, plan: Plan, space: FeatureSpace | None = None, threads: int = 1, index: RowLabels = None
    ) -> Container:
        if self._takes_chunks and len(plan.parts) > 1 and plan.starts_with_all(self.shape[0]):
            # The input never changes, so the output can share its rows.
            return self._followed_by(self._write_anew(Plan(plan.parts[1:]), space, threads))
        return self._write_anew(plan, space, threads)

    def write_labels(self, plan: Plan, index: RowLabels = None) -> Container:
        if not self._vectors:
            return super().write_labels(plan)
        return self._from_columns([plan.labels(vector) for vector in self._vectors])

    def wrap(self, matrix: Matrix) -> Container:
        if not isinstance(matrix, np.ndarray):
            return matrix
        by_column = zip(self._columns, np.atleast_2d(matrix.T), strict=True)
        return self.assemble(
            [column.from_numbers(np.ascontiguousarray(values)) for column, values in by_column]
        )
