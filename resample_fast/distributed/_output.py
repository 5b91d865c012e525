"""Applies a plan to partitions, lazily: one task writes each batch from just the rows that it needs."""

from collections.abc import Callable, Iterator
from itertools import groupby

import numpy as np
from dask.delayed import Delayed

from resample_fast._core.types import Array
from resample_fast._plan.operations import Recipe
from resample_fast._plan.parts import Explicit
from resample_fast._plan.plan import Batch, Plan
from resample_fast._plan.row_sets import as_index
from resample_fast.distributed._cluster import task
from resample_fast.distributed._partitions import Partitions, Piece


def _parents(batches: list[Batch], n_rows: int) -> Array:
    used = np.zeros(n_rows, bool)
    for recipe in map(Batch.recipe, batches):
        for rows in recipe.parents():
            used[as_index(rows)] = True
    return np.flatnonzero(used)


def _jobs(source: Partitions, plan: Plan, size: int) -> Iterator[tuple[Delayed, Plan]]:
    """For each batch, its parent rows and a plan in terms of those."""
    for part, run in groupby(plan.batches(size), lambda batch: batch.part):
        batches, held, pool = list(run), source, None
        if part.label_row is not None and len(batches) > 1:
            # Every batch draws on the whole class, so collect it once from all the partitions.
            pool = _parents(batches, len(source))
            held = source.subset(pool, size)
        for batch in batches:
            recipe = batch.recipe()
            rows, recipe = (
                recipe.compacted()
                if part.is_synthetic
                else (recipe.source, Recipe(range(len(recipe.source))))
            )
            parents = held.gather(rows if pool is None else np.searchsorted(pool, rows))
            yield parents, Plan([Explicit(recipe, part.is_synthetic, plan.widens)])


def apply_plan(
    source: Partitions, plan: Plan, size: int, write: Callable[..., Piece], **fixed: object
) -> Partitions:
    """The output in pieces of at most ``size`` rows, each of them ``write(parents, plan, **fixed)``."""
    pieces, sizes = [], []
    for parents, batch_plan in _jobs(source, plan, size):
        pieces.append(task(write, parents, source.cluster.send(batch_plan), **fixed))
        sizes.append(len(batch_plan))
    return Partitions(source.cluster, pieces, sizes)
