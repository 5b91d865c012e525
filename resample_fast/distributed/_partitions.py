"""An array or a frame that lies on the cluster in pieces, and gathers from it by row number."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, TypeAlias, Union

import numpy as np
from dask.delayed import Delayed

from resample_fast._core.threads import slices
from resample_fast._core.types import Array
from resample_fast._plan.row_sets import Positions, RowSet, as_array
from resample_fast.distributed._cluster import Cluster, task

if TYPE_CHECKING:
    import dask.array as da
    import dask.dataframe as dd
    import pandas as pd

Lazy: TypeAlias = Union["da.Array", "dd.DataFrame", "dd.Series"]
# One chunk of a Dask array, or one partition of a Dask frame.
Piece: TypeAlias = Union[Array, "pd.DataFrame", "pd.Series"]


def rows_of(piece: Piece, places: Positions | tuple[slice, int]) -> Piece:
    return piece[places] if isinstance(piece, np.ndarray) else piece.iloc[places]


def _share_of(piece: Piece, rows: Array, share: slice, start: int) -> Piece:
    return rows_of(piece, rows[share] - start)


def joined(*pieces: Piece) -> Piece:
    if isinstance(pieces[0], np.ndarray):
        return np.concatenate(pieces)
    from dask.dataframe.dispatch import concat

    return concat(list(pieces), uniform=True)  # unlike pandas, it unites categories


class Partitions:
    """Lazy arrays or frames of these ``sizes``, laid end to end."""

    def __init__(self, cluster: Cluster, pieces: Sequence[Delayed], sizes: Sequence[int]) -> None:
        self.cluster, self.pieces, self.sizes = cluster, list(pieces), list(sizes)
        self._starts = np.cumsum([0, *sizes])

    def __len__(self) -> int:
        return int(self._starts[-1])

    def spans(self) -> list[slice]:
        return [slice(*ends) for ends in pairwise(self._starts.tolist())]

    def map(self, function: Callable[..., object], **fixed: object) -> "Partitions":
        return Partitions(self.cluster, [task(function, piece, **fixed) for piece in self.pieces], self.sizes)

    def kept(self) -> "Partitions":
        return Partitions(self.cluster, self.cluster.keep(self.pieces), self.sizes)

    def whole(self) -> Delayed:
        """Every piece on one worker: for single columns only."""
        return task(joined, *self.pieces)

    def gather(self, rows: RowSet) -> Delayed:
        """These rows (never none) in this order. Each piece gives up its share where it lies."""
        if isinstance(rows, range):
            shares = self._run(rows)
        elif not (rows[1:] > rows[:-1]).all():
            distinct, places = np.unique(rows, return_inverse=True)
            return task(rows_of, self.gather(distinct), self.cluster.send(places))
        elif rows[-1] - rows[0] + 1 == len(rows):
            shares = self._run(range(rows[0], rows[-1] + 1))
        else:
            shares = self._scattered(as_array(rows))
        return shares[0] if len(shares) == 1 else task(joined, *shares)

    def _run(self, rows: range) -> list[Delayed]:
        edges, shares = self._starts.clip(rows.start, rows.stop), []
        for i in np.flatnonzero(np.diff(edges)):
            places = slice(*(edges[i : i + 2] - self._starts[i]).tolist())
            is_whole = places == slice(0, self.sizes[i])
            shares.append(self.pieces[i] if is_whole else task(rows_of, self.pieces[i], places=places))
        return shares

    def _scattered(self, rows: Array) -> list[Delayed]:
        edges, sent = np.searchsorted(rows, self._starts), self.cluster.send(rows)
        return [
            task(_share_of, self.pieces[i], sent, share=slice(edges[i], edges[i + 1]), start=self._starts[i])
            for i in np.flatnonzero(np.diff(edges))
        ]

    def subset(self, rows: Array, size: int) -> "Partitions":
        """These rows alone, numbered from 0, in pieces of ``size``."""
        groups = [rows[some] for some in slices(len(rows), size)]
        return Partitions(self.cluster, [self.gather(group) for group in groups], [*map(len, groups)])
