"""Applies a plan to a dense matrix, into an output that is allocated once."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ._column_groups import ColumnGroup, compiles, for_kernel, gather_rows
from ._draws import CHUNK
from ._plan import Batch, Plan, Recipe, RowSet, as_index
from ._threads import run_tasks, shares
from .kernels.interpolate import interpolate_rows
from .kernels.jit import Array, frozen


def largest_batch(plan: Plan, columns: int) -> int:
    # Rows with numbers of their own pass through temporaries, which should stay in the cache.
    return max(1, CHUNK // 4 // columns) if any(part.has_own_numbers for part in plan.parts) else CHUNK


def batches_for(plan: Plan, columns: int, threads: int) -> tuple[list[Batch], int]:
    """Batches that keep the threads busy, and how many threads they are worth."""
    pieces = shares(len(plan), columns / 2, threads)
    size = min(largest_batch(plan, columns), pieces[0].stop if pieces else 1)
    return plan.batches(size), min(threads, len(pieces))


def cast(values: Array, dtype: Any) -> Array:
    """Floats as ``dtype``: integers and bools are rounded, and every type saturates."""
    if dtype.kind == "b":
        return values > 0.5
    if dtype.kind not in "iu":
        if dtype.kind == "f" and dtype.itemsize < values.itemsize:
            values = values.clip(np.finfo(dtype).min, np.finfo(dtype).max)
        return values.astype(dtype, copy=False)
    limits = np.iinfo(dtype)
    top = float(limits.max) if dtype.itemsize < 8 else np.nextafter(float(limits.max), 0)
    return np.clip(np.rint(values), limits.min, top).astype(dtype)


def new_numbers(
    take: Callable[[RowSet], Array], recipe: Recipe, columns: slice | Array, scale: Any = 1.0
) -> Array:
    """The rows that no kernel builds: own values, offsets, and float16 or long double interpolation."""
    if recipe.values is not None:
        return recipe.values[:, columns] * scale
    start = take(recipe.source)
    if recipe.offsets is not None:
        moved = recipe.offsets[:, columns] * scale
        moved += start
        return moved
    assert recipe.neighbor is not None
    start, end = (
        rows if rows.dtype.kind == "f" else rows.astype(float) for rows in (start, take(recipe.neighbor))
    )
    with np.errstate(over="ignore"):
        gap = end - start
    if np.isinf(gap).any():  # two extreme values of a narrow type
        gap = np.where(np.isinf(gap), end.astype(float) - start, gap)
    if len(recipe.shrink):
        gap *= recipe.shrink[:, None]
    return start + recipe.step[:, None] * gap


def copy_rows(X: Array, rows: RowSet, out: Array) -> None:
    if X.flags.fnc and X.ndim == 2 and X.flags.aligned and compiles(X.dtype) and compiles(out.dtype):
        gather_rows([ColumnGroup.of(X.T, range(X.shape[1]))], rows, out)
    elif isinstance(rows, range) or not X.flags.c_contiguous or X.dtype != out.dtype:
        out[...] = X[as_index(rows)]
    else:
        np.take(X, rows, axis=0, out=out, mode="clip")  # the default mode buffers the output


def build_rows(X: Array, recipe: Recipe, out: Array, numeric: int) -> None:
    """Fill ``out`` from rows of ``X``, whose columns after the first ``numeric`` are categories."""
    if recipe.neighbor is not None and compiles(X.dtype) and X.dtype == out.dtype:
        how = recipe.blend(X.dtype == np.float32, X.dtype == bool)
        interpolate_rows(frozen(for_kernel(X)), how, for_kernel(out))
    elif recipe.changes_numbers:
        numbers = new_numbers(lambda rows: X[as_index(rows), :numeric], recipe, slice(numeric))
        out[:, :numeric] = cast(numbers, out.dtype)
    else:
        copy_rows(X, recipe.source, out)
    if recipe.changes_numbers or recipe.donors is not None:
        voted = 0 if recipe.donors is None else recipe.donors.shape[1]
        for from_end in range(1, max(voted, X.shape[1] - numeric) + 1):
            out[:, -from_end] = X[recipe.lender(from_end), -from_end]


def row_major(X: Array, dtype: Any, threads: int, rows: RowSet | None = None) -> Array:
    """``X``, or these rows of it, in C order and ``dtype``; itself, if it already is."""
    if rows is None and X.flags.c_contiguous and X.dtype == dtype:
        return X
    chosen = range(len(X)) if rows is None else rows
    out = np.empty((len(chosen), *X.shape[1:]), dtype)
    run_tasks(
        lambda some: copy_rows(X, chosen[some], out[some]), shares(len(out), X[:1].size, threads), threads
    )
    return out


def write_dense(X: Array, plan: Plan, threads: int, numeric: int | None = None, dtype: Any = None) -> Array:
    out = np.empty((len(plan), *X.shape[1:]), dtype or X.dtype)
    columns = X[:1].size
    batches, threads = batches_for(plan, columns, threads)
    numeric = columns if numeric is None else numeric

    def build(parents: Array, some: list[Batch]) -> None:
        run_tasks(lambda batch: build_rows(parents, batch.recipe(), out[batch.span], numeric), some, threads)

    if not X.flags.c_contiguous and plan.starts_with_all(len(X)) and out.dtype == X.dtype:
        # The copy of the input at the head of the output is the row-major one that the rest needs.
        build(X, [batch for batch in batches if batch.part is plan.parts[0]])
        build(out[: len(X)], [batch for batch in batches if batch.part is not plan.parts[0]])
    else:
        build(row_major(X, X.dtype, threads) if plan.is_synthetic else X, batches)
    return out
