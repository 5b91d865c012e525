"""A score for ordered classes."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_consistent_length, column_or_1d
from sklearn.utils.multiclass import unique_labels


def macro_averaged_mean_absolute_error(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """The mean absolute error within each true class, averaged so that every class counts the same.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,)
        The true and the predicted classes, as whole numbers.
    sample_weight : array-like of shape (n_samples,), default=None
        Row weights. A class whose weights are all 0 is left out.

    Returns
    -------
    float
        0 at best.

    Examples
    --------
    >>> print(macro_averaged_mean_absolute_error([1, 1, 1, 1, 3], [1, 1, 1, 1, 1]))
    1.0
    """
    check_consistent_length(y_true, y_pred, sample_weight)
    unique_labels(y_true, y_pred)  # refuses continuous targets
    true, predicted = (column_or_1d(y, dtype=np.float64) for y in (y_true, y_pred))
    weights = np.ones(len(true)) if sample_weight is None else column_or_1d(sample_weight, dtype=np.float64)
    classes = np.unique(true, return_inverse=True)[1]
    errors, sizes = np.bincount(classes, weights * np.abs(true - predicted)), np.bincount(classes, weights)
    if not sizes.any():
        raise ValueError("There is no row to score: y_true is empty, or every sample_weight is 0.")
    return np.mean(errors[sizes != 0] / sizes[sizes != 0])
