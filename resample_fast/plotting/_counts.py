"""The rows of each class."""

from collections.abc import Mapping
from typing import Self

import numpy as np
from matplotlib.axes import Axes

from resample_fast._core.types import Container, Label
from resample_fast._data.targets import read_labels
from resample_fast.plotting._display import BLUE, GREY, Display, add_legend, plain


def _counts(y: Container) -> dict[Label, int]:
    labels = read_labels(y)
    return dict(zip(labels.classes.tolist(), labels.counts.tolist(), strict=True))


class ClassCountsDisplay(Display):
    """Bars for the rows of each class, before resampling and after.

    Parameters
    ----------
    before : mapping of label to int
    after : mapping of label to int, default=None

    Attributes
    ----------
    ax_, figure_
        Where it was drawn.

    Examples
    --------
    >>> from resample_fast.plotting import ClassCountsDisplay
    >>> ClassCountsDisplay.from_labels(["no", "no", "no", "yes"], ["no", "yes"]).before
    {'no': 3, 'yes': 1}
    """

    def __init__(self, before: Mapping[Label, int], after: Mapping[Label, int] | None = None) -> None:
        self.before, self.after = before, after

    @classmethod
    def from_labels(
        cls, y: Container, y_resampled: Container | None = None, *, ax: Axes | None = None
    ) -> Self:
        """Count the labels, and any resampled ones, and draw them on ``ax`` or on a new figure."""
        return cls(_counts(y), None if y_resampled is None else _counts(y_resampled)).plot(ax)

    def _draw(self, ax: Axes) -> None:
        sides = (
            {"Before": (self.before, GREY), "After": (self.after, BLUE)}
            if self.after
            else {"": (self.before, BLUE)}
        )
        classes, height = list({**self.before, **(self.after or {})}), 0.8 / len(sides)
        places, entries = np.arange(len(classes)), {}
        for side, (name, (counts, shade)) in enumerate(sides.items()):
            sizes = [counts.get(label, 0) for label in classes]
            bars = ax.barh(places + (side - (len(sides) - 1) / 2) * height, sizes, height, color=shade)
            ax.bar_label(bars, [f"{size:,}" for size in sizes], padding=3, fontsize="small")
            entries[name] = bars[0]
        ax.set_yticks(places, list(map(plain, classes)))
        ax.set(xlabel="Rows", ylabel="Class", ylim=(len(classes) - 0.5, -0.5))
        ax.margins(x=0.3)
        if self.after:
            add_legend(ax, {**entries})
