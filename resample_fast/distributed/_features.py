"""Measures partitioned columns, and places each partition's rows in the feature space."""

from collections.abc import Sequence

import numpy as np
from dask.delayed import Delayed

from resample_fast._core.types import Array, DType, Matrix
from resample_fast._data.containers import read
from resample_fast._data.feature_space import ColumnStatistics, FeatureSpace, common_dtype
from resample_fast._data.roles import Decision, Role, places_of
from resample_fast._data.row_sources import ColumnRows
from resample_fast._data.statistics import measure_column
from resample_fast.distributed._cluster import task
from resample_fast.distributed._partitions import Partitions, Piece, rows_of
from resample_fast.distributed._rows import ClusterRows


def _column(piece: Piece, place: int) -> Piece:
    return rows_of(piece, np.s_[:, place]).copy()


def _whole_column(X: Partitions, place: int) -> Delayed:
    """A median and a set of levels need a whole column, so a task takes one."""
    return X.map(_column, place=place).whole()


def _measure(column: Piece, decision: Decision) -> ColumnStatistics:
    return measure_column(read(column).column(0), decision)


def measure_partitions(X: Partitions, decisions: Sequence[Decision]) -> dict[int, ColumnStatistics]:
    used = places_of(decisions, Role.NUMBER, Role.CATEGORY)
    found = X.cluster.compute([task(_measure, _whole_column(X, p), decision=decisions[p]) for p in used])
    return dict(zip(used, found, strict=True))


def _codes(column: Piece) -> Array:
    return read(column).column(0).coded[0]


def _table_rows(piece: Piece, *codes: Array, space: FeatureSpace) -> Array:
    rows = ColumnRows(read(piece).columns(), codes, space, 1)
    return rows.take(rows.everything)


def table_rows(X: Partitions, space: FeatureSpace) -> ClusterRows:
    codes = [task(_codes, _whole_column(X, place)) for place in space.categories]
    pieces = [
        task(_table_rows, piece, *(task(rows_of, column, places=span) for column in codes), space=space)
        for piece, span in zip(X.pieces, X.spans(), strict=True)
    ]
    matrices = Partitions(X.cluster, pieces, X.sizes).kept()
    return ClusterRows(matrices, space.n_columns, _checked(matrices), space.metric)


def _numbers(piece: Piece) -> Matrix:
    rows = read(piece).numeric_rows()
    return rows.take(rows.everything)


def numeric_rows(X: Partitions, head: Piece, space: FeatureSpace) -> ClusterRows:
    """Every column as a number. An array that holds numbers already is not copied."""
    is_ready = isinstance(head, np.ndarray) and head.dtype == space.dtype
    matrices = X.map(_numbers) if is_ready else X.map(_numbers).kept()
    return ClusterRows(X if is_ready else matrices, space.n_columns, _checked(matrices), space.metric)


def _dtype(matrix: Array) -> DType:
    return matrix.dtype


def _checked(matrices: Partitions) -> DType:
    """Build every piece now, so that a bad value is reported before any search. Returns their dtype."""
    return common_dtype(matrices.cluster.compute(matrices.map(_dtype).pieces))
