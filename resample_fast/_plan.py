"""A plan says where each output row comes from. Samplers make plans; only writers touch the data."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from ._draws import CHUNK, Positions, Stream
from ._threads import slices
from .kernels.interpolate import Blend
from .kernels.jit import Array

RowSet = Array | range

_NO_SHRINK = np.empty(0)


def as_array(rows: RowSet) -> Array:
    if isinstance(rows, range):
        return np.arange(rows.start, rows.stop, dtype=np.int64)
    return np.ascontiguousarray(rows, np.int64)


def checked_rows(rows: Any, n_rows: int, origin: str) -> Array:
    """Row numbers from code that is not ours. Kernels check no bounds, and NumPy reads -1 as the last row."""
    rows = np.asarray(rows)
    if rows.size and (rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= n_rows):
        raise ValueError(
            f"{origin} must be row numbers from 0 to {n_rows - 1}, but they run from {rows.min()} to "
            f"{rows.max()}."
        )
    return rows.astype(np.int64, copy=False)


def pick(rows: RowSet, positions: Any) -> RowSet:
    """``rows[positions]``, for a slice or an array of positions."""
    if isinstance(rows, range) and not isinstance(positions, slice):
        return positions + np.int64(rows.start)
    return rows[positions]


def as_index(rows: RowSet) -> Any:
    """What indexes an array by ``rows``, as a view where it can."""
    return slice(rows.start, rows.stop) if isinstance(rows, range) else rows


class Recipe(NamedTuple):
    """How to build some output rows: copies of ``source``, changed by whatever else is given."""

    source: RowSet
    neighbor: Array | None = None  # numbers move `step` of the way there
    step: Array = _NO_SHRINK
    shrink: Array = _NO_SHRINK  # a second factor on that difference
    donors: Array | None = None  # for each of the space's last columns, the row whose value to take
    values: Array | None = None  # the numbers themselves, in the space's units
    offsets: Array | None = None  # or what to add to the source's

    @property
    def changes_numbers(self) -> bool:
        return not (self.neighbor is None and self.values is None and self.offsets is None)

    def whole_step(self) -> Array:
        return self.step * self.shrink if len(self.shrink) else self.step

    def nearer_parent(self) -> Array:
        """The row that lends whatever cannot be interpolated."""
        source = as_array(self.source)
        return source if self.neighbor is None else np.where(self.whole_step() > 0.5, self.neighbor, source)

    def lender(self, from_end: int) -> Array:
        """The rows that lend their value in the space's column ``-from_end``."""
        voted = self.donors is not None and from_end <= self.donors.shape[1]
        return self.donors[:, -from_end] if voted and self.donors is not None else self.nearer_parent()

    def blend(self, single: bool, boolean: bool = False) -> Blend:
        assert self.neighbor is not None
        return Blend(as_array(self.source), as_array(self.neighbor), self.step, self.shrink, single, boolean)

    def parents(self) -> dict[str, RowSet]:
        """By field, the input rows that it reads."""
        fields = {"source": self.source, "neighbor": self.neighbor, "donors": self.donors}
        return {name: rows for name, rows in fields.items() if rows is not None}

    def compacted(self) -> tuple[Array, "Recipe"]:
        """The distinct input rows that this needs, and the same recipe in terms of just those."""
        present = {name: as_array(rows) for name, rows in self.parents().items()}
        parents, places = np.unique(
            np.concatenate([r.ravel() for r in present.values()]), return_inverse=True
        )
        pieces = np.split(places, np.cumsum([rows.size for rows in present.values()])[:-1])
        renumbered: Any = {n: p.reshape(present[n].shape) for n, p in zip(present, pieces, strict=True)}
        return parents, self._replace(**renumbered)


class Pool(NamedTuple):
    """Output row i is a copy of the input row ``rows[picks[i]]``."""

    rows: Array
    picks: Stream


class Part(ABC):
    """A run of output rows that are all made the same way."""

    count: int
    is_synthetic = False
    has_own_numbers = False  # whether its recipes give `values` or `offsets`
    widens = False  # whether an array of narrow floats comes back as float64, as in imbalanced-learn
    classmate: int | None = None  # an input row whose label all of these share, if one is known

    @property
    def pool(self) -> Pool | None:
        """Given by a part that copies a few rows many times."""
        return None

    @abstractmethod
    def recipe(self, positions: Positions) -> Recipe:
        """For the rows at ``positions`` (never none) within this part."""

    def forget(self) -> None:
        """Let go of whatever can be made again."""
        for value in vars(self).values():
            if isinstance(value, Stream | Part):
                value.forget()


