"""Making, keeping and dropping rows. Each function returns a `Part`, which only describes them.

A new row has the class of its seed, and that row's values in any column that passes through. The row
numbers are checked here, because the kernels that follow check no bounds.
"""

from functools import partial

import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike

from resample_fast._core.params import check_arguments, integer
from resample_fast._core.types import Array, SparseMatrix
from resample_fast._data.targets import MultilabelTarget, NumericTarget, read_label_sets
from resample_fast._plan.drawn_parts import DrawnPart, Interpolated, Repeated, WithDonors, WithNoise
from resample_fast._plan.operations import (
    AddNoise,
    Blend,
    Interpolate,
    Recipe,
    SetTarget,
    SetValues,
    WeightedSum,
)
from resample_fast._plan.parts import AllBut, Explicit, Part, WithOperation, copies_of
from resample_fast._plan.row_sets import checked_rows, narrowed
from resample_fast._plan.streams import CHUNK, Draw, Stream, fractions, integers, normals
from resample_fast.extend._dataset import Dataset


def keep(data: Dataset, rows: ArrayLike | None = None) -> Part:
    """Copies of these rows in this order, or of all rows.

    Examples
    --------
    >>> keep(Dataset.of([[0], [1], [2]], [0, 0, 1]), [2, 2, 0]).count
    3
    """
    return copies_of(range(data.n_rows) if rows is None else data._checked(rows))


def drop(data: Dataset, rows: ArrayLike) -> Part:
    """Copies of all rows but these, in their order.

    Examples
    --------
    >>> drop(Dataset.of([[0], [1], [2]], [0, 0, 1]), [1]).count
    2
    """
    return AllBut(data.n_rows, _distinct(data._checked(rows)))


def repeat(data: Dataset, seeds: ArrayLike, count: int, *, generator: RandomState | None = None) -> Part:
    """``count`` copies of seeds that are drawn with replacement, by default from ``data.generator``.

    Examples
    --------
    >>> repeat(Dataset.of([[0], [1], [2]], [0, 0, 1]), [2], 5).count
    5
    """
    seeds = _seeds_to_draw_from(data, seeds, count)
    picks = _stream(data, generator, count, partial(integers, len(seeds)))
    return _with_label_row(data, Repeated(narrowed(seeds), picks))


def smote(
    data: Dataset,
    seeds: ArrayLike,
    neighbors: ArrayLike,
    count: int,
    *,
    max_step: float = 1.0,
    quotas: ArrayLike | None = None,
    shorten: ArrayLike | None = None,
    generator: RandomState | None = None,
) -> Part:
    """Make ``count`` rows as SMOTE does, each a random step from a seed toward one of its neighbours.

    Unlike `interpolate`, it needs no memory for each new row.

    Parameters
    ----------
    data : Dataset
    seeds : array-like of shape (n_seeds,)
    neighbors : array-like of shape (n_seeds, k)
        Each seed's neighbours.
    count : int
        The number of new rows.
    max_step : float, default=1.0
        Steps are uniform from 0 to this, where 1 is the neighbour. A negative one moves away.
    quotas : array-like of shape (n_seeds,), default=None
        How many rows each seed starts, in turn, in place of drawing the seeds. They add up to ``count``.
    shorten : array-like of bool of shape (n_seeds, k), default=None
        Steps toward these neighbours are multiplied by a further random factor under a half.
    generator : RandomState, default=None
        By default ``data.generator``.

    Examples
    --------
    >>> data = Dataset.of([[0], [1], [2], [8], [9]], [0, 0, 0, 1, 1])
    >>> smote(data, data.minority.rows, data.same_class_neighbors(data.minority, k=1).rows, 4).count
    4
    """
    seeds, neighbors = _seeds_to_draw_from(data, seeds, count), data._checked(neighbors, "neighbors", 2)
    _require_shape("neighbors", neighbors, (len(seeds), max(1, neighbors.shape[1])))
    ends = None
    if quotas is not None:
        ends = np.cumsum(checked_rows(quotas, count + 1, "quotas"))
        if ends.shape != seeds.shape or ends[-1:].sum() != count:
            raise ValueError(f"quotas must be {len(seeds)} counts that add up to {count}.")
    picks = _stream(
        data, generator, count, partial(integers, neighbors.size if ends is None else neighbors.shape[1])
    )
    steps = _stream(data, generator, count, fractions)
    part = Interpolated(
        narrowed(seeds), narrowed(neighbors), picks, steps, float(_finite("max_step", max_step, ())), ends
    )
    if shorten is not None:
        part.shortened = _require_shape("shorten", np.array(shorten, bool), neighbors.shape)
        part.shrinks = _stream(data, data.new_generator(), count, part.draw_shrinks)
    return _with_label_row(data, part)


