"""The same questions, put to a neighbours object of the user's through plain ``kneighbors``."""

import numpy as np

from resample_fast._core.threads import slices
from resample_fast._core.types import Array, Estimator, Matrix
from resample_fast._data.row_sources import RowSource
from resample_fast._plan.row_sets import RowSet, as_array, checked_rows
from resample_fast.kernels.values import NeighborLists

_DISTANCES_AT_ONCE = 1 << 22


class ForeignSearch:
    def __init__(self, source: RowSource, estimator: Estimator) -> None:
        self.source, self.estimator = source, estimator
        self._fitted_on: RowSet | None = None

    def chunks(self, count: int) -> list[slice]:
        return slices(count, count)

    def squared(self, ranked: Array) -> Array:
        return ranked

    def matrix(self, rows: RowSet) -> Matrix:
        return self.source.matrix(rows, one_hot_sparse=True)

    def _ask(self, queries: RowSet, points: RowSet, k: int) -> tuple[Array, Array]:
        if points is not self._fitted_on:
            # A classifier wants labels, though its neighbours do not depend on them.
            labels = [np.zeros(len(points), int)] if hasattr(self.estimator, "predict") else []
            self.estimator.fit(self.matrix(points), *labels)
            self._fitted_on = points
        distances, places = self.estimator.kneighbors(self.matrix(queries), n_neighbors=k)
        name = type(self.estimator).__name__
        places = checked_rows(places, len(points), f"The neighbours that {name} finds")
        if places.shape != (len(queries), k):
            raise ValueError(
                f"{name} was asked for {len(queries)} x {k} neighbours, and gave {places.shape}."
            )
        return np.square(distances, dtype=float), as_array(points)[places]

    def nearest(self, queries: RowSet, points: RowSet, k: int, include_self: bool = False) -> NeighborLists:
        distances, rows = self._ask(queries, points, k if include_self else k + 1)
        if include_self:
            return NeighborLists(distances, rows)
        others = rows != as_array(queries)[:, None]
        others[others.all(axis=1), -1] = False  # duplicates crowded the row out of its own list
        return NeighborLists(distances[others].reshape(-1, k), rows[others].reshape(-1, k))

    def farthest(self, queries: RowSet, points: RowSet, k: int) -> Array:
        pieces = slices(len(queries), _DISTANCES_AT_ONCE // len(points))
        return np.vstack([self._ask(queries[some], points, len(points))[0][:, -k:].copy() for some in pieces])
