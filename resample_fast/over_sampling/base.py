"""The base class of over-samplers."""

from .._params import RANDOM_STATE
from .._strategy import OVER, RULES
from ..base import BaseSampler

__all__ = ["BaseOverSampler"]


class BaseOverSampler(BaseSampler):
    """A sampler whose ``sampling_strategy_`` says how many rows to add to each class.

    Examples
    --------
    >>> import numpy as np
    >>> class RepeatFirst(BaseOverSampler):
    ...     def _fit_resample(self, X, y):
    ...         extra = [np.flatnonzero(y == c)[[0] * n] for c, n in self.sampling_strategy_.items()]
    ...         self.sample_indices_ = np.concatenate([np.arange(len(y)), *extra])
    ...         return X[self.sample_indices_], y[self.sample_indices_]
    >>> RepeatFirst().fit_resample([[0], [1], [2]], [0, 0, 1])
    ([[0], [1], [2], [2]], [0, 0, 1, 1])
    """

    _sampling_type = OVER
    _parameter_rules = {"sampling_strategy": RULES[OVER], "random_state": RANDOM_STATE}