def interpolate(data: Dataset, seeds: ArrayLike, neighbors: ArrayLike, steps: ArrayLike) -> Part:
    """Make a row ``steps`` of the way from each seed to its neighbour, with the nearer one's categories.

    Examples
    --------
    >>> interpolate(Dataset.of([[0], [1], [2]], [0, 1, 1]), [1, 2], [2, 1], [0.5, 0.25]).count
    2
    """
    seeds = data._checked(seeds, "seeds").astype(np.int64)
    neighbors = _require_shape(
        "neighbors", data._checked(neighbors, "neighbors").astype(np.int64), seeds.shape
    )
    return Explicit(Recipe(seeds, (Interpolate(neighbors, _finite("steps", steps, seeds.shape)),)))


def blend(data: Dataset, seeds: ArrayLike, neighbors: ArrayLike) -> Part:
    """One row for each seed, with a random step of its own in each column toward the neighbour.

    Examples
    --------
    >>> blend(Dataset.of([[0, 0], [1, 5], [2, 9]], [0, 1, 1]), [1, 2], [2, 1]).count
    2
    """
    seeds = data._checked(seeds, "seeds").astype(np.int64)
    neighbors = _require_shape(
        "neighbors", data._checked(neighbors, "neighbors").astype(np.int64), seeds.shape
    )
    keys = data.generator.randint(2**64, size=len(seeds), dtype=np.uint64)
    return Explicit(Recipe(seeds, (Blend(neighbors, keys),)))


def weighted_sum(data: Dataset, parents: ArrayLike, weights: ArrayLike) -> Part:
    """Make a weighted sum of each row of ``parents``.

    The first parent is the seed. The categories come from the parent with the greatest weight.

    Examples
    --------
    >>> weighted_sum(Dataset.of([[0], [1], [5]], [1, 1, 1]), [[0, 1, 2]], [[0.5, 0.25, 0.25]]).count
    1
    """
    parents = data._checked(parents, "parents", 2).astype(np.int64)
    _require_shape("parents", parents, (len(parents), max(1, parents.shape[1])))
    mix = WeightedSum(parents, _finite("weights", weights, parents.shape))
    return Explicit(Recipe(parents[:, 0].copy(), (mix,)))


def from_values(data: Dataset, seeds: ArrayLike, values: ArrayLike) -> Part:
    """Make a row for each seed, with its categories and the numbers that you computed from `Dataset.values`.

    Examples
    --------
    >>> from_values(Dataset.of([[0.0], [1.0], [2.0]], [0, 1, 1]), [1], [[1.5]]).count
    1
    """
    seeds = data._checked(seeds, "seeds").astype(np.int64)
    return Explicit(Recipe(seeds, (SetValues(_finite("values", values, (len(seeds), data.n_numbers))),)))


