"""Walks rows down decision trees."""

import numpy as np

from resample_fast.kernels.jit import kernel, unsigned
from resample_fast.kernels.values import Array

# Rows that walk side by side, so that one's wait for its next node hides behind the others'.
LANES = 16
_ROWS_IN_CACHE = 1024


@kernel
def add_leaf_values(
    X: Array, roots: Array, nodes: Array, thresholds: Array, values: Array, at: Array, out: Array
) -> None:
    """Add to ``out[i]`` the values of the leaf that row i reaches in each tree, in the trees' order.

    A row of ``nodes`` has the left and the right child, the column, and whether NaN goes right. A leaf is its
    own child. ``at`` is scratch, for each lane's node.
    """
    for start in range(0, len(X), _ROWS_IN_CACHE):
        stop = min(start + _ROWS_IN_CACHE, len(X))
        for root in roots:
            for first in range(start, stop, LANES):
                lanes = unsigned(min(LANES, stop - first))
                for lane in range(lanes):
                    at[lane] = root
                has_moved = np.uint32(1)
                while has_moved:
                    has_moved = np.uint32(0)
                    for lane in range(lanes):
                        node = at[lane]
                        value = X[unsigned(first) + lane, nodes[node, 2]]
                        side = unsigned(value > thresholds[node]) | (
                            unsigned(value != value) & nodes[node, 3]
                        )
                        at[lane] = child = nodes[node, side]
                        has_moved |= child ^ node
                for column in range(unsigned(out.shape[1])):
                    for lane in range(lanes):
                        out[unsigned(first) + lane, column] += values[at[lane], column]
