"""SMOTE for categories: SMOTENC for mixed columns, SMOTEN for categories alone."""

import warnings
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from importlib.util import find_spec
from typing import Literal

import numpy as np
from numpy.random import RandomState
from sklearn.base import clone
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import Tags

from resample_fast._core.docs import shared_entries
from resample_fast._core.matrices import as_dense
from resample_fast._core.needs import IN_MEMORY, Needs
from resample_fast._core.params import COLUMNS, NONE, has_methods, one_of
from resample_fast._core.routes import Distance, Route
from resample_fast._core.types import (
    Array,
    ColumnList,
    Estimator,
    Label,
    NeighborsLike,
    RandomStateLike,
    SamplingStrategy,
    Table,
)
from resample_fast._data.checks import checked_numbers
from resample_fast._data.columns import Column, Kind
from resample_fast._data.containers import Data
from resample_fast._data.containers.arrays import SparseData
from resample_fast._data.feature_space import FeatureSpace, common_dtype
from resample_fast._data.roles import column_places
from resample_fast._data.row_sources import DenseRows, RowSource
from resample_fast._plan.drawn_parts import DrawnPart
from resample_fast._plan.parts import Part
from resample_fast._plan.row_sets import narrowed
from resample_fast._plan.streams import shuffle
from resample_fast.extend import Dataset, Group, repeat, smote, take_categories
from resample_fast.kernels.values import Metric
from resample_fast.neighbors._options import is_our_search
from resample_fast.neighbors._votes import commonest_places, first_drawn
from resample_fast.over_sampling._random import deviations
from resample_fast.over_sampling._smote import SMOTE
from resample_fast.over_sampling._value_differences import ValueDifferences


class CategoricalSMOTE(SMOTE):
    _parameter_rules = {
        **SMOTE._parameter_rules,
        "categorical_encoder": has_methods("fit_transform", "inverse_transform") | NONE,
    }
    _takes_windows = False
    categorical_encoder: Estimator | None

    @abstractmethod
    def _default_encoder(self) -> Estimator: ...

    @cached_property
    def categorical_encoder_(self) -> Estimator:
        """The search needs no encoder, so the default one is fitted only if it is asked for."""
        if not hasattr(self, "_levels"):
            raise AttributeError("categorical_encoder_ exists once the sampler itself has read a table.")
        longest = max(map(len, self._levels))
        examples = [np.resize(levels.astype(object), longest) for levels in self._levels]
        return self._default_encoder().fit(self._for_encoder(examples))

    def _for_encoder(self, columns: list[Array]) -> Table:
        """With their names, if they have any, since the encoder reports them and may choose by them."""
        names = getattr(self, "feature_names_in_", None)
        if names is None or find_spec("pandas") is None:
            return np.stack(columns, 1)
        import pandas as pd

        return pd.DataFrame(
            np.stack(columns, 1),
            columns=names[getattr(self, "categorical_features_", slice(None))],
            dtype=object,
        )

    def _encode(self, columns: Sequence[Column], space: FeatureSpace) -> tuple[FeatureSpace, int | None]:
        """The space with the order of the levels, which breaks ties; and the width of a given encoder."""
        self.__dict__.pop("categorical_encoder_", None)
        if nested := [column.name for column in columns if column.kind == Kind.OTHER]:
            raise ValueError(f"column {nested[0]!r} holds {Kind.OTHER} values, which cannot be categories.")
        codes = [column.coded[0] for column in columns]
        self._levels = [
            np.append(named.astype(object), np.nan) if held.max() == len(named) else named
            for held, named in (column.coded for column in columns)
        ]
        if self.categorical_encoder is None:
            return replace(space, code_dtype=common_dtype(column.dtype for column in codes)), None
        self.categorical_encoder_ = encoder = clone(self.categorical_encoder)
        levels = [named.astype(object) for named in self._levels]
        encoded = encoder.fit_transform(self._for_encoder([v[c] for v, c in zip(levels, codes, strict=True)]))
        orders = {}
        for place, own, ordered in zip(space.categories, levels, encoder.categories_, strict=True):
            ranks = {level: rank for rank, level in enumerate(ordered.tolist())}
            orders[place] = np.array([ranks.get(level, len(ranks) + j) for j, level in enumerate(own)])
        return replace(space, code_dtype=np.dtype(np.int64), level_orders=orders), encoded.shape[1]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        return tags


