"""Applies a plan to partitions, lazily: one task writes each batch from just the rows that it needs."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

import numpy as np
from dask.delayed import Delayed

from .._plan import Batch, Plan, Recipe, Spelled, as_index
from ._cluster import task
from ._partitions import Partitions


def copying(count: int, like: Plan) -> Plan:
    """A plan that copies so many rows into the dtype of ``like``'s output."""
    return Plan([Spelled(Recipe(range(count)), False, any(part.widens for part in like.parts))])


def _parents(batches: list[Batch], n_rows: int) -> Any:
    used = np.zeros(n_rows, bool)
    for recipe in map(Batch.recipe, batches):
        for rows in recipe.parents().values():
            used[as_index(rows)] = True
    return np.flatnonzero(used)


def _jobs(source: Partitions, plan: Plan, size: int) -> Iterator[tuple[Delayed, Plan]]:
    """For each batch, its parent rows and a plan in terms of those."""
    widens = any(part.widens for part in plan.parts)
    for part, run in groupby(plan.batches(size), lambda batch: batch.part):
        batches, held, pool = list(run), source, None
        if part.classmate is not None and len(batches) > 1:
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
            yield parents, Plan([Spelled(recipe, part.is_synthetic, widens)])


def apply_plan(
    source: Partitions, plan: Plan, size: int, write: Callable[..., Any], **fixed: Any
) -> Partitions:
    """The output in pieces of at most ``size`` rows, each of them ``write(parents, plan, **fixed)``."""
    pieces, sizes = [], []
    for parents, batch_plan in _jobs(source, plan, size):
        pieces.append(task(write, parents, source.cluster.send(batch_plan), **fixed))
        sizes.append(len(batch_plan))
    return Partitions(source.cluster, pieces, sizes)
