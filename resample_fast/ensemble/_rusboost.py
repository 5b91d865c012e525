"""RUSBoost."""

import warnings
from collections import deque
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import check_random_state
from sklearn.utils.metadata_routing import MetadataRouter
from sklearn.utils.validation import check_is_fitted

from resample_fast._core.params import number, one_of
from resample_fast._core.saving import VersionedEstimator
from resample_fast._core.seeds import next_seed
from resample_fast._core.threads import thread_count
from resample_fast._core.tracking import untracked
from resample_fast._core.types import Array, Container, Estimator, RandomStateLike, SamplingStrategy
from resample_fast._learn.leaves import Leaves, are_plain_trees, leaves_of, walkable
from resample_fast.ensemble._draws import (
    class_sizes,
    member_pipelines,
    one_warning_for_a_tiny_class,
    seeded_sampler,
    under_sample,
)
from resample_fast.ensemble._export import as_boosting
from resample_fast.ensemble._members import ENSEMBLE_RULES, fit_classifier, new_member
from resample_fast.ensemble._samme import boost
from resample_fast.ensemble._training import (
    read_rows_to_predict,
    read_training,
    require_weight_support,
    take_from,
)
from resample_fast.pipeline import Pipeline
from resample_fast.under_sampling import RandomUnderSampler

# With 10, weak data still fails in the first round for one seed in 70. More than 20 gain little.
_DRAWS_PER_ROUND = 20


