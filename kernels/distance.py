"""The exact squared distance that decides every ranking, and its bound over a box."""

from typing import NamedTuple

from .jit import Array, inline, kernel
from .lanes import WIDTH, differs, fill, higher, load, lower, magnitude, total

# Squared distances between such values stay finite in ten million columns.
LARGEST_VALUE = 1e150


class Metric(NamedTuple):
    """How the columns of a dense space add up to a squared distance.

    The first ``numeric`` columns add their squared differences. With ``group`` above 1, each run of
    that many adds the square of its summed absolute differences instead (the value difference metric).
    Any further columns are category codes, and add ``penalty`` where they differ.
    """

    numeric: int
    penalty: float = 0.0
    group: int = 1


@inline
def distance(A: Array, a: int, B: Array, b: int, metric: Metric) -> float:
    """The squared distance from ``A[a]`` to ``B[b]``."""
    numeric, columns = metric.numeric, A.shape[1]
    if metric.group > 1:
        result = 0.0
        for first in range(0, numeric, metric.group):
            apart = 0.0
            for column in range(first, first + metric.group):
                apart += abs(A[a, column] - B[b, column])
            result += apart * apart
        return result
    squares = fill(0.0)
    for column in range(0, numeric, WIDTH):
        gap = load(A, a, column, numeric) - load(B, b, column, numeric)
        squares = squares + gap * gap
    if numeric == columns:
        return total(squares)
    unequal = fill(0.0)
    for column in range(numeric, columns, WIDTH):
        unequal = unequal + differs(load(A, a, column, columns), load(B, b, column, columns))
    return total(squares) + metric.penalty * total(unequal)


@inline
def box_distance(A: Array, a: int, low: Array, high: Array, box: int, metric: Metric, sign: float) -> float:
    """A lower bound on ``sign * distance`` from ``A[a]`` to any row in a box.

    It rounds as `distance` does, step by step, so it is safe to compare for ties.
    """
    numeric, columns = metric.numeric, A.shape[1]
    squares = fill(0.0)
    for column in range(0, numeric, WIDTH):
        value = load(A, a, column, numeric)
        under, over = load(low, box, column, numeric) - value, value - load(high, box, column, numeric)
        gap = higher(higher(under, over), fill(0.0)) if sign > 0 else magnitude(lower(under, over))
        squares = squares + gap * gap
    if numeric == columns:
        # Grouped sums are no smaller than this one, but round in another order.
        return sign * total(squares) * (1.0 if metric.group == 1 else 0.999)
    if sign < 0:
        return -(total(squares) + metric.penalty * (columns - numeric))
    unequal = fill(0.0)
    for column in range(numeric, columns, WIDTH):
        value = load(A, a, column, columns)
        inside = lower(higher(value, load(low, box, column, columns)), load(high, box, column, columns))
        unequal = unequal + differs(value, inside)
    return total(squares) + metric.penalty * total(unequal)


@kernel
def pair_distances(A: Array, a: Array, B: Array, b: Array, metric: Metric, out: Array) -> None:
    """``out[i, j]`` is the distance from row ``a[i]`` to row ``b[i, j]``, or ``b[0, j]`` if b is one row."""
    for i in range(out.shape[0]):
        for j in range(out.shape[1]):
            out[i, j] = distance(A, a[i], B, b[i if len(b) > 1 else 0, j], metric)


@kernel
def values_in_range(X: Array) -> bool:
    """Whether no value is NaN or beyond `LARGEST_VALUE`."""
    zeros, largest = fill(0.0), fill(0.0)
    for row in range(X.shape[0]):
        for column in range(0, X.shape[1], WIDTH):
            values = load(X, row, column, X.shape[1])
            zeros, largest = zeros + (values - values), higher(largest, magnitude(values))
    excess = higher(largest, fill(LARGEST_VALUE)) - fill(LARGEST_VALUE)
    return total(zeros + excess) == 0
