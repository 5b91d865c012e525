"""Turn a mixed table into numbers that any classifier accepts."""

from collections.abc import Sequence
from itertools import groupby
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import TransformerMixin
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from resample_fast._core.params import COLUMNS, NONE, check_params, integer, one_of
from resample_fast._core.saving import VersionedEstimator
from resample_fast._core.types import Array, Container, Estimator, Label, Table
from resample_fast._data.column_names import note_columns, require_same_columns
from resample_fast._data.columns import Column, Kind
from resample_fast._data.containers import read

__all__ = ["TableEncoder"]

Encoding = Literal["one-hot", "ordinal", "category"]

# Rarer levels share the all-zero code, so that a column of ids cannot exhaust memory.
_MOST_INDICATORS = 32


def _has_sparse_columns(X: Table) -> bool:
    return hasattr(X, "iloc") and all(hasattr(kind, "fill_value") for kind in getattr(X, "dtypes", ()))


def is_sparse(X: Table) -> bool:
    """Whether scikit-learn reads X as a sparse matrix."""
    if _has_sparse_columns(X):
        return all(kind.fill_value == 0 for kind in getattr(X, "dtypes", ()))
    return sparse.issparse(X)


def needs_encoding(X: Table) -> bool:
    """Whether X holds anything but numbers: categories, dates or missing values."""
    if is_sparse(X) or _has_sparse_columns(X):
        return not is_sparse(X)  # scikit-learn refuses another fill value than 0
    return any(c.kind != Kind.NUMBER or c.numbers.missing is not None for c in read(X).columns())


def category_places(X: Table) -> list[int]:
    """Where X has categories or text."""
    columns = read(X).columns()
    if nested := [column.name for column in columns if column.kind == Kind.OTHER]:
        raise ValueError(
            f"Column {nested[0]!r} holds nested values, or others that no classifier takes: drop it."
        )
    return [place for place, column in enumerate(columns) if column.kind in (Kind.CATEGORY, Kind.TEXT)]


def _floats(column: Column) -> Array:
    try:
        values, missing = column.numbers
    except (TypeError, ValueError) as error:
        raise ValueError(f"Column {column.name!r} held numbers or dates when fitting: {error}") from error
    if column.kind == Kind.TIME:  # A file and a frame may store the same moment in different units.
        values = values * (np.timedelta64(1, column.time_unit).astype("m8[ns]").astype(float) / 1e9)  # type: ignore[call-overload]
    return values if missing is None else np.where(missing, np.nan, values)


def _commonest(column: Column, most: int | None) -> list[Label]:
    """In sorted order. Ties go to the lowest level, so that every frame library gives the same columns."""
    codes, levels = column.coded
    counts = np.bincount(codes, minlength=len(levels))[: len(levels)]
    return levels[np.sort(np.argsort(-counts, kind="stable")[:most])].tolist()


def _places_among(column: Column, known: list[Label], missing: int) -> Array:
    """Each row's place among the known levels, or -1."""
    codes, levels = column.coded
    place_of = {level: place for place, level in enumerate(known)}
    return np.array([*(place_of.get(level, -1) for level in levels.tolist()), missing])[codes]


def _one_hot_with_missing(levels: list[Label]) -> Pipeline:
    known = [np.array([*levels, None, np.nan], object)]
    return make_pipeline(
        FunctionTransformer(np.asarray, kw_args={"dtype": object}),
        OrdinalEncoder(categories=known, handle_unknown="use_encoded_value", unknown_value=-1),
        SimpleImputer(strategy="constant", fill_value=len(levels), keep_empty_features=True),
        OneHotEncoder(categories=[list(range(len(levels) + 1))], handle_unknown="ignore"),
    )


