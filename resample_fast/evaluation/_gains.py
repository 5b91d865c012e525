"""Each candidate's gain over the baseline, with its interval, and what they say together."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import stdtrit

from resample_fast._core.types import Array

Outcome = Literal["better", "no better", "inconclusive"]

CONFIDENCE = 0.95
NEGLIGIBLE = 0.02  # a gain of less than this share of the baseline's score is not worth another model


class Gain(NamedTuple):
    """A mean gain in score over the baseline, its confidence interval, and what that shows.

    The outcome is "no better" if even ``high`` is negligible, "better" if even ``low`` is above zero, and
    otherwise "inconclusive".

    Examples
    --------
    >>> print(Gain(0.05, 0.01, 0.09, "better"))
    +0.050 (+0.010 to +0.090)
    """

    mean: float
    low: float
    high: float
    outcome: Outcome
    standard_error: float = np.nan

    def __str__(self) -> str:
        mean, low, high = (in_digits(value, max(abs(self.low), abs(self.high)), "+") for value in self[:3])
        return f"{mean} ({low} to {high})"


def in_digits(value: float, scale: float, sign: str = "") -> str:
    """With three decimals, or as many more as it takes to show two digits of ``scale``."""
    if np.isnan(value):
        return "-"
    return f"{value:{sign}.{int(np.clip(1 - np.floor(np.log10(abs(scale) or 1)), 3, 9))}f}"


def find_gains(baseline: Array, others: Mapping[str, Array], test_to_train: float) -> dict[str, Gain]:
    """From each model's score in each fold; best first. The intervals hold for all candidates at once."""
    margin, gains = NEGLIGIBLE * abs(np.nanmean(baseline)), {}
    for name, scores in others.items():
        by_fold = (scores - baseline)[~np.isnan(scores - baseline)]
        if len(by_fold) < 2:
            gains[name] = Gain(float(by_fold.sum()), -np.inf, np.inf, "inconclusive")
            continue
        # Folds share training rows, so more of them never bring the error down to zero (Nadeau and Bengio).
        error = by_fold.std(ddof=1) * np.sqrt(1 / len(by_fold) + test_to_train)
        # The risk of a wrong interval is shared out among the candidates (Bonferroni).
        reach = stdtrit(len(by_fold) - 1, 1 - (1 - CONFIDENCE) / 2 / len(others)) * error
        mean, low, high = (float(by_fold.mean() + step) for step in (0, -reach, reach))
        outcome: Outcome = "no better" if high <= margin else "better" if low > 0 else "inconclusive"
        gains[name] = Gain(mean, low, high, outcome, float(error))
    return dict(sorted(gains.items(), key=lambda item: -item[1].mean))


def overall(gains: Mapping[str, Gain]) -> Outcome:
    outcomes = {gain.outcome for gain in gains.values()}
    return "better" if "better" in outcomes else "no better" if outcomes == {"no better"} else "inconclusive"
