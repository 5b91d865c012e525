"""Applies a plan to a table, each column in its own type."""

from collections.abc import Callable, Sequence

import numpy as np

from resample_fast._core.threads import run_tasks
from resample_fast._core.types import Array
from resample_fast._data.columns import Column, NativeColumn
from resample_fast._data.feature_space import FeatureSpace
from resample_fast._plan.operations import Blend, Interpolate, Recipe, WeightedSum
from resample_fast._plan.plan import Batch, Plan
from resample_fast._plan.row_sets import as_array
from resample_fast._write.column_groups import ColumnGroup
from resample_fast._write.columns import build_columns
from resample_fast._write.dense import batches_for


def write_columns(
    columns: Sequence[Column], space: FeatureSpace | None, plan: Plan, threads: int
) -> list[NativeColumn]:
    batches, threads = batches_for(plan, len(columns), threads)
    if space is None or not plan.is_synthetic:
        sources = plan.sources()
        return run_tasks(lambda column: column.take(sources), columns, threads)

    recipes = run_tasks(Batch.recipe, batches, threads)
    numbers = {place: i for i, place in enumerate(space.numbers)}
    categories = {place: i for i, place in enumerate(space.categories)}

    def joined(of_recipe: Callable[[Recipe], Array]) -> Array:
        return np.concatenate(list(map(of_recipe, recipes)))

    def write(place: int) -> NativeColumn:
        column = space.column(columns, place)
        if place in categories:
            return column.take(joined(lambda recipe: recipe.donors(categories[place])))
        if place not in numbers:
            return column.take(joined(lambda recipe: as_array(recipe.source)))
        if not column.interpolates:
            return column.take(joined(Recipe.nearest_parent))
        return write_numbers(column, numbers[place])

    def write_numbers(column: Column, i: int) -> NativeColumn:
        (values, missing), scale = column.numbers, 1.0 if space.scales is None else space.scales[i]
        parents, out = ColumnGroup.of([values], [i]), np.empty((1, len(plan)), values.dtype)
        with np.errstate(invalid="ignore"):
            for batch, recipe in zip(batches, recipes, strict=True):
                build_columns(parents, recipe, out, batch.span, space.number_dtype == np.float32, scale)
        if missing is None and column.is_plain:
            return column.from_numbers(out[0])
        # The other rows get their nearest parent's own cell, which may hold more digits than a float.
        rows = joined(Recipe.nearest_parent)
        is_new = joined(lambda recipe: _is_computed(recipe, missing)) & (out[0] != values[rows])
        rows[is_new] = len(values) + np.arange(np.count_nonzero(is_new))
        return column.splice(out[0, is_new], rows)

    return run_tasks(write, range(len(columns)), threads)


def _is_computed(recipe: Recipe, missing: Array | None) -> Array:
    """Which rows get a computed number. One with a missing parent does not."""
    computed = np.full(len(recipe.source), bool(recipe.on_numbers))
    if missing is not None and recipe.on_numbers:
        for rows in recipe.only(Interpolate, Blend, WeightedSum).parents():
            computed &= ~missing[as_array(rows)].reshape(len(computed), -1).any(axis=1)
    return computed
