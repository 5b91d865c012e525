"""Over-sampling followed by cleaning."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import clone

from ._containers import Data, read
from ._docs import shared_entries
from ._labels import Labels
from ._params import NONE, SEARCH_RULES, has_methods
from ._plan import Plan
from ._provenance import Provenance
from ._rows import RowSource
from ._searching import SearchingMixin
from ._strategy import OVER
from .base import BaseSampler, Targets, can_plan, make_plan
from .exceptions import ResamplingWarning
from .over_sampling import SMOTE
from .over_sampling._categorical import CategoricalSMOTE
from .over_sampling.base import BaseOverSampler
from .under_sampling import EditedNearestNeighbours, TomekLinks

__all__ = ["SMOTEENN", "SMOTETomek"]

_SAMPLER = has_methods("fit_resample") | NONE


class _GrowThenClean(SearchingMixin, BaseSampler):
    _sampling_type = OVER
    _parameter_rules = {**BaseOverSampler._parameter_rules, **SEARCH_RULES, "smote": _SAMPLER}
    _remedy_for_text = "pass smote=SMOTENC(...)"
    _cleaner_name: str
    _default_cleaner: type
    smote: Any
    random_state: Any

    def _validate_estimator(self) -> None:
        smote, cleaner = self.smote, getattr(self, self._cleaner_name)
        if smote is None:
            smote = SMOTE(sampling_strategy=self.sampling_strategy, random_state=self.random_state)
        else:
            smote = clone(smote)
        cleaner = self._default_cleaner(sampling_strategy="all") if cleaner is None else clone(cleaner)
        self.smote_ = self._pass_options(smote)
        setattr(self, f"{self._cleaner_name}_", self._pass_options(cleaner))

    @property
    def _cleaner(self) -> Any:
        return getattr(self, f"{self._cleaner_name}_")

    def _resolve(self, labels: Labels) -> Targets:
        """The steps have the targets; as in imbalanced-learn, the attribute just repeats the argument."""
        if len(labels.classes) < 2:
            super()._resolve(labels)
        outer, inner = self.sampling_strategy, getattr(self.smote, "sampling_strategy", None)
        if self.smote is not None and outer not in ("auto", inner):
            warnings.warn(
                f"sampling_strategy={outer!r} is ignored because smote= is given: its own, {inner!r}, "
                "applies.",
                ResamplingWarning,
                stacklevel=2,
            )
        self.sampling_strategy_ = outer
        return {}

    def _plans(self) -> bool:
        steps = (self.smote, getattr(self, self._cleaner_name))
        own_code = type(self)._fit_resample is _GrowThenClean._fit_resample
        return own_code and all(step is None or can_plan(step) for step in steps)

    def _fit_resample(self, X: Any, y: Any) -> Any:
        self._validate_estimator()
        return self._cleaner.fit_resample(*self.smote_.fit_resample(X, y))

    def _read_rows(self, data: Data) -> RowSource:
        categorical = isinstance(self.smote, CategoricalSMOTE)
        return clone(self.smote)._read_rows(data) if categorical else super()._read_rows(data)

    def _cleaned(self, grown: Plan, rows: RowSource, labels: Labels) -> Plan:
        cleaning = make_plan(self._cleaner, rows, labels.after(grown))
        if cleaning.is_synthetic:
            raise ValueError(
                f"{self._cleaner_name} must only choose rows, but {self._cleaner} makes new ones."
            )
        return grown.then(cleaning)

    def _plan(self, rows: RowSource, labels: Labels, targets: Targets) -> Plan:
        grown = make_plan(self.smote_, rows, labels)
        return self._cleaned(grown, rows.after(grown, self._threads()), labels)

    def _plan_data(self, data: Data, labels: Labels) -> Plan:
        if not isinstance(self.smote, CategoricalSMOTE):
            return super()._plan_data(data, labels)
        self._resolve(labels)
        self._validate_estimator()
        rows, threads = self.smote_._read_rows(data), self._threads()
        grown = make_plan(self.smote_, rows, labels)
        try:  # where every category is a number, imbalanced-learn's cleaner sees those numbers
            space = read(data.write(grown, threads)).numeric_rows(threads)
        except ValueError:
            spread = np.median([*getattr(self.smote_, "median_std_", {}).values()] or 0)
            space = rows.after(grown, threads).with_metric(
                rows.metric._replace(penalty=float(spread**2) or 1.0)
            )
        plan = self._cleaned(grown, space, labels)
        self.provenance_ = Provenance(plan, len(labels))
        return plan


@shared_entries
class SMOTEENN(_GrowThenClean):
    """Over-sample, then remove any row that its neighbours disagree with (Batista et al., 2004).

    Parameters
    ----------
    {over_strategy}
    {random_state}
    smote : over-sampler or None, default=None
        The first step; None is `SMOTE`. One that is given uses its own strategy and seed.
    enn : sampler or None, default=None
        The second step; None is ``EditedNearestNeighbours(sampling_strategy="all")``.
    {search_options}

    Attributes
    ----------
    smote_, enn_ : sampler
        The fitted steps.
    {fitted}

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import make_blobs
    >>> from resample_fast.combine import SMOTEENN
    >>> X, y = make_blobs([90, 10], centers=[[0, 0], [9, 9]], random_state=0)
    >>> np.bincount(SMOTEENN(random_state=0).fit_resample(X, y)[1])
    array([90, 90])
    """

    _parameter_rules = {**_GrowThenClean._parameter_rules, "enn": _SAMPLER}
    _cleaner_name, _default_cleaner = "enn", EditedNearestNeighbours

    def __init__(
        self,
        *,
        sampling_strategy: Any = "auto",
        random_state: Any = None,
        smote: Any = None,
        enn: Any = None,
        n_jobs: int | None = None,
        search: str = "exact",
        verbose: bool = False,
    ) -> None:
        super().__init__(sampling_strategy)
        self.random_state = random_state
        self.smote = smote
        self.enn = enn
        self.n_jobs, self.search, self.verbose = n_jobs, search, verbose


@shared_entries
class SMOTETomek(_GrowThenClean):
    """Over-sample, then remove both ends of every Tomek link (Batista et al., 2003).

    Parameters
    ----------
    {over_strategy}
    {random_state}
    smote : over-sampler or None, default=None
        The first step; None is `SMOTE`. One that is given uses its own strategy and seed.
    tomek : sampler or None, default=None
        The second step; None is ``TomekLinks(sampling_strategy="all")``.
    {search_options}

    Attributes
    ----------
    smote_, tomek_ : sampler
        The fitted steps.
    {fitted}

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import make_blobs
    >>> from resample_fast.combine import SMOTETomek
    >>> X, y = make_blobs([90, 10], centers=[[0, 0], [9, 9]], random_state=0)
    >>> np.bincount(SMOTETomek(random_state=0).fit_resample(X, y)[1])
    array([90, 90])
    """

    _parameter_rules = {**_GrowThenClean._parameter_rules, "tomek": _SAMPLER}
    _cleaner_name, _default_cleaner = "tomek", TomekLinks

    def __init__(
        self,
        *,
        sampling_strategy: Any = "auto",
        random_state: Any = None,
        smote: Any = None,
        tomek: Any = None,
        n_jobs: int | None = None,
        search: str = "exact",
        verbose: bool = False,
    ) -> None:
        super().__init__(sampling_strategy)
        self.random_state = random_state
        self.smote = smote
        self.tomek = tomek
        self.n_jobs, self.search, self.verbose = n_jobs, search, verbose
