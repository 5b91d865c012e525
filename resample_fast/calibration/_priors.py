"""Undo the shift in class shares that resampling causes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import column_or_1d

from resample_fast._core.types import Container


def _class_sizes(y: Container) -> dict[Any, float]:
    if isinstance(y, Mapping):
        if not all(0 <= size < np.inf for size in y.values()):
            raise ValueError(f"Class sizes must be finite and not negative. Got {dict(y)}.")
        return {label: size for label, size in y.items() if size}
    labels, sizes = np.unique(column_or_1d(y), return_counts=True)
    return dict(zip(labels.tolist(), sizes.tolist(), strict=True))


def correct_probabilities(
    probabilities: ArrayLike, y_original: Container, y_resampled: Container
) -> np.ndarray:
    """Turn the probabilities of a model fitted on resampled rows into those of the original population.

    Each is multiplied by its class's original share over its resampled share, and each row is scaled to
    sum to 1. This is Bayes' rule for random sampling, and an approximation for samplers that change the
    shape of a class, such as SMOTE or NearMiss.

    Parameters
    ----------
    probabilities : array-like of shape (n_samples, n_classes) or (n_samples,)
        The output of ``predict_proba``, one column per class of ``y_resampled`` in sorted order.
        With two classes, its second column alone will do.
    y_original, y_resampled : array-like of labels, or mapping of label to count or share
        The training labels before and after resampling.

    Returns
    -------
    ndarray
        Of the same shape as ``probabilities``.

    Examples
    --------
    >>> correct_probabilities([0.5, 0.9], {0: 900, 1: 100}, {0: 900, 1: 900})
    array([0.1, 0.5])
    """
    before, after = _class_sizes(y_original), _class_sizes(y_resampled)
    if unknown := [label for label in after if label not in before]:
        raise ValueError(f"y_resampled has the labels {unknown}, which y_original lacks.")
    given = np.asarray(probabilities, dtype=np.float64)
    table = np.column_stack([1 - given, given]) if given.ndim == 1 else given
    if table.ndim != 2 or table.shape[1] != len(after):
        raise ValueError(
            f"probabilities has shape {given.shape}, but needs a column for each of the {len(after)} classes."
        )
    if not (((table >= 0) & (table <= 1)).all() and table.any(axis=1).all()):
        raise ValueError("probabilities must lie from 0 to 1, with no row all 0: use predict_proba.")
    corrected = table * [before[label] / after[label] for label in sorted(after)]
    corrected /= corrected.sum(axis=1, keepdims=True)
    return corrected[:, 1] if given.ndim == 1 else corrected