@shared_entries
class SMOTENC(CategoricalSMOTE):
    """SMOTE for tables of numbers and categories (Chawla et al., 2002).

    Each differing category adds the squared median of the class's standard deviations to a squared
    distance. A new row takes each category from the vote of its source's neighbours.

    Parameters
    ----------
    categorical_features : "auto", or list of int, str or bool
        The category columns, by place, name or mask. "auto" takes a frame's category and string columns.
    categorical_encoder : estimator or None, default=None
        A one-hot encoder that keeps every level. Only its order of levels matters, for tied votes.
    {over_strategy}
    {random_state}
    {k_neighbors}
    {search_options}

    Attributes
    ----------
    categorical_features_, continuous_features_ : ndarray of int
        The places of the category columns and of the others.
    median_std_ : dict of float
        For each grown class, the median standard deviation of its numbers.
    categorical_encoder_ : estimator
        The fitted encoder.
    nn_k_ : estimator
        The neighbours object for ``k_neighbors``.
    {fitted}

    Examples
    --------
    >>> from resample_fast.over_sampling import SMOTENC
    >>> X = [[0.0, "a"], [1.0, "a"], [2.0, "a"], [8.0, "b"], [9.0, "b"]]
    >>> SMOTENC([1], k_neighbors=1, random_state=0).fit_resample(X, [0, 0, 0, 1, 1])[0][-1][1]
    'b'
    """

    _parameter_rules = {**CategoricalSMOTE._parameter_rules, "categorical_features": one_of("auto") | COLUMNS}
    _remedy_for_text = "list it in categorical_features"

    def __init__(
        self,
        categorical_features: ColumnList,
        *,
        categorical_encoder: Estimator | None = None,
        sampling_strategy: SamplingStrategy = "auto",
        random_state: RandomStateLike = None,
        k_neighbors: NeighborsLike | Literal["auto"] = 5,
        metric: Distance = "euclidean",
        n_jobs: int | None = None,
        search: Route = "exact",
        verbose: bool = False,
    ) -> None:
        super().__init__(
            sampling_strategy=sampling_strategy, random_state=random_state, k_neighbors=k_neighbors
        )
        self.categorical_features = categorical_features
        self.categorical_encoder = categorical_encoder
        self.metric, self.n_jobs, self.search, self.verbose = metric, n_jobs, search, verbose

    @property
    def needs(self) -> Needs:
        listed = self.categorical_features if COLUMNS.accepts(self.categorical_features) else ()
        return replace(IN_MEMORY, categories=listed)

    def _category_places(self, data: Data) -> list[int]:
        if not isinstance(self.categorical_features, str):
            return column_places(self.categorical_features, data.names, data.shape[1], "categorical_features")
        if not data.is_frame:
            raise ValueError(
                "With categorical_features='auto', the input data should be a pandas.DataFrame, "
                "or a Polars or "
                "Arrow table. For an array, list the columns."
            )
        return [
            place for place, column in enumerate(data.columns()) if column.kind in (Kind.CATEGORY, Kind.TEXT)
        ]

    def _default_encoder(self) -> Estimator:
        from sklearn.preprocessing import OneHotEncoder

        return OneHotEncoder(handle_unknown="ignore")

    def _feature_space(self, data: Data) -> FeatureSpace:
        places, self.n_features_ = self._category_places(data), data.shape[1]
        _check_mixed(data.shape[1] - len(places), len(places))
        self.categorical_features_ = np.array(places)
        self.continuous_features_ = np.setdiff1d(np.arange(data.shape[1]), places)
        numbers = self.continuous_features_.tolist()
        with self._suggesting_remedy():
            if isinstance(data, SparseData):
                dtype = data.numeric_space().number_dtype
            else:
                dtype = common_dtype(checked_numbers(data.column(place)).values.dtype for place in numbers)
        space, width = self._encode(list(map(data.column, places)), FeatureSpace(numbers, places, dtype))
        if width and width != (levels := sum(map(len, self.categorical_encoder_.categories_))):
            raise ValueError(
                "SMOTENC requires a one-hot encoding with one column per category, "
                "but categorical_encoder makes "
                f"{width} columns of {levels} levels: let it drop and merge none."
            )
        return space

    def plan(self, data: Dataset) -> Iterator[Part]:
        _check_mixed(data.n_numbers, data.n_categories)
        self.median_std_: dict[Label, float] = {}
        return super().plan(data)

    def make_rows(self, data: Dataset, group: Group) -> Part:
        source, places = data._source.subset(group.rows), np.arange(group.size)
        values, n_numbers = source.take(source.everything), data.n_numbers
        self.median_std_[group.label] = spread = float(np.median(deviations(values[:, :n_numbers])))
        if spread or data.is_sparse:
            source = source.with_metric(Metric(n_numbers, spread**2))
        else:  # categories weigh nothing, and leaving them out spares the search a mass of ties
            source = DenseRows(values[:, :n_numbers])
        k = self._k(self.nn_k_, group)
        neighbors = data._within(source, group.rows).neighbors(places, k, using=self.nn_k_).rows
        part = smote(data, group.rows, group.rows[neighbors], group.count, generator=data.new_generator())

        assert isinstance(part, DrawnPart)
        generator, seeds = data.new_generator(), part.seed_places(slice(0, group.count))
        codes = as_dense(values[:, n_numbers:])
        rows = narrowed(group.rows)
        donors = np.empty((group.count, data.n_categories), rows.dtype)
        for column, levels in enumerate(codes.T):
            donors[:, column] = rows[_elected(levels.astype(np.int64), neighbors, seeds, generator)]
        return take_categories(data, part, donors)


