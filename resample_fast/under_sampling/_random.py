"""Under-sampling at random."""

from dataclasses import replace

import numpy as np
from numpy.random import RandomState

from resample_fast._core.docs import shared_entries
from resample_fast._core.needs import LEAN
from resample_fast._core.params import BOOLEAN, RANDOM_STATE
from resample_fast._core.types import Array, ClassSizes, RandomStateLike, SamplingStrategy
from resample_fast._data.labels import Labels
from resample_fast._plan.streams import shuffle
from resample_fast.extend import Dataset, Group
from resample_fast.under_sampling.base import BaseUnderSampler


def _drawn(rows: Array, count: int, generator: RandomState, replacement: bool) -> Array:
    if replacement:
        return rows[generator.randint(0, len(rows), count)]
    return shuffle(generator, rows.copy())[:count].copy()


def draw_rows(labels: Labels, sizes: ClassSizes, generator: RandomState, replacement: bool) -> Array:
    """The rows that `RandomUnderSampler` keeps, for an ensemble that needs no more than their numbers."""
    classes = ((labels.rows(code), sizes.get(code)) for code in range(len(labels.classes)))
    kept = [rows if size is None else _drawn(rows, size, generator, replacement) for rows, size in classes]
    return np.concatenate(kept, dtype=np.int64)


@shared_entries
class RandomUnderSampler(BaseUnderSampler):
    """Keep randomly drawn rows. X may hold anything, and a pandas frame keeps its index.

    Parameters
    ----------
    {under_strategy}
    {random_state}
    replacement : bool, default=False
        Whether a row may be drawn more than once.

    Attributes
    ----------
    {fitted_selection}

    Examples
    --------
    >>> from resample_fast.under_sampling import RandomUnderSampler
    >>> RandomUnderSampler(random_state=0).fit_resample([["a"], ["b"], ["c"]], [0, 0, 1])
    ([['b'], ['c']], [0, 1])
    """

    _parameter_rules = {
        **BaseUnderSampler._parameter_rules,
        "random_state": RANDOM_STATE,
        "replacement": BOOLEAN,
    }
    _keeps_index = True
    needs = replace(LEAN, reads_features=False, bytes_per_row=8)

    def __init__(
        self,
        *,
        sampling_strategy: SamplingStrategy = "auto",
        random_state: RandomStateLike = None,
        replacement: bool = False,
    ) -> None:
        super().__init__(sampling_strategy)
        self.random_state = random_state
        self.replacement = replacement

    def keep_rows(self, data: Dataset, group: Group) -> Array:
        return _drawn(group.rows, group.count, data.generator, self.replacement)
