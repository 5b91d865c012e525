"""The plane in which rows are drawn: their own two columns, or their two principal components."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from resample_fast._core.matrices import as_dense
from resample_fast._core.types import Array, Container
from resample_fast._data.containers import read
from resample_fast.plotting._display import add_legend, plain
from resample_fast.preprocessing import TableEncoder, is_sparse, needs_encoding

_MOST_POINTS = 5000  # of one kind; more would only hide each other


class Plane:
    """Fitted on the original rows, so that new ones are seen from the same side."""

    def __init__(self, X: Container) -> None:
        data = read(X)
        if len(data.shape) != 2 or data.shape[1] < 2:
            raise ValueError(
                f"A plot needs X to have at least two columns, but it has the shape {data.shape}."
            )
        self._encoder = make_pipeline(TableEncoder(), SimpleImputer()).fit(X) if needs_encoding(X) else None
        self._projection, numbers = None, self.numbers(X)
        if numbers.shape[1] == 2:
            self.axis_names = [str(name) for name in data.names or ("Column 0", "Column 1")]
            return
        self._projection = make_pipeline(
            StandardScaler(with_mean=not is_sparse(X)), PCA(2, random_state=0)
        ).fit(numbers)
        shares = self._projection[-1].explained_variance_ratio_
        self.axis_names = [
            f"Principal component {i} ({share:.0%} of the variance)" for i, share in enumerate(shares, 1)
        ]

    def numbers(self, X: Container) -> Array:
        return read(X).plain() if self._encoder is None else self._encoder.transform(X)

    def points(self, X: Container) -> Array:
        numbers = self.numbers(X)
        return (
            np.asarray(as_dense(numbers), float)
            if self._projection is None
            else self._projection.transform(numbers)
        )


def scatter(ax: Axes, points: Array, shade: str, **style: object) -> Artist:
    if len(points) > _MOST_POINTS:
        points = points[np.random.default_rng(0).choice(len(points), _MOST_POINTS, replace=False)]
    return ax.scatter(*points.T, color=shade, **{"s": 16, "zorder": 2, **style})  # type: ignore[arg-type]


def finish(ax: Axes, axis_names: list[str] | None, entries: dict[str, Artist]) -> None:
    if axis_names is not None:
        ax.set(xlabel=plain(axis_names[0]), ylabel=plain(axis_names[1]))
    add_legend(ax, entries)
