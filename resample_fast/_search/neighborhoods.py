"""Neighbours among all classes, found only as exactly as a vote needs them."""

from functools import cached_property

import numpy as np

from .._labels import Labels, find_rows
from .._plan import RowSet
from ..kernels.jit import Array
from ..kernels.shortlist import Shortlists
from .foreign import ForeignSearch
from .index import NOBODY, Index, empty_lists, part_of
from .search import Search

_PROBED = 32
# The shortcut's fixed cost for a query, and for each of its neighbours, in words scored by the tile.
_OVERHEAD, _OVERHEAD_PER_NEIGHBOR = 30_000, 10_000


class Neighborhoods:
    """Searches among the rows that are ``alive`` (by default, all), for about so many ``queries``."""

    def __init__(
        self, search: Search | ForeignSearch, labels: Labels, queries: int, alive: Array | None = None
    ) -> None:
        self._search, self._labels, self._queries, self._alive = search, labels, queries, alive
        self.rows: RowSet = search.source.everything if alive is None else np.flatnonzero(alive)
        self._shortcut_pays: dict[int, bool] = {}

    @cached_property
    def _everyone(self) -> Index:
        assert isinstance(self._search, Search)
        return self._search.index(self.rows, self._queries)

    def _living(self, rows: Array) -> Array:
        return rows if self._alive is None else rows[self._alive[rows]]

    def exact(self, queries: RowSet, k: int) -> Array:
        """Each query's k nearest rows."""
        if isinstance(self._search, ForeignSearch):
            return self._search.nearest(queries, self.rows, k).rows
        return self._search.lists(queries, self._everyone, len(self.rows), k).rows

    def exact_labels(self, queries: RowSet, k: int) -> Array:
        return self._labels.codes[self.exact(queries, k)]

    def for_vote(self, queries: Array, code: int, k: int, strangers: int) -> Array:
        """For rows of one class: their k nearest, wherever at least so many ``strangers`` are among them.

        Any other query gets k rows that prove it has fewer: rows which all precede its
        ``strangers``-th nearest stranger. That stays true whichever other rows are removed.
        """
        if code not in self._shortcut_pays:
            self._shortcut_pays[code] = self._probe(queries, code, k, strangers)
        if self._shortcut_pays[code]:
            return self.by_shortcut(queries, code, k, strangers)
        return self.exact(queries, k)

    def _probe(self, queries: Array, code: int, k: int, strangers: int) -> bool:
        """Whether the rows that would skip their own class save more than the shortcut costs."""
        search, source = self._search, self._search.source
        if isinstance(search, ForeignSearch) or search.route == "approximate" or source.is_sparse:
            return False
        words, share = source.n_columns / 2 + 2, self._labels.counts[code] / len(self._labels)
        overhead = (
            _OVERHEAD + k * _OVERHEAD_PER_NEIGHBOR + 100 * words * len(self.rows) / max(1, len(queries))
        )
        if share * len(self.rows) * words < overhead:
            return False
        sample = queries[:: max(1, len(queries) // _PROBED)]
        lists = empty_lists(len(sample), k)
        scored = self._everyone.improve(source.block(sample), lists) / len(sample)
        spared = np.mean((self._labels.codes[lists.rows] != code).sum(axis=1) < strangers)
        return bool(spared * share * scored * words > overhead)

    def by_shortcut(self, queries: Array, code: int, k: int, strangers: int) -> Array:
        """Search the strangers first; then a row's own class only until they are outnumbered."""
        search, count = self._search, len(queries)
        assert isinstance(search, Search)
        foes = self._living(find_rows(self._labels.codes, lambda codes: codes != code))
        # Where strangers are few, an index without them would not repay its building.
        together = 4 * len(foes) < len(self.rows)
        mates = self._everyone if together else search.index(self._living(self._labels.rows(code)), count)
        block, table = search.block(queries, mates), empty_lists(count, k)
        mates.improve(block, table, glance=True)

        def within_glance(which: slice | Array, width: int) -> Shortlists:
            radius = table.distances[which, -1:].repeat(width, axis=1)
            return Shortlists(radius, np.full(radius.shape, NOBODY))

        found = within_glance(slice(None), strangers if together else k)
        if len(foes):
            with search.progress(count * len(foes)):
                search.index(foes, count).improve(block, found)
        doubtful = np.flatnonzero((found.rows[:, strangers - 1] != NOBODY) | (table.rows[:, -1] == NOBODY))
        if len(doubtful):
            goals = part_of(found, (doubtful, strangers - 1))
            lists = within_glance(doubtful, k) if together else part_of(found, doubtful)
            with search.progress(len(doubtful) * (len(self.rows) - (0 if together else len(foes)))):
                mates.improve(block.part(doubtful), lists, goals)
            table.rows[doubtful] = lists.rows
        return table.rows

    def mutual(self, rows: Array, nearest: Array) -> Array:
        """Both ends of each pair in which a row's nearest neighbour has it for nearest too."""
        partners, places = np.unique(nearest, return_inverse=True)
        is_mutual = self.exact(partners, 1)[places, 0] == rows
        return np.concatenate([rows[is_mutual], nearest[is_mutual]])
