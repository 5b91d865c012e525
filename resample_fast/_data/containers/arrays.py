"""NumPy arrays, lists and SciPy sparse matrices."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from resample_fast._core.types import Array, Container, Matrix, SparseMatrix
from resample_fast._data.checks import is_in_range, refuse_out_of_range
from resample_fast._data.columns import EXACT_IN_FLOAT, Column, NumpyColumn
from resample_fast._data.containers.data import Data, RowLabels
from resample_fast._data.feature_space import FeatureSpace
from resample_fast._data.row_sources import DenseRows, RowSource, SparseRows
from resample_fast._plan.plan import Plan
from resample_fast._write.column_groups import all_in_range
from resample_fast._write.dense import write_dense
from resample_fast._write.sparse import write_sparse


def _as_array(values: Any) -> Array:
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        return np.ma.filled(values.astype(float if values.dtype.kind in "biuf" else object), np.nan)
    array = np.asarray(values)
    if isinstance(values, list | tuple) and array.dtype.kind in "US":
        # NumPy turns the numbers in a row of mixed types into text.
        objects = np.array(values, object)
        return array if all(isinstance(cell, str | bytes) for cell in objects.flat) else objects
    if isinstance(values, list | tuple) and array.dtype.kind == "f" and _may_have_rounded(array):
        return np.array(values, object)
    return array


def _may_have_rounded(floats: Array) -> bool:
    """Whether an integer among the values could have been too large for a float."""
    return bool((np.abs(floats) >= EXACT_IN_FLOAT).any())


class ArrayData(Data):
    def __init__(self, values: Any, is_list: bool = False) -> None:
        self._is_list = is_list or isinstance(values, list)
        self._array = _as_array(values)
        self.shape = self._array.shape
        if not self.shape:
            raise TypeError(f"Expected an array, a list or a data frame, got {type(values).__name__}.")
        self._columns: list[Column] = []

    def columns(self) -> list[Column]:
        if not self._columns:
            self._columns = [NumpyColumn(*named) for named in enumerate(np.atleast_2d(self._array.T))]
        return self._columns

    def assemble(self, columns: list[Any], index: RowLabels = None) -> Container:
        return self.wrap(np.stack(columns, axis=1) if len(self.shape) > 1 else columns[0])

    def plain(self) -> Array:
        return self._array

    def wrap(self, matrix: Matrix) -> Container:
        return matrix.tolist() if self._is_list and isinstance(matrix, np.ndarray) else matrix

    def row_bytes(self) -> float:
        return self._array[:1].nbytes

    def flattened(self) -> Data:
        return ArrayData(self._array[:, 0], self._is_list)

    @cached_property
    def _numbers(self) -> Array | None:
        """The array as numbers. None if it holds anything else, or integers that floats would round."""
        if self._array.dtype.kind in "biuf":
            return self._array
        if self._array.dtype.kind in "mM":
            return None
        try:
            floats: Array = check_array(self._array, dtype=np.float64, ensure_all_finite=False)
        except ValueError:
            if self._array.dtype.kind == "c":
                raise
            return None
        return None if _may_have_rounded(floats) else floats

    def numeric_space(self, threads: int = 1) -> FeatureSpace:
        if self._numbers is not None and all_in_range(self._numbers, threads):
            return FeatureSpace.of_numbers(self.shape[1], self._numbers.dtype)
        return super().numeric_space(threads)

    def rows(self, space: FeatureSpace, threads: int = 1) -> RowSource:
        if space.is_whole_table and self._numbers is not None:
            return DenseRows(self._numbers)
        return super().rows(space, threads)

    def write(
        self, plan: Plan, space: FeatureSpace | None = None, threads: int = 1, index: RowLabels = None
    ) -> Container:
        array = self._array
        if space is not None and space.is_whole_table and self._numbers is not None:
            array = self._numbers
        elif space is not None and plan.is_synthetic:
            return super().write(plan, space, threads)
        dtype = np.promote_types(array.dtype, np.float64) if array.dtype.kind == "f" and plan.widens else None
        return self.wrap(write_dense(array, plan, threads, dtype=dtype))

    def write_labels(self, plan: Plan, index: RowLabels = None) -> Container:
        return self.wrap(plan.labels(self._array))


class SparseData(Data):
    def __init__(self, matrix: SparseMatrix) -> None:
        self.shape, self._is_array = matrix.shape, isinstance(matrix, sparse.sparray)
        self._format = matrix.format
        # A new wrapper, which SciPy trims to the entries in use. The arrays are not copied.
        self._matrix = sparse.csr_matrix(matrix)
        self._matrix.check_format()  # the kernels trust its column numbers
        if not self._matrix.has_canonical_format:
            self._matrix = self._matrix.copy()  # the input is never changed
            self._matrix.sum_duplicates()

    def column(self, place: int) -> Column:
        return NumpyColumn(place, self._matrix[:, [place]].toarray()[:, 0])

    def columns(self) -> list[Column]:
        return [self.column(place) for place in range(self.shape[1])]

    def assemble(self, columns: list[Any], index: RowLabels = None) -> Container:
        return self.wrap(np.stack(columns, axis=1))

    def plain(self) -> Matrix:
        return self._matrix.tocsc() if self._format == "csc" else self._matrix

    def wrap(self, matrix: Matrix) -> Container:
        return (sparse.csr_array if self._is_array else sparse.csr_matrix)(matrix).asformat(self._format)

    def row_bytes(self) -> float:
        return SparseRows(self._matrix).row_bytes

    def flattened(self) -> Data:
        return ArrayData(self._matrix.toarray()[:, 0])

    def numeric_space(self, threads: int = 1) -> FeatureSpace:
        matrix = self._matrix
        if matrix.dtype.kind == "c":
            raise ValueError("Complex data not supported.")
        if matrix.dtype == np.longdouble != np.float64:
            raise ValueError("Sparse long doubles are not supported: call X.astype('float64').")
        if matrix.nnz and not all_in_range(matrix.data, threads):
            place = int(matrix.indices[~is_in_range(matrix.data)].min())
            values = matrix.data[matrix.indices == place]
            refuse_out_of_range(
                self.names[place] if self.names else place, values, int(np.isnan(values).sum())
            )
        return FeatureSpace.of_numbers(self.shape[1], matrix.dtype)

    def rows(self, space: FeatureSpace, threads: int = 1) -> RowSource:
        if space.is_whole_table:
            return SparseRows(self._matrix)
        if not space.numbers:
            return super().rows(space, threads)
        codes = (space.codes(self.column(place), place) for place in space.categories)
        blocks = [self._matrix[:, space.numbers], *(sparse.csr_matrix(column[:, None]) for column in codes)]
        return SparseRows(sparse.hstack(blocks, "csr", space.dtype).sorted_indices(), space.metric)

    def write(
        self, plan: Plan, space: FeatureSpace | None = None, threads: int = 1, index: RowLabels = None
    ) -> Container:
        return self.wrap(write_sparse(self._matrix, plan, threads, space.categories if space else ()))
