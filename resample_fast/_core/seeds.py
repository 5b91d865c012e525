"""Random generators and seeds, drawn in the order that gives imbalanced-learn's results."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import MT19937, RandomState
from sklearn.base import clone
from sklearn.utils import check_random_state

from resample_fast._core.types import Estimator, RandomStateLike

SEED_LIMIT = np.iinfo(np.int32).max


class _ReusedGenerator(RandomState):
    """Equal to ``RandomState(seed)``, which spends most of its time on a state that the seed replaces."""

    _spare: list[MT19937] = []

    def __init__(self, seed: int) -> None:
        try:
            self._borrowed = self._spare.pop()
        except IndexError:
            self._borrowed = MT19937()
        super().__init__(self._borrowed)
        self.seed(seed)

    def __del__(self) -> None:
        self._spare.append(self._borrowed)

    def __reduce__(self) -> tuple[Any, ...]:
        # A copy needs its own bit generator, because this one is reused once we are done with it.
        return RandomState, (), self.get_state(legacy=False)


def generator_for(random_state: RandomStateLike) -> RandomState:
    """scikit-learn's ``check_random_state``, but quicker for an int."""
    if isinstance(random_state, int):
        return _ReusedGenerator(random_state)
    generator: RandomState = check_random_state(random_state)
    return generator


def next_seed(generator: RandomState) -> int:
    return int(generator.randint(SEED_LIMIT))


def set_seeds(estimator: Estimator, seed: Callable[[], RandomStateLike]) -> Estimator:
    """Set every ``random_state``, however deeply nested, to what ``seed`` gives next."""
    names = sorted(name for name in estimator.get_params() if name.rpartition("__")[2] == "random_state")
    return estimator.set_params(**{name: seed() for name in names})


def seeded_clone(estimator: Estimator, generator: RandomState) -> Estimator:
    """A clone in which every ``random_state`` has its own seed."""
    return set_seeds(clone(estimator), lambda: next_seed(generator))
