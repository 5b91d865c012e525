"""The half-precision copy of the rows that a GPU filters by, and the proven bound on what it hides.

Rows are centred, scaled and rounded to q and p. Their score is ``sign * (q.p - |p|^2 / 2)``, so that
``|q - p|^2 = |q|^2 - 2 * sign * score`` and a higher score is a better neighbour. With ``x = |q - p|``:

- Rounding moves a row by at most `_ROUNDING` of its length, and `_TINY` in each column.
- Summing in float32, in any order and rounding either way, errs by at most ``drift * (|q| + |p|)^2``.
- ``|p| <= |q| + x``, so both bounds need only the query's length, and a far row loosens no other's.

These functions are plain Python, which the GPU's kernels compile and call.
"""

import math

TILE, SLAB = 64, 32
LARGEST = 32768.0  # a row with a larger value is left to the CPU
WIDEST = 1 << 14  # columns, beyond which the drift is too large to filter by
_ROUNDING = 1.01 * 2.0**-11  # the extra 1% covers float64's own rounding
_TINY = 2.0**-14  # below which a half loses digits
_DRIFT_PER_TERM = 2.0**-22  # twice the error of one truncated float32 sum


def reach_of(score: float, norm: float, width: int, sign: float) -> float:
    """The worst distance that a row with this score can be from a query whose squared length is ``norm``."""
    drift = sign * (width + 16) * _DRIFT_PER_TERM
    moved = 2 * (_ROUNDING * math.sqrt(norm) + _TINY * math.sqrt(width))
    apart = math.sqrt(max((norm - 2 * sign * score + 8 * drift * norm) / (1 - 2 * drift), 0.0))
    return max(apart * (1 + sign * _ROUNDING) + sign * moved, 0.0)


def limit_for(reach: float, norm: float, width: int, sign: float) -> float:
    """The lowest score that a row no worse than the distance ``reach`` can have."""
    drift = sign * (width + 16) * _DRIFT_PER_TERM
    moved = 2 * (_ROUNDING * math.sqrt(norm) + _TINY * math.sqrt(width))
    apart = max((reach + sign * moved) / (1 - sign * _ROUNDING), 0.0)
    return sign * (norm - apart * apart * (1 + 2 * drift) - 8 * drift * norm) / 2
