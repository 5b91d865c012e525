"""Calls to scikit-learn's tree that skip the checks an ensemble has already made."""

from collections.abc import Iterable

import numpy as np
from scipy import sparse
from sklearn.tree import DecisionTreeClassifier

from resample_fast._core.seeds import generator_for
from resample_fast._core.types import Array, Estimator, Matrix, Table


def tree_ready(X: Table) -> Array | None:
    """X as a tree reads it, or None if the tree has to check it: sparse, not numeric or not finite."""
    if not isinstance(X, np.ndarray) or X.dtype.kind not in "biuf":
        return None
    with np.errstate(over="ignore"):
        X = X.astype(np.float32, copy=False)
    return X if np.isfinite(X).all() else None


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
    """Whether `_leaves.Leaves` can predict for them. A monotonic tree refuses NaN, which it would not."""
    return all(is_plain_tree(member) and member.monotonic_cst is None for member in members)


def grow(tree: DecisionTreeClassifier, X: Table, y: Array, weights: Array | None) -> DecisionTreeClassifier:
    """Fit a tree whose ``random_state`` is an int."""
    seed, ready = tree.random_state, tree_ready(X)
    tree.random_state = generator_for(seed)
    try:
        return tree.fit(X if ready is None else ready, y, sample_weight=weights, check_input=ready is None)
    finally:
        tree.random_state = seed