def _check_mixed(numbers: int, categories: int) -> None:
    if numbers == 0:
        raise ValueError(
            "SMOTE-NC is not designed to work only with categorical features, "
            f"and X's {categories} feature(s) are all categories: use SMOTEN."
        )
    if categories == 0:
        raise ValueError("SMOTE-NC is not designed to work only with numerical features: use SMOTE.")


def _elected(codes: Array, neighbors: Array, seeds: Array, generator: RandomState) -> Array:
    """For each new row, a neighbour of its seed that has their commonest level. A shuffle breaks ties."""
    by_level = np.sort(codes[neighbors] * len(codes) + neighbors, axis=1)
    levels, neighbors = np.divmod(by_level, len(codes))
    is_first = np.ones(levels.shape, bool)
    is_first[:, 1:] = levels[:, 1:] != levels[:, :-1]
    starts = np.flatnonzero(is_first)
    votes, voters = np.diff(starts, append=levels.size), starts // levels.shape[1]
    leads = votes == np.maximum.reduceat(votes, np.flatnonzero(starts % levels.shape[1] == 0))[voters]
    leaders, tied = neighbors.ravel()[starts[leads]], np.bincount(voters[leads])
    entries = tied[seeds]
    narrow = np.int32 if entries.sum() < 2**31 else np.int64
    shuffled = shuffle(generator, np.arange(entries.sum(), dtype=narrow))
    winners = first_drawn(shuffled, np.repeat(np.arange(len(seeds), dtype=narrow), entries), len(seeds))
    return leaders[(np.cumsum(tied) - tied)[seeds] + winners - (np.cumsum(entries) - entries)]


