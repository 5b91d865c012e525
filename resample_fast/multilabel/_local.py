"""MLSOL."""

import warnings

import numpy as np
from scipy import sparse

from resample_fast import extend
from resample_fast._core.docs import shared_entries
from resample_fast._core.params import RANDOM_STATE, SEARCH_RULES, integer, number
from resample_fast._core.routes import Distance, Route
from resample_fast._core.types import Array, RandomStateLike, SparseMatrix
from resample_fast.exceptions import ResamplingWarning
from resample_fast.multilabel._imbalance import label_counts
from resample_fast.neighbors._options import check_enough

# The kinds of a row that has a label's rarer value, by how many of its neighbours differ.
_SAFE, _BORDERLINE, _RARE, _OUTLIER = 1, 2, 3, 4
# By kind: how far toward the other parent a new row still gets that value.
_REACH = np.array([np.nan, 0.5, 0.75, np.inf, -np.inf])


@shared_entries
class MLSOL(extend.Sampler):
    """Add rows where labels are imbalanced among near neighbours (Liu and Tsoumakas, 2019).

    Seeds are drawn by how many of their neighbours lack their rare labels. Each number takes a random step of
    its own toward a neighbour. Where the two parents differ on a label, the new row gets the rarer value if
    it is near enough to that parent.

    Parameters
    ----------
    ratio : float, default=0.1
        The rows to add, as a share of the rows.
    k_neighbors : int, default=5
    {seed}
    {search_options}

    Attributes
    ----------
    weights_ : ndarray of shape (n_rows,)
        Each row's weight as a seed.
    {fitted_without_strategy}

    Examples
    --------
    >>> import numpy as np
    >>> from resample_fast.multilabel import MLSOL
    >>> X, Y = np.arange(20.0)[:, None], np.array([[1, 0]] * 16 + [[0, 1]] * 4)
    >>> MLSOL(random_state=0).fit_resample(X, Y)[1].shape
    (22, 2)
    """

    _parameter_rules = {
        **SEARCH_RULES,
        "ratio": number(0),
        "k_neighbors": integer(1),
        "random_state": RANDOM_STATE,
    }
    target_kind, needs = "multilabel", extend.Needs(neighbor_parameters=("k_neighbors",))

    def __init__(
        self,
        *,
        ratio: float = 0.1,
        k_neighbors: int = 5,
        random_state: RandomStateLike = None,
        metric: Distance = "euclidean",
        n_jobs: int | None = None,
        search: Route = "exact",
        verbose: bool = False,
    ) -> None:
        self.ratio, self.k_neighbors, self.random_state = ratio, k_neighbors, random_state
        self.metric, self.n_jobs, self.search, self.verbose = metric, n_jobs, search, verbose

    def plan(self, data: extend.Dataset) -> list[extend.Part]:
        check_enough("k_neighbors", self.k_neighbors, data.n_rows - 1, "X", data.n_rows)
        is_common = 2 * data.label_sets.getnnz(axis=0) > data.n_rows
        rare, rows = _flipped(data.label_sets, is_common), np.arange(data.n_rows)
        neighbors = data.neighbors(rows, self.k_neighbors).rows
        differing = (self.k_neighbors - _among_neighbors(rare, rare, neighbors)) / self.k_neighbors
        self.weights_ = _weights(rare, differing)
        if not self.weights_.any():
            message = (
                "No label is shared by some of a row's neighbours and not by others, so MLSOL adds no row."
            )
            warnings.warn(message, ResamplingWarning, stacklevel=2)
            return [extend.keep(data)]
        seeds = extend.draw_seeds(data, rows, round(self.ratio * data.n_rows), self.weights_)
        parents = np.column_stack(
            [seeds, neighbors[seeds, data.generator.randint(self.k_neighbors, size=len(seeds))]]
        )
        donors = np.take_along_axis(
            parents, data.generator.randint(2, size=(len(seeds), data.n_categories)), axis=1
        )
        made = extend.take_categories(data, extend.blend(data, *parents.T), donors)
        labels = _inherited(
            _kinds(rare, differing, neighbors), parents, extend.distances_from(data, made, parents)
        )
        return [extend.keep(data), extend.with_target(data, made, _flipped(labels, is_common))]


def _flipped(labels: SparseMatrix, columns: Array) -> SparseMatrix:
    """With 0 and 1 swapped in these columns."""
    return (
        labels != sparse.csr_matrix(np.ones((labels.shape[0], 1), bool)) @ sparse.csr_matrix(columns)
    ).sorted_indices()


def _with_values(like: SparseMatrix, values: Array) -> SparseMatrix:
    return sparse.csr_matrix((values, like.indices, like.indptr), like.shape)


def _among_neighbors(rare: SparseMatrix, marked: SparseMatrix, neighbors: Array) -> Array:
    """For each entry of ``rare``, how many of its row's neighbours are marked in its column."""
    # One more than that, so that no entry is zero and drops out.
    return (label_counts(marked, neighbors).multiply(rare) + rare).sorted_indices().data - 1


def _weights(rare: SparseMatrix, differing: Array) -> Array:
    """Each label shares a weight of 1 among its rows. Outliers get none."""
    shares = np.where(differing < 1, differing, 0)
    totals = np.bincount(rare.indices, shares, rare.shape[1])
    return np.ravel(_with_values(rare, shares / np.where(totals > 0, totals, 1)[rare.indices]).sum(axis=1))


def _kinds(rare: SparseMatrix, differing: Array, neighbors: Array) -> SparseMatrix:
    kinds = _SAFE + np.searchsorted([0.3, 0.7, 1], differing, side="right")
    while True:
        is_supported = _among_neighbors(rare, _with_values(rare, kinds <= _BORDERLINE), neighbors) > 0
        if not (promoted := (kinds == _RARE) & is_supported).any():
            return _with_values(rare, kinds)
        kinds[promoted] = _BORDERLINE


def _inherited(kinds: SparseMatrix, parents: Array, distances: Array) -> SparseMatrix:
    """Which labels have their rarer value in each new row."""
    total = distances.sum(axis=1, keepdims=True)
    shares = np.divide(distances, total, out=np.full(distances.shape, 0.5), where=total > 0)
    first, second = kinds[parents[:, 0]], kinds[parents[:, 1]]
    inherited = first.multiply(second) > 0
    for own, share in zip((first, second), shares.T, strict=True):
        inherited += _with_values(own, share.repeat(np.diff(own.indptr)) <= _REACH[own.data])
    return inherited > 0
