"""The exact squared distance that decides every ranking, and its bound over a box."""

from resample_fast.kernels.jit import inline, kernel, unsigned
from resample_fast.kernels.lanes import differs, fill, higher, item, load, lower, magnitude, total
from resample_fast.kernels.search.lists import precedes
from resample_fast.kernels.values import WIDTH, Array, Floats, Metric, NeighborLists, Rows


@inline
def distance(A: Array | Floats, a: int, B: Array | Floats, b: int, metric: Metric) -> float:
    """The squared distance from ``A[a]`` to ``B[b]``."""
    n_numbers, columns = metric.n_numbers, A.shape[1]
    if metric.group > 1:
        result = 0.0
        for first in range(0, n_numbers, metric.group):
            apart = 0.0
            for column in range(first, first + metric.group):
                apart += abs(item(A, a, column) - item(B, b, column))
            result += apart * apart
        return result
    squares = fill(0.0)
    for column in range(0, n_numbers, WIDTH):
        gap = load(A, a, column, n_numbers) - load(B, b, column, n_numbers)
        squares = squares + gap * gap
    if n_numbers == columns:
        return total(squares)
    unequal = fill(0.0)
    for column in range(n_numbers, columns, WIDTH):
        unequal = unequal + differs(load(A, a, column, columns), load(B, b, column, columns))
    return total(squares) + metric.penalty * total(unequal)


@inline
def box_distance(A: Array, a: int, low: Array, high: Array, box: int, metric: Metric, sign: float) -> float:
    """A lower bound on ``sign * distance`` from ``A[a]`` to any row in a box.

    It rounds as `distance` does, step by step, so it is safe to compare for ties.
    """
    n_numbers, columns = metric.n_numbers, A.shape[1]
    squares = fill(0.0)
    for column in range(0, n_numbers, WIDTH):
        value = load(A, a, column, n_numbers)
        under, over = load(low, box, column, n_numbers) - value, value - load(high, box, column, n_numbers)
        gap = higher(higher(under, over), fill(0.0)) if sign > 0 else magnitude(lower(under, over))
        squares = squares + gap * gap
    if n_numbers == columns:
        # Grouped sums are no smaller than this one, but round in another order.
        return sign * total(squares) * (1.0 if metric.group == 1 else 0.999)
    if sign < 0:
        return -(total(squares) + metric.penalty * (columns - n_numbers))
    unequal = fill(0.0)
    for column in range(n_numbers, columns, WIDTH):
        value = load(A, a, column, columns)
        inside = lower(higher(value, load(low, box, column, columns)), load(high, box, column, columns))
        unequal = unequal + differs(value, inside)
    return total(squares) + metric.penalty * total(unequal)


@kernel
def pair_distances(A: Floats, a: Array, B: Floats, b: Array, metric: Metric, out: Array) -> None:
    """``out[i]`` is the distance from row ``a[i]`` to row ``b[i]``."""
    for i in range(len(out)):
        out[i] = distance(A, a[i], B, b[i], metric)


@kernel
def measure_passing(
    queries: Rows, points: Rows, passing: Array, metric: Metric, sign: float, lists: NeighborLists,
    places: Array, found: NeighborLists,
) -> int:  # fmt: skip
    """Measure the pairs that are set in ``passing``, and write those that beat the last of their list.

    Each query's go to the start of its row in ``found``. Returns the most that any has.
    ``places`` is scratch.
    """
    most = 0
    for i in range(len(passing)):
        count, filled = 0, 0
        for column in range(passing.shape[1]):  # without a branch, which would be mispredicted
            places[unsigned(count)] = column
            count += passing[i, column]
        for at in range(count):
            place = unsigned(places[at])
            row = points.rows[place]
            apart = distance(
                queries.matrix, queries.positions[i], points.matrix, points.positions[place], metric
            )
            if row != queries.rows[i] and precedes(
                sign * apart, row, lists.distances[i, -1], lists.rows[i, -1]
            ):
                found.distances[i, unsigned(filled)], found.rows[i, unsigned(filled)] = sign * apart, row
                filled += 1
        most = max(most, filled)
    return most
