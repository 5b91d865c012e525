"""NumPy arrays, lists and SciPy sparse matrices."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from .._plan import Plan
from .._rows import DenseRows, RowSource, SparseRows
from .._threads import run_tasks, shares
from .._write import write_dense
from .._write_sparse import write_sparse
from ..kernels.distance import values_in_range
from ..kernels.jit import Array, frozen
from .columns import EXACT_IN_FLOAT, Column, NumpyColumn
from .data import Data
from .layout import Layout, checked_numbers, is_in_range, refuse_out_of_range


def all_in_range(values: Array, threads: int) -> bool:
    if values.dtype.kind != "f":
        return True
    values = values.T if values.flags.f_contiguous else values
    if not values.flags.c_contiguous or values.dtype not in (np.float32, np.float64):
        return bool(is_in_range(values.min()) and is_in_range(values.max()))
    flat = frozen(values.reshape(1, -1))
    return all(
        run_tasks(lambda some: values_in_range(flat[:, some]), shares(flat.size, 0.25, threads), threads)
    )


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

    def assemble(self, columns: list[Any], index: Any = None) -> Any:
        return self.wrap(np.stack(columns, axis=1) if len(self.shape) > 1 else columns[0])

    def plain(self) -> Array:
        return self._array

    def wrap(self, matrix: Any) -> Any:
        return matrix.tolist() if self._is_list and isinstance(matrix, np.ndarray) else matrix

    def row_bytes(self) -> float:
        return self._array[:1].nbytes

    def flattened(self) -> Data:
        return ArrayData(self._array[:, 0], self._is_list)

    def numeric_rows(self, threads: int) -> RowSource:
        if self._array.dtype.kind in "mM":
            self._name_the_bad_column()
        if self._array.dtype.kind not in "biuf":
            try:
                floats = check_array(self._array, dtype=np.float64, ensure_all_finite=False)
            except ValueError:
                if self._array.dtype.kind != "c":
                    self._name_the_bad_column()
                raise
            if _may_have_rounded(floats):
                return super().numeric_rows(threads)
            self._array = floats
        if not all_in_range(self._array, threads):
            self._name_the_bad_column()
        return DenseRows(self._array)

    def _name_the_bad_column(self) -> None:
        for column in self.columns():
            checked_numbers(column)

    def write(self, plan: Plan, threads: int = 1, index: Any = None) -> Any:
        if self.layout is not None and plan.is_synthetic:
            return super().write(plan, threads)
        widens = self._array.dtype.kind == "f" and any(part.widens for part in plan.parts)
        dtype = np.promote_types(self._array.dtype, np.float64) if widens else None
        return self.wrap(write_dense(self._array, plan, threads, dtype=dtype))

    def write_labels(self, plan: Plan, index: Any = None) -> Any:
        return self.wrap(plan.labels(self._array))


class SparseData(Data):
    def __init__(self, matrix: Any) -> None:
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

    def assemble(self, columns: list[Any], index: Any = None) -> Any:
        return self.wrap(np.stack(columns, axis=1))

    def plain(self) -> Any:
        return self._matrix.tocsc() if self._format == "csc" else self._matrix

    def wrap(self, matrix: Any) -> Any:
        return (sparse.csr_array if self._is_array else sparse.csr_matrix)(matrix).asformat(self._format)

    def row_bytes(self) -> float:
        return SparseRows(self._matrix).row_bytes

    def flattened(self) -> Data:
        return ArrayData(self._matrix.toarray()[:, 0])

    def numeric_rows(self, threads: int) -> RowSource:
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
        return SparseRows(matrix)

    def rows_for(self, layout: Layout, threads: int) -> RowSource:
        self.layout = layout
        numbers = self._matrix[:, layout.numbers].astype(layout.space_dtype)
        codes = [sparse.csr_matrix(column[:, None].astype(layout.space_dtype)) for column in layout.codes]
        space = sparse.hstack([numbers, *codes], "csr")
        space.sort_indices()
        return SparseRows(space, layout.metric)

    def write(self, plan: Plan, threads: int = 1, index: Any = None) -> Any:
        return self.wrap(
            write_sparse(self._matrix, plan, threads, self.layout.categories if self.layout else ())
        )
