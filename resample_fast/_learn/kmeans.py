"""Lloyd's k-means on our search, with scikit-learn's seeding and stopping rule."""

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.utils import check_random_state
from sklearn.utils.sparsefuncs import mean_variance_axis

from resample_fast._core.matrices import as_dense
from resample_fast._core.types import Array, Matrix
from resample_fast._index.base import Block, Settings, empty_lists, improve_some
from resample_fast._index.blocks import index_block
from resample_fast._index.pairs import pair_distances
from resample_fast._learn.seeding import choose_seeds
from resample_fast.kernels.values import Metric


class _Assignment:
    """Each row's nearest centre, kept up to date as the centres move."""

    def __init__(self, X: Matrix, threads: int) -> None:
        self._X, self._metric, self._threads = X, Metric(X.shape[1]), threads
        self._rows = Block(X, np.arange(X.shape[0]), np.arange(X.shape[0])).without_row_numbers()
        self._lists = empty_lists(X.shape[0], 1)
        self.labels, self.distances = self._lists.rows[:, 0], self._lists.distances[:, 0]

    def _offer(self, centres: Matrix, some: Array, rows: Array) -> None:
        if len(some) and len(rows):
            settings = Settings(self._threads, queries=len(rows))
            index = index_block(Block(centres, some, some), self._metric, settings)
            improve_some(index, self._rows, self._lists, None, False, rows)

    def start(self, centres: Matrix) -> None:
        self._offer(centres, np.arange(centres.shape[0]), self._rows.positions)

    def follow(self, centres: Matrix, has_moved: Array) -> None:
        """A row whose centre came no farther can only go to another that moved."""
        rows = np.flatnonzero(has_moved[self.labels])
        distances = pair_distances(self._X, rows, centres, self.labels[rows], self._metric)
        is_farther = np.zeros(len(self.labels), bool)
        is_farther[rows], self.distances[rows] = distances > self.distances[rows], distances
        self._offer(centres, np.flatnonzero(has_moved), self._rows.positions)
        self._offer(centres, np.flatnonzero(~has_moved), np.flatnonzero(is_farther))


def _means(X: Matrix, assignment: _Assignment, count: int) -> Matrix:
    """An empty cluster takes one of the rows that are farthest from their centres."""
    labels = assignment.labels.copy()
    empty = np.flatnonzero(np.bincount(labels, minlength=count) == 0)
    if len(empty) and assignment.distances.any():
        labels[np.argpartition(assignment.distances, -len(empty))[: -len(empty) - 1 : -1]] = empty
    sizes, rows = np.bincount(labels, minlength=count), np.arange(len(labels) + 1)
    members = sparse.csc_matrix((np.ones(len(labels)), labels, rows), (count, len(labels)))
    # One that is still empty lies on the largest.
    taken = np.where(sizes > 0, np.arange(count), sizes.argmax())
    if isinstance(X, np.ndarray):
        return (members @ X)[taken] * (1 / sizes[taken, None])
    return (sparse.diags(1 / sizes[taken]) @ (members.tocsr() @ X)[taken]).sorted_indices()


def fit_kmeans(model: KMeans, X: Matrix, threads: int) -> KMeans:
    """Fit a ``KMeans`` that has the default ``init``, ``n_init`` and ``algorithm``."""
    dtype = np.float32 if X.dtype == np.float32 else np.float64
    if isinstance(X, np.ndarray):
        middle = X.mean(axis=0, dtype=np.float64)
        X = np.subtract(X, middle, dtype=np.float64, order="C")
        variance = np.einsum("ij,ij->", X, X) / X.size
    else:
        X, middle = sparse.csr_matrix(X, dtype=np.float64), np.zeros(1)
        variance = mean_variance_axis(X, axis=0)[1].mean()
    centres = X[choose_seeds(X, model.n_clusters, check_random_state(model.random_state))]
    assignment, rounds, before = _Assignment(X, threads), 0, np.empty(0)
    assignment.start(centres)
    while rounds < model.max_iter:
        rounds += 1
        if np.array_equal(assignment.labels, before):
            break
        before, moved = assignment.labels.copy(), _means(X, assignment, model.n_clusters)
        every = np.arange(model.n_clusters)
        shifts, centres = pair_distances(moved, every, centres, every, Metric(X.shape[1])), moved
        assignment.follow(centres, shifts > 0)
        if shifts.sum() <= model.tol * variance:
            break
    return _as_fitted(model, centres, middle, dtype, assignment, rounds)


def _as_fitted(
    model: KMeans, centres: Matrix, middle: Array, dtype: type, assignment: _Assignment, rounds: int
) -> KMeans:
    """One round on the centres themselves gives the model whatever else scikit-learn needs to predict."""
    found: Array = (as_dense(centres) + middle).astype(dtype)
    given = model.get_params()
    model.set_params(init=found, n_init=1, max_iter=1, random_state=0)
    model.fit(
        found if isinstance(centres, np.ndarray) else sparse.csr_matrix(centres, dtype=dtype)
    ).set_params(**given)
    model.cluster_centers_, model.labels_ = found, assignment.labels.astype(np.int32)
    model.inertia_, model.n_iter_ = float(assignment.distances.sum()), rounds
    return model
