"""Decision stumps on columns that were sorted once."""

from resample_fast.kernels.jit import kernel
from resample_fast.kernels.values import Array


@kernel
def best_cut(
    order: Array, values: Array, weights: Array, surplus: Array, sums: Array
) -> tuple[int, int, float, float]:
    """The cut that lowers Gini impurity most: column, last position on the left, gain, next best gain.

    ``values[j]`` is column j in ascending order and ``order[j]`` its row numbers. ``surplus[k, i]`` is
    what row i adds to class k beyond that class's share of its weight. ``sums`` is scratch, one per class.
    """
    total = 0.0
    for weight in weights:
        total += weight
    best_column, best_position, best, second = 0, 0, 0.0, 0.0
    for column in range(len(order)):
        left, first_sum = 0.0, 0.0
        for k in range(len(sums)):
            sums[k] = 0.0
        for position in range(order.shape[1] - 1):
            row = order[column, position]
            left += weights[row]
            # Two classes need one sum only, which stays in a register.
            first_sum += surplus[0, row]
            squares = first_sum * first_sum
            for k in range(1, len(surplus)):
                sums[k] += surplus[k, row]
                squares += sums[k] * sums[k]
            spread = left * (total - left)
            if (
                squares > second * spread
                and spread > 0
                and values[column, position] < values[column, position + 1]
            ):
                second = squares / spread
                if second > best:
                    best_column, best_position, best, second = column, position, second, best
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
