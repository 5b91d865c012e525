"""Exact search with a GPU: the card proposes candidates, and the exact distance ranks them.

Whatever the card cannot settle, or the CPU would finish sooner, goes to the CPU's index.
"""

import functools
from dataclasses import replace
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np

from .._threads import run_tasks, shares, slices
from ..kernels.candidates import Candidates, offer_candidates
from ..kernels.distance import Metric
from ..kernels.half_grid import WIDEST
from ..kernels.jit import Array, frozen
from ..kernels.shortlist import Shortlists
from .dense import DenseIndex
from .index import Block, Settings, improve_some, part_of

if TYPE_CHECKING:
    from .card import Card

_OLDEST_CARD = (7, 5)
_TYPICAL_ROWS, _PROBED = 1024, 256
_TYPICAL_HALF = 64.0  # leaves room for rows 500 times farther out, and for steps a million times finer
_MOST_LEVELS = 2048
# Rough costs in seconds, which only choose between two ways to the same answer.
_CARD_START, _CARD_PER_QUERY, _CARD_PER_PRODUCT = 3e-3, 1e-7, 1e-14
_CORE_PER_PRODUCT, _CORE_PER_INDEXED_VALUE = 8e-12, 8e-9


@functools.cache
def require_card() -> None:
    """Raise an error that says what is missing, unless a GPU can be used."""
    way_out = "or use search='exact', which gives the same rows"
    if find_spec("numba_cuda") is None:
        raise ImportError(f"search='cuda' needs resample-fast's 'cuda' extra: install it, {way_out}.")
    from numba import cuda

    if not cuda.is_available():
        raise RuntimeError(
            f"search='cuda' found no NVIDIA GPU with a working driver: provide one, {way_out}."
        )
    if (capability := cuda.get_current_device().compute_capability) < _OLDEST_CARD:
        raise RuntimeError(
            "search='cuda' needs a GPU of compute capability {}.{} or later, and this one has {}.{}: "
            "use another, {}.".format(*_OLDEST_CARD, *capability, way_out)
        )


def _seconds_per_pair(points: Block, settings: Settings) -> float:
    return float((points.matrix.shape[1] + 4) * _CORE_PER_PRODUCT / settings.threads)


def is_slight(points: Block, settings: Settings) -> bool:
    """Whether the CPU would be done before the card had started."""
    return settings.queries * len(points.rows) * _seconds_per_pair(points, settings) <= _CARD_START


