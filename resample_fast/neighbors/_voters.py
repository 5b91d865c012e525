"""Neighbours among all classes, found only as exactly as a vote needs them."""

from functools import cached_property, partial

import numpy as np

from resample_fast._core.costs import MANY_CLASSES, SHORTCUT_WORDS, SHORTCUT_WORDS_PER_NEIGHBOR
from resample_fast._core.types import Array
from resample_fast._data.labels import Labels, find_rows
from resample_fast._index.base import NEARBY_ROWS, NO_ROW, Index, empty_lists, part_of
from resample_fast._plan.row_sets import RowSet
from resample_fast.kernels.values import NeighborLists
from resample_fast.neighbors._foreign import ForeignSearch
from resample_fast.neighbors._search import Search

_PROBED = 32


class Voters:
    """Searches among the rows that are ``alive`` (by default, all), for about so many ``queries``."""

    def __init__(
        self, search: Search | ForeignSearch, labels: Labels, queries: int, alive: Array | None = None
    ) -> None:
        self._search, self._labels, self._queries, self._alive = search, labels, queries, alive
        self.rows: RowSet = search.source.everything if alive is None else np.flatnonzero(alive)
        self._shortcut_pays: dict[int, bool] = {}
        self._tables: dict[int, Array] = {}  # by k, every row's neighbours

    @cached_property
    def _everyone(self) -> Index:
        assert isinstance(self._search, Search)
        return self._search.index(self.rows, self._queries)

    def _living(self, rows: Array) -> Array:
        return rows if self._alive is None else rows[self._alive[rows]]

    def exact(self, queries: RowSet, k: int) -> NeighborLists:
        """Each query's k nearest rows."""
        search = self._search
        if isinstance(search, ForeignSearch):
            return search.nearest(queries, self.rows, k)
        ask = partial(search.once, ("nearest", False), self.rows, queries, k)
        return NeighborLists(*ask(lambda: search.lists(queries, self._everyone, len(self.rows), k)))

    def for_vote(self, queries: Array, code: int, k: int, at_least: int) -> Array:
        """For rows of one class: their k nearest, wherever ``at_least`` so many are of other classes.

        Any other query gets k rows that prove it has fewer: they are all nearer than the other-class row
        that would make up that number. That stays true whichever other rows are removed.
        """
        vote = partial(self._for_vote, queries, code, k, at_least)
        if isinstance(self._search, ForeignSearch) or self._alive is not None:
            return vote()
        # The answer depends on every row's class.
        return self._search.once(("vote", code, at_least), self._labels.codes, queries, k, lambda: (vote(),))[
            0
        ]

    def _for_vote(self, queries: Array, code: int, k: int, at_least: int) -> Array:
        if self._is_one_of_many(code):
            if k not in self._tables:
                self._tables[k] = self.exact(self.rows, k).rows
            return self._tables[k][queries if self._alive is None else np.searchsorted(self.rows, queries)]
        if code not in self._shortcut_pays:
            self._shortcut_pays[code] = self._probe(queries, code, k, at_least)
        if self._shortcut_pays[code]:
            return self.by_shortcut(queries, code, k, at_least)
        return self.exact(queries, k).rows

    def _is_one_of_many(self, code: int) -> bool:
        """If so, one search of all rows beats one for each class, whose few queries lie scattered."""
        counts = self._labels.counts
        is_small = MANY_CLASSES * counts < len(self._labels)
        most_rows = 3 * len(self.rows) / 4
        are_most = min(self._queries, counts[is_small].sum()) > most_rows
        return bool(is_small[code] and are_most and self._search.source.in_memory)

    def _probe(self, queries: Array, code: int, k: int, at_least: int) -> bool:
        """Try `by_shortcut` on a sample, and return whether it saves more than it costs."""
        search, source = self._search, self._search.source
        if isinstance(search, ForeignSearch) or search.route == "approximate" or source.is_sparse:
            return False
        words, share = source.n_columns / 2 + 2, self._labels.counts[code] / len(self._labels)
        overhead = (
            SHORTCUT_WORDS
            + k * SHORTCUT_WORDS_PER_NEIGHBOR
            + 100 * words * len(self.rows) / max(1, len(queries))
        )
        overhead += min(len(self.rows), NEARBY_ROWS) * words / 2
        if share * len(self.rows) * words < overhead or len(self.rows) < 2 * NEARBY_ROWS:
            return False
        sample = queries[:: max(1, len(queries) // _PROBED)]
        lists = empty_lists(len(sample), k)
        scored = self._everyone.improve(source.block(sample), lists) / len(sample)
        spared = np.mean((self._labels.codes[lists.rows] != code).sum(axis=1) < at_least)
        return bool(spared * share * scored * words > overhead)

    def by_shortcut(self, queries: Array, code: int, k: int, at_least: int) -> Array:
        """Search the other classes first, and then a row's own class only until it outnumbers them."""
        search, count = self._search, len(queries)
        assert isinstance(search, Search)
        other_class_rows = self._living(find_rows(self._labels.codes, lambda codes: codes != code))
        # Where the other classes are small, a second index without them is not worth building.
        together = 4 * len(other_class_rows) < len(self.rows)
        own_class = self._everyone if together else search.index(self._living(self._labels.rows(code)), count)
        block, table = search.block(queries, own_class), empty_lists(count, k)
        # A few nearby rows give each query a first bound, beyond which no other-class row can matter.
        own_class.improve(block, table, nearby_only=True)

        def within_first_bound(which: slice | Array, width: int) -> NeighborLists:
            radius = table.distances[which, -1:].repeat(width, axis=1)
            return NeighborLists(radius, np.full(radius.shape, NO_ROW))

        found = within_first_bound(slice(None), at_least if together else k)
        if len(other_class_rows):
            with search.progress(count * len(other_class_rows)):
                search.index(other_class_rows, count).improve(block, found)
        doubtful = np.flatnonzero((found.rows[:, at_least - 1] != NO_ROW) | (table.rows[:, -1] == NO_ROW))
        if len(doubtful):
            goals = part_of(found, (doubtful, at_least - 1))
            lists = within_first_bound(doubtful, k) if together else part_of(found, doubtful)
            with search.progress(
                len(doubtful) * (len(self.rows) - (0 if together else len(other_class_rows)))
            ):
                own_class.improve(block.part(doubtful), lists, goals)
            table.rows[doubtful] = lists.rows
        return table.rows

    def mutual(self, rows: Array, nearest: Array) -> Array:
        """Both ends of each pair in which a row's nearest neighbour has it for nearest too."""
        partners, places = np.unique(nearest, return_inverse=True)
        is_mutual = self.exact(partners, 1).rows[places, 0] == rows
        return np.concatenate([rows[is_mutual], nearest[is_mutual]])
