"""The public estimator."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
from scipy import sparse
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from resample_fast._core.docs import shared_entries
from resample_fast._core.matrices import as_dense
from resample_fast._core.params import SEARCH_RULES, check_params, integer, one_of
from resample_fast._core.routes import DISTANCES, Distance, Route
from resample_fast._core.saving import VersionedEstimator
from resample_fast._core.threads import thread_count
from resample_fast._core.types import Array, Container
from resample_fast._data.containers import read
from resample_fast._data.row_sources import DenseRows, RowSource, SparseRows
from resample_fast._index.base import NO_ROW, Index, empty_lists
from resample_fast.neighbors._search import Search


@shared_entries
class NearestNeighbors(VersionedEstimator):
    """Exact nearest neighbours, of dense or sparse rows.

    Neighbours come nearest first, and then by lowest row number, at any thread count and on any CPU.

    Parameters
    ----------
    n_neighbors : int, default=5
        How many neighbours a query gets unless it says otherwise.
    metric : {{"euclidean", "cosine", "precomputed"}}, default="euclidean"
        The cosine distance is 1 less the cosine. A row of zeros is at 1 from every other row, and at 0 from
        another row of zeros. With "precomputed", X holds the distances to the fitted rows.
    {options_without_metric}

    Attributes
    ----------
    n_samples_fit_ : int
        The number of fitted rows.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of str
        Their names, if X has names that are all strings.

    Examples
    --------
    >>> from resample_fast.neighbors import NearestNeighbors
    >>> NearestNeighbors(n_neighbors=2).fit([[0.0], [1.0], [5.0]]).kneighbors([[4.0]])
    (array([[1., 3.]]), array([[2, 1]]))
    """

    _parameter_rules = {
        "n_neighbors": integer(1),
        **SEARCH_RULES,
        "metric": one_of(*DISTANCES, "precomputed"),
    }

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        metric: Distance | Literal["precomputed"] = "euclidean",
        n_jobs: int | None = None,
        search: Route = "exact",
        verbose: bool = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.n_jobs = n_jobs
        self.search = search
        self.verbose = verbose

    def _read(self, X: Container, reset: bool) -> RowSource:
        X = validate_data(
            self, X, reset=reset, accept_sparse=self.metric != "precomputed", ensure_all_finite=False
        )
        return read(X).numeric_rows(thread_count(self.n_jobs))

    def fit(self, X: Container, y: object = None) -> Self:
        """Index the rows of X, which is not copied. y is ignored."""
        check_params(self)
        self._rows = self._read(X, reset=True)
        self.n_samples_fit_ = self._rows.n_rows
        self.__dict__.pop("_indexed", None)
        if self.metric != "precomputed":
            self._index()
        return self

    def _index(self) -> tuple[Search, Index]:
        if "_indexed" not in vars(self):
            title = type(self).__name__ if self.verbose else ""
            assert self.metric != "precomputed"
            search = Search(self._rows, thread_count(self.n_jobs), title, self.search, self.metric)
            self._indexed = search, search.index(self._rows.everything, NO_ROW)
        return self._indexed

    def __getstate__(self) -> dict[str, Any]:
        # The index is laid out for this CPU, so only the rows are saved.
        state = {
            name: value for name, value in super().__getstate__().items() if name not in ("_indexed", "_rows")
        }
        return state | ({"_fit_X": self._rows.take(self._rows.everything)} if hasattr(self, "_rows") else {})

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        super().__setstate__(state)
        if (X := self.__dict__.pop("_fit_X", None)) is not None:
            self._rows = DenseRows(X) if isinstance(X, np.ndarray) else SparseRows(X)

    def kneighbors(
        self, X: Container | None = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """Find the nearest fitted rows.

        Parameters
        ----------
        X : array-like, data frame, sparse matrix or None, default=None
            The queries. None means the fitted rows, none of which is then its own neighbour.
        n_neighbors : int or None, default=None
            How many, if not the estimator's own number.
        return_distance : bool, default=True
            Whether to return the distances too.

        Returns
        -------
        distances : ndarray of shape (n_queries, n_neighbors)
            Only with ``return_distance``.
        indices : ndarray of shape (n_queries, n_neighbors)
        """
        check_is_fitted(self)
        k, most = self.n_neighbors if n_neighbors is None else n_neighbors, self.n_samples_fit_ - (X is None)
        if not integer(1, most).accepts(k):
            raise ValueError(
                f"{self.n_samples_fit_} rows were fitted, so n_neighbors must be from 1 to {most}. Got {k!r}."
            )
        queries = None if X is None else self._read(X, reset=False)
        distances, indices = (self._look_up if self.metric == "precomputed" else self._find)(queries, int(k))
        return (distances, indices) if return_distance else indices

    def _look_up(self, queries: RowSource | None, k: int) -> tuple[Array, Array]:
        rows = queries or self._rows
        distances = rows.take(rows.everything).astype(float)
        if queries is None:
            np.fill_diagonal(distances, np.inf)
        indices = np.argsort(distances, axis=1, kind="stable")[:, :k].copy()
        return np.take_along_axis(distances, indices, axis=1), indices

    def _find(self, queries: RowSource | None, k: int) -> tuple[Array, Array]:
        search, index = self._index()
        if queries is None:
            lists = search.lists(self._rows.everything, index, self.n_samples_fit_, k)
        else:
            if queries.is_sparse != self._rows.is_sparse:
                matrix = queries.take(queries.everything)
                queries = read(
                    as_dense(matrix) if queries.is_sparse else sparse.csr_matrix(matrix)
                ).numeric_rows(1)
            lists = empty_lists(queries.n_rows, k)
            with search.progress(queries.n_rows * self.n_samples_fit_):
                index.improve(queries.block(queries.everything, search.threads).without_row_numbers(), lists)
        return np.sqrt(search.squared(lists.distances), out=lists.distances), lists.rows

    def kneighbors_graph(
        self, X: Container | None = None, n_neighbors: int | None = None, mode: str = "connectivity"
    ) -> sparse.csr_matrix:
        """`kneighbors` as a CSR matrix of ones or, with ``mode="distance"``, of distances."""
        if mode not in ("connectivity", "distance"):
            raise ValueError(f"mode must be 'connectivity' or 'distance'. Got {mode!r} instead.")
        distances, indices = self.kneighbors(X, n_neighbors)
        weights = distances.ravel() if mode == "distance" else np.ones(indices.size)
        starts = np.arange(0, indices.size + 1, indices.shape[1])
        return sparse.csr_matrix((weights, indices.ravel(), starts), (len(indices), self.n_samples_fit_))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.metric == "precomputed"
        tags.input_tags.sparse = not tags.input_tags.pairwise
        return tags
