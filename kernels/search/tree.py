"""A k-d tree whose leaves are the tile's panels: splitting nodes, and finding a row's leaf."""

import math
from typing import Any, NamedTuple

import numpy as np

from resample_fast.kernels.jit import inline, kernel
from resample_fast.kernels.lanes import differs, fill, item, load, magnitude, store
from resample_fast.kernels.values import WIDTH, Array, Floats, Metric

NODE = np.dtype(
    [
        ("start", np.int64),
        ("stop", np.int64),
        ("left", np.int64),  # the right child follows it; 0 in a leaf
        ("depth", np.int64),
        ("column", np.int64),
        ("threshold", np.float64),  # rows above it go right
        ("first_row", np.int64),  # the lowest row number inside, for pruning ties
        ("first_panel", np.int64),
        ("scale", np.float64),  # grid steps per unit, or IDENTICAL
        ("move", np.float64),  # on a grid of bytes, the most steps by which rounding moved a row
    ]
)
IDENTICAL = -1.0
_SAMPLE = 32
_SPARE_DEPTH = 16


class Limits(NamedTuple):
    leaf_size: int
    by_position: bool  # halve by position, without looking at the rows


class Tree(NamedTuple):
    """``positions`` (in the matrix) and ``rows`` (their numbers) are in leaf order, ascending in a leaf."""

    nodes: Array
    positions: Array
    rows: Array
    low: Array
    high: Array
    centre: Array
    panels: Array
    sign: float  # -1.0 ranks the farthest rows first
    in_bytes: bool  # whether a number takes one byte of a panel, and not two
    coded: Array  # the category columns that the panels hold


@inline
def _widest_column(X: Floats, order: Array, start: int, stop: int, metric: Metric, spread: Array) -> int:
    """The column along which a sample of the rows lies farthest apart."""
    columns, n_numbers = X.shape[1], metric.n_numbers
    stride = max(1, (stop - start) // _SAMPLE)
    for first, last in ((0, n_numbers), (n_numbers, columns)):
        for column in range(first, last, WIDTH):
            apart = fill(0.0)
            for at in range(start + stride, stop, stride):
                a, b = load(X, order[at], column, last), load(X, order[at - stride], column, last)
                apart = apart + (
                    magnitude(a - b) if first < n_numbers else differs(a, b) * fill(metric.penalty**0.5)
                )
            store(spread, 0, column, last, apart)
    widest = 0
    for column in range(columns):
        if spread[0, column] > spread[0, widest]:
            widest = column
    return widest


@inline
def _scramble(X: Floats, position: int, seed: int) -> bool:
    """One pseudo-random bit, the same for identical rows."""
    state = np.uint64(seed)
    for column in range(X.shape[1]):
        state = (state ^ np.float64(item(X, position, column) + 0.0).view(np.uint64)) * np.uint64(
            0x9E3779B97F4A7C15
        )
        state ^= state >> np.uint64(32)
    return bool(state >> np.uint64(63))


@inline
def _all_identical(X: Floats, order: Array, start: int, stop: int) -> bool:
    for at in range(start + 1, stop):
        for column in range(X.shape[1]):
            if item(X, order[at], column) != item(X, order[start], column):
                return False
    return True


@inline
def _partition(X: Floats, order: Array, spare: Array, node: Any, seed: int) -> int:
    """Part a node's rows stably, by its threshold or, given a seed, at random; return the middle."""
    left, right, column, threshold = node.start, node.start, np.uint64(node.column), node.threshold
    # The sides are found first, so that the loop that moves rows has no branch.
    for at in range(np.uint64(node.start), np.uint64(node.stop)):
        spare[at] = _scramble(X, order[at], seed) if seed else item(X, order[at], column) > threshold
    for at in range(np.uint64(node.start), np.uint64(node.stop)):
        position, goes_right = order[at], spare[at]
        order[np.uint64(left)] = position
        spare[np.uint64(right)] = position
        left, right = left + 1 - goes_right, right + goes_right
    for at in range(node.stop - left):
        order[np.uint64(left + at)] = spare[np.uint64(node.start + at)]
    return left


@kernel
def grow_subtree(
    X: Floats,
    order: Array,
    spare: Array,
    nodes: Array,
    root: int,
    free: int,
    end: int,
    metric: Metric,
    limits: Limits,
    spread: Array,
) -> None:
    """Split ``root``, then its children and so on, for as long as the slots ``free:end`` last.

    Identical rows are never parted by value, so a node of nothing else stays a leaf, however large.
    """
    number, waiting = root, free
    while number < free and free + 2 <= end:
        node = nodes[number]
        number, waiting = waiting, waiting + 1
        start, stop = node.start, node.stop
        if stop - start <= limits.leaf_size:
            continue
        middle, node.threshold = (start + stop) // 2, np.inf
        if not limits.by_position:
            # Where columns only ever peel off a few rows (one-hot data, say), halve them at random.
            seed = node.depth if node.depth > _SPARE_DEPTH + 3 * math.log2(len(order) / (stop - start)) else 0
            if not seed:
                node.column = _widest_column(X, order, start, stop, metric, spread)
                stride, node.threshold = max(1, (stop - start) // _SAMPLE), 0.0
                share = 1 / ((stop - start + stride - 1) // stride)
                for at in range(start, stop, stride):
                    node.threshold += item(X, order[at], node.column) * share
            while True:
                middle = _partition(X, order, spare, node, seed)
                if start < middle < stop or _all_identical(X, order, start, stop):
                    break
                node.threshold, seed = np.inf, seed + node.depth + 1
            if not start < middle < stop:
                node.scale = IDENTICAL
                continue
        node.left, left, right = free, nodes[free], nodes[free + 1]
        left.start, left.stop, right.start, right.stop = start, middle, middle, stop
        left.depth = right.depth = node.depth + 1
        free += 2


@kernel
def find_leaves(nodes: Array, X: Floats, positions: Array, leaves: Array) -> None:
    """Move each row down from its node in ``leaves`` to the leaf into which it would fall."""
    # A few rows descend in step, so that their chains of loads overlap.
    for first in range(0, len(positions), 16):
        last = min(first + 16, len(positions))
        descending = True
        while descending:
            descending = False
            for i in range(np.uint64(first), np.uint64(last)):
                node = nodes[np.uint64(leaves[i])]
                child = node.left + (
                    item(X, np.uint64(positions[i]), np.uint64(node.column)) > node.threshold
                )
                leaves[i] = child if node.left else leaves[i]
                descending |= node.left != 0
