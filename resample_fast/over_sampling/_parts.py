"""The parts of a plan that over-samplers add. Each draws its random numbers when it is made."""

from functools import partial

import numpy as np
from numpy.random import RandomState

from .._draws import CHUNK, Positions, Stream, fractions, integers, normals
from .._plan import Part, Pool, Recipe
from ..kernels.jit import Array


def _compact(rows: Array) -> Array:
    return rows.astype(np.int32) if rows.max() < 2**31 else rows


class Resampled(Part):
    """Rows drawn with replacement from ``origins``, which are of one class."""

    def __init__(self, origins: Array, count: int, generator: RandomState, hold: bool) -> None:
        self.count, self.classmate, self._origins = count, int(origins[0]), _compact(origins)
        self._picks = Stream(generator, count, partial(integers, len(origins)), hold)

    @property
    def pool(self) -> Pool | None:
        repeats = not self.is_synthetic and 4 * len(self._origins) < min(self.count, 8 * CHUNK)
        return Pool(self._origins, self._picks) if repeats else None

    def recipe(self, positions: Positions) -> Recipe:
        return Recipe(self._origins[self._picks[positions]])


class Smoothed(Resampled):
    """The same, each moved by normal noise of the given ``spread`` in each number."""

    is_synthetic = has_own_numbers = widens = True

    def __init__(self, origins: Array, count: int, generator: RandomState, hold: bool, spread: Array) -> None:
        super().__init__(origins, count, generator, hold)
        self._spread, chunk = spread, max(1, 8 * CHUNK // max(1, len(spread)))
        self._noise = Stream(generator, count, partial(normals, len(spread)), hold, chunk)

    def recipe(self, positions: Positions) -> Recipe:
        return super().recipe(positions)._replace(offsets=self._noise[positions] * self._spread)


class Voted(Resampled):
    """The same, with each column taken from the origin's row of ``donors``."""

    is_synthetic = True

    def __init__(self, origins: Array, count: int, generator: RandomState, hold: bool, donors: Array) -> None:
        super().__init__(origins, count, generator, hold)
        self._donors = _compact(donors)

    def recipe(self, positions: Positions) -> Recipe:
        return super().recipe(positions)._replace(donors=self._donors[self._picks[positions]])


class Interpolated(Part):
    """The SMOTE draw: a random (origin, neighbour) pair, and a random step up to ``reach`` along it.

    With ``quotas``, each origin in turn starts that many rows, and only the neighbour is random.
    """

    is_synthetic = True

    def __init__(
        self,
        origins: Array,
        neighbors: Array,
        count: int,
        generator: RandomState,
        hold: bool,
        reach: float = 1.0,
        quotas: Array | None = None,
    ) -> None:
        self.count, self.classmate, self._reach = count, int(origins[0]), reach
        self._origins, self._neighbors, self._k = (
            _compact(origins),
            _compact(neighbors).ravel(),
            neighbors.shape[1],
        )
        self._quota_ends = None if quotas is None else np.cumsum(quotas)
        choices = neighbors.size if quotas is None else self._k
        self._picks = Stream(generator, count, partial(integers, choices), hold)
        self._steps = Stream(generator, count, fractions, hold)
        self._shrinks: Stream | None = None
        self.donors: Array | None = None

    def shrink_toward(self, is_stranger: Array, generator: RandomState, hold: bool) -> None:
        """Cut each step toward a neighbour that ``is_stranger`` to under a half."""
        self._shrinks = Stream(
            generator, self.count, partial(_shrinks, is_stranger.ravel(), self._picks), hold
        )

    def origin_places(self, positions: Positions) -> Array:
        """Where in ``origins`` each of these rows starts."""
        if (ends := self._quota_ends) is None:
            return self._picks[positions] // self._k
        if not isinstance(positions, slice):
            return np.searchsorted(ends, positions, "right")
        first, last = np.searchsorted(ends, [positions.start, positions.stop - 1], "right")
        repeats = np.diff(np.minimum(ends[first : last + 1], positions.stop), prepend=positions.start)
        return np.repeat(np.arange(first, last + 1), repeats)

    def recipe(self, positions: Positions) -> Recipe:
        picks, steps = self._picks[positions], self._steps[positions]
        if self._quota_ends is None:
            places = picks // self._k
        else:
            places = self.origin_places(positions)
            picks = places * self._k + picks
        recipe = Recipe(
            self._origins.take(places).astype(np.int64),
            self._neighbors.take(picks).astype(np.int64),
            steps if self._reach == 1 else self._reach * steps,
            donors=None if self.donors is None else self.donors[positions],
        )
        return recipe if self._shrinks is None else recipe._replace(shrink=self._shrinks[positions])


def _shrinks(is_stranger: Array, picks: Stream, generator: RandomState, chunk: slice) -> Array:
    toward_stranger = is_stranger[picks[chunk]]
    factors = np.ones(len(toward_stranger))
    factors[toward_stranger] = generator.uniform(0.0, 0.5, np.count_nonzero(toward_stranger))
    return factors
