"""Calls to scikit-learn's tree that skip the checks an ensemble has already made."""

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from resample_fast._core.seeds import generator_for
from resample_fast._core.types import Array, Table


def tree_ready(X: Table) -> Array | None:
    """X as a tree reads it, or None if the tree has to check it: sparse, not numeric or not finite."""
    if not isinstance(X, np.ndarray) or X.dtype.kind not in "biuf":
        return None
    with np.errstate(over="ignore"):
        X = X.astype(np.float32, copy=False)
    return X if np.isfinite(X).all() else None


def grow(tree: DecisionTreeClassifier, X: Table, y: Array, weights: Array | None) -> DecisionTreeClassifier:
    """Fit a tree whose ``random_state`` is an int."""
    seed, ready = tree.random_state, tree_ready(X)
    tree.random_state = generator_for(seed)
    try:
        return tree.fit(X if ready is None else ready, y, sample_weight=weights, check_input=ready is None)
    finally:
        tree.random_state = seed
