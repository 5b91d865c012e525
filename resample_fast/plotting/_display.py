"""What the displays share: axes, colours, and text that is shown as it is written."""

from abc import ABC, abstractmethod
from typing import Self

from matplotlib.artist import Artist
from matplotlib.axes import Axes

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, RED, GREY = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#999999"
_COLORS = (BLUE, ORANGE, GREEN, "#cc79a7", "#56b4e9", RED, "#999933", "#882255")


def color(place: int) -> str:
    return _COLORS[place % len(_COLORS)]


def plain(text: object) -> str:
    """matplotlib would read what lies between two dollar signs as a formula."""
    return str(text).replace("$", r"\$")


def add_legend(ax: Axes, entries: dict[str, Artist], place: str = "best") -> None:
    ax.legend(list(entries.values()), list(map(plain, entries)), loc=place, fontsize="small", framealpha=0.85)  # type: ignore[call-overload]


class Display(ABC):
    def plot(self, ax: Axes | None = None) -> Self:
        """Draw it, and set ``ax_`` and ``figure_``.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            None makes a new figure.
        """
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.subplots(layout="constrained")[1]
        self.ax_, self.figure_ = ax, ax.figure
        self._draw(ax)
        ax.spines[["top", "right"]].set_visible(False)
        return self

    @abstractmethod
    def _draw(self, ax: Axes) -> None: ...
