"""Builds, partition by partition, the space in which a sampler compares rows."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._containers import Data, read
from .._containers.layout import ColumnRows, Layout
from .._containers.roles import Decision
from .._containers.table_space import deviation_and_fill, set_scales, unmeasured_layout
from .._rows import RowSource
from ..kernels.jit import Array
from ._cluster import task
from ._partitions import Partitions, rows_of
from ._rows import ClusterRows


def _numbers(piece: Any) -> Array:
    rows = read(piece).numeric_rows(1)
    return rows.take(rows.everything)


def _dtype(matrix: Array) -> Any:
    return matrix.dtype


def _checked(space: Partitions) -> Any:
    """Build every piece now, so that a bad value is reported before any search; return their dtype."""
    return np.result_type(*set(space.cluster.compute(space.map(_dtype).pieces)))


def numeric_space(X: Partitions, head: Any, like: RowSource) -> ClusterRows:
    """Every column as a number, ``like`` the rows that were read from ``head``, X's start."""
    space = X.map(_numbers)
    is_ready = isinstance(head, np.ndarray) and head.dtype == like.dtype
    if not is_ready:
        space = space.kept()
    return ClusterRows(X if is_ready else space, like.n_columns, _checked(space), like.metric)


def _column(piece: Any, place: int) -> Any:
    return rows_of(piece, np.s_[:, place]).copy()


def _describe(column: Any, layout: Layout, place: int) -> tuple[float, float | None]:
    return deviation_and_fill(layout.read(read(column).columns()[0], place))


def _codes(column: Any) -> Array:
    return read(column).columns()[0].coded[0]


def _table_rows(piece: Any, *codes: Array, layout: Layout) -> Array:
    rows = ColumnRows(read(piece).columns(), replace(layout, codes=list(codes)), 1)
    return rows.take(rows.everything)


def table_space(X: Partitions, head: Data, decisions: list[Decision], scale: bool) -> ClusterRows:
    """`TableSampler`'s space. Columns have the roles found in ``head``, and the statistics of all X.

    A median and a set of levels need a whole column, so tasks take one column each.
    """
    layout = unmeasured_layout(head.columns(), decisions)
    described = X.cluster.compute(
        [task(_describe, X.map(_column, place=p).whole(), layout=layout, place=p) for p in layout.numbers]
    )
    layout.fills = {
        p: fill for p, (_, fill) in zip(layout.numbers, described, strict=True) if fill is not None
    }
    set_scales(layout, (deviation for deviation, _ in described), scale)
    codes = [task(_codes, X.map(_column, place=place).whole()) for place in layout.categories]
    pieces = [
        task(_table_rows, piece, *(task(rows_of, column, places=span) for column in codes), layout=layout)
        for piece, span in zip(X.pieces, X.spans(), strict=True)
    ]
    space = Partitions(X.cluster, pieces, X.sizes).kept()
    head.layout = layout
    return ClusterRows(space, len(layout.numbers + layout.categories), _checked(space), layout.metric)
