"""Applies a plan to a CSR matrix with sorted columns, without densifying it."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from scipy import sparse

from ._column_groups import for_kernel
from ._draws import CHUNK
from ._plan import Plan, Recipe, as_array
from ._threads import run_tasks, shares
from ._write import cast
from .kernels.jit import frozen
from .kernels.sparse import Csr, interpolate


def as_kernel_csr(X: Any, dtype: Any = None) -> Csr:
    values = for_kernel(X.data) if dtype is None else X.data.astype(dtype, copy=False)
    narrow = np.int32 if max(X.shape) < 2**31 else np.int64
    return Csr(as_array(X.indptr), frozen(X.indices.astype(narrow, copy=False)), frozen(values))


def _ready_rows(X: Any, recipe: Recipe) -> Any:
    """A recipe's rows, unless they are interpolated."""
    if recipe.neighbor is not None:
        return None
    source = as_array(recipe.source)
    if recipe.values is not None:
        return sparse.csr_matrix(cast(recipe.values, X.dtype))
    if recipe.offsets is not None:
        return sparse.csr_matrix(cast(recipe.offsets + X[source].toarray(), X.dtype))
    return X if isinstance(recipe.source, range) and len(source) == X.shape[0] else X[source]


def _build(X: Any, recipes: list[Recipe], threads: int) -> Any:
    """Each recipe fills a stretch that is surely long enough, and then the gaps are closed."""
    parents, ready = as_kernel_csr(X), run_tasks(lambda recipe: _ready_rows(X, recipe), recipes, threads)
    if len(ready) == 1 and ready[0] is not None and ready[0] is not X:
        return ready[0]
    lengths = np.diff(parents.starts)
    rooms = [
        int(lengths[recipe.source].sum() + lengths[recipe.neighbor].sum()) if rows is None else rows.nnz
        for recipe, rows in zip(recipes, ready, strict=True)
    ]
    offsets = list(accumulate(rooms, initial=0))
    columns, values = np.empty(offsets[-1], parents.columns.dtype), np.empty(offsets[-1], X.dtype)

    def fill(number: int) -> Any:
        own, recipe, rows = slice(offsets[number], offsets[number + 1]), recipes[number], ready[number]
        if rows is not None:
            columns[own], values[own] = rows.indices, rows.data
            return rows.indptr.astype(np.int64)
        out = Csr(np.empty(len(recipe.source) + 1, np.int64), columns[own], for_kernel(values[own]))
        interpolate(parents, recipe.blend(X.dtype == np.float32, X.dtype == bool), out)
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


def _with_lent_categories(X: Any, recipe: Recipe, categories: Sequence[int]) -> Any:
    numbers = np.setdiff1d(np.arange(X.shape[1]), categories)
    lent = [X[:, [column]][recipe.lender(len(categories) - i)] for i, column in enumerate(categories)]
    rows = sparse.hstack([_build(X, [recipe], 1)[:, numbers], *lent], "csr")
    return rows[:, np.argsort([*numbers, *categories])].sorted_indices()


def write_sparse(X: Any, plan: Plan, threads: int, categories: Sequence[int] = ()) -> Any:
    # Rows with numbers of their own are dense for a moment, so take few at a time.
    dense = any(part.has_own_numbers for part in plan.parts)
    recipes = [batch.recipe() for batch in plan.batches(max(1, 8 * CHUNK // X.shape[1]) if dense else CHUNK)]
    if categories and plan.is_synthetic:
        return sparse.vstack([_with_lent_categories(X, recipe, categories) for recipe in recipes], "csr")
    return _build(X, recipes, min(threads, len(shares(len(plan), X.nnz / X.shape[0], threads))))
