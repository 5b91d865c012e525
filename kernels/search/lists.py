"""Each query's best k rows so far, ordered by (distance, row number).

Between kernels a list is sorted, best first, so searches of separate blocks merge by simply running
one after another on the same lists. While a kernel works on one with `offer`, it is a heap rooted at its
last place, which a sorted list already is.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from resample_fast.kernels.codegen import I32, I64, address, intrinsic, splat
from resample_fast.kernels.jit import inline, pasted
from resample_fast.kernels.values import WIDTH, NeighborLists


@pasted
def precedes(distance: float, row: int, other_distance: float, other_row: int) -> bool:
    return (distance < other_distance) | ((distance == other_distance) & (row < other_row))


@inline
def _sift(lists: NeighborLists, query: int | np.int64, size: int, distance: float, row: int) -> None:
    """Put an entry in place of the root of the heap in the last ``size`` places."""
    distances, rows = lists
    root = distances.shape[1] - 1
    at, lowest = root, root - size + 1
    while 2 * at - root > lowest:
        child = 2 * at - root - 1
        other = max(child - 1, lowest)
        if precedes(distances[query, child], rows[query, child], distances[query, other], rows[query, other]):
            child = other
        if not precedes(distance, row, distances[query, child], rows[query, child]):
            break
        distances[query, at], rows[query, at] = distances[query, child], rows[query, child]
        at = child
    distances[query, at], rows[query, at] = distance, row


@inline
def offer(lists: NeighborLists, query: int | np.int64, distance: float, row: int) -> None:
    """Admit a row if it beats the list's last."""
    last = lists.rows.shape[1] - 1
    if precedes(distance, row, lists.distances[query, last], lists.rows[query, last]):
        _sift(lists, query, last + 1, distance, row)


@inline
def finish(lists: NeighborLists, query: int) -> None:
    """Sort a list after its last `offer`."""
    distances, rows = lists
    root = distances.shape[1] - 1
    for leaf in range(root):
        distance, row = distances[query, leaf], rows[query, leaf]
        distances[query, leaf], rows[query, leaf] = distances[query, root], rows[query, root]
        _sift(lists, query, root - leaf, distance, row)
    for left in range((root + 1) // 2):
        right = root - left
        distances[query, left], distances[query, right] = distances[query, right], distances[query, left]
        rows[query, left], rows[query, right] = rows[query, right], rows[query, left]


@intrinsic
def insert(_: Any, distances: Any, rows: Any, query: Any, distance: Any, row: Any) -> Any:
    """`offer` without a branch, for a short list of whole vectors. The list stays sorted."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> None:
        length = builder.extract_value(context.make_array(rows)(context, builder, args[1]).shape, 1)
        starts = [
            address(context, builder, signature.args[i], args[i], args[2], I64(0), length) for i in (0, 1)
        ]
        entry = [splat(builder, value, WIDTH) for value in args[3:]]
        earlier = [cgutils.alloca_once_value(builder, vector) for vector in entry]
        one_back = ir.Constant(ir.VectorType(I32, WIDTH), list(range(WIDTH - 1, 2 * WIDTH - 1)))
        with cgutils.for_range(builder, builder.udiv(length, I64(WIDTH))) as loop:
            pointers = [
                builder.gep(builder.bitcast(start, vector.type.as_pointer()), [loop.index])
                for start, vector in zip(starts, entry, strict=True)
            ]
            held = [builder.load(pointer, align=8) for pointer in pointers]
            tied = builder.and_(
                builder.fcmp_ordered("==", entry[0], held[0]), builder.icmp_signed("<", entry[1], held[1])
            )
            moves = builder.or_(builder.fcmp_ordered("<", entry[0], held[0]), tied)
            for pointer, new, old, carried in zip(pointers, entry, held, earlier, strict=True):
                # A place that moves on gets the later of the entry and what stood before it.
                later = builder.select(moves, old, new)
                shifted = builder.shuffle_vector(builder.load(carried), later, one_back)
                builder.store(builder.select(moves, shifted, old), pointer, align=8)
                builder.store(later, carried)

    return types.none(distances, rows, types.int64, types.float64, types.int64), codegen
