"""Searching one leaf: the tile scores every pair, and the rows that pass its filter get the exact distance.

A few queries share the tile. ``r`` is a query's place in it, and ``i`` its place in the block.
"""

import math

import numpy as np

from resample_fast.kernels.codegen import VNNI
from resample_fast.kernels.jit import inline, pasted, unsigned
from resample_fast.kernels.search.distance import distance
from resample_fast.kernels.search.grid import (
    LARGE_QUERY,
    QUERY_OFFSET,
    QUERY_RADIUS,
    SCORE_RANGE,
    WRAPPED,
    number_words,
    put_codes,
    put_in_bytes,
    put_on_grid,
    score_limit,
    unrounded_norm,
)
from resample_fast.kernels.search.lists import insert, offer, precedes
from resample_fast.kernels.search.tile import (
    LIMIT,
    PANEL,
    PENALTY,
    QUERIES,
    RUN,
    SHIFT,
    find_hits,
    make_hit,
    ranked_score,
    score_leaf,
    split_hit,
)
from resample_fast.kernels.search.tree import IDENTICAL, Tree
from resample_fast.kernels.search.workspace import DONE, QueryBlock, Tile, Workspace
from resample_fast.kernels.values import Floats, Metric, NeighborLists

_COARSEST = 30  # halvings of a grid's scale
_MANY_HITS = 6  # from here on, it pays to rank the scores first


@pasted
def search_leaf(
    X: Floats, tree: Tree, metric: Metric, space: Workspace, leaf: int, first: int, stop: int, k: int,
    allowance: int, heaps: bool | None,
) -> tuple[int, int]:  # fmt: skip
    """For the queries ``space.active[first:stop]``. Returns how many pairs were scored, and measured.

    It stops early once it has measured more than ``allowance``.
    """
    node, block, tile = tree.nodes[leaf], space.block, space.tile
    size, is_identical, measured = node.stop - node.start, node.scale == IDENTICAL, 0
    for start in range(first, stop, QUERIES):
        if measured > allowance and not is_identical:
            break
        count, panels, hits = min(QUERIES, stop - start), 0, 0
        for r in range(count):
            tile.queries[r] = space.active[start + r]
        if is_identical:
            hits = _hit_first_rows(tile, count, size, k + 1)
        else:
            panels = _score(tree, metric, block, tile, leaf, count)
        # In rounds, the best scores first, so that the limits have fallen before the rest are tried.
        while hits or panels:
            if panels:
                hits = _hit_best_scores(tile, count, panels, k + 2)
            measured += _measure_hits(X, tree, metric, block, tile, hits, leaf, heaps)
            hits = 0
            if not _tighten(tree, metric, block, tile, leaf, count, panels > 0):
                break
    return (0, 0) if is_identical else (size * (stop - first), measured)


@inline
def _hit_first_rows(tile: Tile, count: int, size: int, wanted: int) -> int:
    """Of identical rows, the first few are enough: the rest are as far, and have higher numbers."""
    hits = 0
    for r in range(count):
        for place in range(0, min(size, wanted), PANEL):
            tile.hits[0, hits] = make_hit(r, place, (1 << min(PANEL, wanted - place)) - 1)
            hits += 1
    return hits


@pasted
def _score(tree: Tree, metric: Metric, block: QueryBlock, tile: Tile, leaf: int, count: int) -> int:
    """Run the tile over a leaf, and return how many of its panels have a score within a limit."""
    node, terms, sign = tree.nodes[leaf], tile.terms, tree.sign
    for r in range(QUERIES):
        terms[r, LIMIT] = -SCORE_RANGE
    numbers, large_code = number_words(metric.n_numbers, tree.in_bytes), WRAPPED if sign > 0 else LARGE_QUERY
    for r in range(count):
        i, query, scale = tile.queries[r], tile.on_grid[r], node.scale
        if VNNI and tree.in_bytes:
            query.norm, move, query.outside, _ = put_in_bytes(
                block.values, i, tree.centre, leaf, -scale, metric.n_numbers, tile.words, r, QUERY_OFFSET
            )
            query.moves = move + node.move
        else:
            query.norm, query.shift, scale = _put_query_on_grid(tree, metric, block, tile, leaf, r)
        put_codes(block.values, i, tree.coded, numbers, tile.words, r, large_code)
        terms[r, SHIFT], tile.floors[r] = query.shift, -SCORE_RANGE
        terms[r, PENALTY] = math.floor(sign * metric.penalty * node.scale * scale * 0.5)
        terms[r, LIMIT] = score_limit(block.radius[i], node.scale, query, metric.n_numbers, sign)
    panels = (node.stop - node.start + PANEL - 1) // PANEL
    return score_leaf(
        tile.words, terms, tree.panels, node.first_panel, panels, numbers, tile.scores, tile.places,
        tree.in_bytes,
    )  # fmt: skip


