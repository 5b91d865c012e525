"""The rows and columns that bagging hands to a member's sampler."""

from typing import NamedTuple

import numpy as np
from sklearn.utils.random import sample_without_replacement

from .._draws import integers
from .._labels import Labels
from ._seeds import restarted
from ._training import Array

_MAX_ATTEMPTS = 1000


class Pick(NamedTuple):
    size: int
    population: int
    replace: bool

    @property
    def takes_all(self) -> bool:
        return self.size == self.population and not self.replace

    def draw(self, stream: np.random.RandomState) -> Array:
        if self.replace:
            return integers(self.population, stream, slice(0, self.size))
        return sample_without_replacement(self.population, self.size, random_state=stream)


class Bag(NamedTuple):
    """The recipe of a bag. It is stored in place of the rows, which may be as many as those of X."""

    seed: int
    columns: Pick
    rows: Pick
    attempt: int = 0

    def draw(self) -> tuple[Array, Array | None]:
        """The columns and the rows; None stands for all rows, in order."""
        stream = restarted((self.seed + self.attempt * 0x9E3779B9) % 2**32)
        return self.columns.draw(stream), None if self.rows.takes_all else self.rows.draw(stream)

    def row_numbers(self) -> Array:
        rows = self.draw()[1]
        return np.arange(self.rows.size) if rows is None else rows


def draw_mixed(bag: Bag, labels: Labels) -> tuple[Bag, Array, Array | None, Labels]:
    """Draw until the bag holds two classes, as one that misses every rare row cannot be balanced.

    Returns the recipe that did, with its columns, rows and labels.
    """
    for attempt in range(_MAX_ATTEMPTS):
        bag = bag._replace(attempt=attempt)
        columns, rows = bag.draw()
        held = labels if rows is None else Labels(labels.classes, labels.codes.take(rows))
        if np.count_nonzero(held.counts) > 1:
            return bag, columns, rows, held if held.counts.all() else Labels.read(held.values())
    raise ValueError(f"{_MAX_ATTEMPTS} bags of {bag.rows.size} rows held one class each. Raise max_samples.")
