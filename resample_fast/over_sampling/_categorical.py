"""SMOTE for categories: SMOTENC for mixed columns, SMOTEN for categories alone."""

import warnings
from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import RandomState
from sklearn.base import clone
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import Tags

from .._containers import Data
from .._containers.arrays import SparseData
from .._containers.columns import Column, Kind
from .._containers.layout import Layout, column_places, numeric_layout
from .._docs import shared_entries
from .._draws import generator_for, shuffle
from .._labels import Labels
from .._params import COLUMNS, NONE, has_methods, one_of
from .._plan import Part, Plan
from .._rows import DenseRows, RowSource
from .._search.search import Search
from ..base import Targets
from ..kernels.distance import Metric
from ..kernels.jit import Array
from ..kernels.neighborhoods import commonest_places, first_drawn
from ._parts import Voted
from ._random import deviations
from ._smote import SMOTE


class CategoricalSMOTE(SMOTE):
    _parameter_rules = {
        **SMOTE._parameter_rules,
        "categorical_encoder": has_methods("fit_transform", "inverse_transform") | NONE,
    }
    categorical_encoder: Any

    @abstractmethod
    def _default_encoder(self) -> Any: ...

    @cached_property
    def categorical_encoder_(self) -> Any:
        """The search needs no encoder, so the default one is fitted only if it is asked for."""
        if not hasattr(self, "_levels"):
            raise AttributeError("categorical_encoder_ exists once the sampler itself has read a table.")
        longest = max(map(len, self._levels))
        return self._default_encoder().fit(
            np.stack([np.resize(v.astype(object), longest) for v in self._levels], 1)
        )

    def _encode(self, columns: Sequence[Column]) -> tuple[list[Array], int | None]:
        """Each column's codes, whose order breaks ties; and the width that a given encoder makes of them."""
        self.__dict__.pop("categorical_encoder_", None)
        if nested := [column.name for column in columns if column.kind == Kind.OTHER]:
            raise ValueError(f"column {nested[0]!r} holds {Kind.OTHER} values, which cannot be categories.")
        codes = [column.coded[0] for column in columns]
        self._levels = [
            np.append(named.astype(object), np.nan) if held.max() == len(named) else named
            for held, named in (column.coded for column in columns)
        ]
        if self.categorical_encoder is None:
            return codes, None
        self.categorical_encoder_ = encoder = clone(self.categorical_encoder)
        levels = [named.astype(object) for named in self._levels]
        encoded = encoder.fit_transform(np.stack([v[c] for v, c in zip(levels, codes, strict=True)], 1))
        for i, ordered in enumerate(encoder.categories_):
            places = {level: place for place, level in enumerate(ordered.tolist())}
            codes[i] = np.array([places.get(v, len(places) + j) for j, v in enumerate(levels[i])])[codes[i]]
        return codes, encoded.shape[1]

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
        categorical_features: Any,
        *,
        categorical_encoder: Any = None,
        sampling_strategy: Any = "auto",
        random_state: Any = None,
        k_neighbors: Any = 5,
        n_jobs: int | None = None,
        search: str = "exact",
        verbose: bool = False,
    ) -> None:
        super().__init__(
            sampling_strategy=sampling_strategy, random_state=random_state, k_neighbors=k_neighbors
        )
        self.categorical_features = categorical_features
        self.categorical_encoder = categorical_encoder
        self.n_jobs, self.search, self.verbose = n_jobs, search, verbose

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

    def _default_encoder(self) -> Any:
        from sklearn.preprocessing import OneHotEncoder

        return OneHotEncoder(handle_unknown="ignore")

    def _read_rows(self, data: Data) -> RowSource:
        places, self.n_features_ = self._category_places(data), data.shape[1]
        _check_mixed(data.shape[1] - len(places), len(places))
        self.categorical_features_ = np.array(places)
        self.continuous_features_ = np.setdiff1d(np.arange(data.shape[1]), places)
        with self._suggesting_remedy():
            if isinstance(data, SparseData):
                layout = Layout(self.continuous_features_.tolist(), places, data.numeric_rows(1).dtype)
                categories = [data.column(place) for place in places]
            else:
                layout, categories = (
                    numeric_layout(data.columns(), places),
                    [data.columns()[p] for p in places],
                )
        layout.codes, width = self._encode(categories)
        if width and width != (levels := sum(map(len, self.categorical_encoder_.categories_))):
            raise ValueError(
                "SMOTENC requires a one-hot encoding with one column per category, "
                "but categorical_encoder makes "
                f"{width} columns of {levels} levels: let it drop and merge none."
            )
        return data.rows_for(layout, self._threads())

    def _plan(self, rows: RowSource, labels: Labels, targets: Targets) -> Plan:
        _check_mixed(rows.metric.numeric, rows.n_columns - rows.metric.numeric)
        self.median_std_: dict[Any, float] = {}
        return super()._plan(rows, labels, targets)

    def _grow(self, rows: RowSource, labels: Labels, code: int, count: int) -> Part:
        members, numeric = labels.rows(code), rows.metric.numeric
        own, places = rows.subset(members), np.arange(len(members))
        self.median_std_[labels.classes[code]] = spread = float(np.median(deviations(own, places)))
        values = own.take(own.everything)
        # Where categories weigh nothing, leaving them out spares the search a mass of ties.
        space = (
            own.with_metric(Metric(numeric, spread**2))
            if spread or own.is_sparse
            else DenseRows(values[:, :numeric])
        )
        mates = (
            self._search_with(self.nn_k_, space)
            .nearest(places, places, self._k(self.nn_k_, labels, code))
            .rows
        )
        part = self._draw(rows, members, members[mates], count)
        generator, origins = generator_for(self.random_state), part.origin_places(slice(0, count))
        codes = values[:, numeric:].toarray() if own.is_sparse else values[:, numeric:]
        donors = [_elected(column.astype(np.int64), mates, origins, generator) for column in codes.T]
        part.donors = members[np.stack(donors, axis=1)].astype(np.min_scalar_type(-rows.n_rows))
        return part


