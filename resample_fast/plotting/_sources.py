"""The rows from which an over-sampler starts its new ones."""

from typing import Self

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from sklearn.base import clone

from resample_fast._core.params import check_arguments, has_methods
from resample_fast._core.types import Array, Container, Estimator
from resample_fast._data.targets import read_labels
from resample_fast.plotting._display import Display, color
from resample_fast.plotting._plane import Plane, finish, scatter

_LARGEST_RING = 200  # in square points


class SourcesDisplay(Display):
    """How many new rows start from each original row, shown as the area of a ring around it.

    For ADASYN, the rings show its weights.

    Parameters
    ----------
    points : ndarray of shape (n_points, 2)
    labels : ndarray of shape (n_points,)
    counts : ndarray of shape (n_points,)
        The number of synthetic rows and extra copies that start from each row.
    axis_names : list of two str, default=None

    Attributes
    ----------
    ax_, figure_
        Where it was drawn.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from resample_fast.over_sampling import SMOTE
    >>> from resample_fast.plotting import SourcesDisplay
    >>> X, y = make_blobs([90, 10], random_state=0)
    >>> print(SourcesDisplay.from_sampler(SMOTE(random_state=0), X, y).counts[y == 1].sum())
    80
    """

    def __init__(
        self, points: Array, labels: Array, counts: Array, axis_names: list[str] | None = None
    ) -> None:
        self.points, self.labels, self.counts, self.axis_names = points, labels, counts, axis_names

    @classmethod
    def from_sampler(cls, sampler: Estimator, X: Container, y: Container, *, ax: Axes | None = None) -> Self:
        """Resample with a clone of the sampler, and draw the original rows.

        Parameters
        ----------
        sampler : sampler
            It must have ``provenance_`` once it has run.
        X, y
            As for its ``fit_resample``.
        ax : matplotlib Axes, default=None
        """
        check_arguments("from_sampler", sampler=(sampler, has_methods("fit_resample")))
        plane, labels, sampler = Plane(X), read_labels(y).values(), clone(sampler)
        sampler.fit_resample(X, y)
        if (provenance := getattr(sampler, "provenance_", None)) is None:
            raise ValueError(f"{type(sampler).__name__} has no provenance_ to say where its rows start.")
        counts = np.bincount(provenance.source, minlength=len(labels))
        # A row's first copy is the row itself.
        counts[np.unique(provenance.source[~provenance.is_synthetic])] -= 1
        return cls(plane.points(X), labels, counts, plane.axis_names).plot(ax)

    def _draw(self, ax: Axes) -> None:
        entries: dict[str, Artist] = {}
        for place, label in enumerate(np.unique(self.labels)):
            points = self.points[self.labels == label]
            entries[f"{label} ({len(points):,})"] = scatter(ax, points, color(place), alpha=0.8, linewidths=0)
        if most := self.counts.max():
            sources = self.counts > 0
            areas = self.counts[sources] * (_LARGEST_RING / most)
            x, y = self.points[sources].T
            ax.scatter(x, y, areas, facecolors="none", edgecolors="black", linewidths=0.7, zorder=3)
            (entries[f"starts {most:,} new row{'s' * int(most > 1)}"],) = ax.plot(
                [], [], "o", color="black", fillstyle="none", markersize=_LARGEST_RING**0.5, mew=0.7
            )
        finish(ax, self.axis_names, entries)
