"""A k-d tree whose leaves are the tile's panels: splitting nodes, and finding a row's leaf."""

from typing import NamedTuple

import numpy as np

from .distance import Metric
from .jit import Array, inline, kernel
from .lanes import WIDTH, differs, fill, load, magnitude, store

NODE = np.dtype(
    [
        ("start", np.int64),
        ("stop", np.int64),
        ("left", np.int64),  # the right child follows it; 0 in a leaf
        ("column", np.int64),
        ("threshold", np.float64),  # rows above it go right
        ("first_row", np.int64),  # the lowest row number inside, for pruning ties
        ("first_panel", np.int64),
        ("scale", np.float64),  # grid steps per unit, or IDENTICAL
    ]
)
IDENTICAL = -1.0
_SAMPLE = 48
_MOST_LOPSIDED = 32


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


@inline
def _widest_column(X: Array, order: Array, start: int, stop: int, metric: Metric, spread: Array) -> int:
    """The column along which a sample of the rows lies farthest apart."""
    columns, numeric = X.shape[1], metric.numeric
    stride = max(1, (stop - start) // _SAMPLE)
    for first, last in ((0, numeric), (numeric, columns)):
        for column in range(first, last, WIDTH):
            apart = fill(0.0)
            for at in range(start + stride, stop, stride):
                a, b = load(X, order[at], column, last), load(X, order[at - stride], column, last)
                apart = apart + (
                    magnitude(a - b) if first < numeric else differs(a, b) * fill(metric.penalty**0.5)
                )
            store(spread, 0, column, last, apart)
    widest = 0
    for column in range(columns):
        if spread[0, column] > spread[0, widest]:
            widest = column
    return widest


@inline
def _scramble(X: Array, position: int, seed: int) -> bool:
    """One pseudo-random bit, the same for identical rows."""
    state = np.uint64(seed)
    for column in range(X.shape[1]):
        state = (state ^ np.float64(X[position, column] + 0.0).view(np.uint64)) * np.uint64(
            0x9E3779B97F4A7C15
        )
        state ^= state >> np.uint64(32)
    return bool(state >> np.uint64(63))


@inline
def _all_identical(X: Array, order: Array, start: int, stop: int) -> bool:
    for at in range(start + 1, stop):
        for column in range(X.shape[1]):
            if X[order[at], column] != X[order[start], column]:
                return False
    return True


@kernel
def split_nodes(
    X: Array, order: Array, spare: Array, nodes: Array, metric: Metric, spread: Array, middles: Array
) -> None:
    """Partition each node's part of ``order``, stably, and note in ``middles`` where its right half starts.

    Identical rows are never parted, so a node of nothing else stays whole (its middle is its stop).
    """
    for number in range(len(nodes)):
        node = nodes[number]
        start, stop = node.start, node.stop
        column = _widest_column(X, order, start, stop, metric, spread)
        stride = max(1, (stop - start) // _SAMPLE)
        threshold, sampled = 0.0, (stop - start + stride - 1) // stride
        for at in range(start, stop, stride):
            threshold += X[order[at], column] / sampled
        node.column, node.threshold = column, threshold

        right = 0
        for at in range(start, stop):
            spare[at] = goes_right = X[order[at], column] > threshold
            right += goes_right
        if min(right, stop - start - right) * _MOST_LOPSIDED < stop - start:
            # No column parts these rows well (one-hot data, say), so halve them at random.
            node.threshold, right, seed = np.inf, 0, stop - start
            if _all_identical(X, order, start, stop):
                middles[number] = stop
                continue
            while right == 0 or right == stop - start:
                right, seed = 0, seed * 31 + 1
                for at in range(start, stop):
                    spare[at] = goes_right = _scramble(X, order[at], seed)
                    right += goes_right

        left = right = start
        for at in range(start, stop):
            position, goes_right = order[at], spare[at]
            order[left] = spare[right] = position
            left, right = left + 1 - goes_right, right + goes_right
        for at in range(left, stop):
            order[at] = spare[start + at - left]
        middles[number] = left


@kernel
def find_leaves(nodes: Array, X: Array, positions: Array, leaves: Array) -> None:
    """The leaf into which each row would fall."""
    # A few rows descend in step, so that their chains of loads overlap.
    for first in range(0, len(positions), 16):
        last = min(first + 16, len(positions))
        for i in range(first, last):
            leaves[i] = 0
        descending = True
        while descending:
            descending = False
            for i in range(first, last):
                node = nodes[leaves[i]]
                child = node.left + (X[positions[i], node.column] > node.threshold)
                leaves[i] = child if node.left else leaves[i]
                descending |= node.left != 0
