"""Lloyd's k-means, with scikit-learn's seeding, arithmetic and stopping rule.

A centre's rows are added up in their order, so the result does not depend on the threads.
"""

import warnings
from functools import cache

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.sparsefuncs import mean_variance_axis

from resample_fast._core.matrices import as_dense, row_norms
from resample_fast._core.threads import one_blas_thread
from resample_fast._core.types import Array, Matrix
from resample_fast._index.pairs import pair_distances
from resample_fast._learn.assignment import Assignment
from resample_fast._learn.seeding import choose_seeds
from resample_fast.kernels.values import Metric


def fit_kmeans(model: KMeans, X: Matrix, threads: int) -> KMeans:
    """Fit a ``KMeans`` that has the default ``init``, ``n_init`` and ``algorithm``."""
    given = np.float32 if X.dtype == np.float32 else np.float64
    # scikit-learn stays in float32 even where the squares overflow or vanish.
    dtype = given if given is np.float32 and 1e-15 < max(X.max(), -X.min()) < 1e15 else np.float64
    if isinstance(X, np.ndarray):
        X = np.ascontiguousarray(X, dtype)
        middle = X.mean(axis=0)
        X = X - middle
        variance = row_norms(X).mean() / X.shape[1]
    else:
        X, middle = sparse.csr_matrix(X, dtype=dtype), np.zeros(1, dtype)
        variance = mean_variance_axis(X, axis=0)[1].mean()
    with one_blas_thread(100 * X.size * model.n_clusters):
        centres = X[choose_seeds(X, model.n_clusters, check_random_state(model.random_state), threads)]
        centres, labels, rounds = _lloyd(X, centres, model.max_iter, model.tol * variance, threads)
    inertia = _distances(X, centres, labels).sum()
    return _as_fitted(model, (as_dense(centres) + middle).astype(given), labels, inertia, rounds)


def _lloyd(
    X: Matrix, centres: Matrix, most: int, tolerance: float, threads: int
) -> tuple[Matrix, Array, int]:
    """The centres, the labels and the rounds taken. It stops once the labels or the centres stay put."""
    assignment, count = Assignment(X, threads), X.shape[0]
    assignment.follow(centres, np.ones(centres.shape[0], bool))
    # Its product with X adds up each cluster's rows. It is made once, and given each round's labels.
    members = sparse.csc_matrix(
        (np.ones(count, X.dtype), assignment.labels.copy(), np.arange(count + 1)), (centres.shape[0], count)
    )
    for rounds in range(1, most + 1):
        members.indices[:] = labels = assignment.labels.copy()
        before, centres = centres, _means(X, members, centres)
        shifts = row_norms((centres - before).astype(np.float64))
        assignment.follow(centres, shifts > 0)
        if shifts.sum() <= tolerance:
            break
        if np.array_equal(assignment.labels, labels):  # scikit-learn takes another round to see that.
            return centres, labels, min(rounds + 1, most)
    return centres, assignment.labels, rounds


def _distances(X: Matrix, centres: Matrix, labels: Array) -> Array:
    return pair_distances(X, np.arange(len(labels)), centres, labels.astype(np.intp), Metric(X.shape[1]))


def _means(X: Matrix, members: sparse.csc_matrix, centres: Matrix) -> Matrix:
    """An empty cluster takes one of the rows that are farthest from their centres."""
    labels, count = members.indices, centres.shape[0]
    sizes = np.bincount(labels, minlength=count)
    if len(empty := np.flatnonzero(sizes == 0)) and (distances := _distances(X, centres, labels)).any():
        labels[np.argpartition(distances, -len(empty))[: -len(empty) - 1 : -1]] = empty
        sizes = np.bincount(labels, minlength=count)
    taken = np.where(sizes > 0, np.arange(count), sizes.argmax())  # One still empty lies on the largest.
    factors = (1 / sizes[taken]).astype(X.dtype)
    if isinstance(X, np.ndarray):
        return (members @ X)[taken] * factors[:, None]
    return (sparse.diags(factors) @ (members.tocsr() @ X)[taken]).sorted_indices()


def _as_fitted(model: KMeans, centres: Array, labels: Array, inertia: float, rounds: int) -> KMeans:
    if (distinct := np.count_nonzero(np.bincount(labels))) < len(centres):
        message = f"Found only {distinct} distinct clusters of {len(centres)}: X may have duplicate rows."
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    vars(model).update(_private_state(), n_features_in_=centres.shape[1])
    model.cluster_centers_, model.labels_, model._n_features_out = centres, labels, len(centres)
    model.inertia_, model.n_iter_ = float(inertia), rounds
    return model


@cache
def _private_state() -> dict[str, object]:
    """Whatever else scikit-learn's ``fit`` leaves on a model, which it needs to predict."""
    fitted = KMeans(1, random_state=0).fit([[0.0]])
    return {name: value for name, value in vars(fitted).items() if name.startswith("_")}
