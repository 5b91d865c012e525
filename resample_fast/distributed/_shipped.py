"""Searches on a cluster, among rows that only the client can read."""

import contextlib
from collections.abc import Iterator
from typing import Any

from distributed import Client

from .._plan import Plan, RowSet
from .._rows import RowSource
from .._search.index import Block, Index, Settings
from ._cluster import Cluster
from ._index import ClusterIndex
from ._rows import rows_per_task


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

    def take(self, rows: RowSet) -> Any:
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

    Parameters
    ----------
    rows : RowSource
        The rows. If its ``block_rows`` is set, the client holds no more of them at once.
    address : str
        The scheduler's address.

    Yields
    ------
    RowSource
        The same rows, which can be searched until the context ends.

    Examples
    --------
    >>> import numpy as np
    >>> from distributed import LocalCluster
    >>> from resample_fast._rows import DenseRows
    >>> from resample_fast._search.search import Search
    >>> rows = DenseRows(np.array([[0.0], [1.0], [5.0]]))
    >>> with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
    ...     with on_cluster(rows, cluster.scheduler_address) as remote:
    ...         Search(remote).nearest(range(3), range(3), k=1).rows.ravel().tolist()
    [1, 0, 1]
    """
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ConnectionError(f"No Dask scheduler answers at {address!r}: {error}") from error
    with client:
        yield ShippedRows(rows, Cluster(client))
