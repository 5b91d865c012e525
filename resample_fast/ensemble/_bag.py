"""The rows and columns that bagging hands to a member's sampler."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.random import sample_without_replacement

from resample_fast._core.seeds import generator_for
from resample_fast._core.types import Array
from resample_fast._data.labels import Labels
from resample_fast._data.targets import read_labels
from resample_fast._plan.streams import integers

_MAX_ATTEMPTS = 1000


class Subsample(NamedTuple):
    size: int
    population: int
    replace: bool

    @property
    def takes_all(self) -> bool:
        return self.size == self.population and not self.replace

    def draw(self, generator: np.random.RandomState) -> Array:
        if self.replace:
            return integers(self.population, generator, slice(0, self.size))
        return sample_without_replacement(self.population, self.size, random_state=generator)


class Bag(NamedTuple):
    """How to draw a bag again. It is stored in place of the rows, which may be as many as those of X."""

    seed: int
    columns: Subsample
    rows: Subsample
    attempt: int = 0

    def draw(self) -> tuple[Array, Array | None]:
        """The columns and the rows; None stands for all rows, in order."""
        generator = generator_for((self.seed + self.attempt * 0x9E3779B9) % 2**32)
        return self.columns.draw(generator), None if self.rows.takes_all else self.rows.draw(generator)

    def as_tuple(self) -> tuple[object, ...]:
        """Plain values, which is how a fitted ensemble holds it."""
        return self.seed, tuple(self.columns), tuple(self.rows), self.attempt

    @classmethod
    def from_tuple(cls, plain: tuple[Any, ...]) -> "Bag":
        seed, columns, rows, attempt = plain
        return cls(seed, Subsample(*columns), Subsample(*rows), attempt)

    def row_numbers(self) -> Array:
        rows = self.draw()[1]
        return np.arange(self.rows.size) if rows is None else rows


def draw_mixed(bag: Bag, labels: Labels) -> tuple[Bag, Array, Array | None, Labels]:
    """Draw until the bag holds two classes, as one that misses every rare row cannot be balanced.

    Returns the bag that did, with its columns, rows and labels.
    """
    for attempt in range(_MAX_ATTEMPTS):
        bag = bag._replace(attempt=attempt)
        columns, rows = bag.draw()
        held = labels if rows is None else Labels(labels.classes, labels.codes.take(rows))
        if np.count_nonzero(held.counts) > 1:
            return bag, columns, rows, held if held.counts.all() else read_labels(held.values())
    raise ValueError(f"{_MAX_ATTEMPTS} bags of {bag.rows.size} rows held one class each. Raise max_samples.")
