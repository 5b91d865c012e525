"""A classifier that undoes what resampling did to its probabilities."""

from collections.abc import Iterable
from numbers import Integral
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import BaseCrossValidator, StratifiedGroupKFold, StratifiedKFold, check_cv
from sklearn.utils import Tags, column_or_1d, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from resample_fast._core.params import N_JOBS, check_params, has_methods, one_of
from resample_fast._core.saving import VersionedEstimator
from resample_fast._core.tracking import untracked
from resample_fast._core.types import Array, Container, Estimator
from resample_fast._data.take import take_rows
from resample_fast.calibration._priors import correct_probabilities
from resample_fast.calibration._shares import fit_and_count

Fold = tuple[Array, Array]

# Bayes' rule has failed if a class's mean probability, or the loss, is off by more than this share.
_TOLERANCE = 0.05
_ROWS_FOR_ISOTONIC = 100  # With fewer in a class, its steps would follow the noise.


class PriorCorrectedClassifier(ClassifierMixin, MetaEstimatorMixin, VersionedEstimator):
    """Give a model that resamples the probabilities of the real population.

    Bayes' rule undoes the change in the class shares. That is exact only for random sampling, and for a
    model that was calibrated on what it saw. So by default the result is checked on held-out real rows, and
    where it is off, scikit-learn's calibrator is used in its place.

    Parameters
    ----------
    estimator : classifier
        A pipeline with samplers, or one of our ensembles. It needs ``predict_proba``.
    method : {"auto", "prior", "sigmoid", "isotonic"}, default="auto"
        "prior" is Bayes' rule unchecked, which fits the model only once. "sigmoid" and "isotonic" always
        calibrate. "auto" takes "prior" if that passes the check, and otherwise "isotonic", or "sigmoid" if a
        class has under 100 rows.
    cv : int, splitter or iterable of (train, test), default=5
        The folds that hold rows out. An int gives shuffled, stratified ones, which keep any ``groups`` whole.
    n_jobs : int or None, default=None
        How many folds to fit at once.

    Attributes
    ----------
    estimator_ : classifier
        The model, fitted on all rows.
    method_ : str
        The method that applies.
    class_prior_, sampled_prior_ : ndarray of shape (n_classes,)
        The class shares in y, and those that the model learned from.
    calibrator_ : CalibratedClassifierCV or None
        What predicts, unless ``method_`` is "prior". It averages a calibrated model from each fold.
    classes_, n_features_in_, feature_names_in_
        As in scikit-learn's classifiers.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from sklearn.linear_model import LogisticRegression
    >>> from resample_fast.calibration import PriorCorrectedClassifier
    >>> from resample_fast.over_sampling import SMOTE
    >>> from resample_fast.pipeline import make_pipeline
    >>> X, y = make_classification(2000, weights=[0.9], random_state=0)
    >>> model = PriorCorrectedClassifier(make_pipeline(SMOTE(random_state=0), LogisticRegression())).fit(X, y)
    >>> print(model.predict_proba(X).mean(axis=0).round(1), model.sampled_prior_)
    [0.9 0.1] [0.5 0.5]
    """

    _parameter_rules = {
        "estimator": has_methods("fit", "predict_proba"),
        "method": one_of("auto", "prior", "sigmoid", "isotonic"),
        "n_jobs": N_JOBS,
    }

    def __init__(
        self,
        estimator: Estimator,
        *,
        method: Literal["auto", "prior", "sigmoid", "isotonic"] = "auto",
        cv: int | BaseCrossValidator | Iterable[Fold] = 5,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.method = method
        self.cv = cv
        self.n_jobs = n_jobs

    @untracked()
    def fit(self, X: Container, y: Container, *, groups: ArrayLike | None = None, **params: object) -> Self:
        """Fit the model, and its correction.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
            Whatever the model takes.
        y : array-like of shape (n_samples,)
            The labels.
        groups : array-like of shape (n_samples,), default=None
            Rows of one group are held out together.
        **params
            For the model's ``fit``.

        Returns
        -------
        self
        """
        check_params(self)
        labels = column_or_1d(y, warn=True)
        check_classification_targets(labels)
        self.classes_, counts = np.unique(labels, return_counts=True)
        self.estimator_ = clone(self.estimator)
        sampled = fit_and_count(self.estimator_, X, labels, params)
        if not sampled.all():
            raise ValueError(f"Resampling left no row of the classes {self.classes_[sampled == 0].tolist()}.")
        self.class_prior_, self.sampled_prior_ = counts / counts.sum(), sampled / sampled.sum()
        usual = "isotonic" if counts.min() >= _ROWS_FOR_ISOTONIC else "sigmoid"
        self.method_, self.calibrator_ = usual if self.method == "auto" else self.method, None
        if self.method != "prior":
            folds = self._folds(X, labels, groups, counts)
            calibrator = CalibratedClassifierCV(
                self.estimator, method=self.method_, cv=folds, n_jobs=self.n_jobs, ensemble=True
            ).fit(X, labels, **params)
            if self.method == "auto" and self._prior_holds(calibrator, X, labels, folds):
                self.method_ = "prior"
            else:
                self.calibrator_ = calibrator
        return self

    def _folds(self, X: Container, y: Array, groups: ArrayLike | None, counts: Array) -> list[Fold]:
        cv = self.cv
        if isinstance(cv, Integral):
            if counts.min() < 2:
                raise ValueError(
                    f"Class {self.classes_.tolist()[counts.argmin()]!r} has 1 sample, so none can be "
                    "held out to check the correction: drop that class, or set method='prior'."
                )
            count = min(int(cv), int(counts.min()))
            cv = (
                StratifiedKFold(count, shuffle=True, random_state=0)
                if groups is None
                else StratifiedGroupKFold(count)
            )
        return list(check_cv(cv, y, classifier=True).split(X, y, groups))

    def _by_bayes_rule(self, model: Estimator, X: Container) -> Array:
        shares = (dict(enumerate(prior)) for prior in (self.class_prior_, self.sampled_prior_))
        return correct_probabilities(model.predict_proba(X), *shares)

    def _prior_holds(
        self, calibrator: CalibratedClassifierCV, X: Container, y: Array, folds: list[Fold]
    ) -> bool:
        """Whether Bayes' rule gives the held-out rows their true rates, and nearly the calibrator's loss."""
        by_rule, calibrated = [], []
        for member, (_, test) in zip(calibrator.calibrated_classifiers_, folds, strict=True):
            if len(member.estimator.classes_) < len(self.classes_):
                return False
            rows = take_rows(X, test)
            by_rule.append(self._by_bayes_rule(member.estimator, rows))
            calibrated.append(member.predict_proba(rows))
        truth = y[np.concatenate([test for _, test in folds])][:, None] == self.classes_
        rule_loss, calibrated_loss = (np.square(np.vstack(p) - truth).mean() for p in (by_rule, calibrated))
        has_true_rates = np.allclose(np.vstack(by_rule).mean(axis=0), truth.mean(axis=0), _TOLERANCE, 0)
        return bool(has_true_rates and rule_loss <= (1 + _TOLERANCE) * calibrated_loss)

    def predict_proba(self, X: Container) -> Array:
        """Each row's corrected probability of each class."""
        check_is_fitted(self)
        if self.calibrator_ is None:
            return self._by_bayes_rule(self.estimator_, X)
        return self.calibrator_.predict_proba(X)

    def predict(self, X: Container) -> Array:
        """The likeliest class. A rare one seldom is, so tune a threshold for decisions."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    @property
    def n_features_in_(self) -> int:
        return self.estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> Array:
        return self.estimator_.feature_names_in_

    def __sklearn_tags__(self) -> Tags:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator).input_tags
        tags.input_tags.sparse, tags.input_tags.allow_nan = inner.sparse, inner.allow_nan
        return tags
