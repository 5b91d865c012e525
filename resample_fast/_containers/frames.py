"""Polars and PyArrow tables and series, through narwhals."""

import sys
from functools import cached_property
from typing import Any

import narwhals as nw
import numpy as np

from .._plan import Plan
from .._rows import DenseRows, RowSource
from .._threads import run_tasks, shares
from .._write import cast, write_in_same_order
from ..kernels.jit import Array
from .arrays import is_finite
from .columns import Column, Kind, Numbers, NumpyColumn, as_decimals
from .data import Data


def as_narwhals(values: Any) -> Any:
    """A narwhals frame or series, or None if ``values`` is neither."""
    arrow = sys.modules.get("pyarrow")
    if arrow is not None and isinstance(values, arrow.Array):
        values = arrow.chunked_array([values])
    if arrow is not None and isinstance(values, arrow.RecordBatch):
        values = arrow.Table.from_batches([values])
    frame = nw.from_native(values, pass_through=True, allow_series=True)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError(
            f"A {type(values).__name__} is lazy: collect it first, or, for Dask, "
            "use resample_fast.distributed.fit_resample."
        )
    return frame if isinstance(frame, nw.DataFrame | nw.Series) else None


def arrow_column(name: Any, array: Any) -> Column:
    return NarwhalsColumn(name, as_narwhals(array))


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
    array = series.to_native()
    return array if array.type == kind else array.cast(kind)


class NarwhalsColumn(Column):
    def __init__(self, name: Any, series: Any) -> None:
        self._is_arrow = series.implementation.is_pyarrow()
        if self._is_arrow and (kind := _everyday_type(series.to_native().type)) != series.to_native().type:
            series = as_narwhals(as_arrow(series, kind))
        self.name, self._series = name, series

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

    def _factorize(self) -> tuple[Array, Array]:
        series = self._decoded()
        if series.null_count() == len(series):
            return np.full(len(series), -1), np.empty(0, object)
        if series.dtype.is_float():
            series = series.fill_nan(None)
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
        return nw.concat([piece.alias("pool").to_frame() for piece in pieces])["pool"][rows]


class NarwhalsData(Data):
    is_frame = True
    _matrix: Array | None = None

    def __init__(self, frame: Any, original: Any) -> None:
        self._frame, self._original, self.shape = frame, original, frame.shape
        self._is_series = isinstance(frame, nw.Series)
        self.names = None if self._is_series else frame.columns

    @cached_property
    def _columns(self) -> list[Column]:
        every = [self._frame] if self._is_series else self._frame.iter_columns()
        return [NarwhalsColumn(series.name, series) for series in every]

    def columns(self) -> list[Column]:
        return self._columns

    def numeric_rows(self, threads: int) -> RowSource:
        # Floats of one type become one matrix, which spares a narwhals call for each step of each column.
        native, is_polars = self._frame.to_native(), self._frame.implementation.is_polars()
        kinds = set(native.dtypes if is_polars else native.schema.types)
        if len(kinds) == 1 and self._frame[:0, 0].dtype.is_float():
            columns = [
                column.to_numpy() for column in (native.get_columns() if is_polars else native.columns)
            ]
            stacked = np.empty(self.shape[::-1], columns[0].dtype)
            pieces = shares(len(columns), self.shape[0] / 2, threads)
            run_tasks(lambda some: np.stack(columns[some], out=stacked[some]), pieces, threads)
            if is_finite(stacked, threads):  # a null has become NaN
                self._matrix = stacked.T
                return DenseRows(self._matrix)
        return super().numeric_rows(threads)

    def write(self, plan: Plan, threads: int = 1, index: Any = None) -> Any:
        is_polars = self._frame.implementation.is_polars()
        if is_polars and not plan.is_synthetic:
            return self._original[plan.sources()]  # Polars gathers all columns at once, on its own threads
        if self._matrix is None or self.layout is not None:
            return super().write(plan, threads)
        columns = list(np.ascontiguousarray(write_in_same_order(self._matrix, plan, threads).T))
        if is_polars:
            return nw.get_native_namespace(self._frame).DataFrame(
                dict(zip(self._frame.columns, columns, strict=True))
            )
        return type(self._original).from_arrays(columns, schema=self._original.schema)

    def assemble(self, columns: list[Any], index: Any = None) -> Any:
        if not self._frame.implementation.is_pyarrow():
            named = {
                old.name: new.alias(old.name).to_native()
                for new, old in zip(columns, self._columns, strict=True)
            }
            return (
                named[self._frame.name]
                if self._is_series
                else nw.get_native_namespace(self._frame).DataFrame(named)
            )
        arrow = sys.modules["pyarrow"]
        kinds = [self._original.type] if self._is_series else self._original.schema.types
        arrays = list(map(as_arrow, columns, kinds))
        if isinstance(self._original, arrow.Array | arrow.RecordBatch):
            arrays = [array.combine_chunks() for array in arrays]
        return (
            arrays[0]
            if self._is_series
            else type(self._original).from_arrays(arrays, schema=self._original.schema)
        )

    def plain(self) -> Array:
        return self._frame.to_numpy()

    def wrap(self, matrix: Any) -> Any:
        if not isinstance(matrix, np.ndarray):
            return matrix
        by_column = zip(self._columns, np.atleast_2d(matrix.T), strict=True)
        return self.assemble(
            [column.from_numbers(np.ascontiguousarray(values)) for column, values in by_column]
        )
