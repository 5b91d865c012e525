"""SAMME, the multi-class AdaBoost of Zhu, Zou, Rosset and Hastie (2009), for any way to train a round."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from resample_fast._core.types import Array, Estimator
from resample_fast.exceptions import ResamplingWarning


class NothingToBoostError(ValueError):
    """The first round did no better than chance."""


def boost(
    booster: Estimator,
    weights: Array,
    train: Callable[[Array], tuple[Any, Array]],
    reweigh: Callable[[Array, Array, float], Array],
    attempts: int = 1,
) -> list[Any]:
    """Return the members, and set the booster's ``estimator_weights_`` and ``estimator_errors_``.

    ``train(weights)`` gives a member and a mask of the rows it gets wrong. ``reweigh`` multiplies those rows'
    weights by the exponential of the member's weight. It is the caller's because scikit-learn and
    imbalanced-learn round that product differently, and the last bit decides between tied splits.
    A round that is no better than chance is trained up to ``attempts`` times before boosting stops.
    """
    rounds, n_classes = booster.n_estimators, booster.n_classes_
    estimator_weights = booster.estimator_weights_ = np.zeros(rounds)
    errors = booster.estimator_errors_ = np.ones(rounds)
    # No row that counts may fade away through underflow.
    floor = np.finfo(np.float64).eps * (weights > 0)
    total = weights.sum()
    members: list[Any] = []
    for number in range(rounds):
        weights = np.maximum(weights / total, floor)
        for _ in range(attempts):
            member, wrong = train(weights)
            error = (weights * wrong).sum() / weights.sum()
            if error < 1 - 1 / n_classes:
                break
        else:
            if members and attempts > 1:
                warnings.warn(
                    f"Boosting stopped after {number} of {rounds} rounds: {attempts} draws in a row did no "
                    "better than chance. Use a stronger estimator, or lower learning_rate.",
                    ResamplingWarning,
                    stacklevel=3,
                )
            break
        members.append(member)
        errors[number] = error
        if error == 0:
            estimator_weights[number] = 1
            break
        estimator_weights[number] = booster.learning_rate * (
            np.log((1 - error) / error) + np.log(n_classes - 1)
        )
        with np.errstate(over="ignore", invalid="ignore"):
            weights = reweigh(weights, wrong, estimator_weights[number])
            total = weights.sum()
        if not np.isfinite(total) and number + 1 < rounds:
            message = (
                f"Boosting stopped after round {number + 1}: the weights overflowed. Lower learning_rate."
            )
            warnings.warn(message, stacklevel=3)
            break
    if not members:
        raise NothingToBoostError(
            "The first round of boosting did no better than chance (worse than random), so there is nothing "
            "to boost. Use a stronger estimator, such as a deeper tree."
        )
    return members
