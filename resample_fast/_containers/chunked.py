"""What Polars and PyArrow share: columns that never change, and may lie in several chunks."""

from abc import abstractmethod
from functools import cached_property
from typing import Any

import numpy as np

from .._column_groups import ColumnGroup, group_columns, ungrouped
from .._plan import Plan
from ..kernels.jit import Array
from .columns import Column, NumpyColumn
from .frames import FrameData
from .narwhals_column import NarwhalsColumn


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
    def _from_columns(self, columns: list[Any]) -> Any:
        """The container, from NumPy arrays or native series of the right types."""

    @abstractmethod
    def _followed_by(self, tail: Any) -> Any:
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

    def _from_groups(self, groups: list[ColumnGroup], blocks: list[Array], index: Any) -> Any:
        return self._from_columns(ungrouped(groups, blocks))

    def _write_anew(self, plan: Plan, threads: int) -> Any:
        return super().write(plan, threads)

    def write(self, plan: Plan, threads: int = 1, index: Any = None) -> Any:
        if self._takes_chunks and len(plan.parts) > 1 and plan.starts_with_all(self.shape[0]):
            # The input never changes, so the output can share its rows.
            return self._followed_by(self._write_anew(Plan(plan.parts[1:]), threads))
        return self._write_anew(plan, threads)

    def write_labels(self, plan: Plan, index: Any = None) -> Any:
        if not self._vectors:
            return super().write_labels(plan)
        return self._from_columns([plan.labels(vector) for vector in self._vectors])

    def wrap(self, matrix: Any) -> Any:
        if not isinstance(matrix, np.ndarray):
            return matrix
        by_column = zip(self._columns, np.atleast_2d(matrix.T), strict=True)
        return self.assemble(
            [column.from_numbers(np.ascontiguousarray(values)) for column, values in by_column]
        )
