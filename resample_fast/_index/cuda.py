"""Exact search with a GPU: the GPU proposes candidates, and the exact distance ranks them.

Whatever the GPU cannot settle, or the CPU would finish sooner, goes to the CPU's index.
"""

import functools
from dataclasses import replace
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np

from resample_fast._core.costs import (
    CORE_PER_INDEXED_VALUE,
    CORE_PER_PRODUCT,
    GPU_PER_PRODUCT,
    GPU_PER_QUERY,
    GPU_START,
)
from resample_fast._core.threads import slices
from resample_fast._core.types import Array
from resample_fast._index.base import Block, Settings, improve_some, part_of
from resample_fast._index.candidates import rank_candidates
from resample_fast._index.exact import ExactIndex
from resample_fast.kernels.cuda.half_grid import WIDEST
from resample_fast.kernels.values import Candidates, Metric, NeighborLists

if TYPE_CHECKING:
    from resample_fast._index.gpu import GpuPoints

_OLDEST_GPU = (7, 5)
_PROBED = 256
_TYPICAL_HALF = 64.0  # leaves room for rows 500 times farther out, and for steps a million times finer
_MOST_LEVELS = 2048


@functools.cache
def require_gpu() -> None:
    """Raise an error that says what is missing, unless a GPU can be used."""
    way_out = "or use search='exact', which gives the same rows"
    if find_spec("numba_cuda") is None:
        raise ImportError(f"search='cuda' needs resample-fast's 'cuda' extra: install it, {way_out}.")
    from numba import cuda

    if not cuda.is_available():
        raise RuntimeError(
            f"search='cuda' found no NVIDIA GPU with a working driver: provide one, {way_out}."
        )
    if (capability := cuda.get_current_device().compute_capability) < _OLDEST_GPU:
        raise RuntimeError(
            "search='cuda' needs a GPU of compute capability {}.{} or later, and this one has {}.{}: "
            "use another, {}.".format(*_OLDEST_GPU, *capability, way_out)
        )


def _seconds_per_pair(points: Block, settings: Settings) -> float:
    return float((points.matrix.shape[1] + 4) * CORE_PER_PRODUCT / settings.threads)


def is_small_for_gpu(points: Block, settings: Settings) -> bool:
    """Whether the CPU would be done before the GPU had started."""
    return settings.queries * len(points.rows) * _seconds_per_pair(points, settings) <= GPU_START


def half_packing(points: Block, metric: Metric) -> tuple[Array, float] | None:
    """How `pack` makes Euclidean halves of these rows, and their scale; None if it cannot."""
    n_numbers, matrix = metric.n_numbers, points.matrix
    # Categories become one-hot, with a further column for any level that only a query has.
    tops = [int(matrix[points.positions, column].max()) + 1 for column in range(n_numbers, matrix.shape[1])]
    if metric.group > 1 or sum(tops) > _MOST_LEVELS or n_numbers + sum(tops) + len(tops) > WIDEST:
        return None
    (centre, gaps), height = points.typical(n_numbers), np.sqrt(metric.penalty / 2)
    spread = np.quantile(np.maximum(gaps, height), 0.99, method="lower")
    if not 1e-100 < spread < 1e100:  # float64 squares would underflow or overflow, and so tie
        return None
    scale = _TYPICAL_HALF / spread
    numbers = [(column, centre[column], -1, scale) for column in range(n_numbers)]
    levels = [
        (n_numbers + i, level, top, height * scale) for i, top in enumerate(tops) for level in range(top + 1)
    ]
    return np.array(numbers + levels, float), float(scale)


