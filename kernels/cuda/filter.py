"""The GPU's kernels. They only filter: each query gets the few points that may belong in its list.

A query's hits are the column ``[:, query]`` of ``scores`` and ``places``; ``counts`` says how many it has.
"""

import math

import numpy as np
from numba import cuda

from resample_fast.kernels.cuda import half_grid
from resample_fast.kernels.cuda.half_grid import LARGEST, SLAB, TILE
from resample_fast.kernels.cuda.tensor_tile import PER_ROW, add_products, passing_rows, start
from resample_fast.kernels.jit import gpu_inline, gpu_kernel
from resample_fast.kernels.values import Array

GAVE_UP = -1  # the count of a query that is left to the CPU
_LOWEST = -3e38  # lets every score pass but those of rows that are not there, which are -inf

_reach_of, _limit_for = gpu_inline(half_grid.reach_of), gpu_inline(half_grid.limit_for)


@gpu_kernel
def pack(values: Array, packing: Array, factor: float, sign: float, halves: Array, biases: Array) -> None:
    """Round rows to half precision. One that is too large, or only pads a tile, gets a bias of -inf.

    ``packing[c]`` is (source column, centre or level, highest level or -1 for a number, weight).
    """
    row = cuda.grid(1)
    if row >= len(biases):
        return
    norm, fits = 0.0, row < len(values)
    for column in range(halves.shape[1] * SLAB):
        value = 0.0
        if fits and column < len(packing):
            given, top = np.float64(values[row, np.int64(packing[column, 0])]), packing[column, 2]
            value = (
                given - packing[column, 1] if top < 0 else np.float64(min(given, top) == packing[column, 1])
            )
            value *= packing[column, 3] * factor
            fits = abs(value) <= LARGEST
        half = np.float16(value if fits else 0.0)
        halves[row // TILE, column // SLAB, row % TILE, column % SLAB] = half
        norm += np.float64(half) ** 2
    biases[row] = -sign * norm / 2 if fits else -math.inf


@gpu_kernel
def scan(
    queries: Array, limits: Array, points: Array, biases: Array, first: int, stop: int, stride: int,
    counts: Array, scores: Array, places: Array,
) -> None:  # fmt: skip
    """Note the hits among the tiles of points ``first:stop``. A warp takes a tile of queries and a stride."""
    own, lane, slabs = cuda.grid(2)[0] >> 5, np.int64(cuda.threadIdx.x & 31), queries.shape[1]
    if own >= len(queries):
        return
    first += cuda.blockIdx.y * stride
    first_query = own * TILE + (lane >> 2)
    for tile in range(first, min(first + stride, stop)):
        first_point = tile * TILE + 2 * (lane & 3)
        # The first slab stands apart, so that the biases need no copying.
        sums = add_products(start(biases, first_point), queries, own * slabs, points, tile * slabs, lane)
        for slab in range(1, slabs):
            sums = add_products(sums, queries, own * slabs + slab, points, tile * slabs + slab, lane)
        passing = passing_rows(sums, limits, first_query)
        while passing:
            r = cuda.ffs(passing) - 1
            passing &= passing - 1
            query, row = first_query + 8 * np.int64(r), sums[r]
            limit, hits = limits[query], 0
            for i in range(PER_ROW):
                hits += row[i] >= limit
            slot = cuda.atomic.add(counts, query, hits)
            if slot + hits <= len(scores):
                for i in range(PER_ROW):
                    if row[i] >= limit:
                        scores[slot, query], places[slot, query] = (
                            row[i],
                            first_point + 8 * (i >> 1) + (i & 1),
                        )
                        slot += 1


@gpu_inline
def _kth_highest(scores: Array, query: int, count: int, k: int) -> float:
    """Or -inf, of fewer than k. Hits come in random order, so few of them are tried."""
    low, high, tried = -math.inf, math.inf, 0
    while True:
        while tried < count and not low < scores[tried, query] < high:
            tried += 1
        if tried == count:
            return low
        pivot, as_high = scores[tried, query], 0
        for slot in range(count):
            as_high += scores[slot, query] >= pivot
        low, high = (pivot, high) if as_high >= k else (low, pivot)


@gpu_kernel
def tighten(
    biases: Array, reaches: Array, own_rows: Array, rows: Array, k: int, width: int, sign: float,
    limits: Array, counts: Array, scores: Array, places: Array,
) -> None:  # fmt: skip
    """Raise each query's limit by the hits so far, and drop those that fall short of it."""
    query = cuda.grid(1)
    if query >= len(limits):
        return
    count = counts[query]
    if count == GAVE_UP or count > len(scores) or biases[query] == -math.inf or query >= len(reaches):
        counts[query], limits[query] = GAVE_UP, math.inf
        return
    for slot in range(count):
        if rows[places[slot, query]] == own_rows[query]:
            scores[slot, query] = -math.inf
    norm, reach, kth = (
        2 * abs(np.float64(biases[query])),
        reaches[query],
        _kth_highest(scores, query, count, k),
    )
    if kth > -math.inf:
        reach = sign * min(sign * reach, sign * _reach_of(kth, norm, width, sign))
    limit, kept = np.float32(max(_limit_for(reach, norm, width, sign), _LOWEST)), 0
    for slot in range(count):
        if scores[slot, query] >= limit:
            scores[kept, query], places[kept, query] = scores[slot, query], places[slot, query]
            kept += 1
    counts[query], limits[query] = kept, limit


@gpu_kernel
def collect(counts: Array, places: Array, starts: Array, candidates: Array) -> None:
    """Lay the hits end to end, each query's from its start on. The last start, at first 0, is the total."""
    query = cuda.grid(1)
    if query < len(counts):
        starts[query] = first = cuda.atomic.add(starts, len(starts) - 1, max(counts[query], 0))
        for slot in range(counts[query]):
            candidates[first + slot] = places[slot, query]
