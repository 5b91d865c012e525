"""Each leaf's integer grid: rounding rows onto it, and the proven bound on what that rounding hides.

A leaf is centred and scaled so that its rows lie within ``_LEAF_RADIUS`` steps. Rounding moves a row by
at most ``sqrt(columns) / 2`` steps. The tile's arithmetic is exact, so by the triangle inequality a distance
on the grid is within two such moves of the true one.

A query too far out for int16 uses a grid ``coarse`` times wider, and moves that many times as far. That bound
would then let a whole leaf pass. But with the query's unrounded norm, its move only matters through its
product with the row, which is at most the move times ``_LEAF_RADIUS``.

A grid of bytes is a cube, and so coarse that each row's own move is measured. A query outside the cube goes
to the nearest point on its edge, which lowers its squared distance to any row by that move's square or more.
"""

import math
from typing import Any

import numpy as np

from resample_fast.kernels.codegen import VNNI
from resample_fast.kernels.jit import inline, kernel, pasted
from resample_fast.kernels.lanes import (
    fill,
    higher,
    item,
    load,
    lower,
    prefetch,
    rounded,
    store,
    store_bytes,
    store_pairs,
    total,
)
from resample_fast.kernels.search.tile import LARGEST_LEAF, PANEL, QUERIES, RUN
from resample_fast.kernels.search.tree import IDENTICAL, Tree
from resample_fast.kernels.values import WIDTH, Array, Floats, Metric

_LEAF_RADIUS = 16384.0
QUERY_RADIUS = 32000.0
SCORE_RANGE = 2**30 - 1  # bounds |p|^2 / 2 + |q.p| at these radii, penalties included
# Squares of smaller gaps underflow, and so tie where the grid would tell them apart.
_UNDERFLOW = 1e-150
# What becomes of a code too large for a byte. Wrapped, it can only seem equal to more codes, which suits a
# search for the nearest. For the farthest, a point's and a query's each get a byte that nothing else equals.
WRAPPED, LARGE_POINT, LARGE_QUERY = 0, 254, 255
# The CPU multiplies signed bytes by unsigned ones, so a query's are raised. The rows' norms make up for it.
_BYTE_RADIUS, QUERY_OFFSET = 127.0, 128.0

# A query on a leaf's grid.
ON_GRID = np.dtype(
    [
        ("shift", np.int64),  # how often the grid's scale was halved for it
        ("norm", np.float64),  # squared, on its own grid: after rounding if `shift` is 0, and else before
        ("moves", np.float64),  # on a grid of bytes, its own and the leaf's; otherwise 0
        ("outside", np.float64),  # the square of its distance from such a grid's edge
    ]
)
OnGrid = Any