class CudaIndex:
    """Of dense rows that the GPU can hold, with their `half_packing`."""

    def __init__(
        self, points: Block, metric: Metric, settings: Settings, packing: Array, scale: float
    ) -> None:
        self.points, self._metric, self._settings = points, metric, settings
        self._packing, self._scale, self._sign = packing, scale, settings.sign

    @cached_property
    def _cpu(self) -> ExactIndex:
        return ExactIndex(self.points, self._metric, self._settings)

    @cached_property
    def _order(self) -> Array:
        """Random, so that any leading part of the points stands for all."""
        return np.random.default_rng(0).permutation(len(self.points.rows))

    @cached_property
    def _shuffled(self) -> Block:
        return self.points.part(self._order)

    @cached_property
    def _gpu(self) -> "GpuPoints":
        from resample_fast._index.gpu import GpuPoints

        return GpuPoints(self._shuffled, self._packing, self._sign, self._settings.threads)

    @cached_property
    def _outliers(self) -> ExactIndex | None:
        places, quiet = np.sort(self._order[self._gpu.left_out()]), Settings.advance
        settings = replace(self._settings, advance=quiet)
        return ExactIndex(self.points.part(places), self._metric, settings) if len(places) else None

    def improve(
        self,
        queries: Block,
        lists: NeighborLists,
        goals: NeighborLists | None = None,
        nearby_only: bool = False,
    ) -> int:
        if nearby_only or not self._pays(queries, lists, goals):
            return self._cpu.improve(queries, lists, goals, nearby_only)
        is_served = self._filter(queries, lists)
        served, rest = np.flatnonzero(is_served), np.flatnonzero(~is_served)
        if len(served) and self._outliers:
            improve_some(self._outliers, queries, lists, None, False, served)
        scored = improve_some(self._cpu, queries, lists, goals, False, rest) if len(rest) else 0
        return scored + len(served) * len(self.points.rows)

    def _pays(self, queries: Block, lists: NeighborLists, goals: NeighborLists | None) -> bool:
        """Whether the GPU, which scores every pair, should beat the CPU, which may prune most."""
        count, points, columns = len(queries.rows), len(self.points.rows), self.points.matrix.shape[1]
        on_gpu = GPU_START + count * (GPU_PER_QUERY + points * (len(self._packing) + 32) * GPU_PER_PRODUCT)
        threads, each_pair = self._settings.threads, _seconds_per_pair(self.points, self._settings)
        indexing = 0 if "_cpu" in vars(self) else points * (columns + 16) * CORE_PER_INDEXED_VALUE / threads
        if indexing + count * points * each_pair < on_gpu:
            return False
        if on_gpu < 3 * indexing:  # finding out would cost more than it could save
            return True
        sample = np.arange(0, count, max(1, count // _PROBED))
        asked = queries.part(sample), part_of(lists, sample), goals and part_of(goals, sample)
        scored = self._cpu.improve(*asked) * count / len(sample)
        self._settings.advance(-len(sample) * points)  # the full search reports this progress again
        return on_gpu < scored * each_pair

    def _filter(self, queries: Block, lists: NeighborLists) -> Array:
        """Improve the lists of the queries that the GPU can serve, and say which those are."""
        gpu, count, k = self._gpu, len(queries.rows), lists.rows.shape[1]
        are_on_gpu = queries.is_same_as(self.points) and self._sign > 0
        order = self._order if are_on_gpu else np.arange(count)
        batch, is_served, found = gpu.batch_for(count, k), np.zeros(count, bool), None
        for some in slices(count, batch.size):
            owners = order[some]
            halves = gpu.points.part(some) if are_on_gpu else gpu.upload(queries.part(some), self._sign)
            reaches = np.sqrt(np.maximum(self._sign * lists.distances[owners, -1], 0)) * self._scale
            batch.start(halves, queries.rows[owners], reaches)
            if found:  # while the GPU is busy with the next batch
                self._rank(queries, found, lists)
            found = batch.wait(owners)
            is_served[owners] = found.counts >= 0
        if found:
            self._rank(queries, found, lists)
        return is_served

    def _rank(self, queries: Block, found: Candidates, lists: NeighborLists) -> None:
        points = self._shuffled
        rank_candidates(queries, points, found, self._metric, self._sign, lists, self._settings.threads)
        self._settings.advance(int(np.count_nonzero(found.counts >= 0)) * len(points.rows))