@shared_entries
class SMOTEN(CategoricalSMOTE):
    """SMOTE for categories alone (Chawla et al., 2002).

    Rows are compared by the value difference metric. A new row has, in each column, the commonest level
    among a random row and its neighbours. With ``metric="cosine"``, rows are compared by the angle between
    their one-hot codes instead, which counts the columns that differ.

    Parameters
    ----------
    categorical_encoder : estimator or None, default=None
        An ordinal encoder. Only its order of levels matters: a tied vote goes to the first.
    {over_strategy}
    {random_state}
    {k_neighbors}
    {search_options}

    Attributes
    ----------
    categorical_encoder_ : estimator
        The fitted encoder.
    nn_k_ : estimator
        The neighbours object for ``k_neighbors``.
    {fitted}

    Examples
    --------
    >>> from resample_fast.over_sampling import SMOTEN
    >>> X = [["a"], ["a"], ["b"], ["c"], ["c"]]
    >>> SMOTEN(k_neighbors=1, random_state=0).fit_resample(X, [0, 0, 0, 1, 1])[0][-1]
    ['c']
    """

    needs = replace(IN_MEMORY, categories="all")

    def __init__(
        self,
        categorical_encoder: Estimator | None = None,
        *,
        sampling_strategy: SamplingStrategy = "auto",
        random_state: RandomStateLike = None,
        k_neighbors: NeighborsLike | Literal["auto"] = 5,
        metric: Distance = "euclidean",
        n_jobs: int | None = None,
        search: Route = "exact",
        verbose: bool = False,
    ) -> None:
        super().__init__(
            sampling_strategy=sampling_strategy, random_state=random_state, k_neighbors=k_neighbors
        )
        self.categorical_encoder = categorical_encoder
        self.metric, self.n_jobs, self.search, self.verbose = metric, n_jobs, search, verbose

    def _default_encoder(self) -> Estimator:
        from sklearn.preprocessing import OrdinalEncoder

        return OrdinalEncoder(dtype=np.int32, encoded_missing_value=-1)

    def _feature_space(self, data: Data) -> FeatureSpace:
        if isinstance(data, SparseData):
            warnings.warn(
                "SMOTEN on a sparse matrix is not really efficient: each zero is a level like any other.",
                DataConversionWarning,
                stacklevel=2,
            )
        return self._encode(data.columns(), FeatureSpace((), range(data.shape[1]), np.dtype(np.float32)))[0]

    def plan(self, data: Dataset) -> Iterator[Part]:
        if data.n_numbers:
            raise ValueError(
                "SMOTEN needs every column to be a category: use SMOTE or SMOTENC for this table."
            )
        codes = np.ascontiguousarray(data._source.take(range(data.n_rows)).T, np.int64)
        self._work = codes, ValueDifferences(codes, data._labels)
        try:
            yield from super().plan(data)
        finally:
            del self._work  # it holds X's values, which a fitted sampler must not

    def make_rows(self, data: Dataset, group: Group) -> Part:
        k, places, (codes, differences) = self._k(self.nn_k_, group), np.arange(group.size), self._work
        if not is_our_search(self.nn_k_):
            source: RowSource = DenseRows(differences.between(group.rows, group.rows))
            self.nn_k_.set_params(metric="precomputed")
        elif self.nn_k_.metric == "cosine":
            source = DenseRows(codes[:, group.rows].T, Metric(0, 1.0))
        else:
            source = differences.source(group.rows)
        neighbors = data._within(source, group.rows).neighbors(places, k, using=self.nn_k_).rows
        voters = group.rows[np.column_stack([places, neighbors])]
        donors = np.empty((group.size, len(codes)), np.int64)
        for column, levels in enumerate(codes):
            donors[:, column] = voters[places, commonest_places(levels[voters])]
        copies = repeat(data, group.rows, group.count, generator=data.new_generator())
        return take_categories(data, copies, donors, by_seed=True)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True  # a missing value is a level like any other
        return tags
