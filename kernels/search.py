"""Exact k-NN on dense rows: a block of queries walks the tree together.

At each node, the queries that cannot gain from it drop out. At a leaf, the tile scores the rest, and
rows that pass its filter get the exact distance, best first. Where boxes prune, this is a tree search;
where they do not, the box tests switch themselves off and it is a scan at the tile's full speed.
"""

import math
from typing import NamedTuple

import numpy as np

from .distance import Metric, box_distance, distance
from .grid import QUERY_RADIUS, key_limit, make_words, put_on_grid
from .jit import Array, inline, kernel
from .lanes import WIDTH, load, store
from .shortlist import Shortlists, finish, offer, precedes
from .tile import PANEL, PLACE, QUERIES, RUN, SCORES, TERMS, next_key, score_leaf
from .tree import IDENTICAL, Tree

_DONE = -np.inf
_COARSEST = 30  # halvings of a grid's scale
# Box tests go on for this many queries after one that pruned; otherwise one query in so many is tested.
_PATIENCE = 16


class Queries(NamedTuple):
    """Query i is ``matrix[positions[i]]``, and never finds the row numbered ``rows[i]``.

    Where ``goal_rows`` is not empty, it stops once its whole list precedes its goal.
    """

    matrix: Array
    positions: Array
    rows: Array
    goal_distances: Array
    goal_rows: Array


class Workspace(NamedTuple):
    block: Array  # the block's queries, in float64
    reach: Array  # the distance of each one's last entry, or _DONE
    active: Array  # a stack of lists of the queries still in play
    pending: Array  # a stack of (node, start, stop in active)
    words: Array
    terms: Array
    norms: Array  # of the tiled queries, squared, on the leaf's grid
    floors: Array  # their lowest keys not yet taken
    scores: Array
    rounding: float  # the farthest that a row moves when it is put on a grid


def aligned(rows: int, columns: int) -> Array:
    """An int32 matrix that starts on a cache line."""
    buffer = np.empty(rows * columns + 16, np.int32)
    skip = -buffer.__array_interface__["data"][0] % 64 // 4
    return buffer[skip : skip + rows * columns].reshape(rows, columns)


def make_workspace(block: int, columns: int, depth: int) -> Workspace:
    return Workspace(
        np.empty((block, columns)),
        np.empty(block),
        np.empty((depth + 2) * block + 1, np.int64),
        np.empty((depth + 2 + block, 3), np.int64),
        make_words(columns),
        np.zeros((QUERIES, TERMS), np.int32),
        np.empty(QUERIES),
        np.empty(QUERIES, np.int64),
        aligned(QUERIES, SCORES),
        0.5 * math.sqrt(columns) + 0.01,
    )


