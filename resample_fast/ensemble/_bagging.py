"""Bagging that balances each bag."""

from collections.abc import Callable, Iterator
from functools import reduce
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import BaggingClassifier
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import Tags
from sklearn.utils.metadata_routing import MetadataRouter
from sklearn.utils.metaestimators import available_if
from sklearn.utils.parallel import Parallel, delayed

from resample_fast._core.params import BOOLEAN, NONE, has_methods, integer, one_of
from resample_fast._core.saving import VersionedEstimator
from resample_fast._core.seeds import generator_for, seeded_clone
from resample_fast._core.types import Array, Container, Estimator, RandomStateLike, SamplingStrategy, Table
from resample_fast._data.labels import Labels
from resample_fast._data.strategy import RULES, UNDER, resolve
from resample_fast.ensemble._bag import Bag, Subsample, draw_mixed
from resample_fast.ensemble._bag_strategy import apply_strategy, fit_sizes_to_bag, samplers_within
from resample_fast.ensemble._draws import one_warning_for_a_tiny_class, under_sample
from resample_fast.ensemble._members import (
    ENSEMBLE_RULES,
    FRACTION,
    PARALLEL_RULES,
    MemberFit,
    add_members,
    class_shares,
    count_of,
    fit_classifier,
    fit_members,
    new_seeds,
    suits_threads,
)
from resample_fast.ensemble._out_of_bag import prepare_out_of_bag, score_out_of_bag
from resample_fast.ensemble._stump_boost import accelerated
from resample_fast.ensemble._training import (
    Training,
    adopt_input_tags,
    read_rows_to_predict,
    read_training,
    require_weight_support,
    take_columns,
    take_from,
)
from resample_fast.pipeline import Pipeline
from resample_fast.under_sampling import RandomUnderSampler


