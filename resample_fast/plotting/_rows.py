"""Rows as points: what a sampler did to them, and how near they lie to other classes."""

from typing import Literal, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from numpy.typing import ArrayLike
from sklearn.base import clone

from resample_fast import extend
from resample_fast._core.matrices import as_dense
from resample_fast._core.params import check_arguments, has_methods, integer, one_of
from resample_fast._core.types import Array, Container, Estimator, Label
from resample_fast._data.targets import read_labels
from resample_fast.plotting._display import GREEN, GREY, ORANGE, RED, Display, color
from resample_fast.plotting._plane import Plane, finish, scatter
from resample_fast.preprocessing import needs_encoding
from resample_fast.tables import TableSampler

View = Literal["before", "after", "changes"]

_GRID = 200
_FATES: dict[str, dict[str, object]] = {
    "original": {"marker": "o", "alpha": 0.8, "linewidths": 0},
    "removed": {"marker": "x", "alpha": 0.35, "linewidths": 0.8, "zorder": 1.5},
    "synthetic": {"marker": "^", "alpha": 0.8, "linewidths": 0.7, "facecolors": "none", "zorder": 1.7},
    "repeated": {"marker": "o", "alpha": 0.8, "linewidths": 0.6, "facecolors": "none", "s": 60},
}
# Faint marks suit the many rows that under-sampling drops, but would hide the few that cleaning does.
_FEW_REMOVED = {"marker": "X", "alpha": 1, "s": 42, "edgecolors": "black", "linewidths": 0.6, "zorder": 4}


class ResamplingDisplay(Display):
    """The rows before or after a sampler, with those that it made, repeated or removed marked.

    Beyond two columns, rows are projected on the first two principal components of the original ones.
    At most 5,000 rows of a kind are drawn, and the legend counts them all.

    Parameters
    ----------
    points : ndarray of shape (n_points, 2)
    labels : ndarray of shape (n_points,)
    fates : ndarray of shape (n_points,)
        "original", "removed", "synthetic" or "repeated".
    axis_names : list of two str, default=None
    classifier : classifier, default=None
        Fitted on such points. Its decision regions are shaded.

    Attributes
    ----------
    ax_, figure_
        Where it was drawn.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from resample_fast.over_sampling import SMOTE
    >>> from resample_fast.plotting import ResamplingDisplay
    >>> X, y = make_blobs([90, 10], random_state=0)
    >>> print(sum(ResamplingDisplay.from_sampler(SMOTE(random_state=0), X, y).fates == "synthetic"))
    80
    """

    def __init__(
        self,
        points: Array,
        labels: Array,
        fates: Array,
        axis_names: list[str] | None = None,
        classifier: Estimator | None = None,
    ) -> None:
        self.points, self.labels, self.fates = points, labels, fates
        self.axis_names, self.classifier = axis_names, classifier

    @classmethod
    def from_sampler(
        cls,
        sampler: Estimator,
        X: Container,
        y: Container,
        *,
        view: View = "changes",
        estimator: Estimator | None = None,
        ax: Axes | None = None,
    ) -> Self:
        """Resample with a clone of the sampler, and draw the rows.

        Parameters
        ----------
        sampler : sampler
        X, y
            As for its ``fit_resample``.
        view : {"changes", "before", "after"}, default="changes"
            "changes" marks what the sampler did. The others show only its input or its output.
        estimator : classifier, default=None
            A clone is fitted on the two drawn columns of those rows, to show its decision regions.
        ax : matplotlib Axes, default=None
        """
        check_arguments(
            "from_sampler",
            sampler=(sampler, has_methods("fit_resample")),
            view=(view, one_of("changes", "before", "after")),
        )
        plane = Plane(X)
        before = after = plane.points(X), read_labels(y).values()
        if view != "before":
            sampler = clone(sampler)
            X_out, y_out = sampler.fit_resample(X, y)
            after = plane.points(X_out), read_labels(y_out).values()
        classifier = None if estimator is None else clone(estimator).fit(*after)
        if view != "changes":
            return cls(*after, np.full(len(after[1]), "original"), plane.axis_names, classifier).plot(ax)
        copied = _copied_rows(sampler, plane.numbers(X), plane.numbers(X_out))
        return cls(*_changes(before, after, copied), plane.axis_names, classifier).plot(ax)

    @classmethod
    def from_indices(cls, indices: ArrayLike, X: Container, y: Container, *, ax: Axes | None = None) -> Self:
        """Draw a subset of the rows, and mark the others as removed.

        Parameters
        ----------
        indices : array-like of int
            The subset's row numbers, such as those that ``EasyEnsemble.split`` yields.
        X, y
            The features and the labels of all rows.
        ax : matplotlib Axes, default=None
        """
        plane, rows = Plane(X), np.asarray(indices)
        points, labels = plane.points(X), read_labels(y).values()
        if rows.ndim != 1 or rows.dtype.kind not in "iu" or ((rows < 0) | (rows >= len(labels))).any():
            raise ValueError(f"indices must be one list of row numbers from 0 to {len(labels) - 1}.")
        changes = _changes((points, labels), (points[rows], labels[rows]), rows.astype(np.intp))
        return cls(*changes, plane.axis_names).plot(ax)

    def _draw(self, ax: Axes) -> None:
        classes, entries = np.unique(self.labels), {}
        sizes = [
            np.count_nonzero((self.labels == label) & np.isin(self.fates, ["original", "removed"]))
            for label in classes
        ]
        for place, label in enumerate(classes):
            for fate, style in _FATES.items():
                if len(points := self.points[(self.labels == label) & (self.fates == fate)]):
                    name = f"{label}{'' if fate == 'original' else f', {fate}'} ({len(points):,})"
                    # Rare classes lie on top.
                    depth = float(style.get("zorder", 2)) + (sizes[place] < max(sizes))  # type: ignore[arg-type]
                    look = {**style, "zorder": depth}
                    if fate == "removed" and 3 * len(points) < sizes[place]:
                        look |= _FEW_REMOVED
                    entries[name] = scatter(ax, points, color(place), **look)
        if self.classifier is not None:
            left, right, bottom, top = ax.axis()
            xs, ys = np.meshgrid(np.linspace(left, right, _GRID), np.linspace(bottom, top, _GRID))
            predicted = self.classifier.predict(np.column_stack([xs.ravel(), ys.ravel()]))
            regions, edges = (
                np.searchsorted(classes, predicted).reshape(xs.shape),
                np.arange(len(classes) + 1) - 0.5,
            )
            shades = ListedColormap([color(place) for place in range(len(classes))])
            ax.contourf(xs, ys, regions, edges, cmap=shades, alpha=0.15, zorder=0)
        finish(ax, self.axis_names, entries)


