"""The values that kernels take and give. This module does not import Numba."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

Array = NDArray[Any]

# Squared distances between such values stay finite in ten million columns.
LARGEST_VALUE = 1e150


class Metric(NamedTuple):
    """How the columns of a dense space add up to a squared distance.

    The first ``n_numbers`` columns add their squared differences. With ``group`` above 1, each run of
    that many adds the square of its summed absolute differences instead (the value difference metric).
    Any further columns are category codes, and add ``penalty`` where they differ.
    """

    n_numbers: int
    penalty: float = 0.0
    group: int = 1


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


class Csr(NamedTuple):
    starts: Array
    columns: Array
    values: Array


def frozen(array: Array) -> Array:
    """A read-only view, so that writable and read-only inputs share one compiled signature."""
    view = array.view()
    view.flags.writeable = False
    return view