class BaseBalancedBagging(VersionedEstimator, BaggingClassifier):
    """Fits pipelines of a sampler and a classifier."""

    estimators_: list[Pipeline]
    estimators_features_: list[Array]
    sampling_strategy: SamplingStrategy
    replacement: bool
    _bags: list[tuple[object, ...]]

    _parameter_rules = {**ENSEMBLE_RULES, **PARALLEL_RULES}

    def _classifier(self) -> Estimator:
        return DecisionTreeClassifier() if self.estimator is None else accelerated(self.estimator)

    def _new_sampler(self) -> Estimator:
        return RandomUnderSampler(replacement=self.replacement)

    def fit(self, X: Container, y: Container, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the members.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The features.
        y : array-like of shape (n_samples,)
            The labels.
        sample_weight : array-like of shape (n_samples,), default=None
            Weights, which follow their rows through the sampler to the classifier.

        Returns
        -------
        self
        """
        data = read_training(self, X, y, sample_weight, keep_frame=True)
        classifier, sampler = clone(self._classifier()), self._new_sampler()
        apply_strategy(self, sampler, data.labels)
        if data.weights is not None:
            require_weight_support(classifier, "fit without weights, or choose another estimator")
        if self.oob_score and self.warm_start:
            raise ValueError("Out of bag estimation needs warm_start=False.")
        prepare_out_of_bag(self)
        columns = _subsample("max_features", self.max_features, data.X.shape[1], self.bootstrap_features)
        rows = _subsample("max_samples", self.max_samples, data.X.shape[0], self.bootstrap)
        bags = [Bag(seed, columns, rows) for (seed,) in new_seeds(self, data.labels, per_member=1)]
        self.classes_, self.n_classes_ = data.labels.classes, len(data.labels.classes)
        self.estimator_ = Pipeline([("sampler", sampler), ("classifier", classifier)])
        # Members know each class by its code.
        coded = data._replace(labels=Labels(np.arange(self.n_classes_), data.labels.codes))
        threads = type(sampler) is RandomUnderSampler and suits_threads(classifier)
        shrinking = [
            step for step in samplers_within(sampler) if getattr(step, "_sampling_type", "") == UNDER
        ]
        with one_warning_for_a_tiny_class(shrinking[0].sampling_strategy if shrinking else None, data.labels):
            members = fit_members(self, lambda bag: self._member_fit(coded, bag), bags, threads)
        add_members(self, members, "estimators_", "estimators_features_", "_bags")
        if self.oob_score:
            seen = (Bag.from_tuple(bag).row_numbers() for bag in self._bags)
            score_out_of_bag(self, data, zip(self.estimators_, seen, self.estimators_features_, strict=True))
        return self

    def _member_fit(self, data: Training, bag: Bag) -> MemberFit:
        member = seeded_clone(self.estimator_, generator_for(bag.seed))
        sampler = member["sampler"]
        bag, columns, rows, labels = draw_mixed(bag, data.labels)
        for step in samplers_within(sampler):
            fit_sizes_to_bag(step, labels)
        if type(sampler) is RandomUnderSampler:
            sizes = resolve(sampler.sampling_strategy, labels, UNDER)
            kept = under_sample(sampler, labels, sizes, len(columns))
            rows, fit = kept if rows is None else rows[kept], _fit_last_step
        else:
            rows, fit = np.arange(bag.rows.size) if rows is None else rows, _fit_both_steps
        X = take_columns(take_from(data.X, rows), columns)
        return MemberFit(
            fit, (member, X, data.codes_of(rows), data.weights_of(rows)), (columns, bag.as_tuple())
        )

    def _ask_members(self, X: Container, question: Callable[[Pipeline, Table], Array]) -> Iterator[Array]:
        """Each member's answer in order, so that their sum is the same for any ``n_jobs``."""
        X = read_rows_to_predict(self, X)
        pool = Parallel(self.n_jobs, verbose=self.verbose, prefer="threads", return_as="generator")
        members = zip(self.estimators_, self.estimators_features_, strict=True)
        return pool(delayed(question)(member, take_columns(X, columns)) for member, columns in members)

    def predict_proba(self, X: Container) -> Array:
        """The members' mean probability of each class, or their share of votes if they give none."""
        shares = self._ask_members(X, lambda member, rows: class_shares(member, rows, self.n_classes_))
        return reduce(np.add, shares) / len(self.estimators_)

    def predict_log_proba(self, X: Container) -> Array:
        """The logarithm of :meth:`predict_proba`."""
        if not hasattr(self._classifier(), "predict_log_proba"):
            return np.log(self.predict_proba(X))

        def logarithms(member: Pipeline, rows: Table) -> Array:
            found = np.full((rows.shape[0], self.n_classes_), -np.inf)
            found[:, member.classes_] = member.predict_log_proba(rows)
            return found

        return reduce(np.logaddexp, self._ask_members(X, logarithms)) - np.log(len(self.estimators_))

    @available_if(lambda self: hasattr(self._classifier(), "decision_function"))
    def decision_function(self, X: Container) -> Array:
        """The members' mean score."""
        return reduce(np.add, self._ask_members(X, self._member_scores)) / len(self.estimators_)

    def _member_scores(self, member: Pipeline, rows: Table) -> Array:
        if len(member.classes_) < self.n_classes_:
            raise ValueError(
                "A member's bag held no row of some class, so it has no score for it: use predict_proba."
            )
        return member.decision_function(rows)

    def predict(self, X: Container) -> Array:
        """The likeliest class of each row of X."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    @property
    def estimators_samples_(self) -> list[Array]:
        """The rows of X in each member's bag, before its sampler."""
        return [Bag.from_tuple(bag).row_numbers() for bag in self._bags]

    def get_metadata_routing(self) -> MetadataRouter:
        """The ensemble's own request: it takes ``sample_weight`` and routes nothing else."""
        return BaseEstimator.get_metadata_routing(self)

    def __sklearn_tags__(self) -> Tags:
        return adopt_input_tags(super().__sklearn_tags__(), self._classifier())


def _subsample(name: str, amount: float | None, population: int, replace: bool) -> Subsample:
    size = population if amount is None else count_of(amount, population)
    if size > population and (name == "max_features" or not replace):
        raise ValueError(f"{name} is {amount}, but X has only {population} to choose from.")
    return Subsample(size, population, replace)


def _fit_last_step(member: Pipeline, X: Table, y: Array, weights: Array | None) -> Pipeline:
    fit_classifier(member["classifier"], X, y, weights)
    return member


def _fit_both_steps(member: Pipeline, X: Table, y: Array, weights: Array | None) -> Pipeline:
    # The weights are addressed by step name, so the classifier need not have requested them.
    with config_context(enable_metadata_routing=False):
        return member.fit(X, y, **({} if weights is None else {"classifier__sample_weight": weights}))


class BalancedBaggingClassifier(BaseBalancedBagging):
    """Bagging in which each bag is resampled before its classifier learns from it.

    Parameters
    ----------
    estimator : classifier, default=None
        The classifier of each member; None is a decision tree.
    n_estimators : int, default=10
        The number of members.
    max_samples, max_features : int or float, default=1.0
        The rows and the columns of a bag, as a count or a share.
    bootstrap : bool, default=True
        Whether a bag's rows are drawn with replacement.
    bootstrap_features : bool, default=False
        Whether a bag's columns are drawn with replacement.
    oob_score : bool, default=False
        Whether to score each row with the members whose bags lack it. Needs ``bootstrap=True``.
    warm_start : bool, default=False
        Whether ``fit`` keeps the fitted members and adds to them.
    sampling_strategy : float, str, mapping or callable, default="auto"
        The class sizes after resampling. "auto" leaves them to ``sampler``.
    replacement : bool, default=False
        Whether the default sampler may draw a row of the bag more than once.
    n_jobs : int, default=None
        The workers that fit and predict. It never changes the members.
    random_state : int, RandomState or None, default=None
        Seeds the bags, the samplers and the classifiers.
    verbose : int, default=0
        How much progress joblib prints.
    sampler : sampler, default=None
        What resamples each bag; None is :class:`~resample_fast.under_sampling.RandomUnderSampler`.

    Attributes
    ----------
    estimators_ : list of Pipeline
        The members, with steps "sampler" and "classifier". They know each class by its position in
        ``classes_``.
    estimators_features_ : list of ndarray
        The columns of each member.
    estimator_, sampler_
        The unfitted member and its sampler.
    classes_, n_classes_, n_features_in_, feature_names_in_
        As in :class:`~sklearn.ensemble.BaggingClassifier`.
    oob_score_ : float
        The out-of-bag accuracy, if asked for.
    oob_decision_function_ : ndarray of shape (n_samples, n_classes)
        The out-of-bag probabilities, if asked for; NaN for a row that is in every bag.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from resample_fast.ensemble import BalancedBaggingClassifier
    >>> X, y = make_classification(500, weights=[0.9], random_state=0)
    >>> BalancedBaggingClassifier(random_state=0).fit(X, y).predict_proba(X).shape
    (500, 2)
    """

    _parameter_rules = {
        **BaseBalancedBagging._parameter_rules,
        "sampling_strategy": RULES[UNDER] | one_of("minority"),
        "max_samples": integer(1) | FRACTION | NONE,
        "max_features": integer(1) | FRACTION,
        "bootstrap": BOOLEAN,
        "bootstrap_features": BOOLEAN,
        "oob_score": BOOLEAN,
        "sampler": has_methods("fit_resample") | NONE,
    }

    def __init__(
        self,
        estimator: Estimator | None = None,
        n_estimators: int = 10,
        *,
        max_samples: float | None = 1.0,
        max_features: float = 1.0,
        bootstrap: bool = True,
        bootstrap_features: bool = False,
        oob_score: bool = False,
        warm_start: bool = False,
        sampling_strategy: SamplingStrategy = "auto",
        replacement: bool = False,
        n_jobs: int | None = None,
        random_state: RandomStateLike = None,
        verbose: int = 0,
        sampler: Estimator | None = None,
    ) -> None:
        super().__init__(
            estimator,
            n_estimators,
            max_samples=max_samples,
            max_features=max_features,
            bootstrap=bootstrap,
            bootstrap_features=bootstrap_features,
            oob_score=oob_score,
            warm_start=warm_start,
            n_jobs=n_jobs,
            random_state=random_state,
            verbose=verbose,
        )
        self.sampling_strategy = sampling_strategy
        self.replacement = replacement
        self.sampler = sampler

    def _new_sampler(self) -> Estimator:
        return super()._new_sampler() if self.sampler is None else clone(self.sampler)

    @property
    def sampler_(self) -> Estimator:
        """The sampler that those of the members are cloned from."""
        return self.estimator_["sampler"]


class EasyEnsembleClassifier(BaseBalancedBagging):
    """AdaBoost learners, each fitted on the minority and its own random draw of the other classes.

    After Liu, Wu and Zhou (2009).

    Parameters
    ----------
    n_estimators : int, default=10
        The number of members.
    estimator : classifier, default=None
        The classifier of each member; None is :class:`~sklearn.ensemble.AdaBoostClassifier`.
    warm_start : bool, default=False
        Whether ``fit`` keeps the fitted members and adds to them.
    sampling_strategy : float, str, mapping or callable, default="auto"
        The class sizes of a draw, as in :class:`~resample_fast.under_sampling.RandomUnderSampler`.
    replacement : bool, default=False
        Whether a draw may hold a row more than once.
    n_jobs : int, default=None
        The workers that fit and predict. It never changes the members.
    random_state : int, RandomState or None, default=None
        Seeds the draws and the classifiers.
    verbose : int, default=0
        How much progress joblib prints.

    Attributes
    ----------
    estimators_ : list of Pipeline
        The members, with steps "sampler" and "classifier". They know each class by its position in
        ``classes_``.
    estimator_ : Pipeline
        The unfitted member.
    classes_, n_classes_, estimators_features_, n_features_in_, feature_names_in_
        As in :class:`~sklearn.ensemble.BaggingClassifier`.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import make_classification
    >>> from resample_fast.ensemble import EasyEnsembleClassifier
    >>> X, y = make_classification(400, weights=[0.875], flip_y=0, random_state=0)
    >>> model = EasyEnsembleClassifier(random_state=0).fit(X, y)
    >>> np.bincount(y[model.estimators_[0]["sampler"].sample_indices_])
    array([50, 50])
    """

    def __init__(
        self,
        n_estimators: int = 10,
        estimator: Estimator | None = None,
        *,
        warm_start: bool = False,
        sampling_strategy: SamplingStrategy = "auto",
        replacement: bool = False,
        n_jobs: int | None = None,
        random_state: RandomStateLike = None,
        verbose: int = 0,
    ) -> None:
        super().__init__(
            estimator,
            n_estimators,
            max_samples=1.0,
            max_features=1.0,
            bootstrap=False,
            bootstrap_features=False,
            oob_score=False,
            warm_start=warm_start,
            n_jobs=n_jobs,
            random_state=random_state,
            verbose=verbose,
        )
        self.sampling_strategy = sampling_strategy
        self.replacement = replacement

    def _classifier(self) -> Estimator:
        return accelerated(self.estimator)
