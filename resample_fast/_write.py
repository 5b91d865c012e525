"""Applies a plan to a dense matrix, into an output that is allocated once."""

from typing import Any

import numpy as np

from ._draws import CHUNK
from ._plan import Batch, Plan, Recipe, as_array, as_index
from ._threads import run_tasks, shares
from .kernels.interpolate import copy_columns, interpolate_columns, interpolate_rows
from .kernels.jit import Array, frozen


def batches_for(plan: Plan, columns: int, threads: int) -> tuple[list[Batch], int]:
    """Batches that keep the threads busy, and how many threads they are worth."""
    pieces = shares(len(plan), columns / 2, threads)
    # Rows with numbers of their own pass through temporaries, which should stay in the cache.
    most = max(1, CHUNK // 4 // columns) if any(part.has_own_numbers for part in plan.parts) else CHUNK
    return plan.batches(min(most, pieces[0].stop if pieces else 1)), min(threads, len(pieces))


def cast(values: Array, dtype: Any) -> Array:
    """Floats as ``dtype``: integers and bools are rounded, and saturate."""
    if dtype.kind == "b":
        return values > 0.5
    if dtype.kind not in "iu":
        return values.astype(dtype, copy=False)
    limits = np.iinfo(dtype)
    top = float(limits.max) if dtype.itemsize < 8 else np.nextafter(float(limits.max), 0)
    return np.clip(np.rint(values), limits.min, top).astype(dtype)


def for_kernel(array: Array) -> Array:
    return array.view(np.uint8) if array.dtype == bool else array


def _compiles(dtype: Any) -> bool:
    return bool(dtype.isnative and dtype.char not in "eg")


def _new_numbers(X: Array, recipe: Recipe, columns: slice, scale: Any = 1.0) -> Array:
    """The rows that no kernel builds: own values, offsets, and float16 or long double interpolation."""
    if recipe.values is not None:
        return recipe.values[:, columns] * scale
    start = X[as_index(recipe.source)]
    if recipe.offsets is not None:
        moved = recipe.offsets[:, columns] * scale
        moved += start
        return moved
    start, end = (
        rows if rows.dtype.kind == "f" else rows.astype(float) for rows in (start, X[recipe.neighbor])
    )
    gap = end - start
    if len(recipe.shrink):
        gap *= recipe.shrink[:, None]
    return start + recipe.step[:, None] * gap


def build_rows(X: Array, recipe: Recipe, out: Array, numeric: int) -> None:
    """Fill ``out`` from rows of ``X``, whose columns after the first ``numeric`` are categories."""
    if recipe.neighbor is not None and _compiles(X.dtype) and X.dtype == out.dtype:
        how = recipe.blend(X.dtype == np.float32, X.dtype == bool)
        interpolate_rows(frozen(for_kernel(X)), how, for_kernel(out))
    elif recipe.changes_numbers:
        out[:, :numeric] = cast(_new_numbers(X[:, :numeric], recipe, slice(numeric)), out.dtype)
    elif isinstance(recipe.source, range) or not X.flags.c_contiguous or X.dtype != out.dtype:
        out[...] = X[as_index(recipe.source)]
    else:
        np.take(X, recipe.source, axis=0, out=out, mode="clip")  # the default mode buffers the output
    if recipe.changes_numbers or recipe.donors is not None:
        voted = 0 if recipe.donors is None else recipe.donors.shape[1]
        for from_end in range(1, max(voted, X.shape[1] - numeric) + 1):
            out[:, -from_end] = X[recipe.lender(from_end), -from_end]


def build_columns(
    columns: Array, recipe: Recipe, out: Array, span: slice, single: bool, first: int, scale: float = 1.0
) -> None:
    """Fill ``out[:, span]`` from ``columns``, which are the space's numeric columns from ``first`` on."""
    if recipe.neighbor is not None and _compiles(columns.dtype):
        how = recipe.blend(single, columns.dtype == bool)
        interpolate_columns(frozen(for_kernel(columns)), how, for_kernel(out), span.start)
    elif recipe.changes_numbers:
        numbers = _new_numbers(columns.T, recipe, slice(first, first + len(columns)), scale)
        out[:, span] = cast(numbers, out.dtype).T
    elif isinstance(recipe.source, range):
        out[:, span] = columns[:, as_index(recipe.source)]
    elif _compiles(columns.dtype):
        copy_columns(frozen(for_kernel(columns)), as_array(recipe.source), for_kernel(out), span.start)
    else:
        out[:, span] = columns[:, recipe.source]


def row_major(X: Array, dtype: Any, threads: int) -> Array:
    """``X`` in C order and ``dtype``; itself, if it already is."""
    if X.flags.c_contiguous and X.dtype == dtype:
        return X
    out = np.empty(X.shape, dtype)
    run_tasks(
        lambda some: np.copyto(out[some], X[some], "unsafe"), shares(len(X), X[:1].size, threads), threads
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


def write_in_same_order(X: Array, plan: Plan, threads: int) -> Array:
    """`write_dense`, but column-major if X is."""
    if X.flags.c_contiguous:
        return write_dense(X, plan, threads)
    out = np.empty((X.shape[1], len(plan)), X.dtype)
    run_tasks(
        lambda batch: build_columns(X.T, batch.recipe(), out, batch.span, X.dtype == np.float32, 0),
        *batches_for(plan, len(out), threads),
    )
    return out.T