class Keep(Part):
    def __init__(self, rows: RowSet) -> None:
        self.rows, self.count = rows, len(rows)

    def recipe(self, positions: Positions) -> Recipe:
        return Recipe(pick(self.rows, positions))


class KeepAllBut(Part):
    """Every input row but a few, without a list of the many."""

    def __init__(self, n_rows: int, dropped: Array) -> None:
        dropped = np.unique(dropped)
        self.count, self._kept_before = n_rows - len(dropped), dropped - np.arange(len(dropped))

    def recipe(self, positions: Positions) -> Recipe:
        if not isinstance(positions, slice):
            return Recipe(positions + np.searchsorted(self._kept_before, positions, "right"))
        first, last = np.searchsorted(self._kept_before, [positions.start, positions.stop - 1], "right")
        kept = np.ones(positions.stop - positions.start + last - first, bool)
        kept[self._kept_before[first:last] - positions.start + np.arange(last - first)] = False
        return Recipe(np.flatnonzero(kept) + (positions.start + first))


class Spelled(Part):
    """A recipe that is written out already, and so needs none of the tables and streams behind it."""

    def __init__(self, recipe: Recipe, is_synthetic: bool = False, widens: bool = False) -> None:
        self._recipe, self.count = recipe, len(recipe.source)
        self.is_synthetic, self.widens = is_synthetic, widens

    def recipe(self, positions: Positions = slice(None)) -> Recipe:
        fields: Any = (
            field[positions] if field is not None and len(field) else field for field in self._recipe
        )
        return Recipe(*fields)


class _Selection(Part):
    def __init__(self, part: Part, positions: Array) -> None:
        self._part, self._positions, self.count = part, positions, len(positions)
        self.is_synthetic, self.has_own_numbers = part.is_synthetic, part.has_own_numbers
        self.classmate, self.widens = part.classmate, part.widens

    def recipe(self, positions: Positions) -> Recipe:
        return self._part.recipe(as_array(self._positions[positions]))


class Batch(NamedTuple):
    """The output rows ``span``, which are ``part``'s rows at ``positions``."""

    span: slice
    part: Part
    positions: slice

    def recipe(self) -> Recipe:
        return self.part.recipe(self.positions)


class Plan:
    """The output, as parts laid end to end."""

    def __init__(self, parts: Iterable[Part]) -> None:
        self.parts = [part for part in parts if part.count]
        self._starts = [0, *accumulate(part.count for part in self.parts)]

    @classmethod
    def keeping(cls, *row_sets: RowSet) -> "Plan":
        return cls(map(Keep, row_sets))

    def __len__(self) -> int:
        return self._starts[-1]

    @property
    def is_synthetic(self) -> bool:
        return any(part.is_synthetic for part in self.parts)

    def starts_with_all(self, n_rows: int) -> bool:
        """Whether the first part is every input row, in order."""
        rows = getattr(self.parts[0], "rows", None) if self.parts else None
        return isinstance(rows, range) and rows == range(n_rows)

    def batches(self, size: int = CHUNK) -> list[Batch]:
        return [
            Batch(slice(start + some.start, start + some.stop), part, some)
            for start, part in zip(self._starts, self.parts, strict=False)
            for some in slices(part.count, size)
        ]

    def select(self, rows: Array) -> "Plan":
        """The plan of just these output rows, in this order."""
        owners = np.searchsorted(self._starts, rows, "right") - 1
        edges = [0, *(np.flatnonzero(np.diff(owners)) + 1), len(rows)] if len(rows) else []
        return Plan(
            _Selection(self.parts[owners[start]], rows[start:stop] - self._starts[owners[start]])
            for start, stop in pairwise(edges)
        )

    def then(self, selection: "Plan") -> "Plan":
        """This plan followed by one that only chooses among its output rows."""
        narrow = np.int32 if len(self) < 2**31 else np.int64
        chosen = (as_array(batch.recipe().source) for batch in selection.batches(8 * CHUNK))
        return Plan(part for rows in chosen for part in self.select(rows.astype(narrow)).parts)

    def sources(self) -> Array:
        """Each output row's source row."""
        sources = np.empty(len(self), np.int64)
        for batch in self.batches():
            sources[batch.span] = as_array(batch.recipe().source)
        return sources

    def labels(self, values: Array) -> Array:
        """Each output row's entry of ``values``, which is the same throughout a class."""
        out = np.empty((len(self), *values.shape[1:]), values.dtype)
        for batch in self.batches():
            known = batch.part.classmate
            out[batch.span] = values[
                as_index(batch.recipe().source) if known is None else slice(known, known + 1)
            ]
        return out

    def forget(self) -> None:
        for part in self.parts:
            part.forget()
