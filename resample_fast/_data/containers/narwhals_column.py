"""A Polars or PyArrow column of any type, through narwhals."""

import sys
from functools import cached_property
from typing import Any

import narwhals as nw
import numpy as np

from resample_fast._core.types import Array, ColumnName
from resample_fast._data.columns import Column, Kind, Numbers, NumpyColumn, as_decimals
from resample_fast._plan.evaluate import cast


def as_narwhals(series: Any) -> Any:
    arrow = sys.modules.get("pyarrow")
    if arrow is not None and isinstance(series, arrow.Array):
        series = arrow.chunked_array([series])
    return nw.from_native(series, series_only=True)


def _everyday_type(kind: Any) -> Any:
    """An Arrow type with the same values, which narwhals and Arrow's own functions all handle."""
    arrow = sys.modules["pyarrow"]
    if arrow.types.is_decimal(kind) and kind.precision <= 38:
        return arrow.decimal128(kind.precision, kind.scale)
    if arrow.types.is_date64(kind):
        return arrow.date32()
    if arrow.types.is_string_view(kind):
        return arrow.large_string()
    binaries = (arrow.types.is_binary_view, arrow.types.is_large_binary, arrow.types.is_fixed_size_binary)
    return arrow.binary() if any(test(kind) for test in binaries) else kind


def as_arrow(series: Any, kind: Any) -> Any:
    """What a column's methods returned, as a chunked array of its original type."""
    is_numpy = isinstance(series, np.ndarray)
    array = sys.modules["pyarrow"].chunked_array([series]) if is_numpy else series.to_native()
    return array if array.type == kind else array.cast(kind)


class NarwhalsColumn(Column):
    def __init__(self, name: ColumnName, native: Any) -> None:
        series = as_narwhals(native)
        self._is_arrow = series.implementation.is_pyarrow()
        if self._is_arrow and (kind := _everyday_type(series.to_native().type)) != series.to_native().type:
            series = as_narwhals(as_arrow(series, kind))
        # Polars would read a name such as "*" as a pattern.
        self.name, self._series = name, series.alias("values")

    @cached_property
    def kind(self) -> Kind:
        dtype = self._series.dtype
        if dtype.is_numeric() and dtype not in (nw.Int128, nw.UInt128):
            return Kind.NUMBER
        if dtype in (nw.Date, nw.Datetime, nw.Duration):
            return Kind.TIME
        if dtype == nw.Boolean:
            return Kind.BOOL
        if dtype in (nw.String, nw.Binary):
            return Kind.TEXT
        flat = dtype in (nw.Categorical, nw.Enum, nw.Time) or self._series.null_count() == len(self._series)
        return Kind.CATEGORY if flat else Kind.OTHER

    @property
    def is_plain(self) -> bool:
        return not self._series.dtype.is_decimal()

    @property
    def interpolates(self) -> bool:
        return self.kind not in (Kind.CATEGORY, Kind.TEXT)

    @property
    def time_unit(self) -> str:
        return np.datetime_data(self._series.head(0).to_numpy().dtype)[0]

    def _decoded(self) -> Any:
        """The values that a dictionary column's codes stand for."""
        if self._series.dtype not in (nw.Categorical, nw.Enum):
            return self._series
        native = self._series.to_native()
        return (
            as_narwhals(native.cast(native.type.value_type))
            if self._is_arrow
            else self._series.cast(nw.String)
        )

    def _read_numbers(self) -> Numbers:
        series = self._decoded()
        if series.dtype.is_decimal():
            series = series.cast(nw.Float64)
        if not self.interpolates:
            return NumpyColumn(self.name, series.to_numpy()).numbers
        missing = series.is_null().to_numpy() if series.null_count() else None
        present = series.to_numpy() if missing is None else series.drop_nulls().to_numpy()
        self._dtype = present.dtype
        values = present.view(np.int64) if self.kind == Kind.TIME else present
        if missing is not None:
            values, filled = np.zeros(len(series), values.dtype), values
            values[~missing] = filled
        return Numbers.of(values, missing)

    def levels(self) -> tuple[Array, Array]:
        if self.kind in (Kind.NUMBER, Kind.BOOL) and not self._series.null_count():
            return NumpyColumn(self.name, self._series.to_numpy()).levels()
        return super().levels()

    def _in_microseconds(self) -> Any:
        """Times of day as Python can hold them, which levels must be."""
        native = self._decoded().to_native()
        if self._is_arrow:
            return as_narwhals(native.cast(sys.modules["pyarrow"].time64("us"), safe=False))
        return as_narwhals((native.to_physical() // 1000 * 1000).cast(native.dtype))

    def _factorize(self) -> tuple[Array, Array]:
        series = self._decoded()
        if series.null_count() == len(series):
            return np.full(len(series), -1), np.empty(0, object)
        if series.dtype.is_float():
            series = series.fill_nan(None)
        elif series.dtype == nw.Time:
            series = self._in_microseconds()
        levels = series.drop_nulls().unique()
        codes = series.replace_strict(levels.to_list(), range(len(levels)), default=-1, return_dtype=nw.Int64)
        return codes.fill_null(-1).to_numpy(), levels.to_numpy()

    def take(self, rows: Array) -> Any:
        return self._series[rows]

    def from_numbers(self, values: Array) -> Any:
        like, dtype = self._series, self._series.dtype
        if self.kind == Kind.TIME and values.dtype.kind == "i":
            values = values.view(self._dtype)
        elif dtype.is_decimal() and values.dtype.kind == "f":
            values = np.array([f"{value:f}" for value in as_decimals(values, dtype.scale)], str)
        elif values.dtype.kind == "f" and (dtype.is_integer() or dtype == nw.Boolean):
            values = cast(values, self.numbers.values.dtype)
        # narwhals' types are coarser than each library's own, so the cast is native.
        if self._is_arrow:
            return as_narwhals(sys.modules["pyarrow"].array(values).cast(like.to_native().type))
        fresh = nw.get_native_namespace(like).Series(like.name, values)
        return as_narwhals(fresh.cast(like.to_native().dtype))

    def splice(self, fresh: Array, rows: Array) -> Any:
        pieces = [self._series, self.from_numbers(fresh)] if len(fresh) else [self._series]
        return nw.concat([piece.alias("values").to_frame() for piece in pieces])["values"][rows]
