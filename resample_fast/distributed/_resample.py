"""`fit_resample` for Dask arrays and data frames."""

from typing import TYPE_CHECKING

from resample_fast._core.params import check_params
from resample_fast._core.types import Container
from resample_fast._data.column_names import note_columns
from resample_fast._data.containers import Data, read
from resample_fast._data.containers.data import RowLabels
from resample_fast._data.feature_space import FeatureSpace
from resample_fast._data.roles import HEAD_ROWS
from resample_fast._data.row_sources import RowSource, UnreadRows
from resample_fast._plan.operations import Recipe
from resample_fast._plan.parts import Explicit
from resample_fast._plan.plan import Plan
from resample_fast.base import BaseSampler
from resample_fast.base._inspect import make_plan, why_in_memory
from resample_fast.distributed._cluster import Cluster
from resample_fast.distributed._collections import as_collection, as_partitions, check_collection
from resample_fast.distributed._features import measure_partitions, numeric_rows, table_rows
from resample_fast.distributed._labels import HeldTarget
from resample_fast.distributed._output import apply_plan
from resample_fast.distributed._pairing import Pairing
from resample_fast.distributed._partitions import Lazy, Partitions, Piece
from resample_fast.distributed._rows import rows_per_task
from resample_fast.tables import TableSampler

if TYPE_CHECKING:
    import pandas as pd


def fit_resample(sampler: BaseSampler, X: Lazy, y: Lazy | Container) -> tuple[Lazy, Lazy]:
    """Resample a Dask array or data frame, to the rows that ``sampler.fit_resample`` gives in memory.

    The searches run now, on the current `distributed` client or else on Dask's local scheduler. The output
    is built when it is computed. The client holds label codes and neighbour tables; workers hold X.

    Parameters
    ----------
    sampler : sampler
        A random sampler, SMOTE, BorderlineSMOTE, ADASYN, NearMiss, TomekLinks, one of the edited nearest
        neighbours, SMOTEENN, SMOTETomek or one made with `extend`; or a TableSampler around one. It is
        fitted in place.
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
    if reason := why_in_memory(sampler, ["block", "class"]):
        raise TypeError(f"This sampler cannot run on Dask: {reason}.")
    check_collection(X)
    if y is None:
        raise ValueError("fit_resample requires y to be passed, but the target y is None.")
    cluster = Cluster.current()
    pairing = Pairing.of(X, y)
    X, y = cluster.settle(X, y)
    source = as_partitions(X, cluster)
    check_params(sampler)
    held = HeldTarget(sampler, y, cluster)
    if len(held.rows) != len(source):
        raise ValueError(
            f"X has {len(source)} rows and y has {len(held.rows)}: inconsistent numbers of samples."
        )
    target = held.read(pairing.in_order(held.rows, lambda: _index(source)))

    # X's start goes through the sampler's own checks, and shows what its columns are.
    head_rows = min(len(source), HEAD_ROWS if isinstance(sampler, TableSampler) else 1)
    (head,) = cluster.compute([source.gather(range(head_rows))])
    data = sampler._read_features(head)
    size = rows_per_task(data.row_bytes(), max(source.sizes))
    space, rows = _space_and_rows(sampler, source, head, data, size)
    plan = make_plan(sampler, rows, target)
    note_columns(sampler, data)

    keeps_index = sampler._keeps_index and data.is_frame
    X_out = apply_plan(source, plan, size, _write, space=space, keeps_index=keeps_index)
    y_pieces, y_like = held.write(
        plan, X_out.spans(), _index(source).take(plan.sources()) if keeps_index else None
    )
    like = _write(head, Plan([Explicit(Recipe(range(1)), widens=plan.widens)]), space, keeps_index)
    return (
        as_collection(X_out, like, keeps_index),
        as_collection(Partitions(cluster, y_pieces, X_out.sizes), y_like, keeps_index),
    )


def _space_and_rows(
    sampler: BaseSampler, source: Partitions, head: Piece, data: Data, size: int
) -> tuple[FeatureSpace | None, RowSource]:
    if isinstance(sampler, TableSampler):
        decisions = sampler._assign_roles(data, len(source))
        measured = FeatureSpace.from_statistics(
            decisions, measure_partitions(source, decisions), sampler.scale
        )
        return measured, table_rows(source, measured)
    if (space := sampler._feature_space(data)) is None:
        return None, UnreadRows(len(source), data.row_bytes(), size)
    if data.rows(space).is_sparse:
        raise TypeError("X's columns are sparse: make them dense, or resample X in memory.")
    with sampler._suggesting_remedy():
        return space, numeric_rows(source, head, space)


def _row_labels(frame: "pd.DataFrame") -> RowLabels:
    return frame.index


def _index(frame: Partitions) -> "pd.Index":
    first, *others = frame.cluster.compute(frame.map(_row_labels).pieces)
    return first.append(others)


def _write(parents: Piece, plan: Plan, space: FeatureSpace | None, keeps_index: bool) -> Piece:
    data = read(parents)
    return data.write(plan, space, index=data.index_of(plan) if keeps_index else None)
