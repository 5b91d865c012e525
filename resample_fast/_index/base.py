"""What every way of searching a block of rows has in common."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np

from resample_fast._core.routes import Route
from resample_fast._core.types import Array, Matrix
from resample_fast._plan.row_sets import Positions
from resample_fast.kernels.values import NeighborLists, Rows, as_floats

NO_ROW = np.iinfo(np.int64).max  # fills the places of a list that has too few neighbours yet
NEARBY_ROWS = 1024  # the most that a search with `nearby_only` looks at, unless k is larger
_TYPICAL_ROWS = 1024
_ROW_BITS = 38  # more rows than any machine has labels for, and room beside them for 33 million ranks


class Block(NamedTuple):
    """Rows ready for a kernel: the row numbered ``rows[i]`` is ``matrix[positions[i]]``."""

    matrix: Any  # dense, sparse, or the partitions on a cluster
    positions: Array
    rows: Array

    def part(self, which: Positions) -> "Block":
        return Block(self.matrix, self.positions[which], self.rows[which])

    def for_kernel(self) -> Rows:
        return Rows(as_floats(self.matrix), self.positions, self.rows)

    def values(self) -> Matrix:
        """A matrix of just these rows."""
        is_all = np.array_equal(self.positions, np.arange(self.matrix.shape[0]))
        return self.matrix if is_all else self.matrix[self.positions]

    def is_same_as(self, other: "Block") -> bool:
        """Whether these are the very same arrays, as when an index is asked about its own points."""
        return self.matrix is other.matrix and self.positions is other.positions

    def places_of(self, others: "Block") -> Array | None:
        """Where the others lie among these rows, if they are all among them in the same matrix."""
        if others.matrix is not self.matrix:
            return None
        places = np.searchsorted(self.positions, others.positions).clip(max=len(self.positions) - 1)
        return places if np.array_equal(self.positions[places], others.positions) else None

    def sample(self, size: int) -> Matrix:
        """From ``size`` to twice as many rows, evenly spaced, or all if there are fewer."""
        return self.matrix[self.positions[:: max(1, len(self.rows) // size)]]

    def typical(self, n_columns: int) -> tuple[Array, Array]:
        """The median of about a thousand rows, and how far each of them lies from it in its worst column."""
        sample = self.sample(_TYPICAL_ROWS)[:, :n_columns].astype(float)
        with np.errstate(over="ignore", invalid="ignore"):
            centre = np.median(sample, axis=0)
            return centre, np.abs(sample - centre).max(axis=1, initial=0)

    def without_row_numbers(self) -> "Block":
        """As queries that may find themselves, since a query skips only the row with its own number."""
        return self._replace(rows=np.full(len(self.rows), -1))


def _ignore(pairs: int) -> None:
    pass


@dataclass(frozen=True)
class Settings:
    """How an index is built and run."""

    threads: int = 1
    farthest: bool = False  # distances are then negated, so that lists still ascend
    route: Route = "exact"  # a sampler's `search`
    queries: int = NO_ROW  # about how many queries will come; a few do not repay a tree
    # It is called with the number of pairs just searched.
    advance: Callable[[int], object] = field(default=_ignore, compare=False)
    cosine: bool = False  # distances are then between the rows scaled to unit length

    @property
    def sign(self) -> float:
        return -1.0 if self.farthest else 1.0


class Index(Protocol):
    @property
    def points(self) -> Block | None:
        """The indexed rows, if they are at hand. Passing this very block as the queries saves work."""

    def improve(
        self,
        queries: Block,
        lists: NeighborLists,
        goals: NeighborLists | None = None,
        nearby_only: bool = False,
    ) -> int:
        """Bring each query's list up to date with this index's rows; return how many pairs were scored.

        A query may stop early once its whole list precedes its entry in ``goals``. With ``nearby_only``, it
        may look at just a few likely rows.
        """


def empty_lists(queries: int, k: int) -> NeighborLists:
    return NeighborLists(np.full((queries, k), np.inf), np.full((queries, k), NO_ROW))


def part_of(lists: NeighborLists, which: Positions | tuple[Positions, int | slice]) -> NeighborLists:
    return NeighborLists(lists.distances[which], lists.rows[which])


def absorb(lists: NeighborLists, found: NeighborLists) -> None:
    """Merge entries that were found apart, in any order, into each query's list."""
    k = lists.rows.shape[1]
    distances, rows = found
    if rows.shape[1] < k or (lists.distances[:, 0] < np.inf).any() or (lists.rows[:, 0] != NO_ROW).any():
        distances, rows = (np.hstack(both) for both in zip(lists, found, strict=True))
    # Flat indices are several times faster than `take_along_axis`.
    order = np.argsort(distances, axis=1) + np.arange(len(rows))[:, None] * rows.shape[1]
    distances, rows = distances.take(order), rows.take(order)
    tied = np.flatnonzero((distances[:, 1 : k + 1] == distances[:, :-1][:, :k]).any(axis=1))
    rows[tied] = _with_ties_in_order(distances[tied], rows[tied])
    lists.distances[:], lists.rows[:] = distances[:, :k], rows[:, :k]


def _with_ties_in_order(distances: Array, rows: Array) -> Array:
    """Sorts one integer made of a distance's rank and the row number, which is far quicker than `lexsort`."""
    ranks, last = np.zeros(rows.shape, np.int64), (1 << _ROW_BITS) - 1
    np.cumsum(distances[:, 1:] != distances[:, :-1], axis=1, out=ranks[:, 1:])
    rows = np.sort(ranks << _ROW_BITS | np.minimum(rows, last), axis=1) & last
    return np.where(rows == last, NO_ROW, rows)


def short_of_goal(lists: NeighborLists, goals: NeighborLists) -> Array:
    """The queries whose lists do not yet precede their goals."""
    distances, rows = part_of(lists, np.s_[:, -1])
    return np.flatnonzero(
        (distances > goals.distances) | ((distances == goals.distances) & (rows >= goals.rows))
    )


def improve_some(
    index: Index,
    queries: Block,
    lists: NeighborLists,
    goals: NeighborLists | None,
    nearby_only: bool,
    which: Array,
) -> int:
    """`Index.improve` for just the queries at the ascending places ``which``."""
    if len(which) == len(queries.rows):
        return index.improve(queries, lists, goals, nearby_only)
    some = part_of(lists, which)
    scored = index.improve(queries.part(which), some, goals and part_of(goals, which), nearby_only)
    lists.distances[which], lists.rows[which] = some
    return scored
