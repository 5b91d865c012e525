"""Exact k-NN on dense rows: a block of queries walks the tree together.

At each node, the queries that cannot gain from it drop out. At a leaf, the tile scores the rest, and
rows that pass its filter get the exact distance, best first. Where boxes prune, this is a tree search;
where they do not, the box tests switch themselves off and it is a scan at the tile's full speed.
"""

import math

import numpy as np

from .distance import Metric, box_distance, distance
from .grid import QUERY_RADIUS, SCORE_RANGE, put_on_grid, score_limit
from .jit import Array, inline, kernel
from .shortlist import Shortlists, insert, offer, precedes
from .tile import LIMIT, PANEL, PENALTY, QUERIES, RUN, SHIFT, find_hits, lowest_bit, ranked_score, score_leaf
from .tree import IDENTICAL, Tree
from .workspace import Members, Queries, Tile, Workspace, enter, leave

_DONE = -np.inf
_COARSEST = 30  # halvings of a grid's scale
# Box tests go on for this many queries after one that pruned; otherwise one query in so many is tested.
_PATIENCE = 16
_MANY_HITS = 6  # from here on, it pays to rank the scores first
_u = np.uint64  # an unsigned index spares Numba's test for a negative one


@inline
def _prune(
    tree: Tree,
    metric: Metric,
    members: Members,
    active: Array,
    number: int,
    column: int,
    start: int,
    stop: int,
    begin: int,
) -> int:
    """Copy those of ``active[start:stop]`` that may gain from a node to ``begin``; return where they end."""
    values, reach, node = members.values, members.reach, tree.nodes[number]
    # First along the column that parted the node from its sibling, which costs next to nothing.
    low, high, end, outside = tree.low[number, column], tree.high[number, column], begin, False
    most = -np.inf if tree.sign < 0 else np.inf if column < metric.numeric else min(metric.penalty, 1.0)
    for at in range(_u(start), _u(stop)):
        i = active[at]
        gap = max(low - values[_u(i), _u(column)], values[_u(i), _u(column)] - high, 0.0)
        wanted = (min(gap * gap, most) <= reach[_u(i)]) & (reach[_u(i)] != _DONE)
        active[_u(end)] = i
        end, outside = end + wanted, outside | (wanted & (gap > 0))
    if node.left and not outside and tree.sign > 0:
        return end

    stop, end, patience = end, begin, _PATIENCE // 2
    for at in range(_u(begin), _u(stop)):
        i, wanted = active[at], True
        if patience > 0 or at % _u(_PATIENCE) == 0:
            bound = box_distance(values, i, tree.low, tree.high, number, metric, tree.sign)
            wanted = precedes(bound, node.first_row, reach[_u(i)], members.rows[_u(i), -1])
            patience = patience - 1 if wanted else _PATIENCE
        active[_u(end)] = i
        end += wanted
    return end


