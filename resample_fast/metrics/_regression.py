"""The squared error on the values that matter."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import make_scorer
from sklearn.utils import check_consistent_length

from resample_fast.regression._relevance import ControlPoints, as_numbers, relevance


def squared_error_relevance_area(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    control_points: ControlPoints = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """SERA (Ribeiro and Moniz, 2020): the sum of the squared errors, each times its true value's relevance.

    That equals the area under the squared error of the rows above each level of relevance. Lower is better.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_rows,)
    control_points : array-like of shape (n_points, 2), default=None
        As for :func:`~resample_fast.regression.relevance`. None takes them from ``y_true``'s box plot.
    sample_weight : array-like of shape (n_rows,), default=None

    Examples
    --------
    >>> squared_error_relevance_area([0, 10], [5, 8], control_points=[(0, 0), (10, 1)])
    4.0
    """
    check_consistent_length(y_true, y_pred, sample_weight)
    weights = relevance(y_true, control_points) * (1 if sample_weight is None else as_numbers(sample_weight))
    return float(weights @ np.square(as_numbers(y_true) - as_numbers(y_pred)))


def make_sera_scorer(control_points: ControlPoints = None) -> Callable[..., float]:
    """A scikit-learn scorer of the negated :func:`squared_error_relevance_area`.

    Parameters
    ----------
    control_points : array-like of shape (n_points, 2), default=None
        Pass ``box_plot_points(y)``, so that every fold goes by the same relevance.

    Examples
    --------
    >>> from sklearn.dummy import DummyRegressor
    >>> make_sera_scorer([(0, 0), (10, 1)])(DummyRegressor().fit([[0], [0]], [0, 10]), [[0], [0]], [0, 10])
    -25.0
    """
    return make_scorer(squared_error_relevance_area, greater_is_better=False, control_points=control_points)