def _check_mixed(numbers: int, categories: int) -> None:
    if numbers == 0:
        raise ValueError(
            "SMOTE-NC is not designed to work only with categorical features, "
            f"and X's {categories} feature(s) are all categories: use SMOTEN."
        )
    if categories == 0:
        raise ValueError("SMOTE-NC is not designed to work only with numerical features: use SMOTE.")


def _elected(codes: Array, mates: Array, origins: Array, generator: RandomState) -> Array:
    """For each new row, a mate of its origin with their commonest level. One shuffle breaks all ties."""
    by_level = np.sort(codes[mates] * len(codes) + mates, axis=1)
    levels, mates = np.divmod(by_level, len(codes))
    is_first = np.ones(levels.shape, bool)
    is_first[:, 1:] = levels[:, 1:] != levels[:, :-1]
    starts = np.flatnonzero(is_first)
    votes, voters = np.diff(starts, append=levels.size), starts // levels.shape[1]
    leads = votes == np.maximum.reduceat(votes, np.flatnonzero(starts % levels.shape[1] == 0))[voters]
    leaders, tied = mates.ravel()[starts[leads]], np.bincount(voters[leads])
    entries = tied[origins]
    winners = np.empty(len(origins), np.int64)
    narrow = np.int32 if entries.sum() < 2**31 else np.int64
    shuffled = shuffle(generator, np.arange(entries.sum(), dtype=narrow))
    first_drawn(shuffled, np.repeat(np.arange(len(origins), dtype=narrow), entries), winners)
    return leaders[(np.cumsum(tied) - tied)[origins] + winners - (np.cumsum(entries) - entries)]


@shared_entries
class SMOTEN(CategoricalSMOTE):
    """SMOTE for categories alone (Chawla et al., 2002).

    Rows are compared by the value difference metric. A new row has, in each column, the commonest level
    among a random row and its neighbours.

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

    def __init__(
        self,
        categorical_encoder: Any = None,
        *,
        sampling_strategy: Any = "auto",
        random_state: Any = None,
        k_neighbors: Any = 5,
        n_jobs: int | None = None,
        search: str = "exact",
        verbose: bool = False,
    ) -> None:
        super().__init__(
            sampling_strategy=sampling_strategy, random_state=random_state, k_neighbors=k_neighbors
        )
        self.categorical_encoder = categorical_encoder
        self.n_jobs, self.search, self.verbose = n_jobs, search, verbose

    def _default_encoder(self) -> Any:
        from sklearn.preprocessing import OrdinalEncoder

        return OrdinalEncoder(dtype=np.int32, encoded_missing_value=-1)

    def _read_rows(self, data: Data) -> RowSource:
        if isinstance(data, SparseData):
            warnings.warn(
                "SMOTEN on a sparse matrix is not really efficient: each zero is a level like any other.",
                DataConversionWarning,
                stacklevel=2,
            )
        layout = Layout([], list(range(data.shape[1])), np.dtype(np.float32))
        layout.codes, _ = self._encode(data.columns())
        return Data.rows_for(data, layout, self._threads())

    def _plan(self, rows: RowSource, labels: Labels, targets: Targets) -> Plan:
        if rows.metric.numeric:
            raise ValueError(
                "SMOTEN needs every column to be a category: use SMOTE or SMOTENC for this table."
            )
        return super()._plan(rows, labels, targets)

    def _grow(self, rows: RowSource, labels: Labels, code: int, count: int) -> Part:
        members, k = labels.rows(code), self._k(self.nn_k_, labels, code)
        codes = np.ascontiguousarray(rows.take(rows.everything).T, np.int64)
        space, places = _value_differences(codes, labels, members), np.arange(len(members))
        search = self._search_with(self.nn_k_, space)
        if not isinstance(search, Search):
            distances = DenseRows(self._native_search(space).between(places, places))
            search = self._search_with(self.nn_k_.set_params(metric="precomputed"), distances)
        voters = members[np.column_stack([places, search.nearest(places, places, k).rows])]
        donors, winners = np.empty((len(members), len(codes)), np.int64), np.empty(len(members), np.int64)
        for column, levels in enumerate(codes):
            commonest_places(levels[voters], winners)
            donors[:, column] = voters[places, winners]
        return Voted(members, count, generator_for(self.random_state), rows.in_memory, donors)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True  # a level like any other
        return tags


def _value_differences(codes: Array, labels: Labels, members: Array) -> RowSource:
    """These rows with each level replaced by its distribution over the classes."""
    classes, shares = len(labels.classes), []
    for levels in codes:
        counts = np.bincount(levels * classes + labels.codes, minlength=(levels.max() + 1) * classes)
        counts = counts.reshape(-1, classes)[levels[members]]
        shares.append(counts / counts.sum(axis=1, keepdims=True))
    if classes == 2:  # one share fixes the other, which makes the metric Euclidean
        return DenseRows(2 * np.column_stack([share[:, 0] for share in shares]))
    return DenseRows(np.hstack(shares), Metric(len(codes) * classes, group=classes))
