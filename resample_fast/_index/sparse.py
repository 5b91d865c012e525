"""Drives the sparse search kernel over one block of CSR rows."""

import numpy as np
from scipy import sparse

from resample_fast._core.costs import SPARSE_ENTRIES_PER_TASK, SWEEP_SHARE
from resample_fast._core.matrices import as_csr, is_whole, row_norms
from resample_fast._core.threads import run_tasks, shares, slices
from resample_fast._core.types import SparseMatrix
from resample_fast._index.base import Block, Settings, empty_lists
from resample_fast._index.centres import moved, sparse_centre
from resample_fast._write.sparse import as_kernel_csr
from resample_fast.kernels.search.sparse import LARGEST_NORM, SparsePoints, search_sparse
from resample_fast.kernels.values import WIDTH, Csr, NeighborLists

_EXACT_NORM = 2.0**50  # under it, sums of products of whole numbers are not rounded


class SparseIndex:
    """It takes dense blocks too, which is worth it where nearly all their values are zeros."""

    def __init__(self, points: Block, settings: Settings) -> None:
        self.points, self._settings = points, settings
        matrix = as_csr(points.values())
        self._centre = sparse_centre(points)
        centred, postings = moved(matrix, self._centre), _postings(matrix)
        norms = row_norms(centred)
        rounding = (matrix.shape[1] + 8) * 2.0**-50 if norms.max() < LARGEST_NORM else np.inf
        self._is_whole = norms.max() < _EXACT_NORM and is_whole(matrix)
        self._points = SparsePoints(
            as_kernel_csr(matrix), postings, postings if centred is matrix else _postings(centred), norms,
            points.rows, settings.sign, rounding, len(points.rows) // SWEEP_SHARE,
        )  # fmt: skip

    def improve(
        self,
        queries: Block,
        lists: NeighborLists,
        goals: NeighborLists | None = None,
        nearby_only: bool = False,
    ) -> int:
        count, n_points, threads = len(queries.rows), len(self.points.rows), self._settings.threads
        matrix, points = as_csr(queries.values()), self._points
        centred = moved(matrix, self._centre)
        if self._is_whole and is_whole(matrix) and row_norms(centred).max(initial=0) < _EXACT_NORM:
            points = points._replace(rounding=0.0)
        elif lists.rows.shape[1] > points.most_alone:  # so long a list is found sooner with no filter
            points = points._replace(rounding=np.inf)
        asked = as_kernel_csr(matrix), as_kernel_csr(centred)

        def run(some: slice) -> None:
            best, sums = empty_lists(1, lists.rows.shape[1] + 2), np.empty((WIDTH, max(WIDTH, n_points)))
            search_sparse(
                points, *asked, queries.rows, lists, some.start, some.stop, np.empty(n_points), best, sums
            )
            self._settings.advance((some.stop - some.start) * n_points)

        # A sweep reads every entry, and adds each of the query's to every point.
        entries = len(points.matrix.values) + n_points * (WIDTH + matrix.nnz // (4 * count))
        size = min(shares(count, n_points, threads)[0].stop, SPARSE_ENTRIES_PER_TASK // entries)
        run_tasks(run, slices(count, max(1, size)), threads)
        return count * n_points


def _postings(matrix: SparseMatrix) -> Csr:
    per_lane = -(-matrix.shape[1] // WIDTH)
    columns = matrix.indices % WIDTH * per_lane + matrix.indices // WIDTH
    by_lane = sparse.csr_matrix((matrix.data, columns, matrix.indptr), (matrix.shape[0], WIDTH * per_lane))
    return as_kernel_csr(by_lane.tocsc())
