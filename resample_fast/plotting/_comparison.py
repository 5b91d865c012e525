"""A comparison's curves, and its gains."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from resample_fast._core.params import check_arguments, one_of
from resample_fast.plotting._display import BLUE, GREEN, GREY, Display, add_legend, color, plain

if TYPE_CHECKING:
    from resample_fast.evaluation import Comparison, Curve, Gain

CurveKind = Literal["precision_recall", "roc", "calibration", "corrected_calibration"]

# The title, the names of the axes, and where the legend hides least.
_KINDS = {
    "precision_recall": ("Precision and recall", "Recall", "Precision", "best"),
    "roc": ("ROC", "False positive rate", "True positive rate", "lower right"),
    "calibration": ("Calibration before correction", "Mean probability", "Observed rate", "upper left"),
    "corrected_calibration": (
        "Calibration after correction",
        "Mean probability",
        "Observed rate",
        "upper left",
    ),
}
_LEADERS = 4


class ComparisonCurvesDisplay(Display):
    """Precision-recall, ROC or calibration curves, over the test rows of all folds.

    Parameters
    ----------
    curves : mapping of name to Curve
        The first is drawn in black, as the baseline.
    kind : {"precision_recall", "roc", "calibration", "corrected_calibration"}
    prevalence : float
        The positive class's share of the rows, which is the precision of guessing.

    Attributes
    ----------
    ax_, figure_
        Where it was drawn.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from resample_fast.evaluation import compare_samplers
    >>> from resample_fast.over_sampling import SMOTE
    >>> from resample_fast.plotting import ComparisonCurvesDisplay
    >>> comparison = compare_samplers(*make_classification(300, weights=[0.8], random_state=0), [SMOTE()])
    >>> list(ComparisonCurvesDisplay.from_comparison(comparison, "roc").curves)
    ['No sampling', 'SMOTE']
    """

    def __init__(self, curves: Mapping[str, "Curve"], kind: CurveKind, prevalence: float) -> None:
        self.curves, self.kind, self.prevalence = curves, kind, prevalence

    @classmethod
    def from_comparison(
        cls,
        comparison: "Comparison",
        kind: CurveKind = "precision_recall",
        *,
        names: Sequence[str] | None = None,
        ax: Axes | None = None,
    ) -> Self:
        """Draw the baseline and the candidates ``names``: by default, the four with the largest gains."""
        check_arguments("from_comparison", kind=(kind, one_of(*_KINDS)))
        chosen = list(comparison.gains)[:_LEADERS] if names is None else names
        if unknown := [name for name in chosen if name not in comparison]:
            raise ValueError(f"The comparison has no {unknown[0]!r}: it has {list(comparison)}.")
        curves = {name: getattr(comparison[name], kind) for name in (comparison.baseline.name, *chosen)}
        drawn = {name: curve for name, curve in curves.items() if curve is not None}
        return cls(drawn, kind, comparison.prevalence).plot(ax)

    def _draw(self, ax: Axes) -> None:
        title, x_name, y_name, corner = _KINDS[self.kind]
        is_calibration, entries = "calibration" in self.kind, dict[str, Artist]()
        for place, (name, curve) in enumerate(self.curves.items()):
            (entries[name],) = ax.plot(
                curve.x,
                curve.y,
                color=color(place - 1) if place else "black",
                linewidth=1.4,
                marker="o" if is_calibration else "",
                markersize=3.5,
                drawstyle="steps-pre" if self.kind == "precision_recall" else "default",
                zorder=2 if place else 3,
            )
        heights = [self.prevalence] * 2 if self.kind == "precision_recall" else [0, 1]
        (entries["Perfect" if is_calibration else "Guessing"],) = ax.plot([0, 1], heights, ":", color=GREY)
        ax.set(
            title=title, xlabel=x_name, ylabel=y_name, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), aspect="equal"
        )
        add_legend(ax, entries, corner)


class GainsDisplay(Display):
    """Each candidate's gain over no sampling, with its confidence interval.

    Parameters
    ----------
    gains : mapping of name to Gain
    scoring : str
        The name of the score.

    Attributes
    ----------
    ax_, figure_
        Where it was drawn.

    Examples
    --------
    >>> from resample_fast.evaluation import Gain
    >>> from resample_fast.plotting import GainsDisplay
    >>> GainsDisplay({"SMOTE": Gain(0.05, 0.01, 0.09, "better")}, "recall").plot().ax_.get_xlabel()
    'Gain in recall over no sampling'
    """

    def __init__(self, gains: Mapping[str, "Gain"], scoring: str) -> None:
        self.gains, self.scoring = gains, scoring

    @classmethod
    def from_comparison(cls, comparison: "Comparison", *, ax: Axes | None = None) -> Self:
        """Draw a comparison's gains, on ``ax`` or on a new figure."""
        return cls(comparison.gains, comparison.scoring).plot(ax)

    def _draw(self, ax: Axes) -> None:
        looks = {"better": (GREEN, "D"), "inconclusive": (BLUE, "o"), "no better": (GREY, "s")}
        entries: dict[str, Artist] = {}
        for place, gain in enumerate(self.gains.values()):
            shade, marker = looks[gain.outcome]
            ax.plot([gain.low, gain.high], [place, place], color=shade, linewidth=2)
            (entries[gain.outcome],) = ax.plot(gain.mean, place, marker, color=shade)
        ax.axvline(0, color="black", linewidth=0.8)
        ax.set_yticks(np.arange(len(self.gains)), list(map(plain, self.gains)))
        score = plain(self.scoring.replace("_", " ")[:40])
        ax.set(xlabel=f"Gain in {score} over no sampling", ylim=(len(self.gains) - 0.4, -0.6))
        ax.xaxis.label.set_wrap(True)
        add_legend(ax, {outcome: entries[outcome] for outcome in looks if outcome in entries})
