"""`fit_resample` for Dask arrays and data frames."""

from typing import Any

import dask
import numpy as np

from .._blockwise import BLOCKWISE, CLASSWISE, COMBINATIONS, obstacle
from .._containers import Data, read
from .._containers.layout import Layout
from .._containers.roles import HEAD_ROWS
from .._labels import Labels
from .._plan import Plan
from .._rows import RowSource, UnreadRows
from ..base import make_plan
from ..tables import TableSampler
from ._cluster import Cluster
from ._collections import as_collection, as_partitions, check_collection
from ._output import apply_plan, copying
from ._pairing import Pairing
from ._partitions import Partitions, rows_of
from ._rows import rows_per_task
from ._space import numeric_space, table_space


def fit_resample(sampler: Any, X: Any, y: Any) -> tuple[Any, Any]:
    """Resample a Dask array or data frame, to the rows that ``sampler.fit_resample`` gives in memory.

    The searches run now, on the current `distributed` client or else on Dask's local scheduler. The output
    is built when it is computed. The client holds the labels and the neighbour tables; workers hold X.

    Parameters
    ----------
    sampler : sampler
        A random sampler, SMOTE, BorderlineSMOTE, ADASYN, NearMiss, TomekLinks, one of the edited nearest
        neighbours, SMOTEENN or SMOTETomek; or a TableSampler around one. It is fitted in place.
    X : Dask array or Dask data frame of shape (n_rows, n_columns)
        Chunked in any way.
    y : Dask array, Dask series, or the same in memory, of shape (n_rows,)
        Each row's class. Where Dask has reordered a frame's rows, y must be a column of that frame, or a
        series with its index.

    Returns
    -------
    X_resampled, y_resampled : Dask collections
        Lazy, and partitioned alike.

    Examples
    --------
    >>> import dask.array as da
    >>> import numpy as np
    >>> from sklearn.datasets import make_blobs
    >>> from resample_fast.distributed import fit_resample
    >>> from resample_fast.over_sampling import SMOTE
    >>> X, y = make_blobs([900, 100], n_features=20, random_state=0)
    >>> X_out, y_out = fit_resample(SMOTE(random_state=0), da.from_array(X, chunks=250), y)
    >>> X_out.shape, np.bincount(y_out.compute())
    ((1800, 20), array([900, 900]))
    """
    if reason := obstacle(sampler, (*BLOCKWISE, *CLASSWISE, *COMBINATIONS, TableSampler)):
        raise TypeError(f"This sampler cannot run on Dask: {reason}.")
    check_collection(X)
    if y is None:
        raise ValueError("fit_resample requires y to be passed, but the target y is None.")
    cluster = Cluster.current()
    pairing = Pairing.of(X, y)
    X, y = cluster.settle(X, y)
    source = as_partitions(X, cluster)
    y = _in_memory(y, cluster)
    if len(y) != len(source):
        raise ValueError(f"X has {len(source)} rows and y has {len(y)}: inconsistent numbers of samples.")
    y = pairing.in_order(y, lambda: _index(source))
    labels = Labels.read(y)

    # X's start goes through the sampler's own checks, and shows what its columns are.
    head_rows = min(len(source), HEAD_ROWS if isinstance(sampler, TableSampler) else 1)
    (head,) = cluster.compute([source.gather(range(head_rows))])
    data, _ = sampler._read(head, np.zeros(head_rows, int))
    size = rows_per_task(data.row_bytes(), max(source.sizes))
    rows = _rows_for(sampler, source, head, data, size)
    plan = make_plan(sampler, rows, labels)
    sampler.n_features_in_ = data.shape[1]

    keeps_index = sampler._keeps_index and data.is_frame
    how: dict[str, Any] = {
        "layout": data.layout if isinstance(sampler, TableSampler) else None,
        "as_numbers": not isinstance(rows, UnreadRows),
        "keeps_index": keeps_index,
    }
    X_out = apply_plan(source, plan, size, _write, **how)
    y_out = labels.write(plan, _index(source).take(plan.sources()) if keeps_index else None)
    y_pieces = Partitions(
        cluster, [cluster.send(rows_of(y_out, span)) for span in X_out.spans()], X_out.sizes
    )
    return (
        as_collection(X_out, _write(head, copying(1, plan), **how), keeps_index),
        as_collection(y_pieces, y_out, keeps_index),
    )


def _in_memory(y: Any, cluster: Cluster) -> Any:
    if dask.is_dask_collection(y):
        (y,) = cluster.compute([y])
    return y if hasattr(y, "iloc") else np.asarray(y)


def _rows_for(sampler: Any, source: Partitions, head: Any, data: Data, size: int) -> RowSource:
    if isinstance(sampler, TableSampler):
        return table_space(source, data, sampler._assign_roles(data, len(source)), sampler.scale)
    like = sampler._read_rows(data)
    if isinstance(like, UnreadRows):
        rows = UnreadRows(len(source), like.row_bytes)
        rows.block_rows = size
        return rows
    if like.is_sparse:
        raise TypeError("X's columns are sparse: make them dense, or resample X in memory.")
    with sampler._suggesting_remedy():
        return numeric_space(source, head, like)


def _row_labels(frame: Any) -> Any:
    return frame.index


def _index(frame: Partitions) -> Any:
    first, *others = frame.cluster.compute(frame.map(_row_labels).pieces)
    return first.append(others)


def _write(parents: Any, plan: Plan, layout: Layout | None, as_numbers: bool, keeps_index: bool) -> Any:
    """Write one batch as the in-memory call would, which starts from how the rows were read."""
    data = read(parents)
    data.layout = layout
    if layout is None and as_numbers:
        data.numeric_rows(1)
    return data.write(plan, 1, data.index_of(plan) if keeps_index else None)