@inline
def _put_query_on_grid(
    tree: Tree, metric: Metric, block: QueryBlock, tile: Tile, leaf: int, r: int
) -> tuple[float, np.int64, float]:
    """Halve the grid's scale until the query fits. Returns its squared norm, the halvings and the scale."""
    shift, scale, i, words = np.int64(0), tree.nodes[leaf].scale, tile.queries[r], tile.words
    while True:
        norm = put_on_grid(block.values, i, tree.centre, leaf, -tree.sign * scale, metric.n_numbers, words, r)
        if norm <= QUERY_RADIUS**2:
            if shift:
                norm = unrounded_norm(block.values, i, tree.centre, leaf, scale, metric.n_numbers)
            return norm, shift, scale
        if shift == _COARSEST:  # it is out of any grid's range, and a norm of NaN lets every row pass
            for word in range(len(words) * RUN):
                words[word // RUN, r * RUN + word % RUN] = 0
            return np.nan, shift, scale
        while True:
            shift, scale, norm = shift + 1, scale * 0.5, norm * 0.25
            if shift == _COARSEST or norm <= QUERY_RADIUS**2:
                break


@inline
def _hit_best_scores(tile: Tile, count: int, panels: int, wanted: int) -> int:
    """Make hits of about the ``wanted`` best scores that each query has left; return how many there are."""
    hits = 0
    for r in range(count):
        floor, ceiling = tile.floors[r], np.int64(tile.terms[r, LIMIT])
        if floor <= ceiling:
            end = hits + _MANY_HITS
            if ceiling < SCORE_RANGE:
                end = find_hits(tile.scores, r, panels, floor, ceiling, tile.places, tile.hits, hits)
            if end >= hits + _MANY_HITS:
                ceiling = min(ceiling, ranked_score(tile.scores, r, panels, floor, wanted))
                end = find_hits(tile.scores, r, panels, floor, ceiling, tile.places, tile.hits, hits)
            tile.floors[r], hits = ceiling + 1, end
    return hits


@inline
def _measure_hits(
    X: Floats,
    tree: Tree,
    metric: Metric,
    block: QueryBlock,
    tile: Tile,
    hits: int,
    leaf: int,
    heaps: bool | None,
) -> int:
    """Offer each hit's rows to its query, at their exact distances. Returns how many there were."""
    node, entry, measured = tree.nodes[leaf], 0, 0
    # One loop over all the rows of all the hits, since a loop for each hit would be mispredicted.
    while entry < hits:
        r, place, rest, is_last = split_hit(tile.hits[0, unsigned(entry)])
        tile.hits[0, unsigned(entry)] = rest
        entry, measured = entry + is_last, measured + 1
        i, at = tile.queries[unsigned(r)], node.start + place
        if at < node.stop:
            row = tree.rows[unsigned(at)]
            found = tree.sign * distance(block.values, i, X, tree.positions[unsigned(at)], metric)
            found = np.nan if row == block.own_rows[unsigned(i)] else found  # no list admits NaN
            if heaps is None:
                insert(block.distances, block.rows, i, found, row)
            else:
                offer(NeighborLists(block.distances, block.rows), i, found, row)
    return measured


@inline
def _tighten(
    tree: Tree, metric: Metric, block: QueryBlock, tile: Tile, leaf: int, count: int, has_scores: bool
) -> bool:
    """Shrink each query's radius and limit to its list. Returns whether any has scores left to try."""
    terms, scale, unfinished = tile.terms, tree.nodes[leaf].scale, False
    for r in range(count):
        i = tile.queries[r]
        block.radius[i] = radius = block.distances[i, -1]
        if precedes(radius, block.rows[i, -1], block.goal_distances[i], block.goal_rows[i]):
            block.radius[i], terms[r, LIMIT] = DONE, -SCORE_RANGE - 1
        elif has_scores and tile.floors[r] <= terms[r, LIMIT]:
            terms[r, LIMIT] = score_limit(radius, scale, tile.on_grid[r], metric.n_numbers, tree.sign)
            unfinished |= tile.floors[r] <= terms[r, LIMIT]
    return unfinished
