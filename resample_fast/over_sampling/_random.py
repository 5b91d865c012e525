"""Over-sampling by drawing rows again."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.utils import Tags

from .._containers import Data
from .._docs import shared_entries
from .._draws import generator_for
from .._labels import Labels
from .._params import MAPPING, NONE, number
from .._plan import Keep, Part, Plan
from .._rows import RowSource, UnreadRows
from ..base import Targets
from ..kernels.jit import Array
from ._parts import Resampled, Smoothed
from .base import BaseOverSampler


@shared_entries
class RandomOverSampler(BaseOverSampler):
    """Add copies of randomly drawn rows, optionally with noise.

    Without ``shrinkage``, X may hold anything and have any number of dimensions.

    Parameters
    ----------
    {over_strategy}
    {random_state}
    shrinkage : float, mapping or None, default=None
        Adds normal noise to each copy, in proportion to its class's standard deviations (the smoothed
        bootstrap of ROSE). A mapping gives a factor for each resampled class.

    Attributes
    ----------
    shrinkage_ : dict or None
        The factor by class.
    {fitted_selection}

    Examples
    --------
    >>> from resample_fast.over_sampling import RandomOverSampler
    >>> RandomOverSampler(random_state=0).fit_resample([["a"], ["b"], ["c"]], [0, 0, 1])
    ([['a'], ['b'], ['c'], ['c']], [0, 0, 1, 1])
    """

    _parameter_rules = {**BaseOverSampler._parameter_rules, "shrinkage": number(0) | MAPPING | NONE}
    _has_sample_indices = _takes_any_values = True

    def __init__(
        self, *, sampling_strategy: Any = "auto", random_state: Any = None, shrinkage: Any = None
    ) -> None:
        super().__init__(sampling_strategy)
        self.random_state = random_state
        self.shrinkage = shrinkage

    def _read_rows(self, data: Data) -> RowSource:
        if self.shrinkage is None:
            return UnreadRows(data.shape[0], data.row_bytes())
        try:
            if len(data.shape) != 2:
                raise ValueError(f"X has {len(data.shape)} dimensions, not 2.")
            return super()._read_rows(data)
        except ValueError as error:
            message = f"When shrinkage is not None, X needs to contain only numerical columns, but {error}"
            raise ValueError(message) from None

    def _factors(self) -> Any:
        if not isinstance(self.shrinkage, Mapping):
            return None if self.shrinkage is None else dict.fromkeys(self.sampling_strategy_, self.shrinkage)
        if lacking := [str(label) for label in self.sampling_strategy_ if label not in self.shrinkage]:
            raise ValueError(
                "`shrinkage` should contain a shrinkage factor for each class to grow; it lacks "
                f"{', '.join(lacking)}."
            )
        for label, factor in self.shrinkage.items():
            if not factor >= 0:
                raise ValueError(f"The shrinkage factor needs to be >= 0, and class {label} has {factor}.")
        return self.shrinkage

    def _plan(self, rows: RowSource, labels: Labels, targets: Targets) -> Plan:
        generator, self.shrinkage_ = generator_for(self.random_state), self._factors()
        parts: list[Part] = [Keep(rows.everything)]
        for code, count in targets.items():
            if count == 0:
                continue
            draw = (labels.rows(code), count, generator, rows.in_memory)
            if self.shrinkage_ is None:
                parts.append(Resampled(*draw))
            else:
                columns = rows.metric.numeric
                bandwidth = (4 / ((columns + 2) * rows.n_rows)) ** (1 / (columns + 4))  # Silverman's rule
                factor = self.shrinkage_[labels.classes[code]] * bandwidth
                parts.append(Smoothed(*draw, factor * deviations(rows, labels.rows(code))))
        return Plan(parts)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inputs = tags.input_tags
        inputs.string = inputs.allow_nan = inputs.three_d_array = self.shrinkage is None
        return tags


def deviations(rows: RowSource, members: Array) -> Array:
    """The standard deviation of each numeric column over these rows."""
    numbers = rows.take(members)[:, : rows.metric.numeric]
    with np.errstate(over="ignore", invalid="ignore"):
        # In the rows' own precision, as in imbalanced-learn, unless their squares overflow there.
        found = _deviations(numbers.astype(np.float32) if numbers.dtype == np.float16 else numbers)
        return found if np.isfinite(found).all() else _deviations(numbers.astype(np.float64))


def _deviations(numbers: Any) -> Array:
    if isinstance(numbers, np.ndarray):
        return np.std(np.ascontiguousarray(numbers), axis=0)
    from sklearn.utils.sparsefuncs import mean_variance_axis

    return np.sqrt(mean_variance_axis(numbers, axis=0)[1])
