"""What the frames of every library share: plain numbers are read and written a whole type at a time."""

from abc import abstractmethod
from functools import cached_property
from typing import Any

from .._column_groups import ColumnGroup
from .._plan import Plan
from .._rows import GroupRows, RowSource
from .._write_columns import write_groups
from ..kernels.jit import Array
from .data import Data


class FrameData(Data):
    is_frame = True

    @abstractmethod
    def _read_groups(self) -> list[ColumnGroup]:
        """The columns, if NumPy holds each of them just as it is; or else none."""

    @abstractmethod
    def _from_groups(self, groups: list[ColumnGroup], blocks: list[Array], index: Any) -> Any:
        """The container, from a matrix of columns for each group."""

    @cached_property
    def _groups(self) -> list[ColumnGroup]:
        return self._read_groups()

    def numeric_rows(self, threads: int) -> RowSource:
        if self._groups and all(group.all_in_range(threads) for group in self._groups):
            return GroupRows(self._groups, threads)
        return super().numeric_rows(threads)

    def write(self, plan: Plan, threads: int = 1, index: Any = None) -> Any:
        if self.layout is not None or not self._groups:
            return super().write(plan, threads, index)
        return self._from_groups(self._groups, write_groups(self._groups, plan, threads), index)
