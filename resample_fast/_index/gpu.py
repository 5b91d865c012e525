"""Drives the GPU's kernels over one block of points. Importing this needs the ``cuda`` extra."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numba import cuda

from resample_fast._core.threads import slices
from resample_fast._core.types import Array
from resample_fast._index.base import Block
from resample_fast._write.dense import row_major
from resample_fast.kernels.cuda.filter import collect, pack, scan, tighten
from resample_fast.kernels.cuda.half_grid import SLAB, TILE
from resample_fast.kernels.values import Candidates

_THREADS = 128
_FEWEST_BLOCKS = 128  # Numba warns of any smaller launch
_TILES_PER_WARP = 64
_GROWTH = 4  # how many times more points are seen before the limits are tightened again
_UPLOAD_BYTES = 1 << 26
_MEMORY_SHARE = 0.4  # the share of free memory for the points, and again for a batch of queries
_MOST_POINTS, _MOST_QUERIES, _FEWEST_QUERIES = 1 << 27, 1 << 17, 1 << 10
_PRODUCTS_PER_BATCH = 2e13  # a fraction of a second, so that Ctrl-C is prompt


class Halves(NamedTuple):
    """Rows on the GPU."""

    values: Any
    biases: Any

    def part(self, some: slice) -> "Halves":
        """``some`` starts at a tile's edge."""
        first, stop = some.start // TILE, -(-some.stop // TILE)
        return Halves(self.values[first:stop], self.biases[first * TILE : stop * TILE])


def _spare_bytes() -> float:
    context = cuda.current_context()
    context.deallocations.clear()  # Numba delays freeing memory, so force it
    return float(_MEMORY_SHARE * context.get_memory_info().free)


def _blocks(threads: int) -> int:
    return max(_FEWEST_BLOCKS, -(-threads // _THREADS))


def _padded(width: int) -> int:
    return -(-width // SLAB) * SLAB


def most_points(width: int) -> int:
    """How many rows of so many halves the GPU can hold now."""
    return max(TILE, int(min(_MOST_POINTS, _spare_bytes() // (2 * _padded(width) + 12))))


class GpuPoints:
    """Points on the GPU, in the order given, which should be random. See `pack` for the ``packing``."""

    def __init__(self, points: Block, packing: Array, sign: float, threads: int) -> None:
        self._packing, self.sign, self._threads = cuda.to_device(packing), sign, threads
        self.width, self.rows = _padded(len(packing)), cuda.to_device(points.rows)
        self.points = self.upload(points, 1.0)

    def upload(self, block: Block, factor: float) -> Halves:
        tiles, row_bytes = -(-len(block.rows) // TILE), block.matrix[:1].nbytes
        halves = Halves(
            cuda.device_array((tiles, self.width // SLAB, TILE, SLAB), np.float16),
            cuda.device_array(tiles * TILE, np.float32),
        )
        for some in slices(len(block.rows), TILE * max(1, _UPLOAD_BYTES // row_bytes // TILE)):
            values = row_major(block.matrix, block.matrix.dtype, self._threads, block.positions[some])
            part = halves.part(some)
            launch = pack[_blocks(len(part.biases)), _THREADS]
            launch(cuda.to_device(values), self._packing, factor, self.sign, *part)
        return halves

    def left_out(self) -> Array:
        """The places of the points that half precision cannot hold."""
        return np.flatnonzero(self.points.biases.copy_to_host()[: len(self.rows)] == -np.inf)

    def batch_for(self, queries: int, k: int) -> "QueryBatch":
        """Room for as many of these queries as should go at once."""
        slots = 256 + 16 * k
        size = max(_FEWEST_QUERIES, _PRODUCTS_PER_BATCH / (len(self.rows) * self.width))
        size = min(size, queries, _MOST_QUERIES, _spare_bytes() / (12 * slots + 4 * self.width + 64))
        return QueryBatch(self, TILE * max(1, -(-int(size) // TILE)), slots, k)


class QueryBatch:
    """The GPU's memory for up to ``size`` queries. It is allocated once: freeing waits for the GPU."""

    def __init__(self, gpu: GpuPoints, size: int, slots: int, k: int) -> None:
        self._gpu, self.size, self._k = gpu, size, k
        self._reaches, self._own_rows = cuda.device_array(size, np.float64), cuda.device_array(size, np.int64)
        self._limits, self._scores = (cuda.device_array(shape, np.float32) for shape in (size, (slots, size)))
        self._counts, self._starts, self._places, self._candidates = (
            cuda.device_array(shape, np.int32) for shape in (size, size + 1, (slots, size), slots * size)
        )

    def start(self, queries: Halves, own_rows: Array, reaches: Array) -> None:
        """Set the GPU to find the points within ``reaches`` that may be among each query's k best."""
        gpu, size = self._gpu, len(queries.biases)
        limits, hits = (
            self._limits[:size],
            (_filled(self._counts, np.zeros(size, np.int32)), self._scores, self._places),
        )
        asked = (
            queries.biases,
            _filled(self._reaches, reaches),
            _filled(self._own_rows, own_rows),
            gpu.rows,
        )
        _filled(self._starts, np.zeros(self.size + 1, np.int32))
        # A random part of the points sets limits that a few times as many more will seldom pass.
        edges = [len(gpu.points.values)]
        while edges[-1] * TILE > max(2 * TILE, 2 * _GROWTH * self._k):
            edges.append(-(-edges[-1] // _GROWTH))
        for seen, stop in pairwise([0, 0, *reversed(edges)]):
            if stop:
                grid = _blocks(32 * len(queries.values)), -(-(stop - seen) // _TILES_PER_WARP)
                scan[grid, _THREADS](queries.values, limits, *gpu.points, seen, stop, _TILES_PER_WARP, *hits)
            tighten[_blocks(size), _THREADS](*asked, self._k, gpu.width, gpu.sign, limits, *hits)
        collect[_blocks(size), _THREADS](hits[0], self._places, self._starts, self._candidates)

    def wait(self, owners: Array) -> Candidates:
        """The candidates of the queries last started, which are the lists ``owners``."""
        starts, counts = self._starts.copy_to_host(), self._counts.copy_to_host()
        places = self._candidates[: max(1, int(starts[-1]))].copy_to_host()
        return Candidates(owners, starts[: len(owners)], counts[: len(owners)], places)


def _filled(array: Any, values: Array) -> Any:
    """The leading part of an array on the GPU, set to ``values``."""
    part = array[: len(values)]
    part.copy_to_device(values)
    return part
