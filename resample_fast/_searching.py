"""What the samplers that search share: their options, and their neighbours parameters."""

from typing import Any

from ._rows import RowSource
from ._search.foreign import ForeignSearch
from ._search.search import Search
from ._threads import thread_count
from .neighbors import NearestNeighbors
from .utils import check_neighbors_object


def is_native(estimator: Any) -> bool:
    """Whether our own search stands in for this neighbours object."""
    return type(estimator) is NearestNeighbors and estimator.metric == "euclidean"


class SearchingMixin:
    # Defaults for subclasses whose constructors were written for imbalanced-learn.
    n_jobs: int | None = None
    search = "exact"
    verbose = False

    def _search_options(self) -> dict[str, Any]:
        return {"n_jobs": self.n_jobs, "search": self.search, "verbose": self.verbose}

    def _neighbors(self, name: str, value: Any, own_row: int = 1) -> Any:
        """The estimator for a neighbours parameter."""
        estimator = check_neighbors_object(name, value, own_row)
        if type(estimator) is NearestNeighbors:
            return self._pass_options(estimator)
        if self.n_jobs is not None and "n_jobs" in estimator.get_params(deep=False):
            estimator.set_params(n_jobs=self.n_jobs)
        return estimator

    def _pass_options(self, helper: Any) -> Any:
        """Hand the options that were set here on to a helper that has none of its own."""
        for name, value in self._search_options().items():
            default = getattr(SearchingMixin, name)
            if value != default and getattr(helper, name, value) == default:
                setattr(helper, name, value)
        return helper

    def _native_search(self, rows: RowSource, options: Any = None) -> Search:
        options = options or self
        title = type(self).__name__ if options.verbose else ""
        return Search(rows, thread_count(options.n_jobs), title, options.search)

    def _search_with(self, estimator: Any, rows: RowSource) -> Search | ForeignSearch:
        if is_native(estimator):
            return self._native_search(rows, estimator)
        return ForeignSearch(rows, estimator)


def check_enough(parameter: str, k: int, available: int, holder: str, count: int, way_out: str = "") -> int:
    """Return k, unless ``holder``, of ``count`` rows, offers fewer than k neighbours."""
    if k < 1:
        raise ValueError(f"{parameter} leaves no neighbour: an object's n_neighbors counts the row itself.")
    if k > available:
        raise ValueError(
            f"{holder} has {count} rows, so {parameter} can be at most {available}, not {k}{way_out}."
        )
    return k
