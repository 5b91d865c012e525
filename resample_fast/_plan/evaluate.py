"""The definition of each row operation, in plain NumPy. The faster writers must agree with it bit for bit."""

from collections.abc import Callable

import numpy as np

from resample_fast._core.types import Array, DType
from resample_fast._plan.operations import AddNoise, Blend, Interpolate, Recipe, SetValues, WeightedSum
from resample_fast._plan.row_sets import Positions, RowSet, as_index


def evaluate(X: Array, recipe: Recipe, n_numbers: int) -> Array:
    """A recipe's rows. The columns of X after the first ``n_numbers`` are categories."""
    out = np.empty((len(recipe.source), X.shape[1]), X.dtype)
    out[:, :n_numbers] = new_numbers(recipe, lambda rows: X[as_index(rows), :n_numbers], X.dtype)
    fill_categories(X, recipe, n_numbers, out)
    return out


def fill_categories(X: Array, recipe: Recipe, n_numbers: int, out: Array) -> None:
    for category, column in enumerate(range(n_numbers, X.shape[1])):
        out[:, column] = X[recipe.donors(category), column]


def new_numbers(
    recipe: Recipe,
    take: Callable[[RowSet], Array],
    dtype: DType,
    columns: Positions = slice(None),
    scale: float = 1.0,
    in_float32: bool | None = None,
) -> Array:
    """A recipe's numbers as ``dtype``, in the feature space's ``columns``, which ``take`` reads.

    One of the space's units is ``scale`` of theirs. ``in_float32`` says whether float32 is the common type
    of all the numbers in the table, in which differences are then taken.
    """
    numbers = take(recipe.source)
    for operation in recipe.operations:
        match operation:
            case Interpolate(neighbor, step, shrink):
                factors = None if shrink is None else shrink[:, None]
                numbers = _between(numbers, take(neighbor), step[:, None], factors, in_float32)
            case Blend(neighbor, key):
                places = np.arange(numbers.shape[1]) if isinstance(columns, slice) else np.asarray(columns)
                numbers = _between(
                    numbers, take(neighbor), Blend.steps(key[:, None], places), None, in_float32
                )
            case WeightedSum(rows, weights):
                numbers = weights[:, :1] * take(rows[:, 0])
                for j in range(1, rows.shape[1]):
                    numbers += weights[:, j, None] * take(rows[:, j])
            case SetValues(values):
                numbers = values[:, columns] * scale
            case AddNoise(offsets):
                numbers = offsets[:, columns] * scale + numbers
    return cast(numbers, dtype)


def _between(start: Array, end: Array, step: Array, shrink: Array | None, in_float32: bool | None) -> Array:
    if start.dtype.kind != "f":
        return _between_integers(start, end, step, shrink)
    return _between_floats(
        start, end, step, shrink, start.dtype == np.float32 if in_float32 is None else in_float32
    )


def _between_floats(start: Array, end: Array, step: Array, shrink: Array | None, in_float32: bool) -> Array:
    """As imbalanced-learn: the difference in the table's own precision, and the rest in float64."""
    if start.dtype == np.float32 and not in_float32:
        start = start.astype(np.float64)

    def gaps(start: Array) -> Array:
        gap: Array = end - start
        if shrink is not None:
            gap *= shrink
        return gap

    with np.errstate(over="ignore", invalid="ignore"):
        gap = gaps(start)
        if start.itemsize < 8 and not np.isfinite(gap).all():  # two extreme values of a narrow type
            gap = np.where(np.isfinite(gap), gap, gaps(start.astype(np.float64)))
    moved: Array = step * gap
    moved += start
    return moved


def _between_integers(start: Array, end: Array, step: Array, shrink: Array | None) -> Array:
    """Rounded to nearest. Unsigned offsets neither wrap nor lose the low digits of a large value."""
    lowest, highest = (
        (0, 1) if start.dtype == bool else (np.iinfo(start.dtype).min, np.iinfo(start.dtype).max)
    )
    origin, ascends = start.astype(np.uint64), end >= start
    gap = np.where(ascends, end.astype(np.uint64) - origin, origin - end.astype(np.uint64))
    upward = ascends == (step >= 0)
    # A step from 0 to 1 stops at the neighbour, and any other at the limit of the type.
    to_limit = np.where(upward, np.uint64(highest) - origin, origin - np.uint64(lowest % 2**64))
    room = np.where((step >= 0) & (step <= 1), gap, to_limit)
    length = np.rint(np.abs(step) * (gap if shrink is None else gap * shrink))
    is_cut = length >= room
    move = np.where(is_cut, room, np.where(is_cut, 0, length).astype(np.uint64))
    return np.where(upward, origin + move, origin - move).astype(start.dtype)


def cast(values: Array, dtype: DType) -> Array:
    """Values as ``dtype``. Floats are rounded to integers or bools, and saturate at any type's limits."""
    if values.dtype.kind != "f" or dtype.kind not in "biuf":
        return values.astype(dtype, copy=False)
    if dtype.kind == "b":
        return values > 0.5
    if dtype.kind == "f":
        if dtype.itemsize < values.itemsize:
            values = values.clip(np.finfo(dtype).min, np.finfo(dtype).max)
        return values.astype(dtype, copy=False)
    limits = np.iinfo(dtype)
    top = float(limits.max) if dtype.itemsize < 8 else np.nextafter(float(limits.max), 0)
    rounded: Array = np.clip(np.rint(values), limits.min, top)
    return rounded.astype(dtype)
