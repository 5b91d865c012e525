"""Counts the rows within a radius, from bounds on their distances."""

import numpy as np

from resample_fast.kernels.jit import kernel
from resample_fast.kernels.values import Array


@kernel
def add_counts(lowest: Array, margins: Array, limits: Array, counts: Array) -> None:
    """Count the pairs that are surely below ``limits[i, j, 0]``, and those that may be within the other.

    The value of the pair (i, p) lies from ``lowest[i, p]`` to ``margins[p]`` above that.
    """
    for i in range(len(lowest)):
        row = lowest[i]
        for j in range(limits.shape[1]):
            low, high, surely, maybe = limits[i, j, 0], limits[i, j, 1], np.int32(0), np.int32(0)
            for p in range(len(row)):
                surely = np.int32(surely + np.int32(row[p] + margins[p] < low))
                maybe = np.int32(maybe + np.int32(row[p] <= high))
            counts[i, j, 0] += surely
            counts[i, j, 1] += maybe
