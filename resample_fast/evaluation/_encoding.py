"""Turn a mixed table into numbers that any classifier accepts."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline

from resample_fast._core.types import Container, Table
from resample_fast._data.columns import Column, Kind
from resample_fast._data.containers import read

# Rarer levels share the all-zero code, so that a column of IDs cannot exhaust memory.
_MAX_LEVELS = 32


def _has_sparse_columns(X: Any) -> bool:
    return hasattr(X, "iloc") and all(hasattr(kind, "fill_value") for kind in X.dtypes)


def is_sparse(X: Any) -> bool:
    """Whether scikit-learn reads X as a sparse matrix."""
    return sparse.issparse(X) or (_has_sparse_columns(X) and all(kind.fill_value == 0 for kind in X.dtypes))


def needs_encoding(X: Table) -> bool:
    """Whether X holds anything but numbers: categories, dates or missing values."""
    if is_sparse(X) or _has_sparse_columns(X):
        return not is_sparse(X)  # scikit-learn refuses another fill value than 0
    return any(c.kind != Kind.NUMBER or c.numbers.missing is not None for c in read(X).columns())


def _floats(column: Column) -> np.ndarray:
    values, missing = column.numbers
    return values if missing is None else np.where(missing, np.nan, values)


def _commonest(column: Column) -> list[Any]:
    """Ties go to the lowest level, so that every frame library gives the same columns."""
    codes, levels = column.coded
    counts = np.bincount(codes, minlength=len(levels))[: len(levels)]
    return levels[np.argsort(-counts, kind="stable")[:_MAX_LEVELS]].tolist()


def _indicators(column: Column, wanted: list[Any]) -> list[np.ndarray]:
    """One for each wanted level, and one for a missing value."""
    codes, levels = column.coded
    code_of = {level: code for code, level in enumerate(levels.tolist())}
    return [*(codes == code_of.get(level, -1) for level in wanted), codes == len(levels)]


class TableEncoder(TransformerMixin, BaseEstimator):
    """Numbers and dates become floats; each of the ``categories``, indicators of its commonest levels."""

    def __init__(self, categories: Sequence[int]) -> None:
        self.categories = categories

    def fit(self, X: Table, y: Container | None = None) -> Self:
        columns = read(X).columns()
        self.levels_ = {place: _commonest(columns[place]) for place in self.categories}
        return self

    def transform(self, X: Table) -> np.ndarray:
        encoded = []
        for place, column in enumerate(read(X).columns()):
            encoded += (
                _indicators(column, self.levels_[place]) if place in self.levels_ else [_floats(column)]
            )
        return np.array(encoded, dtype=np.float64).T


def make_encoder(X: Table) -> Pipeline:
    """An unfitted transformer from tables like X to complete arrays of floats."""
    # A column of objects may look like another kind in one fold, so the whole of it decides.
    categories = []
    for place, column in enumerate(read(X).columns()):
        if column.kind == Kind.OTHER:
            raise ValueError(
                f"Column {column.name!r} holds nested values, or others that no classifier takes: drop it."
            )
        if column.kind in (Kind.CATEGORY, Kind.TEXT):
            categories.append(place)
    return make_pipeline(
        TableEncoder(categories), SimpleImputer(add_indicator=True, keep_empty_features=True)
    )
