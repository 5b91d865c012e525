"""pandas frames and series. narwhals has no notion of sparse columns or subclasses, so these are native."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._plan import Plan
from .._rows import DenseRows, RowSource
from .._write import cast, write_in_same_order
from ..kernels.jit import Array
from .arrays import SparseData, is_finite
from .columns import Column, Kind, Numbers, NumpyColumn
from .data import Data
from .frames import arrow_column, as_arrow


class _ObjectColumn(NumpyColumn):
    def _factorize(self) -> tuple[Array, Array]:
        return pd.factorize(self.values)


class _ExtensionColumn(Column):
    """Nullable, categorical, string, sparse and time-zone-aware columns."""

    def __init__(self, name: Any, array: Any) -> None:
        self.name, self._array = name, array

    @property
    def kind(self) -> Kind:
        dtype = self._array.dtype
        if isinstance(dtype, pd.StringDtype):
            return Kind.TEXT
        kinds = {"b": Kind.BOOL, "M": Kind.TIME, "m": Kind.TIME, **dict.fromkeys("iuf", Kind.NUMBER)}
        return kinds.get(dtype.kind, Kind.CATEGORY)

    @property
    def interpolates(self) -> bool:
        return self.kind not in (Kind.CATEGORY, Kind.TEXT)

    def _read_numbers(self) -> Numbers:
        array, missing = self._array, np.asarray(self._array.isna())
        if isinstance(array.dtype, pd.DatetimeTZDtype):
            return Numbers.of(array.asi8, missing)
        if isinstance(array.dtype, pd.SparseDtype):
            return NumpyColumn(self.name, np.asarray(array)).numbers
        if not self.interpolates:
            return Numbers.of(array.to_numpy(float, na_value=np.nan))
        return Numbers.of(array.to_numpy(array.dtype.numpy_dtype, na_value=0), missing)

    def _factorize(self) -> tuple[Array, Array]:
        codes, levels = self._array.factorize()
        return codes, np.asarray(levels)

    def take(self, rows: Array) -> Any:
        return self._array.take(rows)

    def from_numbers(self, values: Array) -> Any:
        dtype = self._array.dtype
        if isinstance(dtype, pd.DatetimeTZDtype):
            return pd.array(values.view(f"M8[{dtype.unit}]")).tz_localize("UTC").tz_convert(dtype.tz)
        return pd.array(values, dtype)

    def splice(self, fresh: Array, rows: Array) -> Any:
        return type(self._array)._concat_same_type([self._array, self.from_numbers(fresh)]).take(rows)


def _read_column(name: Any, series: Any) -> Column:
    if isinstance(series.dtype, np.dtype):
        return (_ObjectColumn if series.dtype == object else NumpyColumn)(name, series.to_numpy())
    if isinstance(series.dtype, pd.ArrowDtype):
        return arrow_column(name, series.array.__arrow_array__())
    return _ExtensionColumn(name, series.array)


class PandasData(Data):
    is_frame = True

    def __init__(self, frame: Any) -> None:
        self._frame, self.shape = frame, frame.shape
        self._is_series = isinstance(frame, pd.Series)
        self._dtypes = [frame.dtype] if self._is_series else frame.dtypes.tolist()
        self.names = None if self._is_series else frame.columns.tolist()

    @cached_property
    def _columns(self) -> list[Column]:
        named = [(self._frame.name, self._frame)] if self._is_series else self._frame.items()
        return [_read_column(name, series) for name, series in named]

    def columns(self) -> list[Column]:
        return self._columns

    @cached_property
    def _matrix(self) -> Array | None:
        """The frame's own memory, if it is one block of numbers."""
        dtypes = set(self._dtypes)
        if self._is_series or len(dtypes) != 1 or not isinstance(dtype := dtypes.pop(), np.dtype):
            return None
        # Were it many blocks, even two rows would come back as a copy.
        if dtype.kind not in "biuf" or self._frame.iloc[:2].to_numpy().flags.owndata:
            return None
        matrix = self._frame.to_numpy()
        return matrix if matrix.flags.forc else None

    @cached_property
    def _sparse(self) -> SparseData | None:
        """The frame as a sparse matrix, if its columns are one sparse type with zeros left out."""
        dtype = self._dtypes[0]
        if self._is_series or not isinstance(dtype, pd.SparseDtype) or len(set(self._dtypes)) > 1:
            return None
        if dtype.fill_value != 0 or dtype.kind not in "biuf":
            return None
        data = SparseData(self._frame.sparse.to_coo().tocsc())
        data.names = self.names
        return data

    def _finished(self, out: Any, index: Any = None) -> Any:
        """With the caller's column labels, subclass and metadata."""
        if self._is_series:
            out.name = self._frame.name
        else:
            out.columns = self._frame.columns
        if index is not None:
            out.index = index
        if type(out) is not type(self._frame):
            out = self._frame._constructor(out)
        return out.__finalize__(self._frame)

    def assemble(self, columns: list[Any], index: Any = None) -> Any:
        typed = []
        for column, dtype in zip(columns, self._dtypes, strict=True):
            if isinstance(dtype, pd.ArrowDtype):
                column = pd.arrays.ArrowExtensionArray(as_arrow(column, dtype.pyarrow_dtype))
            # Left to itself, pandas would infer another type for objects.
            typed.append(pd.Series(column, dtype=object, copy=False) if dtype == np.dtype(object) else column)
        if self._is_series:
            return self._finished(pd.Series(typed[0], dtype=self._dtypes[0], copy=False), index)
        return self._finished(pd.DataFrame(dict(enumerate(typed)), copy=False), index)

    def plain(self) -> Any:
        return self._sparse.plain() if self._sparse else self._frame.to_numpy()

    def wrap(self, matrix: Any) -> Any:
        if isinstance(matrix, pd.DataFrame | pd.Series):
            return matrix
        if sparse.issparse(matrix):
            matrix = sparse.csc_matrix(matrix)
            columns = [pd.arrays.SparseArray.from_spmatrix(matrix[:, [j]]) for j in range(matrix.shape[1])]
        else:
            columns = list(np.atleast_2d(np.asarray(matrix).T))
        if len(columns) != len(self._dtypes):
            raise ValueError(
                f"The sampler returned {len(columns)} columns for the frame's {len(self._dtypes)}."
            )
        typed = [
            pd.Series(
                cast(column, dtype) if isinstance(dtype, np.dtype) and column.dtype == float else column
            ).astype(dtype)
            for column, dtype in zip(columns, self._dtypes, strict=True)
        ]
        return self._finished(typed[0] if self._is_series else pd.concat(typed, axis=1))

    def row_bytes(self) -> float:
        if self._sparse:
            return self._sparse.row_bytes()
        return sum(getattr(dtype, "itemsize", 1) for dtype in self._dtypes)

    def index_of(self, plan: Plan) -> Any:
        return self._frame.index.take(plan.sources())

    def numeric_rows(self, threads: int) -> RowSource:
        if self._sparse:
            return self._sparse.numeric_rows(threads)
        if self._matrix is not None and is_finite(self._matrix, threads):
            return DenseRows(self._matrix)
        return super().numeric_rows(threads)

    def write(self, plan: Plan, threads: int = 1, index: Any = None) -> Any:
        if self.layout is None and self._sparse:
            return self._finished(self.wrap(self._sparse.write(plan, threads)), index)
        if self.layout is not None or (matrix := self._matrix) is None:
            return super().write(plan, threads, index)
        return self._finished(pd.DataFrame(write_in_same_order(matrix, plan, threads), copy=False), index)
