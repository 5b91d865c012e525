"""How much each value of a numeric target matters."""

from itertools import pairwise
from math import ceil, floor
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array, column_or_1d

from resample_fast import extend
from resample_fast._core.params import COLUMNS, NONE, RANDOM_STATE, Rule, check_arguments, number
from resample_fast._core.types import Array

# Pairs of a value of y and its relevance. None takes them from the box plot.
ControlPoints: TypeAlias = ArrayLike | None

RULES = {
    "control_points": Rule("pairs of a value and its relevance", COLUMNS.accepts) | NONE,
    "threshold": number(0, 1, open_low=True),
    "random_state": RANDOM_STATE,
}
_WAY_OUT = "say which values matter with control_points, such as [(50, 0), (90, 1)]"


def as_numbers(y: ArrayLike) -> Array:
    # scikit-learn's checks take longer than a small job's sampling.
    if type(y) is np.ndarray and y.ndim == 1 and y.dtype == np.float64 and len(y) and np.isfinite(y).all():
        return y
    return column_or_1d(check_array(y, ensure_2d=False, dtype=np.float64, input_name="y"))


def box_plot_points(y: ArrayLike, coef: float = 1.5) -> Array:
    """Control points from the box plot: relevance 0 at the median, and 1 at a whisker with outliers beyond.

    Parameters
    ----------
    y : array-like of shape (n_rows,)
    coef : float, default=1.5
        A whisker ends at the last value within so many interquartile ranges of the box.

    Returns
    -------
    ndarray of shape (n_points, 2)

    Examples
    --------
    >>> box_plot_points([1, 2, 3, 4, 5, 6, 40]).tolist()
    [[4.0, 0.0], [6.0, 1.0]]
    """
    check_arguments("box_plot_points", coef=(coef, number(0)))
    return _box_plot(np.sort(as_numbers(y)), coef)


def _box_plot(ascending: Array, coef: float = 1.5) -> Array:
    places = [(len(ascending) - 1) * share for share in (0.25, 0.5, 0.75)]
    first, median, third = (
        ascending[floor(at)] + (at % 1) * (ascending[ceil(at)] - ascending[floor(at)]) for at in places
    )
    start = np.searchsorted(ascending, first - coef * (third - first), side="left")
    stop = np.searchsorted(ascending, third + coef * (third - first), side="right")
    # Where most values are equal, a whisker has no length, and the first outlier takes its place.
    points = [(median, 0.0)]
    if start > 0:
        points.insert(0, (ascending[start if ascending[start] < median else start - 1], 1.0))
    if stop < len(ascending):
        points.append((ascending[stop - 1 if ascending[stop - 1] > median else stop], 1.0))
    if len(points) == 1:
        raise ValueError(
            f"y has no rare values, as none lies beyond the whiskers of its box plot: {_WAY_OUT}."
        )
    return np.array(points)


def relevance(y: ArrayLike, control_points: ControlPoints = None) -> Array:
    """Each value's relevance, from 0 to 1 (Ribeiro, 2011).

    It follows a cubic curve that is flat at each control point, and constant beyond the outer ones.

    Parameters
    ----------
    y : array-like of shape (n_rows,)
    control_points : array-like of shape (n_points, 2), default=None
        Pairs of a value and its relevance. None is :func:`box_plot_points` of y.

    Examples
    --------
    >>> relevance([0, 10, 15, 20, 99], [(10, 0), (20, 1)])
    array([0. , 0. , 0.5, 1. , 1. ])
    """
    values = as_numbers(y)
    points = box_plot_points(values) if control_points is None else _checked(control_points)
    return _on_curve(values, points)


def _on_curve(values: Array, points: Array) -> Array:
    heights = np.full(len(values), points[0, 1])
    for (start, low), (stop, high) in pairwise(points.tolist()):
        share = ((values - start) / (stop - start)).clip(0, 1)
        heights += (high - low) * share**2 * (3 - 2 * share)
    return heights.clip(0, 1)


def _checked(control_points: ArrayLike) -> Array:
    points = np.asarray(control_points, float)
    is_table = points.ndim == 2 and points.shape[1] == 2 and np.isfinite(points).all()
    if not (
        is_table and len(set(points[:, 0])) == len(points) >= 2 and (abs(points[:, 1] - 0.5) <= 0.5).all()
    ):
        raise ValueError(
            "control_points must be two or more pairs of a value, each different, and its relevance from 0 "
            f"to 1. Got {control_points!r}."
        )
    return points[points[:, 0].argsort()]


class BinnedSampler(extend.Sampler):
    """Its groups are the runs of sorted y that lie on one side of a threshold in relevance."""

    target_kind = "numbers"
    control_points: ControlPoints
    threshold: float

    def _points(self, ascending: Array) -> Array:
        return _box_plot(ascending) if self.control_points is None else _checked(self.control_points)

    def group_rows(self, y: Array) -> Array:
        values = as_numbers(y)
        ascending = np.sort(values)
        is_rare = _on_curve(ascending, self._points(ascending)) >= self.threshold
        if is_rare.all() or not is_rare.any():
            raise ValueError(
                f"y has {'only' if is_rare.all() else 'no'} rare values, whose relevance is at least "
                f"{self.threshold}: change the threshold, or {_WAY_OUT}."
            )
        edges = ascending[1:][is_rare[1:] != is_rare[:-1]]
        return sum((values >= edge for edge in edges), np.zeros(len(values), np.min_scalar_type(len(edges))))

    def note_bins(self, data: extend.Dataset) -> Array:
        """Set the fitted attributes, and return which of the bins are rare."""
        ascending = np.sort(as_numbers(data.y))
        lowest = ascending[np.cumsum([0, *(group.size for group in data.all_groups[:-1])])]
        self.control_points_, self.bin_edges_ = self._points(ascending), lowest[1:]
        return _on_curve(lowest, self.control_points_) >= self.threshold
