"""Searches on a cluster, among rows that only the client can read."""

import contextlib
from collections.abc import Iterator

from distributed import Client

from resample_fast._core.types import Matrix
from resample_fast._data.row_sources import RowSource
from resample_fast._index.base import Block, Index, Settings
from resample_fast._plan.plan import Plan
from resample_fast._plan.row_sets import RowSet
from resample_fast.distributed._cluster import Cluster
from resample_fast.distributed._index import ClusterIndex
from resample_fast.distributed._rows import rows_per_task


class ShippedRows(RowSource):
    """Another source's rows, sent to the cluster one pair of blocks at a time."""

    def __init__(self, local: RowSource, cluster: Cluster) -> None:
        # A block is copied as it is sent, so only half as many rows fit.
        block_rows = local.block_rows and max(1, local.block_rows // 2)
        super().__init__((local.n_rows, local.n_columns), local.dtype, local.metric, block_rows)
        self._local, self._cluster, self.is_sparse = local, cluster, local.is_sparse

    @property
    def row_bytes(self) -> float:
        return self._local.row_bytes

    def take(self, rows: RowSet) -> Matrix:
        return self._local.take(rows)

    def block(self, rows: RowSet, threads: int = 1) -> Block:
        return self._local.block(rows, threads)

    def _index_one_block(self, rows: RowSet, settings: Settings) -> Index:
        points, task_rows = self.block(rows, settings.threads), rows_per_task(self.row_bytes)
        return ClusterIndex(self._cluster, points, self.metric, settings, self.search_dtype, task_rows)

    def after(self, plan: Plan, threads: int) -> RowSource:
        return ShippedRows(self._local.after(plan, threads), self._cluster)


@contextlib.contextmanager
def on_cluster(rows: RowSource, address: str) -> Iterator[RowSource]:
    """Move the searches among some rows to a Dask cluster. This is what ``--scheduler`` does for files.

    The workers need no access to the rows: the client reads each block and sends it.
    """
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ConnectionError(f"No Dask scheduler answers at {address!r}: {error}") from error
    with client:
        yield ShippedRows(rows, Cluster(client))
