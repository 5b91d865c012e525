"""Over-sampling followed by cleaning."""

import warnings

import numpy as np
from sklearn.base import clone

from resample_fast._core.docs import shared_entries
from resample_fast._core.needs import Needs
from resample_fast._core.params import NONE, SEARCH_RULES, has_methods
from resample_fast._core.routes import Distance, Route
from resample_fast._core.types import ClassSizes, Container, Estimator, RandomStateLike, SamplingStrategy
from resample_fast._data.containers import Data, read
from resample_fast._data.feature_space import FeatureSpace
from resample_fast._data.labels import Labels
from resample_fast._data.row_sources import RowSource
from resample_fast._data.strategy import OVER, require_classes
from resample_fast._data.targets import Target
from resample_fast._plan.plan import Plan
from resample_fast.base import BaseSampler
from resample_fast.base._inspect import can_plan, make_plan, needs_of
from resample_fast.exceptions import ResamplingWarning
from resample_fast.neighbors._options import SearchingMixin
from resample_fast.over_sampling import SMOTE
from resample_fast.over_sampling._categorical import CategoricalSMOTE
from resample_fast.over_sampling.base import BaseOverSampler
from resample_fast.provenance import Provenance
from resample_fast.under_sampling import EditedNearestNeighbours, TomekLinks

__all__ = ["SMOTEENN", "SMOTETomek"]

_SAMPLER = has_methods("fit_resample") | NONE


class _GrowThenClean(SearchingMixin, BaseSampler):
    _sampling_type = OVER
    _parameter_rules = {**BaseOverSampler._parameter_rules, **SEARCH_RULES, "smote": _SAMPLER}
    _remedy_for_text = "pass smote=SMOTENC(...)"
    _takes_windows = True
    _cleaner_name: str
    _default_cleaner: type
    smote: Estimator
    random_state: RandomStateLike

    @property
    def needs(self) -> Needs:
        return Needs(categories=needs_of(self.smote).categories)

    def _steps(self) -> dict[str, Estimator]:
        smote, cleaner = self.smote, getattr(self, self._cleaner_name)
        if smote is None:
            smote = SMOTE(sampling_strategy=self.sampling_strategy, random_state=self.random_state)
        else:
            smote = clone(smote)
        cleaner = self._default_cleaner(sampling_strategy="all") if cleaner is None else clone(cleaner)
        return {"smote": self._pass_options(smote), self._cleaner_name: self._pass_options(cleaner)}

    def _validate_estimator(self) -> None:
        for name, step in self._steps().items():
            setattr(self, f"{name}_", step)

    @property
    def _cleaner(self) -> Estimator:
        return getattr(self, f"{self._cleaner_name}_")

    def _resolve(self, labels: Labels) -> ClassSizes:
        """The steps resolve their own. As in imbalanced-learn, the attribute just repeats the argument."""
        require_classes(labels)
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

    def _fit_resample(self, X: Container, y: Container) -> tuple[Container, ...]:
        self._validate_estimator()
        X_out, y_out = self._cleaner.fit_resample(*self.smote_.fit_resample(X, y))
        return X_out, y_out

    def _feature_space(self, data: Data) -> FeatureSpace | None:
        if not isinstance(self.smote, CategoricalSMOTE):
            return super()._feature_space(data)
        self._validate_estimator()
        smote: CategoricalSMOTE = self.smote_
        return smote._feature_space(data)

    def _cleaned(self, grown: Plan, rows: RowSource, target: Target) -> Plan:
        cleaning = make_plan(self._cleaner, rows, Target(target.labels.after(grown)))
        if cleaning.is_synthetic:
            raise ValueError(
                f"{self._cleaner_name} must only choose rows, but {self._cleaner} makes new ones."
            )
        return grown.then(cleaning)

    def _plan(self, rows: RowSource, target: Target, sizes: ClassSizes) -> Plan:
        grown = make_plan(self.smote_, rows, target)
        return self._cleaned(grown, rows.after(grown, self._threads()), target)

    def _plan_table(self, data: Data, space: FeatureSpace | None, target: Target) -> Plan:
        if not isinstance(self.smote, CategoricalSMOTE):
            return super()._plan_table(data, space, target)
        self._resolve(target.labels)
        rows, threads = self._rows(data, space), self._threads()
        grown = make_plan(self.smote_, rows, target)
        try:  # where every category is a number, imbalanced-learn's cleaner sees those numbers
            grown_rows = read(data.write(grown, space, threads)).numeric_rows(threads)
        except ValueError:
            spread = np.median([*getattr(self.smote_, "median_std_", {}).values()] or 0)
            metric = rows.metric._replace(penalty=float(spread**2) or 1.0)
            grown_rows = rows.after(grown, threads).with_metric(metric)
        plan = self._cleaned(grown, grown_rows, target)
        self.provenance_ = Provenance(plan, rows.n_rows)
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
        sampling_strategy: SamplingStrategy = "auto",
        random_state: RandomStateLike = None,
        smote: Estimator | None = None,
        enn: Estimator | None = None,
        metric: Distance = "euclidean",
        n_jobs: int | None = None,
        search: Route = "exact",
        verbose: bool = False,
    ) -> None:
        super().__init__(sampling_strategy)
        self.random_state = random_state
        self.smote = smote
        self.enn = enn
        self.metric, self.n_jobs, self.search, self.verbose = metric, n_jobs, search, verbose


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
        sampling_strategy: SamplingStrategy = "auto",
        random_state: RandomStateLike = None,
        smote: Estimator | None = None,
        tomek: Estimator | None = None,
        metric: Distance = "euclidean",
        n_jobs: int | None = None,
        search: Route = "exact",
        verbose: bool = False,
    ) -> None:
        super().__init__(sampling_strategy)
        self.random_state = random_state
        self.smote = smote
        self.tomek = tomek
        self.metric, self.n_jobs, self.search, self.verbose = metric, n_jobs, search, verbose
