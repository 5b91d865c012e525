"""Columns of numbers, grouped by type so that one kernel call serves a whole group."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from resample_fast._core.compiling import kernel_pays, numpy_seconds
from resample_fast._core.costs import VALUES_PER_CALL
from resample_fast._core.threads import run_tasks, shares, slices
from resample_fast._core.types import Array, DType
from resample_fast._plan.row_sets import RowSet, as_array, as_index
from resample_fast.kernels.values import LARGEST_VALUE, frozen


def for_kernel(array: Array) -> Array:
    return array.view(np.uint8) if array.dtype == bool else array


def compiles(dtype: DType) -> bool:
    """Whether kernels handle values of this type."""
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf" and dtype.isnative and dtype.char not in "eg"


def places_by_type(dtypes: Iterable[Any]) -> dict[Any, list[int]]:
    places: dict[Any, list[int]] = {}
    for place, dtype in enumerate(dtypes):
        places.setdefault(dtype, []).append(place)
    return places


class ColumnGroup(NamedTuple):
    """Contiguous columns of one type and length, which are their table's columns ``places``."""

    columns: Any  # a list of vectors, or the rows of a matrix
    addresses: Array
    places: Array

    @classmethod
    def of(cls, columns: Any, places: Sequence[int] | Array) -> "ColumnGroup":
        """Copies only what is strided or unaligned."""
        if isinstance(columns, np.ndarray):
            columns = columns if _is_packed(columns[0]) and columns.flags.aligned else columns.copy()
            addresses = _addresses(columns)
        else:
            columns = [column if _is_packed(column) else column.copy() for column in columns]
            addresses = np.array([column.ctypes.data for column in columns], np.int64)
        return cls(columns, addresses, np.asarray(places, np.int64))

    def __reduce__(self) -> tuple[Any, ...]:
        return self.of, (self.columns, self.places)  # a copy's columns lie at other addresses

    @property
    def dtype(self) -> DType:
        return self.columns[0].dtype

    @property
    def n_rows(self) -> int:
        return len(self.columns[0])

    def for_kernel(self) -> tuple[Array, Array]:
        return frozen(for_kernel(self.columns[0][None])), self.addresses

    def kernel_pays(self, rows: float) -> bool:
        """For one pass over so many rows, where NumPy would go column by column."""
        seconds = numpy_seconds(len(self.places) * (rows + VALUES_PER_CALL))
        return compiles(self.dtype) and kernel_pays("write.columns", seconds)

    def part(self, some: slice) -> "ColumnGroup":
        return ColumnGroup(self.columns[some], self.addresses[some], self.places[some])

    def all_in_range(self, threads: int) -> bool:
        if self.dtype.kind != "f":
            return True
        if not self.kernel_pays(self.n_rows / 2):
            return all(map(_all_in_range, self.columns))
        from resample_fast.kernels.write.columns import columns_in_range

        first, addresses = self.for_kernel()
        pieces = shares(len(addresses), self.n_rows / 4, threads)
        return all(run_tasks(lambda some: columns_in_range(first, addresses[some]), pieces, threads))

    def copy(self, rows: RowSet, out: Array, offset: int = 0) -> Array:
        """Write these rows of each column from ``out[j, offset]`` on; returns ``out``."""
        written = out[:, offset : offset + len(rows)]
        if not self.kernel_pays(len(rows) / 2):
            for target, column in zip(written, self.columns, strict=True):
                target[:] = column[as_index(rows)]
            return out
        from resample_fast.kernels.write.columns import copy_columns, copy_runs

        if isinstance(rows, range):
            assert written.shape == (len(self.addresses), len(rows)) and rows.stop <= self.n_rows
            sources = self.addresses + rows.start * out.itemsize
            copy_runs(_addresses(written), sources, len(rows) * out.itemsize)
        else:
            copy_columns(*self.for_kernel(), as_array(rows), for_kernel(out), offset)
        return out

    def take(self, rows: RowSet) -> Array:
        """A matrix of these rows."""
        return self.copy(rows, np.empty((len(self.places), len(rows)), self.dtype)).T


def _all_in_range(values: Array) -> bool:
    """The least and the greatest are NaN if any value is."""
    return bool(float(values.min()) >= -LARGEST_VALUE and float(values.max()) <= LARGEST_VALUE)


def all_in_range(values: Array, threads: int) -> bool:
    """Whether no value of an array is NaN or beyond `LARGEST_VALUE`."""
    if values.dtype.kind != "f":
        return True
    values = values.T if values.flags.f_contiguous else values
    if 0 < values.size < VALUES_PER_CALL or not (values.flags.c_contiguous and values.flags.aligned):
        return _all_in_range(values)
    flat = values.reshape(1, -1)
    if flat.dtype == np.float16:  # NumPy is slow on halves, and only NaN and infinity set every exponent bit
        return bool((flat.view(np.uint16) & 0x7FFF).max() < 0x7C00)
    pieces = shares(flat.size, 0.25, threads)
    return all(run_tasks(lambda some: ColumnGroup.of(flat[:, some], [0]).all_in_range(1), pieces, threads))


def _addresses(matrix: Array) -> Array:
    return matrix.ctypes.data + matrix.strides[0] * np.arange(len(matrix))


def _is_packed(vector: Array) -> bool:
    flags = vector.flags
    return flags.c_contiguous and flags.aligned


def group_columns(columns: Sequence[Array]) -> list[ColumnGroup]:
    by_type = places_by_type(column.dtype for column in columns)
    return [ColumnGroup.of([columns[place] for place in places], places) for places in by_type.values()]


def ungrouped(groups: Sequence[ColumnGroup], blocks: Sequence[Array]) -> list[Array]:
    """The columns in their table's order, from a matrix of them for each group."""
    columns: list[Any] = [None] * sum(map(len, blocks))
    for group, block in zip(groups, blocks, strict=True):
        for place, column in zip(group.places.tolist(), block, strict=True):
            columns[place] = column
    return columns


def gather_rows(groups: Sequence[ColumnGroup], rows: RowSet, out: Array, threads: int = 1) -> Array:
    """Fill the row-major ``out`` with these rows of the table; returns it."""
    size = max(1024, (1 << 16) // out.shape[1])  # so that it is still cached for the next group
    if not all(group.kernel_pays(3 * len(rows)) for group in groups):
        for some in slices(len(rows), size):
            for group in groups:
                out[some, group.places] = group.take(rows[some])
        return out
    from resample_fast.kernels.write.columns import copy_to_rows

    arguments = [(*group.for_kernel(), group.places) for group in groups]

    def gather(share: slice) -> None:
        step = size if len(groups) > 1 else share.stop - share.start
        for start in range(share.start, share.stop, step):
            some = slice(start, min(start + step, share.stop))
            chosen = as_array(rows[some])
            for columns in arguments:
                copy_to_rows(*columns, chosen, for_kernel(out[some]))

    run_tasks(gather, shares(len(rows), out.shape[1], threads), threads)
    return out
