"""The balanced random forest."""

from collections.abc import Callable, Mapping, Sequence
from itertools import repeat
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn import config_context
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import Tags
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import check_is_fitted

from resample_fast._core.export import fitted_like
from resample_fast._core.params import BOOLEAN, CALLABLE, MAPPING, NONE, integer, number, one_of
from resample_fast._core.saving import VersionedEstimator
from resample_fast._core.seeds import generator_for
from resample_fast._core.tracking import untracked
from resample_fast._core.types import (
    Array,
    Container,
    Estimator,
    RandomStateLike,
    SamplingStrategy,
    SparseMatrix,
)
from resample_fast._learn.leaves import mean_probabilities, walkable
from resample_fast.ensemble._draws import (
    class_sizes,
    member_pipelines,
    one_warning_for_a_tiny_class,
    seeded_sampler,
    under_sample,
)
from resample_fast.ensemble._export import as_forest
from resample_fast.ensemble._members import (
    ENSEMBLE_RULES,
    FRACTION,
    PARALLEL_RULES,
    MemberFit,
    add_members,
    count_of,
    fit_members,
    new_seeds,
)
from resample_fast.ensemble._out_of_bag import prepare_out_of_bag, score_out_of_bag
from resample_fast.ensemble._training import Training, read_rows_to_predict, read_training
from resample_fast.ensemble._trees import grow
from resample_fast.pipeline import Pipeline
from resample_fast.under_sampling import RandomUnderSampler

_TREE_PARAMETERS = (
    *("criterion", "max_depth", "min_samples_split", "min_samples_leaf", "min_weight_fraction_leaf"),
    *("max_features", "max_leaf_nodes", "min_impurity_decrease", "ccp_alpha", "monotonic_cst"),
)


