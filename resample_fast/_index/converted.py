"""Searching rows in another form than they came in: at unit length, or made dense."""

from collections.abc import Callable

from resample_fast._core.threads import slices
from resample_fast._index.base import NO_ROW, Block, Index, part_of
from resample_fast.kernels.values import Metric, NeighborLists


class ConvertedIndex:
    """A Euclidean ``index`` of the converted rows. At most ``at_once`` queries are converted together."""

    def __init__(
        self,
        points: Block,
        convert: Callable[[Block], Block],
        index: Callable[[Block, Metric], Index],
        at_once: int = NO_ROW,
    ) -> None:
        self.points, self._convert, self._at_once = points, convert, at_once
        self._converted = convert(points)
        self._index = index(self._converted, Metric(self._converted.matrix.shape[1]))

    def _converted_queries(self, queries: Block) -> Block:
        """Those that are among the points have been converted already."""
        if queries.is_same_as(self.points):
            return self._converted._replace(rows=queries.rows)
        places = self.points.places_of(queries)
        return (
            self._convert(queries) if places is None else Block(self._converted.matrix, places, queries.rows)
        )

    def improve(
        self,
        queries: Block,
        lists: NeighborLists,
        goals: NeighborLists | None = None,
        nearby_only: bool = False,
    ) -> int:
        if len(queries.rows) <= self._at_once:
            return self._index.improve(self._converted_queries(queries), lists, goals, nearby_only)
        return sum(
            self.improve(
                queries.part(some), part_of(lists, some), goals and part_of(goals, some), nearby_only
            )
            for some in slices(len(queries.rows), self._at_once)
        )
