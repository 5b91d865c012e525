"""The base classes of under-samplers."""

import warnings
from collections.abc import Mapping

import numpy as np

from .._labels import Labels
from .._plan import Keep, Plan
from .._rows import RowSource
from .._strategy import CLEAN, RULES, UNDER, warn_of_tiny_class
from ..base import BaseSampler, Targets
from ..exceptions import ResamplingWarning
from ..kernels.jit import Array

__all__ = ["BaseCleaningSampler", "BaseUnderSampler"]


def by_class(labels: Labels, kept: Mapping[int, Array]) -> Plan:
    """Rows grouped by ascending label: those ``kept`` of the classes in it, and all of the others."""
    return Plan(
        Keep(kept[code] if code in kept else labels.rows(code)) for code in range(len(labels.classes))
    )


class BaseUnderSampler(BaseSampler):
    """A sampler whose ``sampling_strategy_`` says how many rows to keep of each class.

    Examples
    --------
    >>> import numpy as np
    >>> class KeepFirst(BaseUnderSampler):
    ...     def _fit_resample(self, X, y):
    ...         kept = [np.flatnonzero(y == c)[: self.sampling_strategy_.get(c)] for c in np.unique(y)]
    ...         self.sample_indices_ = np.concatenate(kept)
    ...         return X[self.sample_indices_], y[self.sample_indices_]
    >>> KeepFirst().fit_resample([[0], [1], [2]], [0, 0, 1])
    ([[0], [2]], [0, 1])
    """

    _sampling_type = UNDER
    _parameter_rules = {"sampling_strategy": RULES[UNDER]}

    def _resolve(self, labels: Labels) -> Targets:
        targets = super()._resolve(labels)
        warn_of_tiny_class(self.sampling_strategy, labels)
        return targets


class BaseCleaningSampler(BaseSampler):
    """A sampler whose ``sampling_strategy_`` names the classes that may lose rows, however many.

    Examples
    --------
    >>> import numpy as np
    >>> class DropNegatives(BaseCleaningSampler):
    ...     def _fit_resample(self, X, y):
    ...         kept = ~np.isin(y, list(self.sampling_strategy_)) | (X >= 0).all(axis=1)
    ...         return X[kept], y[kept]
    >>> DropNegatives().fit_resample([[-1], [1], [-2]], [0, 0, 1])
    ([[1], [-2]], [0, 1])
    """

    _sampling_type = CLEAN
    _parameter_rules = {"sampling_strategy": RULES[CLEAN]}

    def _plan_for(self, rows: RowSource, labels: Labels, targets: Targets) -> Plan:
        plan = super()._plan_for(rows, labels, targets)
        could_be_gone = len(labels) - len(plan) >= labels.counts[list(targets)].min(initial=len(labels))
        for code in np.flatnonzero(labels.after(plan).counts == 0).tolist() if could_be_gone else ():
            warnings.warn(
                f"{type(self).__name__} removed every row of class {labels.name(code)}: "
                "leave that class out of "
                "sampling_strategy, or clean more gently.",
                ResamplingWarning,
                stacklevel=2,
            )
        return plan