def add_noise(data: Dataset, part: Part, spread: ArrayLike, *, generator: RandomState | None = None) -> Part:
    """Add normal noise to the rows.

    ``spread`` is its standard deviation: a single value, or one for each numeric column.

    Examples
    --------
    >>> data = Dataset.of([[0.0], [1.0], [2.0]], [0, 1, 1])
    >>> add_noise(data, repeat(data, [1, 2], 5), 0.1).is_synthetic
    True
    """
    columns = data.n_numbers
    spreads = _finite("spread", np.full(columns, spread) if np.ndim(spread) == 0 else spread, (columns,))
    chunk_size = max(1, 8 * CHUNK // max(1, columns))
    return WithNoise(
        part, _stream(data, generator, part.count, partial(normals, columns), chunk_size), spreads
    )


def shift(data: Dataset, part: Part, offsets: ArrayLike) -> Part:
    """Move each row by its row of ``offsets``, which has an entry for each numeric column.

    Examples
    --------
    >>> data = Dataset.of([[0.0], [1.0], [2.0]], [0, 1, 1])
    >>> shift(data, keep(data, [1]), [[0.25]]).is_synthetic
    True
    """
    return WithOperation(part, AddNoise(_finite("offsets", offsets, (part.count, data.n_numbers))))


def with_target(data: Dataset, part: Part, y: ArrayLike | SparseMatrix) -> Part:
    """Give the rows this y. The target must hold numbers or several labels.

    Examples
    --------
    >>> from resample_fast import extend
    >>> class Halved(extend.Sampler):
    ...     target_kind = "numbers"
    ...     def plan(self, data):
    ...         return [extend.with_target(data, extend.keep(data), data.y / 2)]
    >>> Halved().fit_resample([[0], [1]], [1.0, 3.0])[1]
    [0.5, 1.5]
    """
    if isinstance(data._target, MultilabelTarget):
        labels = _require_shape("y", read_label_sets(y), (part.count, data.label_sets.shape[1]))
        return WithOperation(part, SetTarget(labels))
    if not isinstance(data._target, NumericTarget):
        raise TypeError("A new row has its seed's class: with_target is for numbers or several labels.")
    return WithOperation(part, SetTarget(_finite("y", y, (part.count, *data.y.shape[1:]))))


def take_categories(data: Dataset, part: Part, donors: ArrayLike, *, by_seed: bool = False) -> Part:
    """The same rows, with category j of row i taken from the input row ``donors[i, j]``.

    With ``by_seed``, ``donors`` has a row for each of the seeds that were given to `smote` or `repeat`.

    Examples
    --------
    >>> data = Dataset.of([[0.0], [1.0], [2.0]], [0, 1, 1])
    >>> take_categories(data, repeat(data, [1], 2), np.ones((2, data.n_categories), int)).count
    2
    """
    height = part.count
    if by_seed:
        if not isinstance(part, DrawnPart):
            raise ValueError("by_seed needs rows that come straight from smote or repeat.")
        height = len(part.seeds)
    donors = _require_shape("donors", data._checked(donors, "donors", 2), (height, data.n_categories))
    return WithDonors(part, narrowed(donors), by_seed)


def _distinct(rows: Array) -> Array:
    """`np.unique` hashes, which for row numbers is many times slower than sorting."""
    ascending = np.sort(rows).astype(np.int64, copy=False)
    return ascending[np.diff(ascending, prepend=-1) > 0]


def _seeds_to_draw_from(data: Dataset, seeds: ArrayLike, count: int) -> Array:
    check_arguments("a draw of rows", count=(count, integer(0)))
    seeds = data._checked(seeds, "seeds")
    if count and not len(seeds):
        raise ValueError(f"There is no seed from which to make {count} rows.")
    return seeds


def _stream(
    data: Dataset, generator: RandomState | None, count: int, draw: Draw, chunk_size: int = CHUNK
) -> Stream:
    # Where X does not fit in memory, neither would a random number for every new row.
    return Stream.drawn(generator or data.generator, int(count), draw, data._source.in_memory, chunk_size)


def _with_label_row(data: Dataset, part: DrawnPart) -> Part:
    codes = data.codes[part.seeds]
    if len(codes) and codes.min() == codes.max():
        part.label_row = int(part.seeds[0])
    return part


def _require_shape(name: str, values: Array, shape: tuple[int, ...]) -> Array:
    if values.shape != shape:
        raise ValueError(f"{name} must have the shape {shape}, not {values.shape}.")
    return values


def _finite(name: str, values: ArrayLike, shape: tuple[int, ...]) -> Array:
    numbers = _require_shape(name, np.array(values, np.float64, order="C"), shape)
    if not np.isfinite(numbers).all():
        raise ValueError(f"{name} must be finite, but has NaN or infinity.")
    return numbers
