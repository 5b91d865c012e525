"""Drives the sparse search over one block of CSR rows."""

import numpy as np

from .._threads import run_tasks, shares, slices
from .._write_sparse import as_kernel_csr
from ..kernels.lanes import WIDTH
from ..kernels.shortlist import Shortlists
from ..kernels.sparse import LARGEST_NORM, search
from .index import Block, Settings, empty_lists

# Entries visited in one task at worst: a fraction of a second, so that Ctrl-C is prompt.
_ENTRIES_PER_TASK = 200_000_000


class SparseIndex:
    def __init__(self, points: Block, settings: Settings) -> None:
        self.points, self._settings = points, settings
        matrix = points.matrix.astype(np.float64, copy=False)
        self._rows, self._postings = as_kernel_csr(matrix), as_kernel_csr(matrix.tocsc())
        self._sign = -1.0 if settings.farthest else 1.0
        self._rounding = (matrix.shape[1] + 8) * 2.0**-50
        owners = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
        with np.errstate(over="ignore"):
            norms = np.bincount(owners, matrix.data**2, matrix.shape[0])
        self._norms = (self._sign - self._rounding) * norms
        if not norms.max() < LARGEST_NORM:
            self._rounding = np.inf

    def improve(
        self, queries: Block, lists: Shortlists, goals: Shortlists | None = None, glance: bool = False
    ) -> int:
        count, points, threads = len(queries.rows), len(self._norms), self._settings.threads
        whole = count == queries.matrix.shape[0]
        asked = as_kernel_csr(queries.matrix if whole else queries.matrix[queries.positions], np.float64)

        def run(some: slice) -> None:
            search(
                self._rows, self._postings, self._norms, self.points.rows, asked, queries.rows, lists,
                some.start, some.stop, self._sign, self._rounding, np.empty(points),
                empty_lists(1, lists.rows.shape[1] + 1), np.empty((1, WIDTH)),
            )  # fmt: skip
            self._settings.advance((some.stop - some.start) * points)

        size = min(
            shares(count, points, threads)[0].stop, _ENTRIES_PER_TASK // (points + len(self._rows.values))
        )
        run_tasks(run, slices(count, max(1, size)), threads)
        return count * points
