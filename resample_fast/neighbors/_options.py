"""What the samplers that search share: their options, and their neighbours parameters."""

from numbers import Integral
from typing import Any

from sklearn.base import clone

from resample_fast._core.params import NEIGHBORS
from resample_fast._core.routes import Distance, Route
from resample_fast._core.types import Estimator, NeighborsLike
from resample_fast.neighbors._estimator import NearestNeighbors


def is_our_search(neighbors: object) -> bool:
    """Whether a neighbours parameter leaves the search to us, as all but another library's object do."""
    if type(neighbors) is NearestNeighbors:
        return neighbors.metric != "precomputed"
    return not hasattr(neighbors, "kneighbors")


class SearchingMixin:
    """Hands a sampler's ``metric``, ``n_jobs``, ``search`` and ``verbose`` on to its helpers."""

    # Defaults for subclasses whose constructors were written for imbalanced-learn.
    metric: Distance = "euclidean"
    n_jobs: int | None = None
    search: Route = "exact"
    verbose = False

    def _search_options(self) -> dict[str, Any]:
        return {"metric": self.metric, "n_jobs": self.n_jobs, "search": self.search, "verbose": self.verbose}

    def _neighbors(self, name: str, value: NeighborsLike, own_row: int = 1) -> Estimator:
        """The estimator for a neighbours parameter."""
        estimator = check_neighbors_object(name, value, own_row)
        if type(estimator) is NearestNeighbors:
            return self._pass_options(estimator)
        if self.metric != "euclidean" and getattr(estimator, "metric", None) != self.metric:
            raise ValueError(
                f"metric={self.metric!r} does not apply to {name}={estimator!r}, which has its own metric: "
                "give a number of neighbours, or set that object's metric."
            )
        if self.n_jobs is not None and "n_jobs" in estimator.get_params(deep=False):
            estimator.set_params(n_jobs=self.n_jobs)
        return estimator

    def _pass_options(self, helper: Estimator) -> Estimator:
        """Hand the options that were set here on to a helper that has none of its own."""
        for name, value in self._search_options().items():
            default = getattr(SearchingMixin, name)
            if value != default and getattr(helper, name, value) == default:
                setattr(helper, name, value)
        return helper


def check_enough(parameter: str, k: int, available: int, holder: str, count: int, way_out: str = "") -> int:
    """Return k, unless ``holder``, of ``count`` rows, offers fewer than k neighbours."""
    if k < 1:
        raise ValueError(f"{parameter} leaves no neighbour: an object's n_neighbors counts the row itself.")
    if k > available:
        raise ValueError(
            f"{holder} has {count} rows, so {parameter} can be at most {available}, not {k}{way_out}."
        )
    return k


def check_neighbors_object(nn_name: str, nn_object: NeighborsLike, additional_neighbor: int = 0) -> Estimator:
    """A fresh neighbours estimator, from a number of neighbours or from an estimator.

    Parameters
    ----------
    nn_name : str
        The parameter's name, for the error message.
    nn_object : int or estimator
        An estimator is cloned.
    additional_neighbor : int, default=0
        Added to an int; 1 makes room for the row itself.

    Examples
    --------
    >>> check_neighbors_object("k_neighbors", 5, additional_neighbor=1)
    NearestNeighbors(n_neighbors=6)
    """
    if not NEIGHBORS.accepts(nn_object):
        raise ValueError(f"{nn_name} must be {NEIGHBORS.wording}. Got {nn_object!r} instead.")
    if isinstance(nn_object, Integral):
        return NearestNeighbors(int(nn_object) + additional_neighbor)
    return clone(nn_object)
