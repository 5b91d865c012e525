"""Applies a plan to a dense matrix, into an output that is allocated once."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import DTypeLike

from resample_fast._core.compiling import kernel_pays, numpy_seconds
from resample_fast._core.threads import run_tasks, shares, slices
from resample_fast._core.types import Array, DType
from resample_fast._plan.evaluate import fill_categories, new_numbers
from resample_fast._plan.operations import Interpolate, Recipe
from resample_fast._plan.plan import Batch, Plan
from resample_fast._plan.row_sets import RowSet, as_array, as_index
from resample_fast._plan.streams import CHUNK
from resample_fast._write.column_groups import ColumnGroup, compiles, for_kernel, gather_rows
from resample_fast.kernels.values import Interpolation, frozen


def largest_batch(plan: Plan, columns: int) -> int:
    return _cached_rows(columns) if plan.uses_temporaries else CHUNK


def _cached_rows(columns: int) -> int:
    return max(1, CHUNK // 4 // max(1, columns))


def in_cache_sized_pieces(recipe: Recipe, columns: int) -> Iterator[tuple[slice, Recipe]]:
    """So that the evaluator's temporaries stay small."""
    for some in slices(len(recipe.source), _cached_rows(columns)):
        yield some, recipe.at(some)


def kernel_interpolation(
    recipe: Recipe, dtype: DType, in_float32: bool, columns: float, module: str = "write.interpolate"
) -> Interpolation | None:
    """The kernel's arguments, if the recipe only interpolates numbers of this type, and the kernel pays."""
    seconds = numpy_seconds((4 if dtype.kind == "f" else 30) * len(recipe.source) * columns)
    match recipe.on_numbers:
        case [Interpolate(neighbor, step, shrink)] if compiles(dtype) and kernel_pays(module, seconds):
            shrink = step[:0] if shrink is None else shrink
            return Interpolation(
                as_array(recipe.source), as_array(neighbor), step, shrink, in_float32, dtype.kind == "b"
            )
    return None


def batches_for(plan: Plan, columns: int, threads: int) -> tuple[list[Batch], int]:
    """Batches that keep the threads busy, and how many threads they are worth."""
    pieces = shares(len(plan), columns / 2, threads)
    size = min(largest_batch(plan, columns), pieces[0].stop if pieces else 1)
    return plan.batches(size), min(threads, len(pieces))


def copy_rows(X: Array, rows: RowSet, out: Array) -> None:
    if X.flags.fnc and X.ndim == 2 and X.flags.aligned and compiles(X.dtype) and compiles(out.dtype):
        gather_rows([ColumnGroup.of(X.T, range(X.shape[1]))], rows, out)
    elif isinstance(rows, range) or not X.flags.c_contiguous or X.dtype != out.dtype:
        out[...] = X[as_index(rows)]
    else:
        np.take(X, rows, axis=0, out=out, mode="clip")  # the default mode makes a temporary copy


def build_rows(X: Array, recipe: Recipe, out: Array, n_numbers: int) -> None:
    """Fill ``out`` from rows of ``X``, whose columns after the first ``n_numbers`` are categories."""
    in_float32 = X.dtype == np.float32
    if X.dtype == out.dtype and (how := kernel_interpolation(recipe, X.dtype, in_float32, X[:1].size)):
        from resample_fast.kernels.write.interpolate import interpolate_rows

        interpolate_rows(frozen(for_kernel(X)), how, for_kernel(out))
    elif X.dtype == out.dtype == np.float16 and (
        how := kernel_interpolation(recipe, np.dtype(np.uint16), False, X[:1].size, "write.halves")
    ):
        from resample_fast.kernels.write.halves import interpolate_halves

        interpolate_halves(frozen(X.view(np.uint16)), how, out.view(np.uint16))
    elif recipe.on_numbers:
        for some, part in in_cache_sized_pieces(recipe, n_numbers):
            out[some, :n_numbers] = new_numbers(part, lambda rows: X[as_index(rows), :n_numbers], out.dtype)
    else:
        copy_rows(X, recipe.source, out)
    if recipe.operations:
        fill_categories(X, recipe, n_numbers, out)


def row_major(X: Array, dtype: DType, threads: int, rows: RowSet | None = None) -> Array:
    """``X``, or these rows of it, in C order and ``dtype``; itself, if it already is."""
    if rows is None and X.flags.c_contiguous and X.dtype == dtype:
        return X
    chosen = range(len(X)) if rows is None else rows
    out = np.empty((len(chosen), *X.shape[1:]), dtype)
    run_tasks(
        lambda some: copy_rows(X, chosen[some], out[some]), shares(len(out), X[:1].size, threads), threads
    )
    return out


def write_dense(
    X: Array, plan: Plan, threads: int, n_numbers: int | None = None, dtype: DTypeLike | None = None
) -> Array:
    out = np.empty((len(plan), *X.shape[1:]), dtype or X.dtype)
    columns = X[:1].size
    batches, threads = batches_for(plan, columns, threads)
    n_numbers = columns if n_numbers is None else n_numbers

    def build(parents: Array, some: list[Batch]) -> None:
        run_tasks(
            lambda batch: build_rows(parents, batch.recipe(), out[batch.span], n_numbers), some, threads
        )

    if not X.flags.c_contiguous and plan.starts_with_all(len(X)) and out.dtype == X.dtype:
        # The copy of the input at the head of the output is the row-major one that the rest needs.
        build(X, [batch for batch in batches if batch.part is plan.parts[0]])
        build(out[: len(X)], [batch for batch in batches if batch.part is not plan.parts[0]])
    else:
        build(row_major(X, X.dtype, threads) if plan.is_synthetic else X, batches)
    return out
