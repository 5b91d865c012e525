"""The candidates that are neither a plain classifier nor a pipeline."""

from typing import Self

import numpy as np
from scipy.special import expit
from sklearn import config_context
from sklearn.base import ClassifierMixin, clone
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.validation import check_is_fitted

from resample_fast._core.saving import VersionedEstimator
from resample_fast._core.tracking import untracked
from resample_fast._core.types import Array, Container, Estimator, Label, Table
from resample_fast._data.take import take_rows
from resample_fast.ensemble import BalanceCascade
from resample_fast.pipeline import last_step
from resample_fast.preprocessing import make_encoder, needs_encoding


def class_scores(model: Estimator, X: Table, classes: Array) -> Array:
    """The model's probability of each of these classes, or its squashed margin if it has no probabilities."""
    if hasattr(model, "predict_proba"):
        own = model.predict_proba(X)
    else:
        margins = model.decision_function(X)
        own = expit(np.column_stack([-margins, margins]) if margins.ndim == 1 else margins)
    scores = np.zeros((len(own), len(classes)))
    scores[:, np.searchsorted(classes, model.classes_)] = own
    return scores


class _MeanOfMembers(ClassifierMixin, VersionedEstimator):
    estimators_: list[Estimator]
    classes_: Array

    def predict_proba(self, X: Table) -> Array:
        """The mean probability of each class."""
        check_is_fitted(self)
        return np.mean([class_scores(member, X, self.classes_) for member in self.estimators_], axis=0)

    def predict(self, X: Table) -> Array:
        """The likeliest class of each row."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


class SubsetsClassifier(_MeanOfMembers):
    """Fit a classifier on each subset of a subset sampler, and average their probabilities.

    Parameters
    ----------
    sampler : EasyEnsemble or BalanceCascade
    estimator : classifier
    pos_label : label, default=None
        A cascade knows two classes: this one, and the rest. None leaves y as it is.

    Attributes
    ----------
    estimators_ : list of classifiers
    classes_ : ndarray

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from sklearn.linear_model import LogisticRegression
    >>> from resample_fast.ensemble import EasyEnsemble
    >>> X, y = make_classification(400, weights=[0.85], random_state=0)
    >>> len(SubsetsClassifier(EasyEnsemble(3), LogisticRegression()).fit(X, y).estimators_)
    3
    """

    def __init__(self, sampler: Estimator, estimator: Estimator, pos_label: Label = None) -> None:
        self.sampler = sampler
        self.estimator = estimator
        self.pos_label = pos_label

    @untracked()
    def fit(self, X: Table, y: Container) -> Self:
        """Draw the subsets, and fit on each."""
        labels, sampler = np.asarray(y), clone(self.sampler, safe=False)
        numbers = make_encoder(X).fit_transform(X) if needs_encoding(X) else X
        is_two_sided = isinstance(sampler, BalanceCascade) and self.pos_label is not None
        subsets = sampler.split(numbers, labels == self.pos_label if is_two_sided else labels)
        self.estimators_ = [clone(self.estimator).fit(take_rows(X, rows), labels[rows]) for rows in subsets]
        self.classes_ = np.unique(labels)
        return self


class BalancedWeightsClassifier(_MeanOfMembers):
    """``class_weight="balanced"`` for a classifier that takes only ``sample_weight``.

    Parameters
    ----------
    estimator : classifier, or a pipeline that ends in one

    Attributes
    ----------
    estimators_ : list of one classifier
    classes_ : ndarray

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> model = BalancedWeightsClassifier(GaussianNB()).fit([[0], [1], [2], [3]], [0, 0, 0, 1])
    >>> model.estimators_[0].class_prior_
    array([0.5, 0.5])
    """

    def __init__(self, estimator: Estimator) -> None:
        self.estimator = estimator

    def fit(self, X: Table, y: Container) -> Self:
        """Fit with weights that give each class the same total."""
        weights = {f"{last_step(self.estimator)[0]}sample_weight": compute_sample_weight("balanced", y)}
        with config_context(enable_metadata_routing=False):  # The weights are addressed by step name.
            self.estimators_ = [clone(self.estimator).fit(X, y, **weights)]
        self.classes_ = np.unique(np.asarray(y))
        return self
