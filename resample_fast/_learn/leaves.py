"""Predictions of many scikit-learn trees at once, from their public arrays."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from resample_fast._core.compiling import kernel_pays, numpy_seconds
from resample_fast._core.matrices import as_dense
from resample_fast._core.threads import run_tasks, shares, slices, thread_count
from resample_fast._core.types import Array, Estimator, Matrix, Table
from resample_fast.kernels.values import frozen

_DENSE_VALUES = 1 << 22  # of a sparse matrix, at once


def walkable(X: Table) -> Matrix | None:
    """X as a fitted tree reads it, where dense rows may hold NaN. None if the tree has to refuse it."""
    if not isinstance(X, np.ndarray | sparse.spmatrix | sparse.sparray) or X.dtype.kind not in "biuf":
        return None
    with np.errstate(over="ignore"):
        X = X.astype(np.float32, copy=False)
    if isinstance(X, np.ndarray):
        return None if np.isinf(X).any() else X
    rows = sparse.csr_matrix(X, copy=not X.has_canonical_format)
    rows.sum_duplicates()
    return rows if np.isfinite(rows.data).all() and rows.indices.dtype == np.int32 else None


def is_plain_tree(classifier: Estimator) -> bool:
    return type(classifier) is DecisionTreeClassifier


def are_plain_trees(members: Iterable[Estimator]) -> bool:
    """Whether `Leaves` can predict for them. A monotonic tree refuses NaN, which it would not."""
    return all(is_plain_tree(member) and member.monotonic_cst is None for member in members)


def probabilities(tree: DecisionTreeClassifier, n_classes: int) -> Array:
    """Each node's, for a tree that knows the classes by position and may lack some."""
    values = np.zeros((tree.tree_.node_count, n_classes))
    values[:, tree.classes_.astype(np.intp)] = tree.tree_.value[:, 0]
    return values


class Leaves:
    """Trees with a row of ``values`` for each node. ``columns`` are those of X that each tree was given."""

    def __init__(
        self, trees: Sequence[DecisionTreeClassifier], values: Sequence[Array], columns: Sequence[Array] = ()
    ) -> None:
        self.trees, self._values, self._columns = [tree.tree_ for tree in trees], values, columns
        self._depth = sum(tree.max_depth + 1 for tree in self.trees)

    @cached_property
    def _packed(self) -> tuple[Array, Array, Array, Array]:
        """The arguments of the kernel: all trees end to end."""
        roots = np.cumsum([0, *(tree.node_count for tree in self.trees)], dtype=np.uint32)
        nodes = np.empty((roots[-1], 4), np.uint32)
        for place, (tree, root) in enumerate(zip(self.trees, roots, strict=False)):
            own, is_leaf = nodes[root : roots[place + 1]], tree.children_left < 0
            for side, children in enumerate((tree.children_left, tree.children_right)):
                # A leaf is its own child, for a tree that has no other node.
                children = np.where(is_leaf, np.arange(len(own)), children)
                own[:, side] = 2 * (root + children) + is_leaf[children]
            columns = tree.feature.clip(min=0)
            own[:, 2] = self._columns[place][columns] if self._columns else columns
            own[:, 3] = tree.missing_go_to_left == 0
        exact = np.concatenate([tree.threshold for tree in self.trees])
        # A float32 is above a float64 just when it is above the next float32 down.
        thresholds = exact.astype(np.float32)
        thresholds = np.where(thresholds > exact, np.nextafter(thresholds, np.float32(-np.inf)), thresholds)
        return roots[:-1], nodes, thresholds, np.concatenate(self._values)

    def total(self, X: Matrix, threads: int) -> Array:
        """For each row of float32 values, the sum of the values of its leaves."""
        out = np.zeros((X.shape[0], self._values[0].shape[1]))
        self.add_to(out, X, threads)
        return out

    def add_to(self, out: Array, X: Matrix, threads: int) -> None:
        if not kernel_pays(
            "learn.trees", len(self.trees) * numpy_seconds(0) + numpy_seconds(3 * len(out) * self._depth)
        ):
            for place, (tree, values) in enumerate(zip(self.trees, self._values, strict=True)):
                out += values[tree.apply(X[:, self._columns[place]] if self._columns else X)]
            return
        from resample_fast.kernels.learn.trees import ROWS_AT_ONCE, add_leaf_values

        roots, nodes, thresholds, values = self._packed
        pieces = shares(len(out), self._depth, threads)
        if sparse.issparse(X):  # Only the columns that the trees ask about are made dense.
            used, places = np.unique(nodes[:, 2], return_inverse=True)
            X, nodes = X[:, used], np.column_stack([nodes[:, :2], places.astype(np.uint32), nodes[:, 3]])
            pieces = slices(len(out), min(pieces[0].stop, max(1, _DENSE_VALUES // len(used))))

        def walk(some: slice) -> None:
            rows = np.ascontiguousarray(as_dense(X[some]))
            has_nan, scratch = bool(np.isnan(rows.max())), np.empty((2, ROWS_AT_ONCE), np.uint32)
            add_leaf_values(frozen(rows), roots, nodes, thresholds, values, has_nan, scratch, out[some])

        run_tasks(walk, pieces, threads)


# Kept outside the ensembles, so that their pickles hold each tree once.
_known: WeakKeyDictionary[Estimator, Leaves] = WeakKeyDictionary()


def leaves_of(
    ensemble: Estimator, trees: Sequence[DecisionTreeClassifier], make: Callable[[], Leaves]
) -> Leaves:
    """What ``make`` gave the last time, unless the ensemble has other trees by now."""
    known = _known.get(ensemble)
    if known is None or known.trees != [tree.tree_ for tree in trees]:
        known = _known[ensemble] = make()
    return known


def mean_probabilities(
    ensemble: Estimator, trees: Sequence[DecisionTreeClassifier], X: Matrix, columns: Sequence[Array] = ()
) -> Array:
    def make() -> Leaves:
        return Leaves(trees, [probabilities(tree, ensemble.n_classes_) for tree in trees], columns)

    return leaves_of(ensemble, trees, make).total(X, thread_count(ensemble.n_jobs)) / len(trees)


def predict_proba(model: Estimator, X: Table, threads: int) -> Array:
    """``model.predict_proba(X)``, found sooner for scikit-learn's tree and forest. X is not checked."""
    trees = model.estimators_ if type(model) is RandomForestClassifier else [model]
    if not are_plain_trees(trees) or (ready := walkable(X)) is None:
        return model.predict_proba(X)
    return Leaves(trees, [tree.tree_.value[:, 0] for tree in trees]).total(ready, threads) / len(trees)
