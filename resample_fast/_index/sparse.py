"""Drives the sparse search over one block of CSR rows."""

import numpy as np

from resample_fast._core.costs import SPARSE_ENTRIES_PER_TASK
from resample_fast._core.threads import run_tasks, shares, slices
from resample_fast._index.base import Block, Settings, empty_lists
from resample_fast._write.sparse import as_kernel_csr
from resample_fast.kernels.lanes import WIDTH
from resample_fast.kernels.search.sparse import LARGEST_NORM, search_sparse
from resample_fast.kernels.values import NeighborLists


class SparseIndex:
    def __init__(self, points: Block, settings: Settings) -> None:
        self.points, self._settings = points, settings
        matrix = points.matrix.astype(np.float64, copy=False)
        self._rows, self._postings = as_kernel_csr(matrix), as_kernel_csr(matrix.tocsc())
        self._sign = settings.sign
        self._rounding = (matrix.shape[1] + 8) * 2.0**-50
        owners = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
        with np.errstate(over="ignore"):
            norms = np.bincount(owners, matrix.data**2, matrix.shape[0])
        self._norms = (self._sign - self._rounding) * norms
        if not norms.max() < LARGEST_NORM:
            self._rounding = np.inf

    def improve(
        self,
        queries: Block,
        lists: NeighborLists,
        goals: NeighborLists | None = None,
        nearby_only: bool = False,
    ) -> int:
        count, points, threads = len(queries.rows), len(self._norms), self._settings.threads
        whole = count == queries.matrix.shape[0]
        asked = as_kernel_csr(queries.matrix if whole else queries.matrix[queries.positions], np.float64)

        def run(some: slice) -> None:
            search_sparse(
                self._rows, self._postings, self._norms, self.points.rows, asked, queries.rows, lists,
                some.start, some.stop, self._sign, self._rounding, np.empty(points),
                empty_lists(1, lists.rows.shape[1] + 1), np.empty((1, WIDTH)),
            )  # fmt: skip
            self._settings.advance((some.stop - some.start) * points)

        size = min(
            shares(count, points, threads)[0].stop,
            SPARSE_ENTRIES_PER_TASK // (points + len(self._rows.values)),
        )
        run_tasks(run, slices(count, max(1, size)), threads)
        return count * points