@inline
def _score(
    tree: Tree, metric: Metric, members: Members, tile: Tile, active: Array, leaf: int, start: int, count: int
) -> int:
    """Put the queries ``active[start:start + count]`` on a leaf's grid, and run the tile."""
    node, words, terms, sign = tree.nodes[leaf], tile.words, tile.terms, tree.sign
    for r in range(QUERIES):
        terms[r, LIMIT] = -SCORE_RANGE
    for r in range(count):
        i, shift, step = active[start + r], np.int64(0), node.scale
        while True:
            norm = put_on_grid(members.values, i, tree.centre, leaf, -sign * step, metric.numeric, words, r)
            if norm <= QUERY_RADIUS**2:
                break
            if shift == _COARSEST:  # out of any grid's range: every row must pass
                norm = np.nan
                for word in range(len(words) * RUN):
                    words[word // RUN, r * RUN + word % RUN] = 0
                break
            shift, step = shift + 1, step * 0.5
        terms[r, SHIFT], terms[r, PENALTY] = (
            shift,
            math.floor(sign * metric.penalty * node.scale * step * 0.5),
        )
        terms[r, LIMIT] = score_limit(members.reach[i], node.scale, shift, norm, metric.numeric, sign)
        tile.norms[r], tile.floors[r] = norm, -SCORE_RANGE
    panels, pairs = (node.stop - node.start + PANEL - 1) // PANEL, (metric.numeric + 1) >> 1
    return score_leaf(words, terms, tree.panels, node.first_panel, panels, pairs, tile.scores, tile.places)


@inline
def _choose(tile: Tile, count: int, kept: int, wanted: int) -> int:
    """Make hits of each tiled query's best scores within its limit, and return how many there are."""
    filled = 0
    for r in range(count):
        floor, ceiling = tile.floors[r], np.int64(tile.terms[r, LIMIT])
        if floor <= ceiling:
            length = filled + _MANY_HITS
            if ceiling < SCORE_RANGE:
                length = find_hits(tile.scores, r, kept, floor, ceiling, tile.places, tile.hits, filled)
            if length >= filled + _MANY_HITS:
                ceiling = min(ceiling, ranked_score(tile.scores, r, kept, floor, wanted))
                length = find_hits(tile.scores, r, kept, floor, ceiling, tile.places, tile.hits, filled)
            tile.floors[r], filled = ceiling + 1, length
    return filled


@inline
def _measure(
    X: Array,
    tree: Tree,
    metric: Metric,
    members: Members,
    hits: Array,
    filled: int,
    active: Array,
    leaf: int,
    start: int,
    heaps: bool | None,
) -> None:
    """Offer each hit's rows to its query at their exact distances."""
    node, entry = tree.nodes[leaf], 0
    while entry < filled:
        hit = hits[0, _u(entry)]
        hits[0, _u(entry)] = rest = hit & (hit - 1)
        entry += rest & 0xFFFFFFFF == 0
        i, at = active[_u(start + (hit >> 56))], node.start + (hit >> 32 & 0xFFFFFF) + lowest_bit(hit)
        if at < node.stop:
            row = tree.rows[_u(at)]
            found = tree.sign * distance(members.values, i, X, tree.positions[_u(at)], metric)
            found = np.nan if row == members.own_rows[_u(i)] else found  # which precedes nothing
            if heaps is None:
                insert(members.distances, members.rows, i, found, row)
            else:
                offer(Shortlists(members.distances, members.rows), i, found, row)


@kernel
def search(
    X: Array,
    tree: Tree,
    metric: Metric,
    queries: Queries,
    lists: Shortlists,
    order: Array,
    homes: Array,
    glance: bool,
    space: Workspace,
    heaps: bool | None,
) -> int:
    """Improve the lists of the queries in ``order``, and return how many pairs were scored.

    ``homes`` gives their own leaves, which they visit first; with ``glance`` they visit no other.
    ``heaps`` is `heaps_for` the lists.
    """
    members, tile, active, pending = space
    k, reach, scored = lists.rows.shape[1], members.reach, 0
    for first in range(0, len(order), len(reach)):
        count = min(len(reach), len(order) - first)
        enter(queries, lists, order, first, count, members)
        pending[0, 0], pending[0, 1], pending[0, 2], pending[0, 3] = 0, 0, 0, count
        # A lone leaf is everyone's home.
        depth = 0 if glance or tree.nodes[0].left == 0 else 1
        for i in range(count):
            active[i] = i
            if i == 0 or homes[first + i] != homes[first + i - 1]:
                pending[depth, 0], pending[depth, 1], pending[depth, 2] = homes[first + i], 0, i
                depth += 1
            pending[depth - 1, 3] = i + 1

        while depth:
            depth -= 1
            number, column, start, stop = (
                pending[depth, 0],
                pending[depth, 1],
                pending[depth, 2],
                pending[depth, 3],
            )
            node, begin = tree.nodes[number], max(stop, count)
            if stop > count and not node.left:  # those at home here have been already
                visitors = begin
                for at in range(_u(start), _u(stop)):
                    active[_u(visitors)] = active[at]
                    visitors += homes[_u(first + active[at])] != number
                start, stop = begin, visitors
            end = _prune(tree, metric, members, active, number, column, start, stop, begin)
            if node.left and end > begin:
                side = (members.values[active[(begin + end) // 2], node.column] > node.threshold) ^ (
                    tree.sign < 0
                )
                for sooner in range(2):
                    pending[depth, 0], pending[depth, 1] = node.left + (side == sooner), node.column
                    pending[depth, 2], pending[depth, 3] = begin, end
                    depth += 1
                continue

            size, identical = node.stop - node.start, node.scale == IDENTICAL
            for start in range(begin, end, QUERIES):
                tiled, kept, filled = min(QUERIES, end - start), 0, 0
                if identical:  # k + 1 rows are enough: the rest are as far, with higher numbers
                    for r in range(tiled):
                        for place in range(0, min(size, k + 1), PANEL):
                            tile.hits[0, filled] = (
                                r << 56 | place << 32 | (1 << min(PANEL, k + 1 - place)) - 1
                            )
                            filled += 1
                else:
                    scored += size * tiled
                    kept = _score(tree, metric, members, tile, active, number, start, tiled)
                # In rounds, the best scores first, so that the limit has fallen before the rest are tried.
                while filled or kept:
                    filled = _choose(tile, tiled, kept, k + 2) if kept else filled
                    _measure(X, tree, metric, members, tile.hits, filled, active, number, start, heaps)
                    filled, unfinished = 0, False
                    for r in range(tiled):
                        i = active[start + r]
                        reach[i], query = members.distances[i, -1], order[first + i]
                        if len(queries.goal_rows) and precedes(
                            reach[i],
                            members.rows[i, -1],
                            queries.goal_distances[query],
                            queries.goal_rows[query],
                        ):
                            reach[i], tile.terms[r, LIMIT] = _DONE, -SCORE_RANGE - 1
                        elif kept and tile.floors[r] <= tile.terms[r, LIMIT]:
                            tile.terms[r, LIMIT] = score_limit(
                                reach[i],
                                node.scale,
                                np.int64(tile.terms[r, SHIFT]),
                                tile.norms[r],
                                metric.numeric,
                                tree.sign,
                            )
                            unfinished |= tile.floors[r] <= tile.terms[r, LIMIT]
                    kept *= unfinished
        leave(lists, order, first, count, members, heaps)
    return scored
