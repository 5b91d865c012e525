"""Finds the best stump in one pass over columns that were sorted once."""

from typing import TypedDict

import numpy as np
from scipy import sparse
from sklearn.tree import DecisionTreeClassifier

from resample_fast._core.tracking import untracked
from resample_fast._core.types import Array, Matrix, SparseMatrix
from resample_fast.ensemble._trees import grow

# Gains and class weights this close may rank differently after scikit-learn's rounding.
_TOO_CLOSE = 1e-9
# scikit-learn does not cut between values that are nearly equal.
_SMALLEST_GAP = 1e-6


class Cut(TypedDict):
    """What it takes to rebuild a stump as a scikit-learn tree."""

    edges: Array  # the values next to the threshold
    masses: Array  # the weight of each class on each side
    sizes: tuple[int, int]  # the rows on each side
    seed: int


class Stump(TypedDict):
    """A dict, so that a pickle holds plain values."""

    column: int
    threshold: float
    classes: Array  # the code that it predicts on the left and on the right
    origin: Cut | DecisionTreeClassifier


class StumpSearch:
    """Finds the stump that scikit-learn would fit, and leaves close calls to scikit-learn itself."""

    def __init__(self, X: Matrix, classes: Array, codes: Array) -> None:
        self.classes, self.codes = classes, codes
        if isinstance(X, np.ndarray):
            self.X, self.columns, self.filled = X, np.ascontiguousarray(X.T), None
            order = np.argsort(self.columns, axis=1)
            self.starts, values = (
                np.arange(X.shape[1] + 1) * len(X),
                np.take_along_axis(self.columns, order, axis=1),
            )
        else:
            self.X = by_column = X.tocsc()
            by_column.eliminate_zeros()
            self.filled = sparse.csr_matrix(
                (np.ones(by_column.nnz), by_column.indices, by_column.indptr), X.shape[::-1]
            )
            self.starts, order, values = _sorted_entries(by_column)
        self.order, self.values = order.astype(np.uint32).ravel(), values.ravel()
        # With two classes, one's surplus is the other's deficit.
        tracked = 1 if len(classes) == 2 else len(classes)
        self.membership = (codes == np.arange(tracked)[:, None]).astype(np.float64)
        self.scratch = np.empty(tracked)

    def _column(self, place: int) -> Array:
        if isinstance(self.X, np.ndarray):
            return self.columns[place]
        values, entries = np.zeros(len(self.codes), np.float32), slice(*self.X.indptr[place : place + 2])
        values[self.X.indices[entries]] = self.X.data[entries]
        return values

    def _with_zeros(self, by_row: Array) -> Array:
        """After the rows' own entries, for each sparse column the sum over the rows where it is zero."""
        return by_row if self.filled is None else np.append(by_row, by_row.sum() - self.filled @ by_row)

    def best(self, weights: Array, seed: int) -> Stump:
        return self._clear_winner(weights, seed) or self._grown(weights, seed)

    def mistakes(self, stump: Stump) -> Array:
        on_right = self._column(stump["column"]) > np.float64(stump["threshold"])
        return np.where(on_right, stump["classes"][1], stump["classes"][0]) != self.codes

    def _clear_winner(self, weights: Array, seed: int) -> Stump | None:
        from resample_fast.kernels.learn.stump import best_cut

        shares = (self.membership * weights).sum(axis=1, keepdims=True) / weights.sum()
        surplus = (self.membership - shares) * weights
        column, position, gain, runner_up = best_cut(
            self.starts, self.order, self.values, self._with_zeros(weights),
            np.array(list(map(self._with_zeros, surplus))), self.scratch, weights.sum(),
        )  # fmt: skip
        if gain - runner_up < _TOO_CLOSE:
            return None
        edges = self.values[position : position + 2].copy()
        low, high = edges.tolist()
        if high - low < _SMALLEST_GAP:
            return None
        n_classes = len(self.classes)
        on_right = self._column(column) > edges[0]
        cells = on_right * n_classes + self.codes
        masses = np.bincount(cells, weights, 2 * n_classes).reshape(2, n_classes)
        if any(side[-1] - side[-2] < _TOO_CLOSE for side in np.sort(masses).tolist()):
            return None
        cut = Cut(
            edges=edges,
            masses=masses,
            sizes=(len(weights) - (right := int(np.count_nonzero(on_right))), right),
            seed=seed,
        )
        return Stump(column=column, threshold=low / 2 + high / 2, classes=masses.argmax(axis=1), origin=cut)

    def _grown(self, weights: Array, seed: int) -> Stump:
        tree = grow(blank_stump(seed), self.X, self.classes[self.codes], weights)
        nodes, predicted = tree.tree_, tree.tree_.value[:, 0].argmax(axis=1)
        if nodes.node_count == 1:
            return Stump(column=0, threshold=np.inf, classes=predicted[[0, 0]], origin=tree)
        return Stump(
            column=nodes.feature[0], threshold=nodes.threshold[0], classes=predicted[1:], origin=tree
        )


def _sorted_entries(by_column: SparseMatrix) -> tuple[Array, Array, Array]:
    """Each column's start, and its row numbers and values in ascending order.

    All of column j's zeros are one entry, whose row number is j after the last real row.
    """
    (n_rows, n_columns), counts = by_column.shape, np.diff(by_column.indptr)
    with_zeros = np.flatnonzero(counts < n_rows)
    columns = np.append(np.arange(n_columns).repeat(counts), with_zeros)
    rows = np.append(by_column.indices, n_rows + with_zeros)
    values = np.append(by_column.data, np.zeros(len(with_zeros), np.float32))
    order = np.lexsort((values, columns))
    return np.append(0, np.cumsum(counts + (counts < n_rows), dtype=np.int64)), rows[order], values[order]


def blank_stump(seed: int | None) -> DecisionTreeClassifier:
    return DecisionTreeClassifier(max_depth=1, random_state=seed)


@untracked()
def as_tree(stump: Stump, classes: Array, n_features: int) -> DecisionTreeClassifier:
    """Fit a tree on one row for each side and class, which leaves it only the stump's cut."""
    cut = stump["origin"]
    if not isinstance(cut, dict):
        return cut
    X = np.zeros((cut["masses"].size, n_features), np.float32)
    X[:, stump["column"]] = cut["edges"].repeat(len(classes))
    tree = grow(blank_stump(cut["seed"]), X, np.tile(classes, 2), cut["masses"].ravel())
    tree.tree_.n_node_samples[:] = sum(cut["sizes"]), *cut["sizes"]
    return tree