def make_words(columns: int) -> Array:
    return np.zeros((columns // RUN + 2, RUN * QUERIES), np.int32)


@pasted
def number_words(n_numbers: int, in_bytes: bool) -> int:
    return (n_numbers + 3) >> 2 if in_bytes else (n_numbers + 1) >> 1


@inline
def put_on_grid(
    X: Array | Floats, position: int, centre: Array, leaf: int, scale: float, n_numbers: int, words: Array,
    at: int,
) -> float:  # fmt: skip
    """Round a row into query ``at``'s place in ``words``, and return its squared norm there."""
    squares, factor = fill(0.0), fill(scale)
    for column in range(0, n_numbers, WIDTH):
        steps = rounded(
            (load(X, position, column, n_numbers) - load(centre, leaf, column, n_numbers)) * factor
        )
        store_pairs(words, column >> 3, at * RUN, steps)
        squares = squares + steps * steps
    return total(squares)


@inline
def put_in_bytes(
    X: Array | Floats, position: int, centre: Array, leaf: int, scale: float, n_numbers: int, words: Array,
    at: int, offset: float,
) -> tuple[float, float, float, float]:  # fmt: skip
    """`put_on_grid` for bytes, each raised by ``offset``. A row outside the grid first moves to its edge.

    Returns the squared norm, the rounding's move, the square of the move to the edge, and the sum of steps.
    """
    squares = moves = outside = sums = fill(0.0)
    for column in range(0, n_numbers, WIDTH):
        exact = (load(X, position, column, n_numbers) - load(centre, leaf, column, n_numbers)) * fill(scale)
        inside = lower(higher(exact, fill(-_BYTE_RADIUS)), fill(_BYTE_RADIUS))
        steps = rounded(inside)
        store_bytes(words, column >> 4, at * RUN + (column >> 2 & 2), steps + fill(offset))
        squares, sums = squares + steps * steps, sums + steps
        moves = moves + (steps - inside) * (steps - inside)
        outside = outside + (exact - inside) * (exact - inside)
    return total(squares), math.sqrt(total(moves)) + 0.01, total(outside) * (1 - 1e-9), total(sums)


@inline
def put_codes(
    X: Array | Floats, position: int, columns: Array, first_word: int, words: Array, at: int, large_code: int
) -> None:
    for first in range(0, len(columns), 4):
        word, packed = first_word + (first >> 2), 0
        for place in range(first, min(first + 4, len(columns))):
            code = int(item(X, position, columns[place]))
            packed = packed << 8 | (
                code & 255 if large_code == WRAPPED or 0 <= code < LARGE_POINT else large_code
            )
        words[word // RUN, at * RUN + word % RUN] = np.int32(packed)


@inline
def unrounded_norm(X: Array, position: int, centre: Array, leaf: int, scale: float, n_numbers: int) -> float:
    squares, factor = fill(0.0), fill(scale)
    for column in range(0, n_numbers, WIDTH):
        steps = (load(X, position, column, n_numbers) - load(centre, leaf, column, n_numbers)) * factor
        squares = squares + steps * steps
    return total(squares)


@inline
def score_limit(radius: float, scale: float, query: OnGrid, columns: int, sign: float) -> int:
    """The highest score that a row within the signed, squared ``radius`` of the query can have."""
    shift, norm, move = query.shift, query.norm, 0.5 * math.sqrt(columns) + 0.01
    coarse, slack = float(1 << shift), query.moves or (move if shift else 2.0 * move)
    reach = sign * radius * scale * scale - query.outside
    steps = max(math.sqrt(0.0 if reach < 0 else reach) + sign * (slack + _UNDERFLOW * scale), 0.0)
    limit = sign * (steps * steps * (0.5 / coarse) - norm * (0.5 * coarse))
    if shift:
        # The last term covers float64's own rounding, since two large squares nearly cancel.
        limit += move * (_LEAF_RADIUS + move) + (columns + 16) * 2.0**-50 * norm * coarse
    # Not-a-number (an infinite radius on a grid of scale 0) must let everything through too.
    return int(max(limit + 1.0, -SCORE_RANGE)) if limit < SCORE_RANGE else SCORE_RANGE


@kernel
def pack_leaves(X: Floats, tree: Tree, leaves: Array, metric: Metric, words: Array) -> None:
    """Fill in each leaf's box, grid and panels."""
    columns, n_numbers, positions = X.shape[1], metric.n_numbers, tree.positions
    n_words, large_code = tree.panels.shape[1] // PANEL - 1, WRAPPED if tree.sign > 0 else LARGE_POINT
    for leaf in leaves:
        node = tree.nodes[leaf]
        # Only identical rows make a larger leaf.
        start, stop = node.start, min(node.stop, node.start + LARGEST_LEAF)
        node.first_row = tree.rows[start]
        for column in range(0, columns, WIDTH):
            store(tree.low, leaf, column, columns, fill(np.inf))
            store(tree.high, leaf, column, columns, fill(-np.inf))
        # A few rows at a time: the box stays in registers and the rows in cache.
        for first in range(start, stop, 16):
            for column in range(0, columns, WIDTH):
                low, high = load(tree.low, leaf, column, columns), load(tree.high, leaf, column, columns)
                for at in range(first, min(first + 16, stop)):
                    values = load(X, positions[at], column, columns)
                    low, high = lower(low, values), higher(high, values)
                store(tree.low, leaf, column, columns, low)
                store(tree.high, leaf, column, columns, high)
                store(tree.centre, leaf, column, columns, low * fill(0.5) + high * fill(0.5))
        identical, corner, widest = True, 0.0, 0.0
        for column in range(columns):
            least, middle, most = tree.low[leaf, column], tree.centre[leaf, column], tree.high[leaf, column]
            identical &= least == most
            reach = max(most - middle, middle - least) if column < n_numbers else 0.0
            corner, widest = (
                corner + (reach * reach if column < n_numbers else metric.penalty),
                max(widest, reach),
            )
        if identical:
            node.scale = IDENTICAL
            continue
        radius = math.sqrt(corner)
        scale = _LEAF_RADIUS / radius if radius > _UNDERFLOW else 0.0
        if VNNI and tree.in_bytes:
            scale = min(scale, (_BYTE_RADIUS - 0.1) / widest)
        node.scale, node.move = scale, 0.0

        # The last row also pads the last panel.
        for place in range((stop - start + PANEL - 1) // PANEL * PANEL):
            position = positions[min(start + place, stop - 1)]
            for column in range(0, columns, WIDTH):  # fetch the next leaf's rows while we compute
                prefetch(X, positions[min(stop + place, len(positions) - 1)], column)
            if VNNI and tree.in_bytes:
                norm, move, _, steps = put_in_bytes(
                    X, position, tree.centre, leaf, scale, n_numbers, words, 0, 0.0
                )
                norm, node.move = norm - 2 * QUERY_OFFSET * steps, max(node.move, move)
            else:
                norm = put_on_grid(X, position, tree.centre, leaf, scale, n_numbers, words, 0)
            put_codes(X, position, tree.coded, number_words(n_numbers, tree.in_bytes), words, 0, large_code)
            panel, lane = node.first_panel + place // PANEL, place % PANEL
            for run in range(n_words // RUN):
                for word in range(RUN):
                    tree.panels[panel, np.uint64((run * RUN + word) * PANEL + lane)] = words[
                        np.uint64(run), word
                    ]
            for word in range(n_words // RUN * RUN, n_words):
                tree.panels[panel, word * PANEL + lane] = words[word // RUN, word % RUN]
            tree.panels[panel, n_words * PANEL + lane] = math.floor(tree.sign * norm * 0.5)


@kernel
def enclose_children(nodes: Array, low: Array, high: Array) -> None:
    """Give each inner node the box and the first row of its leaves. Children come after their parents."""
    for number in range(len(nodes) - 1, -1, -1):
        left = nodes[number].left
        if left:
            nodes[number].first_row = min(nodes[left].first_row, nodes[left + 1].first_row)
            for column in range(low.shape[1]):
                low[number, column] = min(low[left, column], low[left + 1, column])
                high[number, column] = max(high[left, column], high[left + 1, column])
