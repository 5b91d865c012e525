"""What every way of searching a block of rows has in common."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..kernels.jit import Array
from ..kernels.shortlist import Shortlists

NOBODY = np.iinfo(np.int64).max


class Block(NamedTuple):
    """Rows ready for a kernel: the row numbered ``rows[i]`` is ``matrix[positions[i]]``."""

    matrix: Any
    positions: Array
    rows: Array

    def part(self, which: Any) -> "Block":
        return Block(self.matrix, self.positions[which], self.rows[which])

    def nameless(self) -> "Block":
        """As queries that skip no row."""
        return self._replace(rows=np.full(len(self.rows), -1))


def _ignore(pairs: int) -> None:
    pass


@dataclass(frozen=True)
class Settings:
    """How an index is built and run."""

    threads: int = 1
    farthest: bool = False  # distances are then negated, so that lists still ascend
    route: str = "exact"  # a sampler's `search`
    queries: int = NOBODY  # about how many will come: few do not repay a tree
    advance: Callable[[int], object] = field(default=_ignore, compare=False)  # told of pairs as they are done


class Index(Protocol):
    @property
    def points(self) -> Block | None:
        """The indexed rows, if they are at hand. Passing this very block as the queries saves work."""

    def improve(
        self, queries: Block, lists: Shortlists, goals: Shortlists | None = None, glance: bool = False
    ) -> int:
        """Bring each query's list up to date with this index's rows; return how many pairs were scored.

        A query may stop early once its whole list precedes its entry in ``goals``. With ``glance``, it
        may look at just a few likely rows.
        """


def empty_lists(queries: int, k: int) -> Shortlists:
    return Shortlists(np.full((queries, k), np.inf), np.full((queries, k), NOBODY))


def part_of(lists: Shortlists, which: Any) -> Shortlists:
    return Shortlists(lists.distances[which], lists.rows[which])


def absorb(lists: Shortlists, found: Shortlists) -> None:
    """Merge entries that were found apart, in any order, into each query's list."""
    k = lists.rows.shape[1]
    distances, rows = (np.hstack(both) for both in zip(lists, found, strict=True))
    order = np.argsort(distances, axis=1)[:, : k + 1]
    leading = np.take_along_axis(distances, order, axis=1)
    tied = np.flatnonzero((leading[:, 1:] == leading[:, :-1]).any(axis=1))
    order[tied] = np.lexsort((rows[tied], distances[tied]))[:, : k + 1]  # too slow for every list
    lists.distances[:], lists.rows[:] = leading[:, :k], np.take_along_axis(rows, order[:, :k], axis=1)


def short_of_goal(lists: Shortlists, goals: Shortlists) -> Array:
    """The queries whose lists do not yet precede their goals."""
    distances, rows = part_of(lists, np.s_[:, -1])
    return np.flatnonzero(
        (distances > goals.distances) | ((distances == goals.distances) & (rows >= goals.rows))
    )


def improve_some(
    index: Index, queries: Block, lists: Shortlists, goals: Shortlists | None, glance: bool, which: Array
) -> int:
    """`Index.improve` for just the queries at the ascending places ``which``."""
    if len(which) == len(queries.rows):
        return index.improve(queries, lists, goals, glance)
    some = part_of(lists, which)
    scored = index.improve(queries.part(which), some, goals and part_of(goals, which), glance)
    lists.distances[which], lists.rows[which] = some
    return scored
