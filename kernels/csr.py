"""Walking along two CSR rows at once."""

from typing import Any

import numpy as np

from resample_fast.kernels.jit import inline
from resample_fast.kernels.values import Csr

_NO_COLUMN = 2**62


@inline
def next_entry(A: Csr, at: int, stop: int) -> tuple[int, Any]:
    """A row's next column and value. Read even past its end, since a branch would be mispredicted."""
    if len(A.values) == 0:
        return _NO_COLUMN, A.values.dtype.type(0)
    safe = np.uint64(min(at, len(A.values) - 1))
    return max(A.columns[safe], _NO_COLUMN * (at == stop)), A.values[safe]
