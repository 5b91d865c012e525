"""AdaBoost on stumps that sorts each column once, not once a round."""

from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from resample_fast._core.compiling import kernel_pays, numpy_seconds
from resample_fast._core.matrices import as_dense
from resample_fast._core.params import RANDOM_STATE, integer, number
from resample_fast._core.saving import VersionedEstimator
from resample_fast._core.seeds import next_seed
from resample_fast._core.tracking import untracked
from resample_fast._core.types import Array, Container, Estimator, RandomStateLike
from resample_fast._learn.leaves import walkable
from resample_fast.ensemble._export import as_boosting
from resample_fast.ensemble._samme import boost
from resample_fast.ensemble._stump_search import Stump, StumpSearch, as_tree, blank_stump
from resample_fast.ensemble._training import read_training
from resample_fast.kernels.values import frozen


def _reweigh(weights: Array, wrong: Array, estimator_weight: float) -> Array:
    return np.exp(np.log(weights) + estimator_weight * wrong)


class StumpBoostClassifier(VersionedEstimator, AdaBoostClassifier):
    """scikit-learn's ``AdaBoostClassifier``: the same model, but quicker when it boosts stumps.

    It is the default member of :class:`EasyEnsembleClassifier` and :class:`BalanceCascadeClassifier`.

    Parameters
    ----------
    estimator, n_estimators, learning_rate, random_state
        As in :class:`~sklearn.ensemble.AdaBoostClassifier`. Only the default ``estimator`` is quicker.

    Examples
    --------
    >>> from resample_fast.ensemble import StumpBoostClassifier
    >>> StumpBoostClassifier().fit([[0.0], [1.0], [5.0]], [0, 0, 1]).predict([[4.0]])
    array([1])
    """

    _parameter_rules = {
        "n_estimators": integer(1),
        "learning_rate": number(0, open_low=True),
        "random_state": RANDOM_STATE,
    }

    def __init__(
        self,
        estimator: Estimator | None = None,
        *,
        n_estimators: int = 50,
        learning_rate: float = 1.0,
        random_state: RandomStateLike = None,
    ) -> None:
        super().__init__(
            estimator, n_estimators=n_estimators, learning_rate=learning_rate, random_state=random_state
        )

    def fit(self, X: Container, y: Container, sample_weight: ArrayLike | None = None) -> Self:
        """Boost on (X, y)."""
        self.__dict__.pop("estimators_", None)
        self._stumps: list[Stump] = []
        if self.estimator is None:
            data = read_training(self, X, y, sample_weight, finite=True)
            ready = walkable(data.X)
            weights = np.ones(data.X.shape[0]) if data.weights is None else data.weights
            # A tree ignores rows of no weight when it places its thresholds.
            if ready is not None and weights.all() and self._kernel_pays(ready.size):
                self.classes_, self.n_classes_ = data.labels.classes, len(data.labels.classes)
                self._boost_stumps(
                    StumpSearch(ready, self.classes_, data.labels.codes.astype(np.intp)), weights
                )
                return self
        return super().fit(X, y, sample_weight)

    def _kernel_pays(self, values: int) -> bool:
        """scikit-learn's own boosting sorts every column in every round, and takes a millisecond to start."""
        return kernel_pays("learn.stump", self.n_estimators * numpy_seconds(10**6 + 100 * values))

    @untracked()
    def _boost_stumps(self, search: StumpSearch, weights: Array) -> None:
        generator = check_random_state(self.random_state)

        def train(weights: Array) -> tuple[Stump, Array]:
            stump = search.best(weights, next_seed(generator))
            return stump, search.mistakes(stump)

        self.estimator_ = blank_stump(None)
        self._stumps = boost(self, weights, train, _reweigh)

    @cached_property
    def estimators_(self) -> list[DecisionTreeClassifier]:
        """The stumps as scikit-learn trees, built when first asked for: prediction does not need them."""
        return [as_tree(stump, self.classes_, self.n_features_in_) for stump in self._stumps]

    def to_sklearn(self) -> Estimator:
        """The fitted model as scikit-learn's ``AdaBoostClassifier``, with the same predictions."""
        check_is_fitted(self)
        return as_boosting(self, self.estimators_, self.estimator_weights_, self.estimator_errors_)

    def decision_function(self, X: Container) -> Array:
        """The stumps' weighted vote: one value a row for two classes, else one for each class."""
        check_is_fitted(self)
        if not self._stumps:
            return super().decision_function(X)
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float32, order="C", reset=False)
        fields = ((stump["column"], stump["threshold"], stump["classes"]) for stump in self._stumps)
        columns, thresholds, predicted = zip(*fields, strict=True)
        if issparse(X):
            X, columns = np.ascontiguousarray(as_dense(X[:, list(columns)])), tuple(range(len(columns)))
        estimator_weights = self.estimator_weights_[: len(columns), None, None]
        scored = np.array([1]) if self.n_classes_ == 2 else np.arange(self.n_classes_)
        votes = np.where(
            np.array(predicted)[:, :, None] == scored,
            estimator_weights,
            -1 / (self.n_classes_ - 1) * estimator_weights,
        )
        scores = np.zeros((len(X), len(scored)))
        if kernel_pays("learn.stump", numpy_seconds(5 * scores.size * len(columns))):
            from resample_fast.kernels.learn.stump import add_votes

            add_votes(frozen(X), np.array(columns, np.uint32), np.array(thresholds), votes, scores)
        else:
            for column, threshold, by_side in zip(columns, np.array(thresholds), votes, strict=True):
                scores += by_side[(X[:, column] > threshold).astype(np.intp)]
        scores /= self.estimator_weights_.sum()
        return 2 * scores[:, 0] if self.n_classes_ == 2 else scores


def accelerated(classifier: Estimator) -> Estimator:
    """The classifier that members are cloned from. None means AdaBoost."""
    if classifier is None:
        return StumpBoostClassifier()
    if type(classifier) is not AdaBoostClassifier:
        return classifier
    given = classifier.get_params(deep=False)
    known = {name: given[name] for name in StumpBoostClassifier._parameter_rules}
    # Any other setting, from whichever release of scikit-learn, is one that our boosting would ignore.
    return StumpBoostClassifier(**known) if given == AdaBoostClassifier(**known).get_params() else classifier


def accelerated_or_tree(classifier: Estimator) -> Estimator:
    """`accelerated`, where None means a decision tree."""
    return DecisionTreeClassifier() if classifier is None else accelerated(classifier)
