"""A frame's columns, each wherever its library put it.

Kernels get the ``first`` column, as one row, for its type and length, and the ``addresses`` of all.
"""

from typing import Any

import numpy as np
from numba.core import cgutils, types

from resample_fast.kernels.codegen import indices, intrinsic
from resample_fast.kernels.jit import kernel
from resample_fast.kernels.lanes import fill, higher, load, magnitude, total
from resample_fast.kernels.values import LARGEST_VALUE, WIDTH, Array

_TILE_VALUES = 2048  # of the output, which stay cached until each line is full


@intrinsic
def column_at(_: Any, first: Any, address: Any) -> Any:
    """An array like ``first``, whose values lie at ``address``."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(first)(context, builder, args[0])
        array.data = builder.inttoptr(args[1], array.data.type)
        return array._getvalue()

    return first(first, types.int64), codegen


@intrinsic
def _copy_bytes(_: Any, target: Any, source: Any, size: Any) -> Any:
    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> None:
        to, of = (builder.inttoptr(address, cgutils.voidptr_t) for address in args[:2])
        cgutils.raw_memcpy(builder, to, of, args[2], 1)

    return types.none(*indices(3)), codegen


@kernel
def copy_runs(targets: Array, sources: Array, size: int) -> None:
    """Copy so many bytes between each pair of addresses. Python would hand over the GIL for each."""
    for j in range(len(targets)):
        _copy_bytes(targets[j], sources[j], size)


@kernel
def columns_in_range(first: Array, addresses: Array) -> bool:
    """Whether no value is NaN or beyond `LARGEST_VALUE`."""
    zeros, largest, n_rows = fill(0.0), fill(0.0), first.shape[1]
    for j in range(len(addresses)):
        column = column_at(first, addresses[j])
        for row in range(0, n_rows, WIDTH):
            values = load(column, 0, row, n_rows)
            zeros, largest = zeros + (values - values), higher(largest, magnitude(values))
    excess = higher(largest, fill(LARGEST_VALUE)) - fill(LARGEST_VALUE)
    return total(zeros + excess) == 0


@kernel
def copy_columns(first: Array, addresses: Array, rows: Array, out: Array, offset: int) -> None:
    """Gather ``rows`` of each column, writing from ``out[j, offset]`` on."""
    for j in range(len(addresses)):
        values = column_at(first, addresses[j])
        for i in range(len(rows)):
            out[j, np.uint64(offset + i)] = values[0, np.uint64(rows[i])]


@kernel
def copy_to_rows(first: Array, addresses: Array, places: Array, rows: Array, out: Array) -> None:
    """``out[i, places[j]]`` is column j's value in row ``rows[i]``."""
    tile = max(32, _TILE_VALUES // out.shape[1])
    for start in range(0, len(rows), tile):
        for j in range(len(addresses)):
            values, place = column_at(first, addresses[j]), np.uint64(places[j])
            for i in range(np.uint64(start), np.uint64(min(start + tile, len(rows)))):
                out[i, place] = values[0, np.uint64(rows[i])]
