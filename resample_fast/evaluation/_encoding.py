"""Turn a mixed table into numbers that any classifier accepts."""

from typing import Any, Self

import narwhals as nw
import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline

# Rarer levels share the all-zero code, so that a column of IDs cannot exhaust memory.
_MAX_LEVELS = 32


def as_frame(X: Any) -> nw.DataFrame[Any] | None:
    frame = nw.from_native(X, eager_only=True, pass_through=True)
    return frame if isinstance(frame, nw.DataFrame) else None


def _numbers(column: nw.Series[Any]) -> np.ndarray | None:
    """The column as floats with NaN for missing, or None if it holds categories."""
    if column.dtype.is_nested():
        raise ValueError(f"Column {column.name!r} holds nested values, which no classifier takes: drop it.")
    if column.dtype == nw.Duration:
        column = column.dt.total_milliseconds()
    elif column.dtype in (nw.Date, nw.Datetime):
        column = column.dt.timestamp("ms")
    elif not (column.dtype.is_numeric() or column.dtype == nw.Boolean):
        return None
    if column.dtype.is_integer():  # Arrow refuses to round those beyond 2**53
        return np.where(column.is_null().to_numpy(), np.nan, column.fill_null(0).to_numpy())
    return column.cast(nw.Float64).to_numpy()


def needs_encoding(X: Any) -> bool:
    """Whether X holds anything but numbers: categories, dates or missing values."""
    frame = as_frame(X)
    if frame is None:
        return not sparse.issparse(X) and bool(np.isnan(X).any())
    return not all(
        column.dtype.is_numeric() and not np.isnan(np.asarray(_numbers(column))).any()
        for column in frame.iter_columns()
    )


class TableEncoder(TransformerMixin, BaseEstimator):
    """Numbers and dates become floats; a category column becomes indicators of its commonest levels."""

    def fit(self, X: Any, y: Any = None) -> Self:
        self.levels_ = {
            column.name: self._commonest(column.cast(nw.String))
            for column in nw.from_native(X, eager_only=True).iter_columns()
            if _numbers(column) is None
        }
        return self

    def transform(self, X: Any) -> np.ndarray:
        encoded = []
        for column in nw.from_native(X, eager_only=True).iter_columns():
            if column.name in self.levels_:
                text = column.cast(nw.String)
                encoded += [
                    (text == level).fill_null(False).to_numpy() for level in self.levels_[column.name]
                ]
                encoded.append(column.is_null().to_numpy())
            else:
                encoded.append(np.asarray(_numbers(column)))
        return np.array(encoded, dtype=np.float64).T

    @staticmethod
    def _commonest(text: nw.Series[Any]) -> list[str]:
        counts = text.alias("level").drop_nulls().value_counts(name="count")
        # Ties go by name, so that every frame library gives the same columns.
        return counts.sort("count", "level", descending=[True, False])["level"].head(_MAX_LEVELS).to_list()


def make_encoder(X: Any) -> Pipeline:
    """An unfitted transformer from tables like X to complete arrays of floats."""
    imputer = SimpleImputer(add_indicator=True, keep_empty_features=True)
    return make_pipeline(imputer) if as_frame(X) is None else make_pipeline(TableEncoder(), imputer)