def half_recipe(points: Block, metric: Metric) -> tuple[Array, float] | None:
    """How `pack` makes Euclidean halves of these rows, and their scale; None if it cannot."""
    numeric, matrix = metric.numeric, points.matrix
    # Categories become one-hot, with a further column for any level that only a query has.
    tops = [int(matrix[points.positions, column].max()) + 1 for column in range(numeric, matrix.shape[1])]
    if metric.group > 1 or sum(tops) > _MOST_LEVELS or numeric + sum(tops) + len(tops) > WIDEST:
        return None
    typical = matrix[points.positions[:: max(1, len(points.rows) // _TYPICAL_ROWS)], :numeric].astype(float)
    with np.errstate(over="ignore", invalid="ignore"):
        centre, height = np.median(typical, axis=0), np.sqrt(metric.penalty / 2)
        spread = np.quantile(np.abs(typical - centre).max(axis=1, initial=height), 0.99, method="lower")
    if not 1e-100 < spread < 1e100:  # float64 squares would underflow or overflow, and so tie
        return None
    scale = _TYPICAL_HALF / spread
    numbers = [(column, centre[column], -1, scale) for column in range(numeric)]
    levels = [
        (numeric + i, level, top, height * scale) for i, top in enumerate(tops) for level in range(top + 1)
    ]
    return np.array(numbers + levels, float), float(scale)


class CudaIndex:
    """Of dense rows that the card can hold, with their `half_recipe`."""

    def __init__(
        self, points: Block, metric: Metric, settings: Settings, recipe: Array, scale: float
    ) -> None:
        self.points, self._metric, self._settings = points, metric, settings
        self._recipe, self._scale, self._sign = recipe, scale, -1.0 if settings.farthest else 1.0

    @cached_property
    def _cpu(self) -> DenseIndex:
        return DenseIndex(self.points, self._metric, self._settings)

    @cached_property
    def _order(self) -> Array:
        """Random, so that any leading part of the points stands for all."""
        return np.random.default_rng(0).permutation(len(self.points.rows))

    @cached_property
    def _shuffled(self) -> Block:
        return self.points.part(self._order)

    @cached_property
    def _card(self) -> "Card":
        from .card import Card

        return Card(self._shuffled, self._recipe, self._sign, self._settings.threads)

    @cached_property
    def _outliers(self) -> DenseIndex | None:
        places, quiet = np.sort(self._order[self._card.left_out()]), Settings.advance
        settings = replace(self._settings, advance=quiet)
        return DenseIndex(self.points.part(places), self._metric, settings) if len(places) else None

    def improve(
        self, queries: Block, lists: Shortlists, goals: Shortlists | None = None, glance: bool = False
    ) -> int:
        if glance or not self._pays(queries, lists, goals):
            return self._cpu.improve(queries, lists, goals, glance)
        is_served = self._filter(queries, lists)
        served, rest = np.flatnonzero(is_served), np.flatnonzero(~is_served)
        if len(served) and self._outliers:
            improve_some(self._outliers, queries, lists, None, False, served)
        scored = improve_some(self._cpu, queries, lists, goals, False, rest) if len(rest) else 0
        return scored + len(served) * len(self.points.rows)

    def _pays(self, queries: Block, lists: Shortlists, goals: Shortlists | None) -> bool:
        """Whether the card, which scores every pair, should beat the CPU, which may prune most."""
        count, points, columns = len(queries.rows), len(self.points.rows), self.points.matrix.shape[1]
        on_card = _CARD_START + count * (
            _CARD_PER_QUERY + points * (len(self._recipe) + 32) * _CARD_PER_PRODUCT
        )
        threads, each_pair = self._settings.threads, _seconds_per_pair(self.points, self._settings)
        indexing = 0 if "_cpu" in vars(self) else points * (columns + 16) * _CORE_PER_INDEXED_VALUE / threads
        if indexing + count * points * each_pair < on_card:
            return False
        if on_card < 3 * indexing:  # finding out would cost more than it could save
            return True
        sample = np.arange(0, count, max(1, count // _PROBED))
        asked = queries.part(sample), part_of(lists, sample), goals and part_of(goals, sample)
        scored = self._cpu.improve(*asked) * count / len(sample)
        self._settings.advance(-len(sample) * points)  # they will be counted again
        return on_card < scored * each_pair

    def _filter(self, queries: Block, lists: Shortlists) -> Array:
        """Improve the lists of the queries that the card can serve, and say which those are."""
        card, count, k = self._card, len(queries.rows), lists.rows.shape[1]
        are_points = queries.positions is self.points.positions and queries.matrix is self.points.matrix
        are_on_card = are_points and self._sign > 0
        order = self._order if are_on_card else np.arange(count)
        batch, is_served, found = card.batch_for(count, k), np.zeros(count, bool), None
        for some in slices(count, batch.size):
            owners = order[some]
            halves = card.points.part(some) if are_on_card else card.upload(queries.part(some), self._sign)
            reaches = np.sqrt(np.maximum(self._sign * lists.distances[owners, -1], 0)) * self._scale
            batch.start(halves, queries.rows[owners], reaches)
            if found:  # while the card is busy with the next batch
                self._rank(queries, found, lists)
            found = batch.wait(owners)
            is_served[owners] = found.counts >= 0
        if found:
            self._rank(queries, found, lists)
        return is_served

    def _rank(self, queries: Block, found: Candidates, lists: Shortlists) -> None:
        points, threads = self._shuffled, self._settings.threads
        rows = frozen(queries.matrix), queries.positions, frozen(points.matrix), points.positions, points.rows

        def rank(some: slice) -> None:
            own = Candidates(found.owners[some], found.starts[some], found.counts[some], found.places)
            offer_candidates(*rows, own, self._metric, self._sign, lists)

        cost = (points.matrix.shape[1] + 64) * len(found.places) / len(found.owners)
        run_tasks(rank, shares(len(found.owners), cost, threads), threads)
        self._settings.advance(int(np.count_nonzero(found.counts >= 0)) * len(points.rows))
