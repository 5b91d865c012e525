"""What the frames of every library share: plain numbers are read and written a whole type at a time."""

from abc import abstractmethod
from functools import cached_property

from resample_fast._core.types import Array, Container
from resample_fast._data.containers.data import Data, RowLabels, is_uniform
from resample_fast._data.feature_space import FeatureSpace, common_dtype
from resample_fast._data.row_sources import GroupRows, RowSource
from resample_fast._plan.plan import Plan
from resample_fast._write.column_groups import ColumnGroup
from resample_fast._write.columns import write_groups


class FrameData(Data):
    is_frame = True

    @abstractmethod
    def _read_groups(self) -> list[ColumnGroup]:
        """The columns, if NumPy holds each of them just as it is; or else none."""

    @abstractmethod
    def _from_groups(self, groups: list[ColumnGroup], blocks: list[Array], index: RowLabels) -> Container:
        """The container, from a matrix of columns for each group."""

    @cached_property
    def _groups(self) -> list[ColumnGroup]:
        return self._read_groups()

    def numeric_space(self, threads: int = 1) -> FeatureSpace:
        if self._groups and all(group.all_in_range(threads) for group in self._groups):
            return FeatureSpace.of_numbers(self.shape[1], common_dtype(group.dtype for group in self._groups))
        return super().numeric_space(threads)

    def rows(self, space: FeatureSpace, threads: int = 1) -> RowSource:
        if space.is_whole_table and self._groups:
            return GroupRows(self._groups, threads)
        return super().rows(space, threads)

    def write(
        self, plan: Plan, space: FeatureSpace | None = None, threads: int = 1, index: RowLabels = None
    ) -> Container:
        if is_uniform(space) and self._groups:
            return self._from_groups(self._groups, write_groups(self._groups, plan, threads), index)
        return super().write(plan, space, threads, index)
