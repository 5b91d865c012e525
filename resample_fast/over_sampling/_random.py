"""Over-sampling by drawing rows again."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from resample_fast._core.docs import shared_entries
from resample_fast._core.needs import LEAN, Needs
from resample_fast._core.params import MAPPING, NONE, number
from resample_fast._core.types import Array, Label, Matrix, RandomStateLike, SamplingStrategy
from resample_fast._data.containers import Data
from resample_fast._data.feature_space import FeatureSpace
from resample_fast._plan.parts import Part
from resample_fast.extend import Dataset, Group, add_noise, repeat
from resample_fast.over_sampling.base import BaseOverSampler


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
    _has_sample_indices = True

    def __init__(
        self,
        *,
        sampling_strategy: SamplingStrategy = "auto",
        random_state: RandomStateLike = None,
        shrinkage: float | Mapping[Any, float] | None = None,
    ) -> None:
        super().__init__(sampling_strategy)
        self.random_state = random_state
        self.shrinkage = shrinkage

    @property
    def needs(self) -> Needs:
        return (
            replace(LEAN, reads_features=False)
            if self.shrinkage is None
            else replace(LEAN, bytes_per_seed_value=16)
        )

    def _feature_space(self, data: Data) -> FeatureSpace | None:
        try:
            return super()._feature_space(data)
        except ValueError as error:
            message = f"When shrinkage is not None, X needs to contain only numerical columns, but {error}"
            raise ValueError(message) from None

    def _factors(self) -> Mapping[Label, float] | None:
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

    def _validate_estimator(self) -> None:
        self.shrinkage_ = self._factors()

    def make_rows(self, data: Dataset, group: Group) -> Part:
        copies = repeat(data, group.rows, group.count)
        if self.shrinkage_ is None:
            return copies
        bandwidth = (4 / ((data.n_numbers + 2) * data.n_rows)) ** (
            1 / (data.n_numbers + 4)
        )  # Silverman's rule
        spread = (
            self.shrinkage_[group.label]
            * bandwidth
            * deviations(data.values(group.rows)[:, : data.n_numbers])
        )
        smoothed = add_noise(data, copies, spread)
        smoothed.widens = True
        return smoothed


def deviations(numbers: Matrix) -> Array:
    """The standard deviation of each column."""
    with np.errstate(over="ignore", invalid="ignore"):
        # In the rows' own precision, as in imbalanced-learn, unless their squares overflow there.
        found = _deviations(numbers.astype(np.float32) if numbers.dtype == np.float16 else numbers)
        return found if np.isfinite(found).all() else _deviations(numbers.astype(np.float64))


def _deviations(numbers: Matrix) -> Array:
    if isinstance(numbers, np.ndarray):
        return np.std(np.ascontiguousarray(numbers), axis=0)
    from sklearn.utils.sparsefuncs import mean_variance_axis

    return np.sqrt(mean_variance_axis(numbers, axis=0)[1])
