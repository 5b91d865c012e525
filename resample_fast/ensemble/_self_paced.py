"""The self-paced ensemble."""

from typing import Self

import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from resample_fast._core.params import N_JOBS, integer
from resample_fast._core.saving import VersionedEstimator
from resample_fast._core.threads import thread_count
from resample_fast._core.tracking import untracked
from resample_fast._core.types import Array, Container, Estimator, RandomStateLike, SamplingStrategy
from resample_fast._learn.leaves import Leaves, are_plain_trees, mean_probabilities, probabilities, walkable
from resample_fast.ensemble._draws import class_sizes, one_warning_for_a_tiny_class
from resample_fast.ensemble._export import as_average, as_forest
from resample_fast.ensemble._members import ENSEMBLE_RULES, class_shares, fit_classifier, new_member
from resample_fast.ensemble._stump_boost import accelerated_or_tree
from resample_fast.ensemble._training import (
    adopt_input_tags,
    read_rows_to_predict,
    read_training,
    require_weight_support,
    take_from,
)


def draw_by_hardness(
    hardness: Array, count: int, k_bins: int, pace: float, replace: bool, generator: RandomState
) -> Array:
    """The places of ``count`` rows. A bin of hardness gets a quota in proportion to 1 / (its mean + pace)."""
    low, width = hardness.min(), np.ptp(hardness) / k_bins
    bins = np.minimum((hardness - low) / (width or 1), k_bins - 1).astype(np.min_scalar_type(k_bins))
    members = [rows for one in range(k_bins) if len(rows := np.flatnonzero(bins == one))]
    sizes = np.array(list(map(len, members)))
    weights = 1 / (np.array([hardness[rows].mean() for rows in members]) + pace)
    room = np.full(len(sizes), count) if replace else sizes
    quotas = np.minimum((count * weights / weights.sum()).astype(np.int64), room)
    # The rest goes to the fullest bins, in turn.
    fullest = np.argsort(-sizes, kind="stable")
    while left := count - quotas.sum():
        open_bins = fullest[quotas[fullest] < room[fullest]][:left]
        quotas[open_bins] += np.minimum(left // len(open_bins), (room - quotas)[open_bins])
    return np.concatenate([generator.choice(*draw, replace) for draw in zip(members, quotas, strict=True)])


class SelfPacedEnsembleClassifier(ClassifierMixin, MetaEstimatorMixin, VersionedEstimator):
    """Members fitted in turn on balanced draws, which move from easy rows toward hard ones.

    After Liu et al. (2020). A row's hardness is 1 less the probability that the members so far give its own
    class. Each class is cut into bins by hardness. Early draws favour the easy bins, and late ones take as
    many rows from each bin, so that the few hard rows count more without crowding out the others.

    Parameters
    ----------
    estimator : classifier, default=None
        The classifier of each member; None is a decision tree.
    n_estimators : int, default=50
        The number of members.
    k_bins : int, default=5
        The bins of equal width into which a class's hardness is cut.
    sampling_strategy : float, str, mapping or callable, default="auto"
        The class sizes of a draw, as in :class:`~resample_fast.under_sampling.RandomUnderSampler`.
    replacement : bool, default=True
        Whether a draw may hold a row more than once. If so, a class that keeps its size is bootstrapped.
    n_jobs : int, default=None
        The threads on which trees predict; None is every core. It never changes the members.
    random_state : int, RandomState or None, default=None
        Seeds the draws and the classifiers.

    Attributes
    ----------
    estimators_ : list of classifiers
        The members. They know each class by its position in ``classes_``.
    estimators_samples_ : list of ndarray
        The rows of X that each member was fitted on.
    estimator_ : classifier
        The unfitted member.
    encoder_ : transformer or None
        What turns a frame into the input of the members, if they need that.
    classes_, n_classes_, n_features_in_, feature_names_in_, feature_importances_
        As in scikit-learn's forests.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import make_classification
    >>> from resample_fast.ensemble import SelfPacedEnsembleClassifier
    >>> X, y = make_classification(400, weights=[0.875], flip_y=0, random_state=0)
    >>> model = SelfPacedEnsembleClassifier(n_estimators=10, random_state=0).fit(X, y)
    >>> np.bincount(y[model.estimators_samples_[-1]])
    array([50, 50])
    """

    _parameter_rules = {**ENSEMBLE_RULES, "k_bins": integer(1), "n_jobs": N_JOBS}

    def __init__(
        self,
        estimator: Estimator | None = None,
        n_estimators: int = 50,
        *,
        k_bins: int = 5,
        sampling_strategy: SamplingStrategy = "auto",
        replacement: bool = True,
        n_jobs: int | None = None,
        random_state: RandomStateLike = None,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.k_bins = k_bins
        self.sampling_strategy = sampling_strategy
        self.replacement = replacement
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _classifier(self) -> Estimator:
        return accelerated_or_tree(self.estimator)

    @untracked()
    def fit(self, X: Container, y: Container, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the members in turn.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
            The features.
        y : array-like of shape (n_samples,)
            The labels.
        sample_weight : array-like of shape (n_samples,), default=None
            Weights, which follow their rows to the members. The draws count rows.

        Returns
        -------
        self
        """
        data = read_training(self, X, y, sample_weight, member=self._classifier())
        labels, generator = data.labels, check_random_state(self.random_state)
        sizes, self.estimator_ = class_sizes(self.sampling_strategy, labels), clone(self._classifier())
        if data.weights is not None:
            require_weight_support(self.estimator_, "fit without weights, or choose another estimator")
        self.classes_, self.n_classes_ = labels.classes, len(labels.classes)
        self.estimators_, self.estimators_samples_ = list[Estimator](), list[Array]()
        ready = walkable(data.X) if are_plain_trees([self.estimator_]) else None
        ready = np.ascontiguousarray(ready) if isinstance(ready, np.ndarray) else ready
        totals = np.zeros((len(labels), self.n_classes_))
        with one_warning_for_a_tiny_class(self.sampling_strategy, labels):
            for number in range(self.n_estimators):
                rows = np.concatenate(
                    [
                        self._draw(
                            labels.rows(code), sizes.get(code, size), totals[:, code], number, generator
                        )
                        for code, size in enumerate(labels.counts)
                    ]
                )
                member = new_member(self.estimator_, generator)
                fit_classifier(member, take_from(data.X, rows), data.codes_of(rows), data.weights_of(rows))
                self.estimators_.append(member)
                self.estimators_samples_.append(rows)
                if ready is None:
                    totals += class_shares(member, data.X, self.n_classes_)
                else:
                    leaves = Leaves([member], [probabilities(member, self.n_classes_)])
                    leaves.add_to(totals, ready, thread_count(self.n_jobs))
        return self

    def _draw(self, rows: Array, count: int, totals: Array, number: int, generator: RandomState) -> Array:
        """One class's rows for member ``number``. ``totals`` sums the earlier members' probabilities."""
        if number == 0 or count == len(rows):
            return generator.choice(rows, count, self.replacement)
        pace = np.tan(np.pi / 2 * number / (self.n_estimators - 1))
        hardness = 1 - totals[rows] / number
        return rows[draw_by_hardness(hardness, count, self.k_bins, abs(pace), self.replacement, generator)]

    def predict_proba(self, X: Container) -> Array:
        """The members' mean probability of each class, or their share of votes if they give none."""
        X = read_rows_to_predict(self, X)
        if are_plain_trees(self.estimators_) and (ready := walkable(X)) is not None:
            return mean_probabilities(self, self.estimators_, ready)
        shares = (class_shares(member, X, self.n_classes_) for member in self.estimators_)
        return sum(shares, np.zeros((X.shape[0], self.n_classes_))) / len(self.estimators_)

    def predict(self, X: Container) -> Array:
        """The likeliest class of each row of X."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    @property
    def feature_importances_(self) -> Array:
        check_is_fitted(self)
        return np.mean([member.feature_importances_ for member in self.estimators_], axis=0)

    def to_sklearn(self) -> Estimator:
        """The fitted model as scikit-learn's forest, or its bagging or voting, with the same predictions."""
        check_is_fitted(self)
        if are_plain_trees(self.estimators_):
            return as_forest(self, {})
        return as_average(self, self.estimators_, [np.arange(self.n_features_in_)] * len(self.estimators_))

    def __sklearn_tags__(self) -> Tags:
        return adopt_input_tags(super().__sklearn_tags__(), self._classifier())
