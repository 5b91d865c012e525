"""The tables of a comparison, as cells of text. The terminal and the page show the same ones."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from resample_fast._core.text import aligned
from resample_fast.evaluation._candidates import BASELINE
from resample_fast.evaluation._gains import CONFIDENCE, in_digits

if TYPE_CHECKING:
    from resample_fast.evaluation._results import Comparison


class Table(NamedTuple):
    title: str
    rows: list[list[str]]  # the headings first


def caption(comparison: "Comparison") -> str:
    scored = (
        f"Class {comparison.pos_label!r} ({100 * comparison.prevalence:.3g}% of rows) is the positive one."
    )
    return f"{comparison.setup} {scored}".strip()


def failures(comparison: "Comparison") -> list[str]:
    return [f"{name} failed: {result.error}" for name, result in comparison.items() if result.error]


def _threshold(value: float) -> str:
    """Four digits of its distance from 0 or 1, since 0.99995 and 1.000 decide very differently."""
    if np.isnan(value):
        return "-"
    distance = abs(min(value, 1 - value)) or 1
    return f"{value:.{int(np.clip(3 - np.floor(np.log10(distance)), 4, 20))}f}"


def tables(comparison: "Comparison") -> list[Table]:
    gains = comparison.gains
    names, rate, level = [BASELINE, *gains], comparison.prevalence, comparison.score(BASELINE)[0]

    def means(name: str, *scores: str, scale: float = 1) -> list[str]:
        return [in_digits(comparison[name].summary(score)[0], scale) for score in scores]

    def gain(name: str) -> list[str]:
        mean, spread = (in_digits(value, level) for value in comparison.score(name))
        return [
            f"{mean} ±{spread}",
            *((str(gains[name]), gains[name].outcome) if name in gains else ("", "")),
        ]

    def decisions(name: str) -> list[str]:
        tuned = means(name, "tuned_precision", "tuned_recall", "tuned_f1")
        return [_threshold(comparison[name].threshold), *tuned, *means(name, "precision", "recall", "f1")]

    def probabilities(name: str) -> list[str]:
        corrected = means(
            name,
            "brier",
            "corrected_brier",
            "mean_probability",
            "corrected_mean_probability",
            scale=rate / 10,
        )
        return [*means(name, "roc_auc", "average_precision"), *corrected]

    score = comparison.scoring.replace("_", " ")
    return [
        Table(
            "Gains over no sampling. Scores are the mean ± the standard deviation over the folds.",
            [
                [
                    "",
                    score[:1].upper() + score[1:40],
                    f"Gain ({CONFIDENCE:.0%} interval)",
                    "Outcome",
                    "Seconds",
                ],
                *([name, *gain(name), *means(name, "seconds")] for name in names),
            ],
        ),
        Table(
            "Decisions, at a threshold that was tuned on each fold's training rows, and at 0.5.",
            [
                [
                    "",
                    "Threshold to use",
                    "Precision",
                    "Recall",
                    "F1",
                    "Precision at 0.5",
                    "Recall at 0.5",
                    "F1 at 0.5",
                ],
                *([name, *decisions(name)] for name in names),
            ],
        ),
        Table(
            "Ranking, and probabilities before and after correction. "
            f"The true rate is {in_digits(rate, rate / 10)}.",
            [
                ["", "ROC AUC", "Avg precision", "Brier", "corrected", "Mean probability", "corrected"],
                *([name, *probabilities(name)] for name in names),
            ],
        ),
    ]


def as_text(comparison: "Comparison") -> str:
    blocks = [f"{table.title}\n{aligned(table.rows)}" for table in tables(comparison)]
    return "\n\n".join([caption(comparison), *blocks, *failures(comparison), comparison.verdict])
