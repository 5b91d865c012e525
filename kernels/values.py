"""The values that kernels take and give. This module does not import Numba."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# Squared distances between such values stay finite in ten million columns.
LARGEST_VALUE = 1e150
# A distance is summed in this many lanes: column j goes to lane j % WIDTH.
WIDTH = 8
# What the labels of its neighbours make of a row.
SAFE, DANGER, NOISE = 0, 1, 2


class Metric(NamedTuple):
    """How the columns of a dense space add up to a squared distance.

    The first ``n_numbers`` columns add their squared differences. With ``group`` above 1, each run of
    that many adds the square of its summed absolute differences instead (the value difference metric).
    Any further columns are category codes, and add ``penalty`` where they differ.
    """

    n_numbers: int
    penalty: float = 0.0
    group: int = 1


class Floats(NamedTuple):
    """A C-ordered matrix of either float type, so that one compiled kernel serves both.

    The array of the other type has no rows.
    """

    singles: Array
    doubles: Array
    shape: tuple[int, int]


class Rows(NamedTuple):
    """The row numbered ``rows[i]`` is ``matrix[positions[i]]``."""

    matrix: Floats
    positions: Array
    rows: Array


class NeighborLists(NamedTuple):
    distances: Array
    rows: Array


class Candidates(NamedTuple):
    """The list numbered ``owners[i]`` is offered ``counts[i]`` points, from ``places[starts[i]]`` on."""

    owners: Array
    starts: Array
    counts: Array
    places: Array


class Interpolation(NamedTuple):
    """New row i is ``step[i]`` of the way from row ``source[i]`` to row ``neighbor[i]``."""

    source: Array
    neighbor: Array
    step: Array
    shrink: Array  # a second factor on the difference, or empty
    in_float32: bool  # whether differences round to float32
    is_bool: bool  # whether the values are bools, viewed as uint8


# Why the solver of a support vector machine returned, and the violation that it leaves.
OPTIMAL, NEEDS_ROW, PAUSED = range(3)
SVM_TOLERANCE, SVM_RUN = 1e-3, 256
FIRST, SECOND = range(2)


class Dual(NamedTuple):
    """The state of a two-class support vector machine's dual problem, with an entry for each row."""

    signs: Array  # 1 or -1, by class
    weights: Array  # from 0 to 1; a support vector's is above 0
    # The next two have two rows each, padded to whole lanes, for the choice of a pair's FIRST and SECOND row.
    merits: Array  # the slopes, how fast the objective falls as a signed weight rises; then the gains
    bars: Array  # 0 where the signed weight may rise, and then fall; -inf elsewhere, and for a row set aside
    tops: Array  # scratch, for each run of SVM_RUN rows
    order: Array  # the rows in the order that breaks ties
    positions: Array  # each row's place in that order


class Csr(NamedTuple):
    starts: Array
    columns: Array
    values: Array


def frozen(array: Array) -> Array:
    """A read-only view, so that writable and read-only inputs share one compiled signature."""
    view = array.view()
    view.flags.writeable = False
    return view


def as_floats(matrix: Array) -> Floats:
    is_single = matrix.dtype == np.float32
    nothing = frozen(np.empty((0, matrix.shape[1]), np.float64 if is_single else np.float32))
    singles, doubles = (frozen(matrix), nothing) if is_single else (nothing, frozen(matrix))
    return Floats(singles, doubles, (matrix.shape[0], matrix.shape[1]))