def _changes(
    before: tuple[Array, Array], after: tuple[Array, Array], copied: Array
) -> tuple[Array, Array, Array]:
    """The points, labels and fates to draw, from the points and labels on each side of a sampler."""
    uses = np.bincount(copied[copied >= 0], minlength=len(before[1]))
    pieces = {
        "original": (before, uses > 0),
        "removed": (before, uses == 0),
        "repeated": (before, uses > 1),
        "synthetic": (after, copied < 0),
    }
    points, labels = (np.concatenate([side[i][rows] for side, rows in pieces.values()]) for i in (0, 1))
    return points, labels, np.repeat(list(pieces), [rows.sum() for _, rows in pieces.values()])


def _copied_rows(sampler: Estimator, rows: Array, output: Array) -> Array:
    """For each output row, the input row that it copies, or -1."""
    if (provenance := getattr(sampler, "provenance_", None)) is not None:
        return np.where(provenance.is_synthetic, -1, provenance.source)
    # Another library's sampler does not say, so its rows are matched by their values.
    places: dict[bytes, list[int]] = {}
    for place, row in enumerate(np.asarray(as_dense(rows), float)):
        places.setdefault(row.tobytes(), []).append(place)
    equal = (places.get(row.tobytes(), [-1]) for row in np.asarray(as_dense(output), float))
    return np.array([left.pop() if len(left) > 1 else left[0] for left in equal])


class _KindFinder(extend.Sampler):
    """A sampler, so that a mixed table is searched as `TableSampler` searches it."""

    def __init__(self, code: int, m_neighbors: int) -> None:
        self.code, self.m_neighbors = code, m_neighbors

    def plan(self, data: extend.Dataset) -> list[extend.Part]:
        group = data.group(self.code)
        self.kinds_ = extend.border_kinds(data, group, data.neighbors(group.rows, self.m_neighbors).rows)
        return [extend.keep(data, group.rows)]


class SampleKindsDisplay(Display):
    """One class's rows as Borderline-SMOTE sees them: safe, in danger, or noise.

    Parameters
    ----------
    points : ndarray of shape (n_points, 2)
    kinds : ndarray of shape (n_points,)
        "safe", "danger", "noise" or "other classes".
    axis_names : list of two str, default=None

    Attributes
    ----------
    ax_, figure_
        Where it was drawn.

    Examples
    --------
    >>> from resample_fast.plotting import SampleKindsDisplay
    >>> X, y = [[0, 0], [1, 0], [2, 0], [3, 0], [5, 0], [6, 0], [7, 0]], [0, 0, 0, 0, 1, 1, 1]
    >>> SampleKindsDisplay.from_data(X, y, m_neighbors=2).kinds[4:].tolist()
    ['danger', 'safe', 'safe']
    """

    def __init__(self, points: Array, kinds: Array, axis_names: list[str] | None = None) -> None:
        self.points, self.kinds, self.axis_names = points, kinds, axis_names

    @classmethod
    def from_data(
        cls, X: Container, y: Container, *, label: Label = None, m_neighbors: int = 10, ax: Axes | None = None
    ) -> Self:
        """Label the rows by their neighbours among all the columns, and draw them.

        Parameters
        ----------
        X, y
            The features and the labels.
        label : label, default=None
            The class to label. None is the rarest.
        m_neighbors : int, default=10
            A row is noise if all these neighbours are of other classes, and in danger if at least half are.
        ax : matplotlib Axes, default=None
        """
        check_arguments("from_data", m_neighbors=(m_neighbors, integer(1)))
        plane, labels = Plane(X), read_labels(y)
        if label is not None and label not in labels.classes.tolist():
            raise ValueError(f"label={label!r} is not one of the labels {labels.classes[:20].tolist()}.")
        code = labels.minority if label is None else labels.classes.tolist().index(label)
        finder = _KindFinder(code, m_neighbors)
        sampler = TableSampler(finder) if needs_encoding(X) else finder
        sampler.fit_resample(X, y)
        kinds = np.full(len(labels), "other classes")
        kinds[labels.rows(code)] = (sampler.sampler_ if isinstance(sampler, TableSampler) else finder).kinds_
        return cls(plane.points(X), kinds, plane.axis_names).plot(ax)

    def _draw(self, ax: Axes) -> None:
        looks = {
            "other classes": (GREY, "."),
            "safe": (GREEN, "o"),
            "danger": (ORANGE, "^"),
            "noise": (RED, "X"),
        }
        entries = {}
        for kind, (shade, marker) in looks.items():
            points = self.points[self.kinds == kind]
            entries[f"{kind} ({len(points):,})"] = scatter(
                ax, points, shade, marker=marker, s=28, linewidths=0
            )
        finish(ax, self.axis_names, entries)
