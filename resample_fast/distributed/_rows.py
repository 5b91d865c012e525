"""The row source whose rows stay on the cluster."""

from typing import Any

from resample_fast._core.types import DType, Matrix
from resample_fast._data.row_sources import RowSource
from resample_fast._index.base import Block, Index, Settings
from resample_fast._plan.plan import Plan
from resample_fast._plan.row_sets import RowSet, as_array
from resample_fast._write.dense import write_dense
from resample_fast.distributed._index import CHAINS_PER_SLOT, ClusterIndex
from resample_fast.distributed._output import apply_plan
from resample_fast.distributed._partitions import Partitions
from resample_fast.kernels.values import Metric

# Smaller partitions are joined into blocks of this size, as the number of tasks grows with its square.
_BLOCK_BYTES = 1 << 24


def rows_per_task(row_bytes: float, largest_partition: int = 1) -> int:
    return max(largest_partition, int(_BLOCK_BYTES // max(1, row_bytes)))


class ClusterRows(RowSource):
    """Partitions that are matrices. Its blocks only name their rows, which go from worker to worker."""

    def __init__(self, matrices: Partitions, columns: int, dtype: DType, metric: Metric) -> None:
        super().__init__((len(matrices), columns), dtype, metric)
        self._matrices, self._task_rows = matrices, rows_per_task(self.row_bytes, max(matrices.sizes))
        self.block_rows = self._task_rows * CHAINS_PER_SLOT * matrices.cluster.slots()

    def take(self, rows: RowSet) -> Matrix:
        return self._matrices.cluster.compute([self._matrices.gather(rows)])[0]

    def block(self, rows: RowSet, threads: int = 1) -> Block:
        numbers = as_array(rows)
        return Block(self._matrices, numbers, numbers)

    def index(self, rows: RowSet, settings: Settings) -> Index:
        named: Any = rows  # a range stays one, however long
        points = Block(self._matrices, named, named)
        return ClusterIndex(
            self._matrices.cluster, points, self.metric, settings, self.search_dtype, self._task_rows
        )

    def after(self, plan: Plan, threads: int) -> RowSource:
        matrices = apply_plan(
            self._matrices, plan, self._task_rows, write_dense, threads=1, n_numbers=self.metric.n_numbers,
            dtype=self.dtype,
        )  # fmt: skip
        return ClusterRows(matrices.kept(), self.n_columns, self.dtype, self.metric)
