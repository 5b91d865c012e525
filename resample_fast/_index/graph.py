"""pynndescent's neighbour graph over one block of rows, as a source of candidates."""

import contextlib
import logging
import sys
import threading
from collections.abc import Iterator

import numpy as np

from resample_fast._core.threads import slices
from resample_fast._core.types import Array
from resample_fast._index.base import Block

_ROWS_AT_ONCE = 1 << 14
_FARTHEST = 1e15  # its square, summed over the columns, is still a float32
# The last rounds of descent, and further trees, cost more than a wider graph for the same recall.
_TREES, _STOP_BELOW = 6, 0.1
_QUERY_SLACK = 0.2

# Numba's default threading layer aborts the process if two threads enter it.
_running = threading.Lock()


@contextlib.contextmanager
def _on_threads(threads: int) -> Iterator[None]:
    import numba

    with _running:
        before = numba.get_num_threads()
        numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))  # type: ignore[attr-defined]
        try:
            yield
        finally:
            numba.set_num_threads(before)


class Graph:
    """Offers ``width`` candidates for each query, as places in ``points``, or -1 where it has too few."""

    def __init__(self, points: Block, width: int, threads: int) -> None:
        if "pynndescent" not in sys.modules:
            logging.getLogger("resample_fast").warning(
                "search='approximate' is starting pynndescent. Its first use after installation compiles "
                "for a minute or two; later runs load the result from disk."
            )
        from pynndescent import NNDescent

        self.width, self._threads = width, threads
        self._centre, gaps = points.typical(points.matrix.shape[1])
        self._unit = float(np.median(gaps)) or 1.0
        with _on_threads(threads):
            self._descent = NNDescent(
                self._as_float32(points), n_neighbors=width, n_trees=_TREES, delta=_STOP_BELOW, random_state=0
            )
        self.around_points: Array = self._descent.neighbor_graph[0]

    def _as_float32(self, block: Block) -> Array:
        """Centred and scaled first, or the cast would lose small differences between large values."""
        out = np.empty((len(block.rows), len(self._centre)), np.float32)
        with np.errstate(over="ignore"):
            for some in slices(len(out), _ROWS_AT_ONCE):
                centred = block.matrix[block.positions[some]] - self._centre
                centred /= self._unit
                np.clip(centred, -_FARTHEST, _FARTHEST, out=out[some])
        return out

    def around(self, outsiders: Block) -> Array:
        """One query after another: parallel ones race for a random generator, and differ from run to run."""
        with _on_threads(self._threads):
            return self._descent.query(self._as_float32(outsiders), self.width, _QUERY_SLACK)[0]
