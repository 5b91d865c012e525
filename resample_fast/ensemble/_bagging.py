"""Bagging that balances each bag."""

from sklearn.base import clone

from resample_fast._core.params import BOOLEAN, NONE, has_methods, integer, one_of
from resample_fast._core.types import Estimator, RandomStateLike, SamplingStrategy
from resample_fast._data.strategy import RULES, UNDER
from resample_fast.ensemble._bagging_base import BaseBalancedBagging
from resample_fast.ensemble._members import (
    FRACTION,
)
from resample_fast.ensemble._stump_boost import accelerated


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
    encoder_ : transformer or None
        What turns a frame into the input of the members, if they need that.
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
    encoder_ : transformer or None
        What turns a frame into the input of the members, if they need that.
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
