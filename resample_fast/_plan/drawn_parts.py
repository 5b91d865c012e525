"""The parts of a plan that come from random numbers. They hold streams, not a recipe for every row."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.random import RandomState

from resample_fast._core.types import Array
from resample_fast._plan.operations import AddNoise, Interpolate, Recipe, TakeCategories
from resample_fast._plan.parts import DerivedPart, Part, Pool
from resample_fast._plan.row_sets import Positions
from resample_fast._plan.streams import CHUNK, Stream


class DrawnPart(Part):
    """Rows that each start from one of the input rows ``seeds``."""

    seeds: Array

    @abstractmethod
    def seed_places(self, positions: Positions) -> Array:
        """Where in ``seeds`` each of these rows starts."""


class Repeated(DrawnPart):
    """Copies of seeds that were drawn with replacement."""

    def __init__(self, seeds: Array, picks: Stream) -> None:
        self.seeds, self.picks, self.count = seeds, picks, picks.count

    @property
    def pool(self) -> Pool | None:
        repeats_often = 4 * len(self.seeds) < min(self.count, 8 * CHUNK)
        return Pool(self.seeds, self.picks) if repeats_often else None

    def seed_places(self, positions: Positions) -> Array:
        return self.picks[positions]

    def recipe(self, positions: Positions) -> Recipe:
        return Recipe(self.seeds[self.picks[positions]])


@dataclass(eq=False)
class Interpolated(DrawnPart):
    """The SMOTE draw: a random pair of a seed and one of its neighbours, and a random step between them.

    With ``quota_ends``, the seeds take turns, each up to its end, and only the neighbour is drawn.
    """

    seeds: Array
    neighbors: Array  # a row for each seed
    picks: Stream
    steps: Stream
    max_step: float = 1.0
    quota_ends: Array | None = None
    shortened: Array | None = None  # which of the neighbours get shorter steps
    shrinks: Stream | None = None

    is_synthetic = True

    def __post_init__(self) -> None:
        self.count = self.picks.count

    def seed_places(self, positions: Positions) -> Array:
        if (ends := self.quota_ends) is None:
            return self.picks[positions] // int(self.neighbors.shape[1])
        if not isinstance(positions, slice):
            return np.searchsorted(ends, positions, "right")
        first, last = np.searchsorted(ends, [positions.start, positions.stop - 1], "right")
        repeats = np.diff(np.minimum(ends[first : last + 1], positions.stop), prepend=positions.start)
        return np.repeat(np.arange(first, last + 1), repeats)

    def pairs(self, positions: Positions) -> tuple[Array, Array]:
        """Each row's place in ``seeds``, and its flat place in ``neighbors``."""
        picks, k = self.picks[positions], self.neighbors.shape[1]
        if self.quota_ends is None:
            return picks // k, picks
        places = self.seed_places(positions)
        return places, places * k + picks

    def draw_shrinks(self, generator: RandomState, chunk: slice) -> Array:
        """A factor under a half for each row that moves toward a ``shortened`` neighbour, and else 1."""
        assert self.shortened is not None
        is_shortened = self.shortened.take(self.pairs(chunk)[1])
        factors = np.ones(len(is_shortened))
        factors[is_shortened] = generator.uniform(0.0, 0.5, np.count_nonzero(is_shortened))
        return factors

    def recipe(self, positions: Positions) -> Recipe:
        (places, picks), steps = self.pairs(positions), self.steps[positions]
        line = Interpolate(
            self.neighbors.take(picks).astype(np.int64),
            steps if self.max_step == 1 else self.max_step * steps,
            None if self.shrinks is None else self.shrinks[positions],
        )
        return Recipe(self.seeds.take(places).astype(np.int64), (line,))


class WithNoise(DerivedPart):
    """Another part's rows, each moved by normal noise of the given ``spread`` in each number."""

    def __init__(self, base: Part, noise: Stream, spread: Array) -> None:
        super().__init__(base)
        self.noise, self.spread = noise, spread
        self.is_synthetic = self.uses_temporaries = True

    def recipe(self, positions: Positions) -> Recipe:
        return self.base.recipe(positions).then(AddNoise(self.noise[positions] * self.spread))


class WithDonors(DerivedPart):
    """Another part's rows with categories from ``donors``, which has a row for each of them or each seed."""

    def __init__(self, base: Part, donors: Array, by_seed: bool = False) -> None:
        super().__init__(base)
        self.donors, self.by_seed, self.is_synthetic = donors, by_seed, True

    def recipe(self, positions: Positions) -> Recipe:
        by_seed = self.by_seed and isinstance(self.base, DrawnPart) and self.base
        chosen = by_seed.seed_places(positions) if by_seed else positions
        return self.base.recipe(positions).then(TakeCategories(self.donors[chosen]))
