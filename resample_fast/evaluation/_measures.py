"""One candidate's measures and curves, from its scores for held-out rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import average_precision_score, precision_recall_curve, roc_auc_score, roc_curve

from resample_fast._core.types import Array, Estimator
from resample_fast.evaluation._results import Curve, SamplerResult
from resample_fast.evaluation._scoring import Scorer

_CALIBRATION_BINS = 8


class Scored(NamedTuple):
    rows: Array
    scores: Array

    @classmethod
    def joined(cls, pieces: Sequence["Scored"]) -> "Scored":
        return cls(*map(np.concatenate, zip(*pieces, strict=True)))


class FoldScores(NamedTuple):
    outer: Scored
    inner: list[Scored]
    seconds: float


def measure(name: str, estimator: Estimator, folds: Sequence[FoldScores], scorer: Scorer) -> SamplerResult:
    measures, corrected = zip(*(_measure_fold(fold, scorer) for fold in folds), strict=True)
    pooled = Scored.joined([fold.outer for fold in folds])
    positive, scores = scorer.positive[pooled.rows], scorer.of_positive(pooled.scores)
    precision, recall, thresholds = precision_recall_curve(positive, scores, drop_intermediate=True)
    return SamplerResult(
        name,
        scores={key: np.array([fold[key] for fold in measures]) for key in measures[0]},
        roc=Curve(*roc_curve(positive, scores)),
        precision_recall=Curve(recall[::-1], precision[::-1], np.append(thresholds, np.inf)[::-1]),
        calibration=_calibration(positive, scores),
        corrected_calibration=_calibration(positive, np.concatenate(corrected)),
        threshold=scorer.best_threshold(*pooled),
        estimator=estimator,
    )


def _measure_fold(fold: FoldScores, scorer: Scorer) -> tuple[dict[str, float], Array]:
    """Its measures, and its corrected probabilities. What needs inner folds is NaN without them."""
    positive, scores = scorer.positive[fold.outer.rows], scorer.of_positive(fold.outer.scores)
    threshold, corrected = np.nan, np.full(len(scores), np.nan)
    if fold.inner:  # Scores of rows that the model was fitted on would not do: a forest gets those all right.
        inner = Scored.joined(fold.inner)
        threshold = scorer.best_threshold(*inner)
        calibrator = IsotonicRegression(out_of_bounds="clip")
        corrected = calibrator.fit(scorer.of_positive(inner.scores), scorer.positive[inner.rows]).predict(
            scores
        )
    return {
        "score": scorer.score(*fold.outer, threshold),
        "roc_auc": roc_auc_score(positive, fold.outer.scores[:, -1]),
        "average_precision": average_precision_score(positive, fold.outer.scores[:, -1]),
        **_rates(positive, scores, 0.5),
        "threshold": threshold,
        **_rates(positive, scores, threshold, "tuned_"),
        "brier": np.square(scores - positive).mean(),
        "mean_probability": scores.mean(),
        "corrected_brier": np.square(corrected - positive).mean(),
        "corrected_mean_probability": corrected.mean(),
        "seconds": fold.seconds,
    }, corrected


def _rates(positive: Array, scores: Array, threshold: float, prefix: str = "") -> dict[str, float]:
    predicted = scores >= threshold
    hits = np.nan if np.isnan(threshold) else (positive & predicted).sum()
    return {
        f"{prefix}precision": hits / max(predicted.sum(), 1),
        f"{prefix}recall": hits / positive.sum(),
        f"{prefix}f1": 2 * hits / (positive.sum() + predicted.sum()),
    }


def _calibration(positive: Array, probabilities: Array) -> Curve | None:
    """Each bin has about as many positives. With equal widths or sizes, most would have none."""
    known = ~np.isnan(probabilities)
    positive, probabilities = positive[known], probabilities[known]
    if not positive.any():
        return None
    # Halfway between two positives, as an edge right at one would overstate its bin's rate.
    edges = np.unique(
        np.quantile(
            probabilities[positive], np.linspace(0, 1, _CALIBRATION_BINS + 1)[1:-1], method="midpoint"
        )
    )
    bins = np.searchsorted(edges, probabilities, side="right")
    sizes = np.bincount(bins)
    predicted, observed = (
        np.bincount(bins, values)[sizes > 0] / sizes[sizes > 0] for values in (probabilities, positive)
    )
    return Curve(predicted, observed, np.r_[0, edges][: len(sizes)][sizes > 0])
