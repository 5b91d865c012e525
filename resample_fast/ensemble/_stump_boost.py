"""AdaBoost on stumps that sorts each column once, not once a round."""

from functools import cached_property
from typing import Self, TypedDict

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from resample_fast._core.compiling import kernel_pays, numpy_seconds
from resample_fast._core.params import RANDOM_STATE, integer, number
from resample_fast._core.saving import VersionedEstimator
from resample_fast._core.seeds import next_seed
from resample_fast._core.tracking import untracked
from resample_fast._core.types import Array, Container, Estimator, RandomStateLike
from resample_fast.ensemble._export import as_boosting
from resample_fast.ensemble._samme import boost
from resample_fast.ensemble._training import read_training
from resample_fast.ensemble._trees import grow, tree_ready
from resample_fast.kernels.values import frozen

# Gains and class weights this close may rank differently after scikit-learn's rounding.
_TOO_CLOSE = 1e-9
# scikit-learn does not cut between values that are nearly equal.
_SMALLEST_GAP = 1e-6


class Cut(TypedDict):
    """What it takes to rebuild a stump as a scikit-learn tree."""

    edges: Array  # the values next to the threshold
    masses: Array  # the weight of each class on each side
    sizes: tuple[int, int]  # the rows on each side
    seed: int


class Stump(TypedDict):
    """A dict, so that a pickle holds plain values."""

    column: int
    threshold: float
    classes: Array  # the code that it predicts on the left and on the right
    origin: Cut | DecisionTreeClassifier


class StumpSearch:
    """Finds the stump that scikit-learn would fit, and leaves close calls to scikit-learn itself."""

    def __init__(self, X: Array, classes: Array, codes: Array) -> None:
        self.X, self.classes, self.codes = X, classes, codes
        self.columns = np.ascontiguousarray(X.T)
        order = np.argsort(self.columns, axis=1)
        self.values = np.take_along_axis(self.columns, order, axis=1)
        self.order = order.astype(np.uint32)
        # With two classes, one's surplus is the other's deficit.
        tracked = 1 if len(classes) == 2 else len(classes)
        self.membership = (codes == np.arange(tracked)[:, None]).astype(np.float64)
        self.scratch = np.empty(tracked)

    def best(self, weights: Array, seed: int) -> Stump:
        return self._clear_winner(weights, seed) or self._grown(weights, seed)

    def mistakes(self, stump: Stump) -> Array:
        on_right = self.columns[stump["column"]] > np.float64(stump["threshold"])
        return np.where(on_right, stump["classes"][1], stump["classes"][0]) != self.codes

    def _clear_winner(self, weights: Array, seed: int) -> Stump | None:
        from resample_fast.kernels.learn.stump import best_cut

        shares = (self.membership * weights).sum(axis=1, keepdims=True) / weights.sum()
        surplus = (self.membership - shares) * weights
        column, position, gain, runner_up = best_cut(self.order, self.values, weights, surplus, self.scratch)
        edges = self.values[column, position : position + 2].copy()
        low, high = edges.tolist()
        if gain - runner_up < _TOO_CLOSE or high - low < _SMALLEST_GAP:
            return None
        n_classes = len(self.classes)
        cells = (self.columns[column] > edges[0]) * n_classes + self.codes
        masses = np.bincount(cells, weights, 2 * n_classes).reshape(2, n_classes)
        if any(side[-1] - side[-2] < _TOO_CLOSE for side in np.sort(masses).tolist()):
            return None
        cut = Cut(edges=edges, masses=masses, sizes=(position + 1, len(weights) - position - 1), seed=seed)
        return Stump(column=column, threshold=low / 2 + high / 2, classes=masses.argmax(axis=1), origin=cut)

    def _grown(self, weights: Array, seed: int) -> Stump:
        tree = grow(_blank_stump(seed), self.X, self.classes[self.codes], weights)
        nodes, predicted = tree.tree_, tree.tree_.value[:, 0].argmax(axis=1)
        if nodes.node_count == 1:
            return Stump(column=0, threshold=np.inf, classes=predicted[[0, 0]], origin=tree)
        return Stump(
            column=nodes.feature[0], threshold=nodes.threshold[0], classes=predicted[1:], origin=tree
        )


def _blank_stump(seed: int | None) -> DecisionTreeClassifier:
    return DecisionTreeClassifier(max_depth=1, random_state=seed)


@untracked()
def _as_tree(stump: Stump, classes: Array, n_features: int) -> DecisionTreeClassifier:
    """Fit a tree on one row for each side and class, which leaves it only the stump's cut."""
    cut = stump["origin"]
    if not isinstance(cut, dict):
        return cut
    X = np.zeros((cut["masses"].size, n_features), np.float32)
    X[:, stump["column"]] = cut["edges"].repeat(len(classes))
    tree = grow(_blank_stump(cut["seed"]), X, np.tile(classes, 2), cut["masses"].ravel())
    tree.tree_.n_node_samples[:] = sum(cut["sizes"]), *cut["sizes"]
    return tree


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
        if self.estimator is None and not issparse(X):
            data = read_training(self, X, y, sample_weight, finite=True)
            ready = tree_ready(data.X)
            weights = np.ones(len(data.X)) if data.weights is None else data.weights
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

        self.estimator_ = _blank_stump(None)
        self._stumps = boost(self, weights, train, _reweigh)

    @cached_property
    def estimators_(self) -> list[DecisionTreeClassifier]:
        """The stumps as scikit-learn trees, built when first asked for: prediction does not need them."""
        return [_as_tree(stump, self.classes_, self.n_features_in_) for stump in self._stumps]

    def to_sklearn(self) -> Estimator:
        """The fitted model as scikit-learn's ``AdaBoostClassifier``, with the same predictions."""
        check_is_fitted(self)
        return as_boosting(self, self.estimators_, self.estimator_weights_, self.estimator_errors_)

    def decision_function(self, X: Container) -> Array:
        """The stumps' weighted vote: one value a row for two classes, else one for each class."""
        check_is_fitted(self)
        if not self._stumps or issparse(X):
            return super().decision_function(X)
        X = validate_data(self, X, dtype=np.float32, order="C", reset=False)
        fields = ((stump["column"], stump["threshold"], stump["classes"]) for stump in self._stumps)
        columns, thresholds, predicted = zip(*fields, strict=True)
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
