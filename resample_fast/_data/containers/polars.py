"""Polars frames and series."""

from typing import Any

import polars as pl

from resample_fast._core.types import Array, Container
from resample_fast._data.containers.chunked import ChunkedData
from resample_fast._data.containers.data import RowLabels
from resample_fast._data.feature_space import FeatureSpace
from resample_fast._plan.plan import Plan

_INTEGERS = (pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64)
_IN_NUMPY = {pl.Boolean, pl.Float32, pl.Float64, *_INTEGERS}


class PolarsData(ChunkedData):
    def __init__(self, table: Any) -> None:
        self._table, self.shape = table, table.shape
        is_series = isinstance(table, pl.Series)
        self._series = [table] if is_series else table.get_columns()
        self.names = None if is_series else table.columns

    def _has_plain_numbers(self) -> bool:
        dtypes = [self._table.dtype] if self.names is None else self._table.dtypes
        return _IN_NUMPY.issuperset(map(type, dtypes)) and not any(map(pl.Series.null_count, self._series))

    def _as_numpy(self, series: Any) -> Array:
        return series.to_numpy()

    def _from_columns(self, columns: list[Any]) -> Container:
        if self.names is None:
            out: Any = pl.Series(self._table.name, columns[0])
        else:
            series = [pl.Series(name, column) for name, column in zip(self.names, columns, strict=True)]
            # Given a list, Polars makes up a name for "", which another column may have.
            out = pl.DataFrame(dict(zip(self.names, series, strict=True)) if "" in self.names else series)
        if type(out) is not type(self._table):
            out.__class__ = type(self._table)  # as Polars' own methods do, this skips the subclass's __init__
        return out

    def _followed_by(self, tail: Any) -> Container:
        return self._table.clone().append(tail) if self.names is None else self._table.vstack(tail)

    def _write_anew(self, plan: Plan, space: FeatureSpace | None, threads: int) -> Container:
        if plan.is_synthetic:
            return super()._write_anew(plan, space, threads)
        return self._table[plan.sources()]  # Polars gathers columns of any type at once, on its own threads

    def assemble(self, columns: list[Any], index: RowLabels = None) -> Container:
        return self._from_columns([column.to_native() for column in columns])

    def plain(self) -> Array:
        return self._table.to_numpy()
