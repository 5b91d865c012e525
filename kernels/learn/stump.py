"""Decision stumps on columns that were sorted once."""

import numpy as np

from resample_fast.kernels.jit import kernel, unsigned
from resample_fast.kernels.values import Array


@kernel
def best_cut(
    starts: Array, order: Array, values: Array, weights: Array, surplus: Array, sums: Array, total: float
) -> tuple[int, int, float, float]:
    """The cut that lowers Gini impurity most: column, last entry on the left, gain, next best gain.

    Column j's entries run from ``starts[j]``, with ascending ``values`` and their row numbers in ``order``.
    ``surplus[k, i]`` is what row i adds to class k beyond that class's share of its weight, and ``total`` the
    weight of all rows. ``sums`` is scratch, one per class.
    """
    best_column, best_position, best, second = 0, 0, 0.0, 0.0
    for column in range(len(starts) - 1):
        left, first_sum = 0.0, 0.0
        for k in range(len(sums)):
            sums[k] = 0.0
        for position in range(unsigned(starts[column]), unsigned(starts[column + 1] - 1)):
            row = order[position]
            left += weights[row]
            # Two classes need one sum only, which stays in a register.
            first_sum += surplus[0, row]
            squares = first_sum * first_sum
            for k in range(1, len(surplus)):
                sums[k] += surplus[k, row]
                squares += sums[k] * sums[k]
            spread = left * (total - left)
            if squares > second * spread and spread > 0 and values[position] < values[position + unsigned(1)]:
                second = squares / spread
                if second > best:
                    best_column, best_position, best, second = column, int(np.int64(position)), second, best
    return best_column, best_position, best, second


@kernel
def add_votes(X: Array, columns: Array, thresholds: Array, votes: Array, out: Array) -> None:
    """Add ``votes[s, 0]`` to ``out[i]`` where row i is left of stump s, else ``votes[s, 1]``."""
    for i in range(len(X)):
        for k in range(out.shape[1]):
            total = out[i, k]
            for s in range(len(columns)):
                total += votes[s, int(X[i, columns[s]] > thresholds[s]), k]
            out[i, k] = total
