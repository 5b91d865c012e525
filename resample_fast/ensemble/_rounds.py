"""The rounds of BalanceCascade (Liu, Wu and Zhou, 2009), for its classifier and its sampler."""

import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from resample_fast._core.threads import thread_count
from resample_fast._core.types import Array, Estimator, Table
from resample_fast._learn.leaves import predict_proba
from resample_fast.ensemble._members import fit_classifier, new_member
from resample_fast.ensemble._samme import NothingToBoostError
from resample_fast.ensemble._training import Training, take_from
from resample_fast.exceptions import ResamplingWarning


class Round(NamedTuple):
    rows: Array  # the balanced subset, grouped by class
    learner: Estimator
    threshold: float  # on the minority score: no dropped row is above it, and no kept row below
    pool_size: int  # the majority rows that the subset was drawn from


def class_score(learner: Estimator, X: Table, code: int) -> Array:
    """How far the learner leans to the class with this code, 0 or 1. A score of 0 is undecided."""
    if hasattr(learner, "decision_function"):
        score = np.ravel(learner.decision_function(X))
    elif hasattr(learner, "predict_proba"):
        score = 2 * predict_proba(learner, X, thread_count(None))[:, 1] - 1
    else:
        score = np.where(learner.predict(X) == learner.classes_[1], 1.0, -1.0)
    return score if code == 1 else -score


def require_two_classes(data: Training) -> None:
    if len(data.labels.classes) > 2:
        raise ValueError(
            f"Only binary classification is supported. y has {len(data.labels.classes)} classes: use "
            "EasyEnsemble, or one cascade for each class against the rest."
        )


def cascade(
    data: Training, template: Estimator, rounds: int, generator: np.random.RandomState
) -> Iterator[Round]:
    """The rounds, over which the majority pool shrinks geometrically to the minority's size."""
    minority = data.labels.minority
    rare, pool = data.labels.rows(minority), data.labels.rows(1 - minority)
    start = len(pool)
    rate = (len(rare) / start) ** (1 / max(1, rounds - 1))
    for number in range(1, rounds + 1):
        drawn = generator.choice(pool, len(rare), replace=False)
        rows = np.concatenate([drawn, rare] if minority == 1 else [rare, drawn])
        learner = new_member(template, generator)
        try:
            fit_classifier(learner, take_from(data.X, rows), data.labels_of(rows), data.weights_of(rows))
        except NothingToBoostError:
            if number == 1:
                raise
            warnings.warn(
                f"The cascade ends after {number - 1} of {rounds} rounds: the majority rows that remain "
                "cannot be told from the minority.",
                ResamplingWarning,
                stacklevel=2,
            )
            return
        scores = class_score(learner, take_from(data.X, pool), minority)
        # Counted from the starting size, so that rounding never leaves too few rows for the next round.
        hardest, threshold = _highest(scores, max(1, round(start * rate**number)), generator)
        yield Round(rows, learner, threshold, len(pool))
        pool = pool[hardest]


def _highest(scores: Array, count: int, generator: np.random.RandomState) -> tuple[Array, float]:
    """A mask of the ``count`` highest scores, and the highest score that it leaves out."""
    if count == len(scores):
        return np.ones(count, bool), float(np.nextafter(scores.min(), -np.inf))
    threshold = np.partition(scores, -count - 1)[-count - 1]
    mask = scores > threshold
    # Ties are broken at random, or a learner with few distinct scores would favour the first rows.
    tied = np.flatnonzero(scores == threshold)
    mask[generator.choice(tied, count - np.count_nonzero(mask), replace=False)] = True
    return mask, float(threshold)
