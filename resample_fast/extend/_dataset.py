"""The training set as a sampler sees it, wherever its rows lie."""

from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike
from sklearn.utils import check_consistent_length

from resample_fast._core.params import check_arguments, integer
from resample_fast._core.seeds import generator_for
from resample_fast._core.threads import thread_count
from resample_fast._core.types import Array, ClassSizes, Container, Estimator, Matrix, SparseMatrix
from resample_fast._data.containers import read
from resample_fast._data.labels import Labels, find_rows
from resample_fast._data.row_sources import RowSource
from resample_fast._data.targets import ClassTarget, MultilabelTarget, Target
from resample_fast._plan.row_sets import RowSet, as_array, checked_rows
from resample_fast.neighbors._foreign import ForeignSearch
from resample_fast.neighbors._options import check_enough, is_our_search
from resample_fast.neighbors._search import Search
from resample_fast.neighbors._voters import Voters


class Neighbors(NamedTuple):
    """The neighbours that a search found, with one row of them for each query.

    They come nearest first, and ties go to the lowest row number.

    Attributes
    ----------
    rows : ndarray of shape (n_queries, k)
        The neighbours' row numbers.
    squared_distances, distances : ndarray of shape (n_queries, k)
        How far each neighbour is from its query.

    Examples
    --------
    >>> found = Dataset.of([[0.0], [3.0], [4.0]], [0, 0, 1]).neighbors([0], k=2)
    >>> found.rows, found.distances
    (array([[1, 2]]), array([[3., 4.]]))
    """

    rows: Array
    squared_distances: Array

    @property
    def distances(self) -> Array:
        distances: Array = np.sqrt(self.squared_distances)
        return distances


class Group:
    """One class of the training set. It prints as ``class 'yes'``, for use in messages.

    Attributes
    ----------
    code : int
        Its position among the classes, which is what `Dataset.codes` holds.
    label : object
        Its label in y.
    size : int
        How many rows it has.
    count : int
        How many rows ``sampling_strategy`` asks an over-sampler to add, or an under-sampler to keep.

    Examples
    --------
    >>> group = Dataset.of([[0], [1], [2]], ["no", "yes", "no"]).minority
    >>> print(group, group.code, group.rows)
    class 'yes' 1 [1]
    """

    def __init__(self, labels: Labels, code: int, count: int) -> None:
        self._labels, self.code, self.count = labels, code, count
        self.label, self.size = labels.classes[code], int(labels.counts[code])

    def __repr__(self) -> str:
        return f"class {self._labels.name(self.code)}"

    @property
    def rows(self) -> Array:
        """Its row numbers, ascending. Do not change them in place."""
        return self._labels.rows(self.code)


