"""SMOTE, and what its variants share."""

from typing import Any

from .._docs import shared_entries
from .._draws import generator_for
from .._labels import Labels
from .._params import NEIGHBORS, SEARCH_RULES, one_of
from .._plan import Keep, Part, Plan
from .._rows import RowSource
from .._searching import SearchingMixin, check_enough
from ..base import Targets
from ..kernels.jit import Array
from ._parts import Interpolated
from .base import BaseOverSampler

AUTO_NEIGHBORS = NEIGHBORS | one_of("auto")


class BaseInterpolator(SearchingMixin, BaseOverSampler):
    """An over-sampler that makes new rows from each row's nearest class-mates."""

    _parameter_rules = {**BaseOverSampler._parameter_rules, **SEARCH_RULES}
    _k_parameter, _auto_k = "k_neighbors", 5
    random_state: Any

    def _mates_estimator(self) -> Any:
        value = getattr(self, self._k_parameter)
        return self._neighbors(self._k_parameter, self._auto_k if isinstance(value, str) else value)

    def _k(self, estimator: Any, labels: Labels, code: int) -> int:
        """How many class-mates each row of a class gets."""
        name, count, k = self._k_parameter, int(labels.counts[code]), estimator.n_neighbors - 1
        if count == 1:
            raise ValueError(
                f"class {labels.name(code)} has 1 row, and so no neighbour: "
                "leave it out of sampling_strategy, "
                "or use RandomOverSampler."
            )
        if isinstance(getattr(self, name), str):
            return min(k, count - 1)
        return check_enough(
            name, k, count - 1, f"class {labels.name(code)}", count, ": lower it, or set it to 'auto'"
        )

    def _draw(
        self, rows: RowSource, origins: Array, neighbors: Array, count: int, reach: float = 1.0
    ) -> Interpolated:
        # An int seed restarts the stream for each draw, as in imbalanced-learn.
        return Interpolated(
            origins, neighbors, count, generator_for(self.random_state), rows.in_memory, reach
        )


class BaseSMOTE(BaseInterpolator):
    _parameter_rules = {**BaseInterpolator._parameter_rules, "k_neighbors": AUTO_NEIGHBORS}

    def __init__(
        self,
        *,
        sampling_strategy: Any = "auto",
        random_state: Any = None,
        k_neighbors: Any = 5,
        n_jobs: int | None = None,
        search: str = "exact",
        verbose: bool = False,
    ) -> None:
        super().__init__(sampling_strategy)
        self.random_state = random_state
        self.k_neighbors = k_neighbors
        self.n_jobs = n_jobs
        self.search = search
        self.verbose = verbose

    def _validate_estimator(self) -> None:
        self.nn_k_ = self._mates_estimator()

    def _nearest_mates(self, rows: RowSource, labels: Labels, code: int, origins: Array) -> Array:
        k = self._k(self.nn_k_, labels, code)
        return self._search_with(self.nn_k_, rows).nearest(origins, labels.rows(code), k).rows


@shared_entries
class SMOTE(BaseSMOTE):
    """Add rows at random points between a row and one of its nearest class-mates (Chawla et al., 2002).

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

    def _plan(self, rows: RowSource, labels: Labels, targets: Targets) -> Plan:
        grown = (self._grow(rows, labels, code, count) for code, count in targets.items() if count)
        return Plan([Keep(rows.everything), *grown])

    def _grow(self, rows: RowSource, labels: Labels, code: int, count: int) -> Part:
        members = labels.rows(code)
        return self._draw(rows, members, self._nearest_mates(rows, labels, code, members), count)
