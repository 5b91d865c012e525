"""What balanced bagging and EasyEnsemble share: fitting a sampler and a classifier on each bag."""

from collections.abc import Callable, Iterator
from functools import reduce
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import BaggingClassifier
from sklearn.utils import Tags
from sklearn.utils.metadata_routing import MetadataRouter
from sklearn.utils.metaestimators import available_if
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted

from resample_fast._core.params import check_params
from resample_fast._core.saving import VersionedEstimator
from resample_fast._core.seeds import generator_for, seeded_clone
from resample_fast._core.tracking import untracked
from resample_fast._core.types import Array, Container, Estimator, SamplingStrategy, Table
from resample_fast._data.labels import Labels
from resample_fast._data.strategy import UNDER, resolve
from resample_fast._learn.leaves import are_plain_trees, mean_probabilities, walkable
from resample_fast.base._inspect import needs_of
from resample_fast.ensemble._bag import Bag, Subsample, draw_mixed
from resample_fast.ensemble._bag_strategy import apply_strategy, fit_sizes_to_bag, samplers_within
from resample_fast.ensemble._draws import one_warning_for_a_tiny_class, under_sample
from resample_fast.ensemble._encoding import encoder_for, has_more_than_numbers
from resample_fast.ensemble._export import as_average
from resample_fast.ensemble._members import (
    ENSEMBLE_RULES,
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
from resample_fast.ensemble._stump_boost import accelerated_or_tree
from resample_fast.ensemble._training import (
    Training,
    adopt_input_tags,
    is_frame,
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
        return accelerated_or_tree(self.estimator)

    def _new_sampler(self) -> Estimator:
        return RandomUnderSampler(replacement=self.replacement)

    @untracked()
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
        check_params(self)
        classifier, sampler = clone(self._classifier()), self._new_sampler()
        steps = [("sampler", sampler), ("classifier", classifier)]
        # A sampler that compares rows must see the categories, so each member then encodes its own rows.
        samples_frame = is_frame(X) and needs_of(sampler).reads_features
        if samples_frame and (encoder := encoder_for(classifier, X)) is not None:
            steps.insert(1, ("encoder", encoder))
        if len(steps) == 3 and (self.max_features != 1.0 or self.bootstrap_features):
            raise ValueError(
                "With this sampler and these columns, each bag needs every column: leave max_features and "
                "bootstrap_features alone."
            )
        keep_frame = samples_frame and (len(steps) == 3 or has_more_than_numbers(X))
        data = read_training(self, X, y, sample_weight, member=classifier, keep_frame=keep_frame)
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
        self.estimator_ = Pipeline(steps)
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

    def _ask_members(self, X: Table, question: Callable[[Pipeline, Table], Array]) -> Iterator[Array]:
        """Each member's answer in order, so that their sum is the same for any ``n_jobs``."""
        pool = Parallel(self.n_jobs, verbose=self.verbose, prefer="threads", return_as="generator")
        members = zip(self.estimators_, self.estimators_features_, strict=True)
        return pool(delayed(question)(member, take_columns(X, columns)) for member, columns in members)

    def predict_proba(self, X: Container) -> Array:
        """The members' mean probability of each class, or their share of votes if they give none."""
        X = read_rows_to_predict(self, X)
        trees = [member.steps[-1][1] for member in self.estimators_]
        if (
            len(self.estimators_[0].steps) == 2
            and are_plain_trees(trees)
            and (ready := walkable(X)) is not None
        ):
            return mean_probabilities(self, trees, ready, self.estimators_features_)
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

        answers = self._ask_members(read_rows_to_predict(self, X), logarithms)
        return reduce(np.logaddexp, answers) - np.log(len(self.estimators_))

    @available_if(lambda self: hasattr(self._classifier(), "decision_function"))
    def decision_function(self, X: Container) -> Array:
        """The members' mean score."""
        scores = self._ask_members(read_rows_to_predict(self, X), self._member_scores)
        return reduce(np.add, scores) / len(self.estimators_)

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

    def to_sklearn(self) -> Estimator:
        """The fitted model as scikit-learn's bagging, or for frames its voting, with the same predictions."""
        check_is_fitted(self)
        members = [member[1:] if len(member) > 2 else member[-1] for member in self.estimators_]
        return as_average(self, members, self.estimators_features_)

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
