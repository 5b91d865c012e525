"""BalanceCascade as a classifier."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.ensemble import AdaBoostClassifier
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from resample_fast._core.saving import VersionedEstimator
from resample_fast._core.tracking import untracked
from resample_fast._core.types import Array, Container, Estimator, RandomStateLike
from resample_fast.ensemble._export import as_boosting
from resample_fast.ensemble._members import ENSEMBLE_RULES
from resample_fast.ensemble._rounds import cascade, class_score, require_two_classes
from resample_fast.ensemble._stump_boost import accelerated
from resample_fast.ensemble._training import (
    adopt_input_tags,
    read_rows_to_predict,
    read_training,
    require_weight_support,
)


class BalanceCascadeClassifier(ClassifierMixin, MetaEstimatorMixin, VersionedEstimator):
    """Learners fitted in turn, each on the minority and majority rows that earlier ones found hard.

    After Liu, Wu and Zhou (2009), for two classes. Each of T rounds fits a learner on the minority P and
    as many rows of the remaining majority N. It then sets the threshold at which its false-positive rate
    on N is ``(|P| / |N|) ** (1 / (T - 1))``, taken from the starting sizes, and drops the rows below it.
    Predictions average the learners' scores.

    Parameters
    ----------
    n_estimators : int, default=10
        The number of rounds, T. The cascade ends sooner if AdaBoost can learn nothing from a subset.
    estimator : classifier, default=None
        The learner of each round; None is :class:`~sklearn.ensemble.AdaBoostClassifier`.
    random_state : int, RandomState or None, default=None
        Seeds the draws and the learners.

    Attributes
    ----------
    estimators_ : list of classifiers
        The learner of each round.
    estimators_samples_ : list of ndarray
        The rows of X that each learner was fitted on.
    estimator_weights_ : ndarray
        Each learner's weight in predictions: the sum of its own weights for AdaBoost, otherwise 1.
    thresholds_ : ndarray
        Each round's threshold on its learner's score for the minority.
    pool_sizes_ : ndarray
        The majority rows that remained at the start of each round.
    estimator_ : classifier
        The unfitted learner.
    encoder_ : transformer or None
        What turns a frame into the input of the members, if they need that.
    classes_, n_classes_, n_features_in_, feature_names_in_
        As in scikit-learn's classifiers.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from resample_fast.ensemble import BalanceCascadeClassifier
    >>> X, y = make_classification(450, weights=[8 / 9], flip_y=0, random_state=0)
    >>> BalanceCascadeClassifier(n_estimators=4, random_state=0).fit(X, y).pool_sizes_
    array([400, 200, 100,  50])
    """

    _parameter_rules = {name: ENSEMBLE_RULES[name] for name in ("n_estimators", "estimator", "random_state")}

    def __init__(
        self,
        n_estimators: int = 10,
        estimator: Estimator | None = None,
        *,
        random_state: RandomStateLike = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.estimator = estimator
        self.random_state = random_state

    @untracked()
    def fit(self, X: Container, y: Container, sample_weight: ArrayLike | None = None) -> Self:
        """Run the rounds.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The features.
        y : array-like of shape (n_samples,)
            The labels, of two classes.
        sample_weight : array-like of shape (n_samples,), default=None
            Weights, which follow their rows to the learners. The draws and the rate count rows.

        Returns
        -------
        self
        """
        data = read_training(self, X, y, sample_weight, member=accelerated(self.estimator))
        require_two_classes(data)
        self.estimator_ = clone(accelerated(self.estimator))
        if data.weights is not None:
            require_weight_support(self.estimator_, "fit without weights, or choose another estimator")
        rounds = list(
            cascade(data, self.estimator_, self.n_estimators, check_random_state(self.random_state))
        )
        self.classes_, self.n_classes_ = data.labels.classes, 2
        self.estimators_ = [each.learner for each in rounds]
        self.estimators_samples_ = [each.rows for each in rounds]
        self.estimator_weights_ = np.array([_estimator_weight(learner) for learner in self.estimators_])
        self.thresholds_ = np.array([each.threshold for each in rounds])
        self.pool_sizes_ = np.array([each.pool_size for each in rounds])
        return self

    def decision_function(self, X: Container) -> Array:
        """The learners' weighted mean score for each row of X; above 0 means ``classes_[1]``."""
        X = read_rows_to_predict(self, X)
        shares = self.estimator_weights_ / self.estimator_weights_.sum()
        pairs = zip(shares, self.estimators_, strict=True)
        return sum((share * class_score(learner, X, 1) for share, learner in pairs), np.zeros(X.shape[0]))

    def predict_proba(self, X: Container) -> Array:
        """The logistic function of :meth:`decision_function`, for each class. It is not calibrated."""
        decision = self.decision_function(X)
        return expit(np.column_stack([-decision, decision]))

    def predict(self, X: Container) -> Array:
        """The class of each row of X."""
        is_second = self.decision_function(X) > 0
        return self.classes_[is_second.astype(np.intp)]

    def to_sklearn(self) -> Estimator:
        """The fitted model as scikit-learn's ``AdaBoostClassifier``, with the same predictions."""
        check_is_fitted(self)
        if not all(isinstance(learner, AdaBoostClassifier) for learner in self.estimators_):
            raise TypeError("scikit-learn has no equivalent of a cascade, unless its learners are AdaBoost.")
        rounds = [
            found
            for one in self.estimators_
            for found in zip(one.estimators_, one.estimator_weights_, one.estimator_errors_, strict=False)
        ]
        members, weights, errors = zip(*rounds, strict=True)
        return as_boosting(self, members, np.array(weights), np.array(errors))

    def __sklearn_tags__(self) -> Tags:
        tags = adopt_input_tags(super().__sklearn_tags__(), accelerated(self.estimator))
        tags.classifier_tags.multi_class = False
        return tags


def _estimator_weight(learner: Estimator) -> float:
    """Undoes AdaBoost's division of its vote, so that a round that learned little counts little."""
    return learner.estimator_weights_.sum() if isinstance(learner, AdaBoostClassifier) else 1.0