class TableEncoder(TransformerMixin, VersionedEstimator):
    """Turn a pandas, Polars or PyArrow table into what a classifier takes.

    Numbers stay as they are, with NaN where they are missing. Dates become seconds since 1970.

    Parameters
    ----------
    encoding : {"one-hot", "ordinal", "category"}, default="one-hot"
        "one-hot" gives a category a column for each level, and one for a missing value.
        "ordinal" suits trees: it numbers the levels in sorted order, with -1 for a missing or new one.
        "category" suits gradient boosting: it gives a pandas frame with category columns.
    categories : list of int or None, default=None
        The places of the columns that are categories. None is those of category or text type.
    max_levels : int or None, default=None
        Only so many of a column's commonest levels are known. None is all of them, or 32 for "one-hot".

    Attributes
    ----------
    levels_ : dict of int to list
        By its place, the levels of each category column.
    dates_ : list of int
        The places of dates and durations.
    n_features_in_, feature_names_in_
        As in scikit-learn's estimators.

    Examples
    --------
    >>> import pandas as pd
    >>> from resample_fast.preprocessing import TableEncoder
    >>> X = pd.DataFrame({"age": [20, None, 60], "town": ["Oslo", "Bern", None]})
    >>> TableEncoder("ordinal").fit_transform(X)
    array([[20.,  1.],
           [nan,  0.],
           [60., -1.]])
    """

    _parameter_rules = {
        "encoding": one_of("one-hot", "ordinal", "category"),
        "max_levels": integer(1) | NONE,
        "categories": COLUMNS | NONE,
    }

    def __init__(
        self,
        encoding: Encoding = "one-hot",
        categories: Sequence[int] | None = None,
        max_levels: int | None = None,
    ) -> None:
        self.encoding = encoding
        self.categories = categories
        self.max_levels = max_levels

    def fit(self, X: Table, y: Container | None = None) -> Self:
        """Learn the levels."""
        return self._fit(self._columns(X, reset=True), X)

    def transform(self, X: Table) -> Table:
        """Encode a table with the same columns."""
        check_is_fitted(self)
        return self._encoded(self._columns(X, reset=False))

    def fit_transform(self, X: Table, y: Container | None = None) -> Table:
        """Learn the levels and encode the table, which is read only once."""
        columns = self._columns(X, reset=True)
        return self._fit(columns, X)._encoded(columns)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        """The names of the output's columns."""
        check_is_fitted(self)
        given = getattr(self, "feature_names_in_", None) if input_features is None else input_features
        names: list[str] = []
        for place in range(self.n_features_in_):
            name = f"x{place}" if given is None else str(np.asarray(given)[place])
            is_spread = place in self.levels_ and self.encoding == "one-hot"
            names += [f"{name}_{level}" for level in (*self.levels_[place], None)] if is_spread else [name]
        return np.array(names, object)

    def _columns(self, X: Table, reset: bool) -> list[Column]:
        data = read(X)
        if len(data.shape) != 2:
            raise ValueError(f"X must have rows and columns, but has shape {data.shape}. Reshape your data.")
        (note_columns if reset else require_same_columns)(self, data)
        return data.columns()

    def _fit(self, columns: list[Column], X: Table) -> Self:
        check_params(self)
        most = self.max_levels or (_MOST_INDICATORS if self.encoding == "one-hot" else None)
        places = category_places(X) if self.categories is None else self.categories
        self.levels_ = {place: _commonest(columns[place], most) for place in places}
        self.dates_ = [place for place, column in enumerate(columns) if column.kind == Kind.TIME]
        return self

    def _encoded(self, columns: list[Column]) -> Table:
        encoded: list[Array] = []
        for place, column in enumerate(columns):
            if (levels := self.levels_.get(place)) is None:
                encoded.append(_floats(column))
            elif self.encoding != "one-hot":
                encoded.append(_places_among(column, levels, missing=-1))
            else:
                places = _places_among(column, levels, missing=len(levels))
                encoded += [places == one for one in range(len(levels) + 1)]
        if self.encoding != "category":
            return np.array(encoded, dtype=np.float64).T
        import pandas as pd

        for place, levels in self.levels_.items():
            encoded[place] = pd.Categorical.from_codes(encoded[place], pd.Index(levels))
        return pd.DataFrame(dict(zip(self.get_feature_names_out(), encoded, strict=True)))

    def to_sklearn(self) -> ColumnTransformer:
        """A fitted transformer of scikit-learn's own classes that gives the same array. It needs pandas."""
        import pandas as pd

        check_is_fitted(self)
        if self.dates_ or self.encoding == "category":
            raise TypeError(
                "scikit-learn has no equivalent of TableEncoder for dates, or for text that becomes category "
                "columns. Turn dates into numbers and text into categories before you fit."
            )
        steps, places = [], range(self.n_features_in_)
        # A step for each run of like columns keeps their order.
        for is_category, run in (
            (kind, list(some)) for kind, some in groupby(places, self.levels_.__contains__)
        ):
            levels = [self.levels_[place] for place in run] if is_category else None
            steps.append((f"from {run[0]}", "passthrough" if levels is None else self._coder(levels), run))
        example = pd.DataFrame({place: (self.levels_.get(place) or [0.0])[:1] for place in places})
        example.columns = getattr(self, "feature_names_in_", places)
        return ColumnTransformer(steps, sparse_threshold=0).fit(example)

    def _coder(self, levels: list[list[Label]]) -> Estimator:
        if self.encoding == "ordinal":
            return OrdinalEncoder(
                categories=[one or [0.0] for one in levels],
                handle_unknown="use_encoded_value",
                unknown_value=-1,
            )
        # Libraries mark a missing value by None or by NaN, and both must get the column's last indicator.
        return ColumnTransformer(
            [(str(place), _one_hot_with_missing(one), [place]) for place, one in enumerate(levels)],
            sparse_threshold=0,
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags


def make_encoder(X: Table) -> Pipeline:
    """An unfitted transformer from tables like X to arrays of floats without NaN."""
    # A column of objects may look like another kind in one fold, so the whole of it decides.
    return make_pipeline(
        TableEncoder(categories=category_places(X)),
        SimpleImputer(add_indicator=True, keep_empty_features=True),
    )
