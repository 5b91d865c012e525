"""Applies a plan to a CSR matrix with sorted columns, without densifying it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np
from scipy import sparse

from resample_fast._core.threads import run_tasks, shares
from resample_fast._core.types import Array, SparseMatrix
from resample_fast._plan.evaluate import evaluate, new_numbers
from resample_fast._plan.operations import Blend, Interpolate, Recipe
from resample_fast._plan.plan import Plan
from resample_fast._plan.row_sets import as_array, as_index
from resample_fast._plan.streams import CHUNK
from resample_fast._write.column_groups import for_kernel
from resample_fast._write.dense import kernel_interpolation
from resample_fast.kernels.values import Csr, Interpolation, frozen


def as_kernel_csr(X: SparseMatrix) -> Csr:
    values = for_kernel(X.data)
    narrow = np.int32 if max(X.shape) < 2**31 else np.int64
    return Csr(as_array(X.indptr), frozen(X.indices.astype(narrow, copy=False)), frozen(values))


def _prepared(X: SparseMatrix, recipe: Recipe) -> SparseMatrix | Interpolation:
    """A recipe's rows, or the arguments of the kernel that will make them."""
    if how := kernel_interpolation(
        recipe, X.dtype, X.dtype == np.float32, 20 * X.nnz / X.shape[0], "write.sparse"
    ):
        return how
    match recipe.on_numbers:
        case [Interpolate() | Blend() as line]:
            return _interpolated(X, as_array(recipe.source), line)
        case [_, *_]:
            return sparse.csr_matrix(new_numbers(recipe, lambda rows: X[as_array(rows)].toarray(), X.dtype))
    is_whole = isinstance(recipe.source, range) and len(recipe.source) == X.shape[0]
    return X if is_whole else X[as_array(recipe.source)]


def _interpolated(X: SparseMatrix, source: Array, line: Interpolate | Blend) -> SparseMatrix:
    """By the evaluator, to which each cell that either parent fills is a row of one column."""
    parents = X[source], X[as_array(line.neighbor)]
    first_cells = np.arange(len(source)) * X.shape[1]
    keys = [first_cells.repeat(np.diff(rows.indptr)) + rows.indices for rows in parents]
    cells, places = np.unique(np.concatenate(keys), return_inverse=True)
    values = np.zeros((2, len(cells)), X.dtype)
    values[0, places[: len(keys[0])]], values[1, places[len(keys[0]) :]] = parents[0].data, parents[1].data
    owners, columns = np.divmod(cells, X.shape[1])
    ends = np.arange(len(cells), values.size)
    if isinstance(line, Blend):
        move = Interpolate(ends, Blend.steps(line.key[owners], columns))
    else:
        move = replace(line.at(owners), neighbor=ends)
    by_cell = Recipe(range(len(cells)), (move,))
    made = evaluate(values.reshape(-1, 1), by_cell, 1)[:, 0]
    starts = np.searchsorted(owners, np.arange(len(source) + 1))
    rows = sparse.csr_matrix((made, columns, starts), parents[0].shape)
    rows.eliminate_zeros()
    return rows


def _build(X: SparseMatrix, recipes: list[Recipe], threads: int) -> SparseMatrix:
    """Each recipe fills a stretch with room for all its parents' entries, and then the gaps are closed."""
    parents, ready = as_kernel_csr(X), run_tasks(lambda recipe: _prepared(X, recipe), recipes, threads)
    if len(ready) == 1 and not isinstance(ready[0], Interpolation) and ready[0] is not X:
        return ready[0]
    lengths = np.diff(parents.starts)
    rooms = [
        sum(int(lengths[as_index(some)].sum()) for some in recipe.only(Interpolate).parents())
        if isinstance(rows, Interpolation)
        else rows.nnz
        for recipe, rows in zip(recipes, ready, strict=True)
    ]
    offsets = list(accumulate(rooms, initial=0))
    columns, values = np.empty(offsets[-1], parents.columns.dtype), np.empty(offsets[-1], X.dtype)

    def fill(number: int) -> SparseMatrix:
        own, rows = slice(offsets[number], offsets[number + 1]), ready[number]
        if not isinstance(rows, Interpolation):
            columns[own], values[own] = rows.indices, rows.data
            return rows.indptr.astype(np.int64)
        from resample_fast.kernels.write.sparse import interpolate_sparse

        out = Csr(np.empty(len(rows.source) + 1, np.int64), columns[own], for_kernel(values[own]))
        interpolate_sparse(parents, rows, out)
        return out.starts

    starts, filled = [np.zeros(1, np.int64)], 0
    for offset, own in zip(offsets, run_tasks(fill, range(len(recipes)), threads), strict=False):
        if offset != filled:
            for array in (columns, values):
                array[filled : filled + own[-1]] = array[offset : offset + own[-1]]
        starts.append(own[1:] + filled)
        filled += int(own[-1])
    every_start = np.concatenate(starts)
    return sparse.csr_matrix(
        (values[:filled], columns[:filled], every_start), (len(every_start) - 1, X.shape[1])
    )


def _build_with_categories(X: SparseMatrix, recipes: list[Recipe], categories: Sequence[int]) -> SparseMatrix:
    numbers = np.setdiff1d(np.arange(X.shape[1]), categories)
    taken = [
        X[:, [column]][np.concatenate([recipe.donors(category) for recipe in recipes])]
        for category, column in enumerate(categories)
    ]
    rows = sparse.hstack([*([_build(X[:, numbers], recipes, 1)] if len(numbers) else []), *taken], "csr")
    return rows[:, np.argsort([*numbers, *categories])].sorted_indices()


def write_sparse(X: SparseMatrix, plan: Plan, threads: int, categories: Sequence[int] = ()) -> SparseMatrix:
    threads = min(threads, len(shares(len(plan), X.nnz / X.shape[0], threads)))
    if threads == 1 and not plan.is_synthetic and not plan.starts_with_all(X.shape[0]):
        return X[plan.sources()]
    # Rows that NumPy computes are dense for a moment, so take few at a time.
    size = max(1, 8 * CHUNK // X.shape[1]) if plan.uses_temporaries else CHUNK
    recipes = [batch.recipe() for batch in plan.batches(size)]
    if categories and plan.is_synthetic:
        return _build_with_categories(X, recipes, categories)
    return _build(X, recipes, threads)
