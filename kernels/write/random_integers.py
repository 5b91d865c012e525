"""Bounded integers from raw random words, by the masked rejection of NumPy's ``RandomState``.

NumPy mispredicts a branch for each rejected word; these loops have none.
"""

import numpy as np

from resample_fast.kernels.jit import kernel
from resample_fast.kernels.values import Array


@kernel
def keep_below(words: Array, high: int, mask: int, out: Array, filled: int) -> int:
    """Append the masked words under ``high`` to ``out[:filled]``, and return the new length."""
    for word in words:
        out[np.uint64(filled)] = word & mask
        filled += (word & mask) < high
    return filled


@kernel
def shuffle_down(words: Array, values: Array, last: int, mask: int) -> int:
    """Go on with a Fisher-Yates shuffle from place ``last``; return the place that comes next."""
    for word in words:
        if last <= mask >> 1:
            mask >>= 1
        here, there = np.uint64(last), np.uint64(min(word & mask, last))  # a rejected word swaps in place
        values[here], values[there] = values[there], values[here]
        last -= (word & mask) <= last
    return last
