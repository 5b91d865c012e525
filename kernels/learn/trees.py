"""Walks rows down decision trees."""

from resample_fast.kernels.jit import kernel, unsigned
from resample_fast.kernels.values import Array

# So many rows walk a tree level by level, so that one's wait for its next node hides behind the others'.
ROWS_AT_ONCE = 512


@kernel
def add_leaf_values(
    X: Array, roots: Array, nodes: Array, thresholds: Array, values: Array, has_nan: bool, scratch: Array,
    out: Array,
) -> None:  # fmt: skip
    """Add to ``out[i]`` the values of the leaf that row i reaches in each tree, in the trees' order.

    A row of ``nodes`` has the left and the right child, the column, and whether NaN goes right. A child is
    given as twice its number, plus 1 if it is a leaf. ``scratch`` has two rows of `ROWS_AT_ONCE`.
    """
    at, walking = scratch[0], scratch[1]
    for start in range(0, len(X), ROWS_AT_ONCE):
        rows, totals = X[start : start + ROWS_AT_ONCE], out[start : start + ROWS_AT_ONCE]
        for root in roots:
            for i in range(len(rows)):
                at[i], walking[i] = root, i
            count = unsigned(len(rows))
            while count:
                before, count = count, unsigned(0)
                for place in range(before):
                    row = walking[place]
                    node = at[row]
                    value = rows[row, nodes[node, 2]]
                    side = unsigned(value > thresholds[node])
                    if has_nan:
                        side |= unsigned(value != value) & nodes[node, 3]
                    child = nodes[node, side]
                    at[row], walking[count] = child >> 1, row
                    count += unsigned(1 - (child & 1))
            for column in range(unsigned(out.shape[1])):
                for i in range(unsigned(len(rows))):
                    totals[i, column] += values[at[i], column]
