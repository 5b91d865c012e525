"""pandas frames and series. narwhals has no notion of sparse columns or subclasses, so these are native."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from resample_fast._core.costs import ROWS_FOR_PANDAS_VIEW
from resample_fast._core.types import Array, ColumnName, Container, DType, Matrix
from resample_fast._data.columns import Column, Kind, Numbers, NumpyColumn
from resample_fast._data.containers.arrays import SparseData
from resample_fast._data.containers.data import RowLabels, is_uniform
from resample_fast._data.containers.frames import FrameData
from resample_fast._data.containers.narwhals_column import NarwhalsColumn, as_arrow
from resample_fast._data.feature_space import FeatureSpace
from resample_fast._data.row_sources import DenseRows, RowSource
from resample_fast._plan.evaluate import cast
from resample_fast._plan.plan import Plan
from resample_fast._write.column_groups import ColumnGroup, all_in_range, compiles, places_by_type, ungrouped
from resample_fast._write.dense import write_dense


class _ObjectColumn(NumpyColumn):
    def _factorize(self) -> tuple[Array, Array]:
        return pd.factorize(self.values)


class _ExtensionColumn(Column):
    """Nullable, categorical, string, sparse and time-zone-aware columns."""

    def __init__(self, name: ColumnName, array: Any) -> None:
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

    @property
    def time_unit(self) -> str:
        dtype = self._array.dtype
        return np.datetime_data(dtype.subtype)[0] if isinstance(dtype, pd.SparseDtype) else dtype.unit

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


def _read_column(name: ColumnName, series: Any) -> Column:
    if isinstance(series.dtype, np.dtype):
        return (_ObjectColumn if series.dtype == object else NumpyColumn)(name, series.to_numpy())
    if isinstance(series.dtype, pd.ArrowDtype):
        return NarwhalsColumn(name, series.array.__arrow_array__())
    return _ExtensionColumn(name, series.array)


def _is_one_block(frame: Any) -> bool:
    """Of any other frame, even one row comes back as a new copy each time."""
    row = frame.iloc[:1]
    return np.may_share_memory(row.to_numpy(), row.to_numpy())


def _of_type(whole: Any, dtype: DType, places: list[int]) -> Any:
    frame = whole if len(places) == whole.shape[1] else whole.select_dtypes(dtype)
    if frame.shape[1] != len(places):  # NumPy has two names for some integers, which pandas tells apart
        frame = whole.iloc[:, places]
    if len(frame) < ROWS_FOR_PANDAS_VIEW or _is_one_block(frame):
        return frame.to_numpy().T
    return [series.to_numpy() for _, series in frame.items()]


class PandasData(FrameData):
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
    def _blocks(self) -> dict[tuple[int, ...], Any] | None:
        """By their places, the columns of each type: the frame's own matrix of them, or else a list."""
        by_type = places_by_type(self._dtypes)
        if self._is_series or not all(map(compiles, by_type)):
            return None
        # A subclass may refuse to be built from some of its columns.
        whole = self._frame if type(self._frame) is pd.DataFrame else pd.DataFrame(self._frame, copy=False)
        return {tuple(places): _of_type(whole, dtype, places) for dtype, places in by_type.items()}

    @cached_property
    def _row_major(self) -> Array | None:
        """The frame's own memory, if that is one matrix in C order."""
        block, *others = self._blocks.values() if self._blocks else [None]
        return block.T if not others and isinstance(block, np.ndarray) and block.flags.fnc else None

    def _read_groups(self) -> list[ColumnGroup]:
        return [ColumnGroup.of(block, places) for places, block in (self._blocks or {}).items()]

    def _from_groups(self, groups: list[ColumnGroup], blocks: list[Array], index: RowLabels) -> Container:
        if len(blocks) == 1:
            return self._finished(pd.DataFrame(blocks[0].T, copy=False), index)
        if pd.__version__.startswith("2."):
            return self.assemble(ungrouped(groups, blocks), index)
        from pandas.api.internals import create_dataframe_from_blocks

        placed = [(block, group.places) for group, block in zip(groups, blocks, strict=True)]
        rows = pd.RangeIndex(blocks[0].shape[1])
        return self._finished(create_dataframe_from_blocks(placed, rows, self._frame.columns), index)

    @cached_property
    def _sparse(self) -> SparseData | None:
        """The frame as a sparse matrix, if its columns are one sparse type with zeros left out."""
        dtype = self._dtypes[0]
        if self._is_series or not isinstance(dtype, pd.SparseDtype) or dtype.kind not in "biuf":
            return None
        # Comparing pandas' dtypes is slow, and there may be thousands of columns.
        kinds = {(getattr(own, "subtype", None), getattr(own, "fill_value", None)) for own in self._dtypes}
        if kinds != {(dtype.subtype, 0)}:
            return None
        columns = [series.array for _, series in self._frame.items()]
        values = np.concatenate([column.sp_values for column in columns])
        rows = np.concatenate([column.sp_index.indices for column in columns])
        starts = np.cumsum([0, *(len(column.sp_values) for column in columns)])
        data = SparseData(sparse.csc_matrix((values, rows, starts), self.shape))
        data.names = self.names
        return data

    def _finished(self, out: Any, index: RowLabels = None) -> Any:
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

    def assemble(self, columns: list[Any], index: RowLabels = None) -> Container:
        typed = []
        for column, dtype in zip(columns, self._dtypes, strict=True):
            if isinstance(dtype, pd.ArrowDtype):
                column = pd.arrays.ArrowExtensionArray(as_arrow(column, dtype.pyarrow_dtype))
            # Left to itself, pandas would infer another type for objects.
            typed.append(pd.Series(column, dtype=object, copy=False) if dtype == np.dtype(object) else column)
        if self._is_series:
            return self._finished(pd.Series(typed[0], dtype=self._dtypes[0], copy=False), index)
        return self._finished(pd.DataFrame(dict(enumerate(typed)), copy=False), index)

    def plain(self) -> Matrix:
        return self._sparse.plain() if self._sparse else self._frame.to_numpy()

    def wrap(self, matrix: Matrix) -> Container:
        if isinstance(matrix, pd.DataFrame | pd.Series):
            return matrix
        if sparse.issparse(matrix):
            matrix = sparse.csc_matrix(matrix)
            if self._sparse and matrix.shape[1] == len(self._dtypes):
                frame = pd.DataFrame.sparse.from_spmatrix(matrix)
                if frame.dtypes.iloc[0] == self._dtypes[0]:
                    return self._finished(frame)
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

    def numeric_space(self, threads: int = 1) -> FeatureSpace:
        if self._sparse:
            return self._sparse.numeric_space(threads)
        if self._row_major is not None and all_in_range(self._row_major, threads):
            return FeatureSpace.of_numbers(self.shape[1], self._row_major.dtype)
        return super().numeric_space(threads)

    def rows(self, space: FeatureSpace, threads: int = 1) -> RowSource:
        if space.is_whole_table and self._sparse:
            return self._sparse.rows(space, threads)
        if space.is_whole_table and self._row_major is not None:
            return DenseRows(self._row_major)
        return super().rows(space, threads)

    def write(
        self, plan: Plan, space: FeatureSpace | None = None, threads: int = 1, index: RowLabels = None
    ) -> Container:
        if is_uniform(space) and self._sparse:
            return self._finished(self.wrap(self._sparse.write(plan, space, threads)), index)
        if is_uniform(space) and self._row_major is not None:
            return self._finished(
                pd.DataFrame(write_dense(self._row_major, plan, threads), copy=False), index
            )
        return super().write(plan, space, threads, index)
