"""The row source whose rows stay on the cluster."""

from typing import Any

from .._plan import Plan, RowSet, as_array
from .._rows import RowSource
from .._search.index import Block, Index, Settings
from .._write import write_dense
from ..kernels.distance import Metric
from ._index import CHAINS_PER_SLOT, ClusterIndex
from ._output import apply_plan
from ._partitions import Partitions

# Smaller partitions are joined into blocks of this size, as the number of tasks grows with its square.
_BLOCK_BYTES = 1 << 24


def rows_per_task(row_bytes: float, largest_partition: int = 1) -> int:
    return max(largest_partition, int(_BLOCK_BYTES // max(1, row_bytes)))


class ClusterRows(RowSource):
    """Partitions that are matrices. Its blocks only name their rows, which go from worker to worker."""

    def __init__(self, space: Partitions, columns: int, dtype: Any, metric: Metric) -> None:
        super().__init__((len(space), columns), dtype, metric)
        self._space, self._task_rows = space, rows_per_task(self.row_bytes, max(space.sizes))
        self.block_rows = self._task_rows * CHAINS_PER_SLOT * space.cluster.slots()

    def take(self, rows: RowSet) -> Any:
        return self._space.cluster.compute([self._space.gather(rows)])[0]

    def block(self, rows: RowSet, threads: int = 1) -> Block:
        numbers = as_array(rows)
        return Block(self._space, numbers, numbers)

    def index(self, rows: RowSet, settings: Settings) -> Index:
        named: Any = rows  # a range stays one, however long
        points = Block(self._space, named, named)
        return ClusterIndex(
            self._space.cluster, points, self.metric, settings, self.search_dtype, self._task_rows
        )

    def after(self, plan: Plan, threads: int) -> RowSource:
        space = apply_plan(
            self._space, plan, self._task_rows, write_dense, threads=1, numeric=self.metric.numeric,
            dtype=self.dtype,
        )  # fmt: skip
        return ClusterRows(space.kept(), self.n_columns, self.dtype, self.metric)
