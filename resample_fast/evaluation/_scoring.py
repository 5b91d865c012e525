"""Any scikit-learn scorer on scores that are already known, and the threshold that suits it best."""

import warnings
from collections.abc import Callable
from typing import Self, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import get_scorer, precision_recall_curve

from resample_fast._core.types import Array, Container, Label, Table
from resample_fast._data.take import take_rows

Scoring: TypeAlias = str | Callable[..., float]

# These names are about one class, which is then `pos_label`.
_OF_ONE_CLASS = (
    *("average_precision", "roc_auc", "f1", "precision", "recall", "jaccard", "neg_brier_score"),
    *("positive_likelihood_ratio", "neg_negative_likelihood_ratio"),
)
_MOST_THRESHOLDS = 100


class _Answers(ClassifierMixin, BaseEstimator):
    """Stands in for a fitted model. It predicts the positive class from a threshold on."""

    def __init__(self, classes: Array, scores: Array, ranks: Array, positive: int, threshold: float) -> None:
        self.classes = self.classes_ = classes
        self.scores, self.ranks, self.positive, self.threshold = scores, ranks, positive, threshold
        self.has_predicted = False

    def fit(self, X: Container, y: Container) -> Self:
        raise TypeError("scoring must be a scorer that only asks a fitted model for predictions.")

    def predict_proba(self, X: Container) -> Array:
        return self.scores

    def decision_function(self, X: Container) -> Array:
        if len(self.classes) > 2:
            return self.scores
        return self.ranks if self.positive else -self.ranks

    def predict(self, X: Container) -> Array:
        self.has_predicted = True
        others = np.where(np.arange(len(self.classes)) == self.positive, -1, self.scores).argmax(axis=1)
        return self.classes[np.where(self.scores[:, self.positive] >= self.threshold, self.positive, others)]


class Scorer:
    """Its methods take row numbers, and a model's scores for those rows.

    The scores are the probability of the positive class, and in a last column what ranks the rows best.

    Attributes
    ----------
    needs_all_classes : bool
        Whether the scores must have every class's probability.
    uses_threshold : bool
        Whether it judges predicted classes, and not the scores themselves.
    """

    def __init__(self, scoring: Scoring, X: Table, y: Array, label: Label, test: Array) -> None:
        self._scorer, self._X, self.positive = get_scorer(scoring), X, y == label
        self._is_f1, is_name = scoring == "f1", isinstance(scoring, str)
        self.name = scoring if isinstance(scoring, str) else getattr(scoring, "__name__", repr(scoring))
        self._y = self.positive.astype(np.int8) if scoring in _OF_ONE_CLASS else y
        self._classes = np.unique(self._y)
        self._place = 1 if scoring in _OF_ONE_CLASS else int(np.flatnonzero(self._classes == label)[0])
        self._reads_X, self.needs_all_classes = not is_name, len(self._classes) > 2
        # A trial shows what it asks for, and fails now if it does not suit these labels.
        width = 1 + (len(self._classes) if self.needs_all_classes else 1)
        trial = self._answers(np.full((len(test), width), 1 / len(self._classes)), 0)
        with warnings.catch_warnings(action="ignore"):
            self._scorer(trial, self._rows(test), self._y[test])
        self.uses_threshold = trial.has_predicted

    def _rows(self, rows: Array) -> Table:
        return take_rows(self._X, rows) if self._reads_X else rows

    def _answers(self, scores: Array, threshold: float) -> _Answers:
        scores, ranks = scores[:, :-1], scores[:, -1]
        if not self.needs_all_classes:
            scores = np.hstack([1 - scores, scores] if self._place else [scores, 1 - scores])
        return _Answers(self._classes, scores, ranks, self._place, threshold)

    def of_positive(self, scores: Array) -> Array:
        return scores[:, self._place if self.needs_all_classes else 0]

    def score(self, rows: Array, scores: Array, threshold: float) -> float:
        if self.uses_threshold and np.isnan(threshold):
            return np.nan
        return float(self._scorer(self._answers(scores, threshold), self._rows(rows), self._y[rows]))

    def best_threshold(self, rows: Array, scores: Array) -> float:
        """For the scorer, or for F1 if the scorer needs none."""
        positive, own = self.positive[rows], self.of_positive(scores)
        if self._is_f1 or not self.uses_threshold:
            precision, recall, thresholds = precision_recall_curve(positive, own)
            merits = (2 * precision * recall / np.maximum(precision + recall, np.finfo(float).tiny))[:-1]
        else:
            # A threshold that lets in only negative rows gains nothing, so only the positives' are tried.
            tried = np.quantile(own[positive], np.linspace(0, 1, _MOST_THRESHOLDS), method="lower")
            thresholds = np.unique([*tried, np.nextafter(own.max(), np.inf)])
            X, y = self._rows(rows), self._y[rows]
            with warnings.catch_warnings(action="ignore"):  # The last one predicts no positive.
                merits = np.array([self._scorer(self._answers(scores, one), X, y) for one in thresholds])
        best = thresholds[np.nan_to_num(merits, nan=-np.inf).argmax()]
        # Halfway to the next lower score, so that no training score sits on the edge.
        lower = own[own < best].max(initial=-np.inf)
        return float(halfway if (halfway := (best + lower) / 2) > lower else best)
