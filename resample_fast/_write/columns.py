"""Applies a plan to columns of numbers, each in its own type."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby

import numpy as np

from resample_fast._core.threads import run_tasks, shares, slices
from resample_fast._core.types import Array
from resample_fast._plan.evaluate import new_numbers
from resample_fast._plan.operations import Recipe
from resample_fast._plan.plan import Batch, Plan
from resample_fast._write.column_groups import ColumnGroup, for_kernel
from resample_fast._write.dense import in_cache_sized_pieces, kernel_interpolation, largest_batch

_BATCHES_AT_ONCE = 8
_VALUES_PER_TASK = 1 << 21
_ROWS_IN_CACHE = 520  # not a power of two, or both parents would compete for the same cache lines


def build_columns(
    group: ColumnGroup, recipe: Recipe, out: Array, span: slice, in_float32: bool, scale: float = 1.0
) -> None:
    """Fill ``out[:, span]`` from a group of the space's numeric columns."""
    if how := kernel_interpolation(recipe, group.dtype, in_float32, len(group.places)):
        from resample_fast.kernels.write.interpolate import interpolate_columns

        parents = None if group.dtype.kind == "f" else for_kernel(np.empty((2, _ROWS_IN_CACHE), group.dtype))
        interpolate_columns(*group.for_kernel(), how, for_kernel(out), span.start, parents)
    elif recipe.on_numbers:
        # Each piece takes a call for each column, so it is long however many columns there are.
        for some, part in in_cache_sized_pieces(recipe, min(16, len(group.places))):
            out[:, span][:, some] = new_numbers(
                part, group.take, out.dtype, group.places, scale, in_float32
            ).T
    else:
        group.copy(recipe.source, out, span.start)


def write_groups(groups: Sequence[ColumnGroup], plan: Plan, threads: int) -> list[Array]:
    """For each group, a matrix whose rows are its output columns."""
    blocks = [np.empty((len(group.places), len(plan)), group.dtype) for group in groups]
    in_float32 = np.result_type(*(group.dtype for group in groups)) == np.float32
    columns = sum(map(len, blocks))
    batches = plan.batches(largest_batch(plan, columns))
    for some in slices(len(batches), _BATCHES_AT_ONCE):
        wave = batches[some]
        rows = wave[-1].span.stop - wave[0].span.start
        recipes = run_tasks(_recipe, wave, min(threads, len(shares(rows, 1, threads))))
        # Threads share out the columns, not the rows, so that the parents stay in one core's cache.
        workers = min(threads, len(shares(rows, columns / 2, threads)))
        rounds = 1 + rows * columns // (workers * _VALUES_PER_TASK)
        pieces = [
            (group.part(chosen), block[chosen])
            for group, block in zip(groups, blocks, strict=True)
            for chosen in slices(len(block), -(-len(block) // (workers * rounds)))
        ]
        run_tasks(partial(_build, list(zip(wave, recipes, strict=True)), in_float32), pieces, workers)
    return blocks


def _recipe(batch: Batch) -> Recipe:
    """A batch's recipe. If its part has a pool of rows, the row numbers are places in that pool."""
    pool = batch.part.pool
    return batch.recipe() if pool is None else Recipe(pool.picks[batch.positions])


def _build(jobs: list[tuple[Batch, Recipe]], in_float32: bool, piece: tuple[ColumnGroup, Array]) -> None:
    group, out = piece
    for part, own in groupby(jobs, lambda job: job[0].part):
        # Side by side, rows that are drawn again and again take far fewer cache lines.
        parents = group if part.pool is None else ColumnGroup.of(group.take(part.pool.rows).T, group.places)
        for batch, recipe in own:
            build_columns(parents, recipe, out, batch.span, in_float32)