class RUSBoostClassifier(VersionedEstimator, AdaBoostClassifier):
    """AdaBoost in which each round learns from a random under-sample and is judged on all rows.

    After Seiffert, Khoshgoftaar, Van Hulse and Napolitano (2010).

    Parameters
    ----------
    estimator : classifier, default=None
        The classifier of each round, which must take ``sample_weight``; None is a tree of depth 1.
    n_estimators : int, default=50
        The most rounds. Boosting stops at a perfect round. One that is no better than chance is drawn
        again, and after 20 such draws boosting stops with a warning.
    learning_rate : float, default=1.0
        The factor on each round's weight.
    algorithm : str, default="deprecated"
        Has no effect, and warns if set: the algorithm is SAMME.
    sampling_strategy : float, str, mapping or callable, default="auto"
        The class sizes of a draw, as in :class:`~resample_fast.under_sampling.RandomUnderSampler`.
    replacement : bool, default=False
        Whether a draw may hold a row more than once.
    random_state : int, RandomState or None, default=None
        Seeds the draws and the classifiers.

    Attributes
    ----------
    estimators_ : list of classifiers
        The classifier of each round.
    samplers_ : list of RandomUnderSampler
        The sampler of each round, with its draw in ``sample_indices_``.
    estimator_, base_sampler_
        The unfitted classifier and sampler.
    estimator_weights_, estimator_errors_, feature_importances_
        As in :class:`~sklearn.ensemble.AdaBoostClassifier`.
    encoder_ : transformer or None
        What turns a frame into the input of the members, if they need that.
    classes_, n_classes_, n_features_in_, feature_names_in_
        As in :class:`~sklearn.ensemble.AdaBoostClassifier`.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from resample_fast.ensemble import RUSBoostClassifier
    >>> X, y = make_classification(500, weights=[0.9], random_state=0)
    >>> RUSBoostClassifier(n_estimators=10, random_state=0).fit(X, y).predict_proba(X).shape
    (500, 2)
    """

    _parameter_rules = {
        **ENSEMBLE_RULES,
        "learning_rate": number(0, open_low=True),
        "algorithm": one_of("deprecated", "SAMME", "SAMME.R"),
    }

    def __init__(
        self,
        estimator: Estimator | None = None,
        *,
        n_estimators: int = 50,
        learning_rate: float = 1.0,
        algorithm: str = "deprecated",
        sampling_strategy: SamplingStrategy = "auto",
        replacement: bool = False,
        random_state: RandomStateLike = None,
    ) -> None:
        super().__init__(
            estimator, n_estimators=n_estimators, learning_rate=learning_rate, random_state=random_state
        )
        self.algorithm = algorithm
        self.sampling_strategy = sampling_strategy
        self.replacement = replacement

    @untracked()
    def fit(self, X: Container, y: Container, sample_weight: ArrayLike | None = None) -> Self:
        """Boost.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The features.
        y : array-like of shape (n_samples,)
            The labels.
        sample_weight : array-like of shape (n_samples,), default=None
            The weights that the first round starts from.

        Returns
        -------
        self
        """
        member = DecisionTreeClassifier(max_depth=1) if self.estimator is None else self.estimator
        data = read_training(self, X, y, sample_weight, finite=True, member=member)
        if self.algorithm != "deprecated":
            message = (
                "The `algorithm` parameter is deprecated in 0.12 and will be removed: SAMME always applies."
            )
            warnings.warn(message, FutureWarning, stacklevel=2)
        labels, generator = data.labels, check_random_state(self.random_state)
        sizes = class_sizes(self.sampling_strategy, labels)
        self.estimator_ = clone(member)
        require_weight_support(self.estimator_, "boosting needs an estimator that does")
        self.base_sampler_ = RandomUnderSampler(
            sampling_strategy=self.sampling_strategy, replacement=self.replacement
        )
        self.classes_, self.n_classes_ = labels.classes, len(labels.classes)
        ready = walkable(data.X) if are_plain_trees([self.estimator_]) else None

        def train(weights: Array) -> tuple[tuple[Any, RandomUnderSampler], Array]:
            classifier = new_member(self.estimator_, generator)
            sampler = seeded_sampler(self.base_sampler_, next_seed(generator))
            rows = under_sample(sampler, labels, sizes, self.n_features_in_)
            fit_classifier(classifier, take_from(data.X, rows), data.labels_of(rows), weights[rows])
            if ready is not None:
                codes = Leaves([classifier], [_leaf_codes(classifier)[:, None].astype(float)])
                return (classifier, sampler), codes.total(ready, thread_count(None))[:, 0] != labels.codes
            return (classifier, sampler), classifier.predict(data.X) != labels.values()

        weights = np.ones(data.X.shape[0]) if data.weights is None else data.weights
        with one_warning_for_a_tiny_class(self.sampling_strategy, labels):
            rounds = boost(self, weights, train, _reweigh, _DRAWS_PER_ROUND)
        self.estimators_, self.samplers_ = map(list, zip(*rounds, strict=True))
        return self

    def staged_decision_function(self, X: Container) -> Iterator[Array]:
        """Yield :meth:`decision_function` as it stands after each round."""
        X = read_rows_to_predict(self, X, finite=True)
        votes = np.zeros((X.shape[0], self.n_classes_))
        totals = np.cumsum(self.estimator_weights_)
        for member, weight, total in zip(self.estimators_, self.estimator_weights_, totals, strict=False):
            votes += self._votes(member.predict(X)[:, None] == self.classes_, weight)
            yield self._decision(votes, total)

    def decision_function(self, X: Container) -> Array:
        """The rounds' weighted vote: one value a row for two classes, else one for each class."""
        ready = walkable(read_rows_to_predict(self, X, finite=True))
        if ready is None or not are_plain_trees(self.estimators_):
            return deque(self.staged_decision_function(X), maxlen=1).pop()
        weights, codes = self.estimator_weights_[: len(self.estimators_)], np.arange(self.n_classes_)

        def make() -> Leaves:
            rounds = zip(self.estimators_, weights, strict=True)
            by_leaf = [self._votes(_leaf_codes(tree)[:, None] == codes, weight) for tree, weight in rounds]
            return Leaves(self.estimators_, by_leaf)

        votes = leaves_of(self, self.estimators_, make).total(ready, thread_count(None))
        return self._decision(votes, np.cumsum(weights)[-1])

    def _votes(self, is_chosen: Array, weight: float) -> Array:
        return np.where(is_chosen, weight, -weight / (self.n_classes_ - 1))

    def _decision(self, votes: Array, total: float) -> Array:
        return (votes[:, 1] - votes[:, 0] if self.n_classes_ == 2 else votes) / total

    def to_sklearn(self) -> Estimator:
        """The fitted model as scikit-learn's ``AdaBoostClassifier``, with the same predictions."""
        check_is_fitted(self)
        return as_boosting(self, self.estimators_, self.estimator_weights_, self.estimator_errors_)

    @property
    def pipelines_(self) -> list[Pipeline]:
        """Each round's classifier behind its sampler. Refitting one leaves the ensemble as it is."""
        return member_pipelines(self)

    def get_metadata_routing(self) -> MetadataRouter:
        """The ensemble's own request: it takes ``sample_weight`` and routes nothing else."""
        return BaseEstimator.get_metadata_routing(self)


def _leaf_codes(tree: DecisionTreeClassifier) -> Array:
    """The class that each node predicts, by its position."""
    return tree.tree_.value[:, 0].argmax(axis=1)


def _reweigh(weights: Array, wrong: Array, estimator_weight: float) -> Array:
    return weights * np.where(wrong, np.exp(estimator_weight), 1.0)
