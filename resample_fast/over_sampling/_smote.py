"""SMOTE, and what its variants share."""

from collections.abc import Iterator
from dataclasses import replace
from numbers import Real
from typing import Literal

from resample_fast._core.docs import shared_entries
from resample_fast._core.needs import LEAN, Needs
from resample_fast._core.params import NEIGHBORS, SEARCH_RULES, one_of
from resample_fast._core.routes import Distance, Route
from resample_fast._core.types import Array, Estimator, NeighborsLike, RandomStateLike, SamplingStrategy
from resample_fast._data.targets import FOR_NUMBERS
from resample_fast._plan.parts import Part
from resample_fast.extend import Dataset, Group, smote
from resample_fast.neighbors._options import SearchingMixin, check_enough
from resample_fast.over_sampling.base import BaseOverSampler

AUTO_NEIGHBORS = NEIGHBORS | one_of("auto")
_MANY_SMALL_CLASSES = 5


class _SmallClassError(ValueError):
    """A class has too few rows for so many neighbours."""


class BaseInterpolator(SearchingMixin, BaseOverSampler):
    """An over-sampler that makes new rows from each row's same-class neighbours."""

    _parameter_rules = {**BaseOverSampler._parameter_rules, **SEARCH_RULES}
    _k_parameter, _auto_k, _takes_windows = "k_neighbors", 5, True
    random_state: RandomStateLike

    @property
    def needs(self) -> Needs:
        return replace(LEAN, neighbor_parameters=(self._k_parameter,))

    def _k_estimator(self) -> Estimator:
        value = getattr(self, self._k_parameter)
        return self._neighbors(self._k_parameter, self._auto_k if isinstance(value, str) else value)

    def plan(self, data: Dataset) -> Iterator[Part]:
        try:
            yield from super().plan(data)
        except _SmallClassError as error:
            # Among many classes, it would otherwise take a run for each to find them all.
            is_auto = isinstance(getattr(self, self._k_parameter), str)
            least = 2 if is_auto else int(self._k_estimator().n_neighbors)
            small = [f"{group} has {group.size}" for group in data.groups if group.size < least]
            everyone = (
                f" Of the classes to grow, {len(small)} have under {least} rows: {', '.join(small[:50])}. "
                f"RandomOverSampler(sampling_strategy=at_least({least})) would first give them enough."
            )
            if len(small) > _MANY_SMALL_CLASSES and isinstance(data.minority.label, Real):
                everyone += f" If y holds quantities: {FOR_NUMBERS}."
            raise ValueError(f"{error}{everyone if len(small) > 1 else ''}") from None

    def _starts_with_input(self) -> bool:
        return type(self).plan is BaseInterpolator.plan

    def _k(self, estimator: Estimator, group: Group) -> int:
        """How many same-class neighbours each row of a class gets."""
        name, k = self._k_parameter, int(estimator.n_neighbors) - 1
        if group.size == 1:
            raise _SmallClassError(
                f"{group} has 1 row, and so no neighbour: leave it out of sampling_strategy, or use "
                "RandomOverSampler."
            )
        if isinstance(getattr(self, name), str):
            return min(k, group.size - 1)
        try:
            return check_enough(
                name, k, group.size - 1, str(group), group.size, ": lower it, or set it to 'auto'"
            )
        except ValueError as error:
            raise _SmallClassError(error) from None


class BaseSMOTE(BaseInterpolator):
    _parameter_rules = {**BaseInterpolator._parameter_rules, "k_neighbors": AUTO_NEIGHBORS}

    def __init__(
        self,
        *,
        sampling_strategy: SamplingStrategy = "auto",
        random_state: RandomStateLike = None,
        k_neighbors: NeighborsLike | Literal["auto"] = 5,
        metric: Distance = "euclidean",
        n_jobs: int | None = None,
        search: Route = "exact",
        verbose: bool = False,
    ) -> None:
        super().__init__(sampling_strategy)
        self.random_state = random_state
        self.k_neighbors = k_neighbors
        self.metric = metric
        self.n_jobs = n_jobs
        self.search = search
        self.verbose = verbose

    def _validate_estimator(self) -> None:
        self.nn_k_ = self._k_estimator()

    def _smote_within(
        self, data: Dataset, group: Group, seeds: Array, count: int, max_step: float = 1.0
    ) -> Part:
        """SMOTE from these seeds toward their same-class neighbours."""
        neighbors = data.same_class_neighbors(group, self._k(self.nn_k_, group), seeds, using=self.nn_k_).rows
        return smote(data, seeds, neighbors, count, max_step=max_step, generator=data.new_generator())


@shared_entries
class SMOTE(BaseSMOTE):
    """Add rows at random points between a row and a same-class neighbour (Chawla et al., 2002).

    Parameters
    ----------
    {over_strategy}
    {random_state}
    {k_neighbors}
    {search_options}

    Attributes
    ----------
    nn_k_ : estimator
        The neighbours object for ``k_neighbors``.
    {fitted}

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import make_blobs
    >>> from resample_fast.over_sampling import SMOTE
    >>> X, y = make_blobs([900, 100], centers=[[0, 0], [2, 2]], random_state=0)
    >>> np.bincount(SMOTE(random_state=0).fit_resample(X, y)[1])
    array([900, 900])
    """

    _remedy_for_text = "use SMOTENC"

    def make_rows(self, data: Dataset, group: Group) -> Part:
        return self._smote_within(data, group, group.rows, group.count)