class BalancedRandomForestClassifier(VersionedEstimator, RandomForestClassifier):
    """A random forest that grows each tree on its own balanced draw of the rows.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    criterion, max_depth, min_samples_split, min_samples_leaf, min_weight_fraction_leaf
        As in :class:`~sklearn.ensemble.RandomForestClassifier`.
    max_features, max_leaf_nodes, min_impurity_decrease, ccp_alpha, monotonic_cst
        As in :class:`~sklearn.ensemble.RandomForestClassifier`.
    bootstrap : bool, default=False
        Whether each tree takes a bootstrap sample of its balanced draw.
    oob_score : bool or callable, default=False
        Whether to score each row with the trees that did not see it, by accuracy or by
        ``oob_score(y_true, y_pred)``. Needs ``bootstrap=True``.
    sampling_strategy : float, str, mapping or callable, default="all"
        The class sizes of a draw, as in :class:`~resample_fast.under_sampling.RandomUnderSampler`.
    replacement : bool, default=True
        Whether a draw may hold a row more than once.
    n_jobs : int, default=None
        The threads that grow trees; None is every core. It never changes the trees.
    random_state : int, RandomState or None, default=None
        Seeds the draws and the trees.
    verbose : int, default=0
        How much progress joblib prints.
    warm_start : bool, default=False
        Whether ``fit`` keeps the fitted trees and adds to them.
    class_weight : dict, "balanced", "balanced_subsample" or None, default=None
        Weights on top of the balanced draws. ``"balanced"`` takes them from the whole of y.
    max_samples : int, float or None, default=None
        With ``bootstrap=True``, the size of the bootstrap sample: a count, or a share of the rows of X.
        It is at most the size of the draw.

    Attributes
    ----------
    estimators_ : list of DecisionTreeClassifier
        The trees. They know each class by its position in ``classes_``.
    samplers_ : list of RandomUnderSampler
        Each tree's sampler, with its draw in ``sample_indices_``.
    estimator_, base_sampler_
        The unfitted tree and sampler.
    encoder_ : transformer or None
        What turns a frame into the input of the members, if they need that.
    classes_, n_classes_, n_outputs_, n_features_in_, feature_names_in_, feature_importances_
        As in :class:`~sklearn.ensemble.RandomForestClassifier`.
    oob_score_ : float
        The out-of-bag score, if asked for.
    oob_decision_function_ : ndarray of shape (n_samples, n_classes)
        The out-of-bag probabilities, if asked for; NaN for a row that every tree saw.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import make_classification
    >>> from resample_fast.ensemble import BalancedRandomForestClassifier
    >>> X, y = make_classification(400, weights=[0.875], flip_y=0, random_state=0)
    >>> forest = BalancedRandomForestClassifier(n_estimators=20, random_state=0).fit(X, y)
    >>> np.bincount(y[forest.estimators_samples_[0]])
    array([50, 50])
    """

    estimators_: list[DecisionTreeClassifier]
    samplers_: list[RandomUnderSampler]
    _seen_rows: list[Array]

    _parameter_rules = {
        **ENSEMBLE_RULES,
        **PARALLEL_RULES,
        "criterion": one_of("gini", "entropy", "log_loss"),
        "max_depth": integer(1) | NONE,
        "min_samples_split": integer(2) | FRACTION,
        "min_samples_leaf": integer(1) | FRACTION,
        "min_weight_fraction_leaf": number(0, 0.5),
        "max_features": integer(1) | FRACTION | one_of("sqrt", "log2") | NONE,
        "max_leaf_nodes": integer(2) | NONE,
        "min_impurity_decrease": number(0),
        "bootstrap": BOOLEAN,
        "oob_score": BOOLEAN | CALLABLE,
        "class_weight": one_of("balanced", "balanced_subsample") | MAPPING | NONE,
        "ccp_alpha": number(0),
        "max_samples": integer(1) | FRACTION | NONE,
    }

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = "sqrt",
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = False,
        oob_score: bool | Callable[[Array, Array], float] = False,
        sampling_strategy: SamplingStrategy = "all",
        replacement: bool = True,
        n_jobs: int | None = None,
        random_state: RandomStateLike = None,
        verbose: int = 0,
        warm_start: bool = False,
        class_weight: str | Mapping[Any, float] | Sequence[Mapping[Any, float]] | None = None,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: ArrayLike | None = None,
    ) -> None:
        super().__init__(
            n_estimators,
            criterion=criterion,
            max_depth=max_depth,
            min_samples_split=min_samples_split,
            min_samples_leaf=min_samples_leaf,
            min_weight_fraction_leaf=min_weight_fraction_leaf,
            max_features=max_features,
            max_leaf_nodes=max_leaf_nodes,
            min_impurity_decrease=min_impurity_decrease,
            bootstrap=bootstrap,
            oob_score=oob_score,
            n_jobs=n_jobs,
            random_state=random_state,
            verbose=verbose,
            warm_start=warm_start,
            class_weight=class_weight,
            ccp_alpha=ccp_alpha,
            max_samples=max_samples,
            monotonic_cst=monotonic_cst,
        )
        self.sampling_strategy = sampling_strategy
        self.replacement = replacement

    @untracked()
    def fit(self, X: Container, y: Container, sample_weight: ArrayLike | None = None) -> Self:
        """Grow the trees.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
            The features. Dense ones may hold NaN, and a frame may hold categories, text and dates.
        y : array-like of shape (n_samples,)
            The labels.
        sample_weight : array-like of shape (n_samples,), default=None
            Weights, which follow their rows into each draw. With ``bootstrap=True`` they set a row's
            chance to enter the bootstrap sample.

        Returns
        -------
        self
        """
        finite, tree = issparse(X) or "allow-nan", DecisionTreeClassifier()
        data = read_training(self, X, y, sample_weight, dtype="numeric", finite=finite, member=tree)
        labels = data.labels
        sizes = class_sizes(self.sampling_strategy, labels)
        prepare_out_of_bag(self)
        seeds = new_seeds(self, labels, per_member=2)
        data = data._replace(weights=self._with_class_weight(data))
        self.classes_, self.n_classes_, self.n_outputs_ = labels.classes, len(labels.classes), 1
        self.estimator_ = tree
        self.base_sampler_ = RandomUnderSampler(
            sampling_strategy=self.sampling_strategy, replacement=self.replacement
        )
        # The forest's rules cover the trees' parameters.
        with (
            config_context(skip_parameter_validation=True),
            one_warning_for_a_tiny_class(self.sampling_strategy, labels),
        ):
            grown = fit_members(self, lambda pair: self._tree_fit(data, sizes, *pair), seeds, threads=True)
        add_members(self, grown, "estimators_", "samplers_", "_seen_rows")
        if self.oob_score:
            members = zip(self.estimators_, self._seen_rows, repeat(None))
            score_out_of_bag(self, data, members)
        return self

    def _with_class_weight(self, data: Training) -> Array | None:
        if self.class_weight is None or (self.class_weight == "balanced_subsample" and self.bootstrap):
            return data.weights
        classes, codes = data.labels.classes, data.labels.codes
        if isinstance(self.class_weight, str):
            factors = _balancing_factors(codes, data.weights)
        else:
            factors = compute_class_weight(dict(self.class_weight), classes=classes, y=classes)
        return factors[codes] if data.weights is None else factors[codes] * data.weights

    def _tree_fit(
        self, data: Training, sizes: dict[int, int], tree_seed: int, sampler_seed: int
    ) -> MemberFit:
        parameters = {name: getattr(self, name) for name in _TREE_PARAMETERS}
        tree = DecisionTreeClassifier(**parameters, random_state=tree_seed)
        sampler = seeded_sampler(self.base_sampler_, sampler_seed)
        rows = seen = under_sample(sampler, data.labels, sizes, self.n_features_in_)
        codes, weights = data.codes_of(rows), data.weights_of(rows)
        if self.bootstrap:
            picks = self._bootstrap(generator_for(tree_seed), len(rows), weights, data.X.shape[0])
            seen, weights = rows[picks], np.bincount(picks, minlength=len(rows))
            if self.class_weight == "balanced_subsample":
                weights = weights * _balancing_factors(codes, weights)[codes]
        return MemberFit(grow, (tree, data.X[rows], codes, weights), (sampler, seen))

    def _bootstrap(
        self, generator: np.random.RandomState, drawn: int, weights: Array | None, n_rows: int
    ) -> Array:
        """A bootstrap sample, as positions in a draw of ``drawn`` rows."""
        size = drawn if self.max_samples is None else min(drawn, count_of(self.max_samples, n_rows))
        if weights is None:
            return generator.randint(0, drawn, size)
        return generator.choice(drawn, size, p=weights / weights.sum())

    def predict_proba(self, X: Container) -> Array:
        """The trees' mean probability of each class."""
        rows = read_rows_to_predict(self, X)
        if (ready := walkable(rows)) is None or self.monotonic_cst is not None:
            return self._over_arrays().predict_proba(rows)  # which converts such rows, or says why not
        return mean_probabilities(self, self.estimators_, ready)

    def apply(self, X: Container) -> Array:
        """The leaf that each row reaches in each tree."""
        rows = read_rows_to_predict(self, X)
        return self._over_arrays().apply(rows)

    def decision_path(self, X: Container) -> tuple[SparseMatrix, Array]:
        """The nodes that each row passes, and where each tree's nodes start."""
        rows = read_rows_to_predict(self, X)
        return self._over_arrays().decision_path(rows)

    def _over_arrays(self) -> RandomForestClassifier:
        """scikit-learn's forest of the same trees, for rows whose names are checked and encoded already."""
        forest = RandomForestClassifier(
            len(self.estimators_), n_jobs=self.n_jobs, monotonic_cst=self.monotonic_cst
        )
        vars(fitted_like(forest, self, estimators_=self.estimators_, n_outputs_=1)).pop(
            "feature_names_in_", None
        )
        return forest

    def to_sklearn(self) -> Estimator:
        """The fitted model as scikit-learn's ``RandomForestClassifier``, with the same predictions."""
        check_is_fitted(self)
        return as_forest(self, {name: getattr(self, name) for name in _TREE_PARAMETERS})

    @property
    def pipelines_(self) -> list[Pipeline]:
        """Each tree behind its sampler. Refitting one leaves the forest as it is."""
        return member_pipelines(self)

    @property
    def estimators_samples_(self) -> list[Array]:
        """The rows of X that each tree learned from, repeats included."""
        return list(self._seen_rows)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = False
        tags.classifier_tags.multi_label = False
        return tags


def _balancing_factors(codes: Array, weights: Array | None) -> Array:
    """The factor for each class that gives all the classes present the same total weight."""
    totals = np.bincount(codes, weights)
    return totals.sum() / (np.count_nonzero(totals) * np.where(totals > 0, totals, np.inf))
