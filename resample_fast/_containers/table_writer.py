"""Applies a plan to a table, each column in its own type."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._column_groups import ColumnGroup
from .._plan import Batch, Plan, Recipe, as_array
from .._threads import run_tasks
from .._write import batches_for
from .._write_columns import build_columns
from ..kernels.jit import Array
from .columns import Column
from .layout import Layout


def write_columns(columns: Sequence[Column], layout: Layout | None, plan: Plan, threads: int) -> list[Any]:
    batches, threads = batches_for(plan, len(columns), threads)
    if layout is None or not plan.is_synthetic:
        sources = plan.sources()
        return run_tasks(lambda column: column.take(sources), columns, threads)

    recipes = list(zip(batches, run_tasks(Batch.recipe, batches, threads), strict=True))
    space = {place: i for i, place in enumerate(layout.numbers + layout.categories)}
    voted = max(0 if recipe.donors is None else recipe.donors.shape[1] for _, recipe in recipes)
    single = layout.dtype == np.float32

    def lenders(from_end: int) -> Array:
        return np.concatenate([recipe.lender(from_end) for _, recipe in recipes])

    def write(place: int) -> Any:
        column, i = layout.read(columns[place], place), space.get(place)
        if i is None:
            return column.take(np.concatenate([as_array(recipe.source) for _, recipe in recipes]))
        if len(space) - i <= voted or i >= len(layout.numbers) or not column.interpolates:
            return column.take(lenders(len(space) - i))
        scale = 1.0 if layout.scales is None else layout.scales[i]
        values, missing = column.numbers
        parents, out = ColumnGroup.of([values], [i]), np.empty((1, len(plan)), values.dtype)
        with np.errstate(invalid="ignore"):
            for batch, recipe in recipes:
                build_columns(parents, recipe, out, batch.span, single, scale)
        if missing is None and column.is_plain:
            return column.from_numbers(out[0])
        fresh = np.concatenate([_is_fresh(recipe, missing) for _, recipe in recipes])
        rows = lenders(len(space) - i)
        fresh &= out[0] != values[rows]  # a parent's own cell may hold more digits than its float
        rows[fresh] = len(values) + np.arange(np.count_nonzero(fresh))
        return column.splice(out[0, fresh], rows)

    return run_tasks(write, range(len(columns)), threads)


def _is_fresh(recipe: Recipe, missing: Array | None) -> Array:
    """Which rows get a computed number. One with a missing parent copies its nearer parent instead."""
    if missing is None or not recipe.changes_numbers:
        return np.full(len(recipe.source), recipe.changes_numbers)
    lacking = missing[as_array(recipe.source)]
    return ~(lacking if recipe.neighbor is None else lacking | missing[recipe.neighbor])