class Dataset:
    """The rows and classes that a sampler is given. Rows are known by their numbers.

    X is seen in its feature space: the numbers first, scaled if ``TableSampler`` scales them, and then any
    categories as integer codes.

    Attributes
    ----------
    n_rows, n_numbers, n_categories : int
        The number of rows, of numeric columns and of category columns.
    codes : ndarray of shape (n_rows,)
        Each row's class, as a position among the ascending labels.
    groups : list of Group
        The classes that ``sampling_strategy`` targets, by ascending label.
    is_sparse : bool
        Whether `values` gives sparse matrices.

    Examples
    --------
    >>> from resample_fast.extend import Dataset
    >>> data = Dataset.of([[0.0], [1.0], [5.0], [7.0]], [0, 1, 0, 0])
    >>> data.other_class_neighbors(data.minority, k=2).rows
    array([[0, 2]])
    """

    def __init__(
        self, source: RowSource, target: Target, sizes: ClassSizes, sampler: Estimator = None
    ) -> None:
        self._source, self._target, self._sizes, self._sampler = source, target, sizes, sampler
        self._labels, self.codes = target.labels, target.labels.codes
        self.n_rows, self.n_numbers, self.is_sparse = source.n_rows, source.metric.n_numbers, source.is_sparse
        self.n_categories = source.n_columns - self.n_numbers
        self.groups = [self.group(code) for code in sizes]
        self._voters: dict[int, Voters] = {}
        self._foreign: dict[int, ForeignSearch] = {}

    @classmethod
    def of(cls, X: Container, y: Container) -> Self:
        """Wrap a numeric X and its labels, to try the pieces outside a sampler. ``groups`` is empty."""
        source, target = read(X).numeric_rows(), ClassTarget(y)
        check_consistent_length(source.everything, target.labels.codes)
        return cls(source, target, {})

    # Classes and values

    def group(self, code: int) -> Group:
        """The class with this code, whether or not ``sampling_strategy`` targets it."""
        return Group(self._labels, code, self._sizes.get(code, 0))

    @property
    def all_groups(self) -> list[Group]:
        """Every class, by ascending label."""
        return [self.group(code) for code in range(len(self._labels.classes))]

    @property
    def minority(self) -> Group:
        """The smallest class. If several are equally small, it is the one with the lowest label."""
        return self.group(self._labels.minority)

    @property
    def y(self) -> Array:
        """The target's own values."""
        return self._target.values()

    @property
    def label_sets(self) -> SparseMatrix:
        """For a multilabel target: y as a CSR matrix of bools. Do not change it in place."""
        if not isinstance(self._target, MultilabelTarget):
            raise TypeError("label_sets needs a sampler whose target_kind is 'multilabel'.")
        return self._target.label_sets

    def values(self, rows: ArrayLike) -> Matrix:
        """The values of these rows, in the feature space. Do not change them in place."""
        return self._source.take(self._checked(rows))

    def matrix(self, rows: ArrayLike | None = None) -> Matrix:
        """These rows as input for a scikit-learn estimator. None means all rows.

        Categories become one-hot columns, so that the distances are those that our search uses.
        """
        return self._source.matrix(self._source.everything if rows is None else self._checked(rows))

    def labels(self, rows: ArrayLike | None = None) -> Array:
        """The labels that go with `matrix`, for a scikit-learn classifier. None means all rows."""
        return self._labels.for_estimators(slice(None) if rows is None else self._checked(rows))

    def subset(self, rows: ArrayLike) -> "Dataset":
        """A data set of just these rows, numbered from 0 in the order given. Its ``groups`` is empty."""
        numbers = self._checked(rows)
        return self._within(self._source.subset(numbers), numbers)

    def chunks(self, rows: Array, using: Estimator = None) -> list[Array]:
        """Cut the rows into chunks that are each small enough to search for within any memory limit."""
        return [rows[some] for some in self._search(using).chunks(len(rows))]

    # Random numbers

    @cached_property
    def generator(self) -> RandomState:
        """One stream of random numbers for the whole call, from the sampler's ``random_state``."""
        return self.new_generator()

    def new_generator(self) -> RandomState:
        """A stream that starts again from an int seed, as imbalanced-learn's SMOTE does for each class."""
        return generator_for(getattr(self._sampler, "random_state", None))

    # Neighbours

    def neighbors(
        self,
        rows: ArrayLike,
        k: int,
        among: ArrayLike | None = None,
        *,
        include_self: bool = False,
        using: Estimator = None,
    ) -> Neighbors:
        """Find each row's k nearest neighbours.

        Parameters
        ----------
        rows : array-like of int
            The queries.
        k : int
            How many neighbours each gets.
        among : array-like of int or None, default=None
            The distinct rows to choose from. None is all rows, whose index is kept for later calls.
        include_self : bool, default=False
            Whether a row may be its own neighbour.
        using : estimator or None, default=None
            An object with ``kneighbors`` to ask in place of our search.
        """
        queries, search = self._checked(rows), self._search(using)
        points = self._source.everything if among is None else self._ascending(among)
        self._check_k(k, queries, points, include_self)
        if among is None and not include_self:
            found = self._voters_for(using, len(queries)).exact(queries, k)
        else:
            found = search.nearest(queries, points, k, include_self)
        return Neighbors(found.rows, search.squared(found.distances))

    def same_class_neighbors(
        self, group: Group, k: int, rows: ArrayLike | None = None, *, using: Estimator = None
    ) -> Neighbors:
        """Find the k nearest neighbours within a class, for each of its rows or just for ``rows``."""
        check_enough("k", k, group.size - 1, str(group), group.size)
        queries = group.rows if rows is None else self._checked(rows)
        search = self._search(using)
        found = search.nearest(queries, group.rows, k)
        return Neighbors(found.rows, search.squared(found.distances))

    def other_class_neighbors(
        self, group: Group, k: int, rows: ArrayLike | None = None, *, using: Estimator = None
    ) -> Neighbors:
        """Find the k nearest rows of other classes, for each row of a class or just for ``rows``."""
        others = find_rows(self.codes, lambda codes: codes != group.code)
        return self.neighbors(group.rows if rows is None else rows, k, others, using=using)

    def voters(
        self, group: Group, rows: ArrayLike, k: int, at_least: int, *, using: Estimator = None
    ) -> Array:
        """Find neighbours for a vote on rows of one class. This is much faster than `neighbors`.

        If ``at_least`` or more of a row's k nearest neighbours are of other classes, it gets those k. Any
        other row gets k rows that give the same outcome of the vote, but may not be its nearest.
        """
        queries = self._checked(rows)
        self._check_k(k, queries, self._source.everything, False)
        check_arguments("voters", at_least=(at_least, integer(1, k)))
        return self._voters_for(using, len(queries)).for_vote(queries, group.code, k, at_least)

    def farthest_distances(
        self, rows: ArrayLike, k: int, among: ArrayLike, *, using: Estimator = None
    ) -> Array:
        """Each row's k largest distances to the rows ``among``, ascending."""
        queries, points = self._checked(rows), self._ascending(among)
        self._check_k(k, queries, points, True)
        distances: Array = np.sqrt(self._search(using).farthest(queries, points, k))
        return distances

    def _checked(self, rows: ArrayLike, what: str = "rows", ndim: int = 1) -> Array:
        numbers = checked_rows(rows, self.n_rows, what)
        if numbers.ndim != ndim:
            raise ValueError(f"{what} must be row numbers in {ndim} dimensions, not {numbers.ndim}.")
        return numbers

    def _ascending(self, rows: ArrayLike) -> Array:
        numbers = self._checked(rows, "among")
        return numbers if (numbers[1:] > numbers[:-1]).all() else np.unique(numbers)

    def _check_k(self, k: int, queries: Array, points: RowSet, include_self: bool) -> None:
        """A list that cannot be filled would end in a marker that is no row."""
        is_tight = k >= len(points) and not include_self
        available = len(points) - bool(is_tight and np.isin(queries, as_array(points)).any())
        check_enough("k", k, available, "The set to choose from", len(points))

    def _our_search(self, options: Estimator = None) -> Search:
        """With the search options of ``options``, or else of the sampler."""
        options = self._sampler if options is None else options
        title = type(self._sampler).__name__ if getattr(options, "verbose", False) else ""
        threads = thread_count(getattr(options, "n_jobs", None))
        return Search(
            self._source,
            threads,
            title,
            getattr(options, "search", "exact"),
            getattr(options, "metric", "euclidean"),
        )

    def _search(self, using: Estimator = None) -> Search | ForeignSearch:
        if is_our_search(using):
            return self._our_search(using)
        # One for each object, since it remembers which rows the object was last fitted on.
        return self._foreign.setdefault(id(using), ForeignSearch(self._source, using))

    def _voters_for(self, using: Estimator, queries: int) -> Voters:
        if id(using) not in self._voters:
            expected = max(queries, sum(group.size for group in self.groups))
            self._voters[id(using)] = Voters(self._search(using), self._labels, expected)
        return self._voters[id(using)]

    def _within(self, source: RowSource, rows: Array) -> "Dataset":
        """Some of the rows on their own, numbered from 0, as ``source`` holds them."""
        return Dataset(source, Target(Labels(self._labels.classes, self.codes[rows])), {}, self._sampler)