@inline
def _score(tree: Tree, metric: Metric, space: Workspace, leaf: int, start: int, count: int) -> None:
    """Put the queries ``active[start:start + count]`` on a leaf's grid, and run the tile."""
    node, words, terms = tree.nodes[leaf], space.words, space.terms
    for r in range(count):
        i, norm = space.active[start + r], 0.0
        for shift in range(_COARSEST + 1):
            step = node.scale / (1 << shift) if shift else node.scale
            norm = put_on_grid(space.block, i, tree.centre, leaf, -tree.sign * step, metric.numeric, words, r)
            terms[r, 0], terms[r, 1] = shift, math.floor(tree.sign * metric.penalty * node.scale * step * 0.5)
            if norm <= QUERY_RADIUS**2:
                break
        else:  # out of any grid's range: every row must pass
            norm = np.nan
            for word in range(len(words) * RUN):
                words[word // RUN, r * RUN + word % RUN] = 0
        space.norms[r] = norm
    panels = (node.stop - node.start + PANEL - 1) // PANEL
    score_leaf(words, terms, tree.panels, node.first_panel, panels, (metric.numeric + 1) >> 1, space.scores)


@inline
def _next_place(space: Workspace, r: int, reach: float, scale: float, size: int, sign: float) -> int:
    """The place of tiled query r's best row not yet taken that may be within reach; -1 if there is none."""
    floor, radius = space.floors[r], math.sqrt(max(sign * reach, 0.0))
    limit = key_limit(radius, scale, float(1 << space.terms[r, 0]), space.norms[r], space.rounding, sign)
    if floor > limit:
        return -1
    key = next_key(space.scores, r, (size + PANEL - 1) // PANEL, floor)
    space.floors[r] = key + 1
    return key & PLACE if floor <= key <= limit else -1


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
) -> int:
    """Improve the lists of the queries in ``order``, and return how many pairs were scored.

    ``homes`` gives their own leaves, which they visit first; with ``glance`` they visit no other.
    """
    block, reach, active, pending = space.block, space.reach, space.active, space.pending
    columns, last, sign = X.shape[1], lists.rows.shape[1] - 1, tree.sign
    scored = 0
    for first in range(0, len(order), len(block)):
        count = min(len(block), len(order) - first)
        pending[0, 0], pending[0, 1], pending[0, 2] = 0, 0, count
        # A lone leaf is everyone's home.
        depth = 0 if glance or len(tree.nodes) == 1 else 1
        for i in range(count):
            query = order[first + i]
            for column in range(0, columns, WIDTH):
                store(
                    block, i, column, columns, load(queries.matrix, queries.positions[query], column, columns)
                )
            reach[i], active[i] = lists.distances[query, last], i
            if i == 0 or homes[first + i] != homes[first + i - 1]:
                pending[depth, 0], pending[depth, 1] = homes[first + i], i
                depth += 1
            pending[depth - 1, 2] = i + 1

        while depth:
            depth -= 1
            number, start, stop = pending[depth, 0], pending[depth, 1], pending[depth, 2]
            node = tree.nodes[number]
            visited = number if stop > count else -1
            begin = max(stop, count)
            end, patience = begin, _PATIENCE // 2
            for at in range(start, stop):
                i = active[at]
                wanted = (reach[i] != _DONE) & (homes[first + i] != visited)
                if wanted & ((patience > 0) | (at % _PATIENCE == 0)):
                    bound = box_distance(block, i, tree.low, tree.high, number, metric, sign)
                    wanted = bound < reach[i]
                    if bound == reach[i]:
                        wanted = node.first_row < lists.rows[order[first + i], last]
                    patience = patience - 1 if wanted else _PATIENCE
                active[end] = i
                end += wanted
            if end == begin:
                continue

            if node.left:
                side = (block[active[(begin + end) // 2], node.column] > node.threshold) ^ (sign < 0)
                for sooner in range(2):
                    pending[depth, 0] = node.left + (side == sooner)
                    pending[depth, 1], pending[depth, 2] = begin, end
                    depth += 1
                continue

            size, identical = node.stop - node.start, node.scale == IDENTICAL
            for at in range(begin, end):
                r, i = (at - begin) % QUERIES, active[at]
                if r == 0 and not identical:
                    _score(tree, metric, space, number, at, min(QUERIES, end - at))
                    scored += size * min(QUERIES, end - at)
                query = order[first + i]
                space.floors[r] = space.terms[r, 2] & ~PLACE
                for turn in range(size + PANEL):
                    place = turn if identical else _next_place(space, r, reach[i], node.scale, size, sign)
                    if place < 0:
                        break
                    if place >= size or tree.rows[node.start + place] == queries.rows[query]:
                        continue
                    found = sign * distance(block, i, X, tree.positions[node.start + place], metric)
                    if offer(lists, query, found, tree.rows[node.start + place]):
                        reach[i] = lists.distances[query, last]
                        if len(queries.goal_rows) and precedes(
                            reach[i],
                            lists.rows[query, last],
                            queries.goal_distances[query],
                            queries.goal_rows[query],
                        ):
                            reach[i] = _DONE
                            break
                    elif identical:
                        break  # the rest are as far, with higher numbers

        for i in range(count):
            finish(lists, order[first + i])
    return scored
