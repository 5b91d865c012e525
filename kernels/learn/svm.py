"""Sequential minimal optimisation for a support vector machine (Fan, Chen and Lin, 2005), with C = 1."""

import numpy as np

from resample_fast.kernels.jit import inline, kernel, unsigned
from resample_fast.kernels.values import NEEDS_ROW, OPTIMAL, PAUSED, SVM_TOLERANCE, Array, Dual

_LOWEST = np.iinfo(np.int64).min
_RUN = 512
_FLATTEST = 1e-12  # stands in for the curvature between two equal rows


@inline
def _in_order(bits: int) -> int:
    """A float's bits as an integer that sorts as the float does."""
    return bits ^ ((bits >> 63) & ~_LOWEST)


@inline
def _last_largest(bits: Array, allowed: Array, dual: Dual) -> int:
    """The allowed row with the largest value, and of equals the last in ``order``; -1 if none is allowed.

    Floats are compared by their bits, since only a loop over integers is vectorised.
    """
    largest, position = _LOWEST, -1
    for start in range(0, len(bits), _RUN):
        run, may, positions, top = (
            bits[start : start + _RUN],
            allowed[start:],
            dual.positions[start:],
            _LOWEST,
        )
        for t in range(len(run)):
            key = _in_order(run[t])
            top = max(top, key if may[t] else _LOWEST)
        if top >= largest and top > _LOWEST:
            largest, position = top, position if top == largest else -1
            for t in range(len(run)):
                own = positions[t]
                position = max(position, own if (_in_order(run[t]) == top) & may[t] else -1)
    return dual.order[unsigned(position)] if position >= 0 else -1


@inline
def _best_partner(dual: Dual, i: int, similarities: Array) -> int:
    """The row that, paired with i, lowers the objective most; -1 if no pair is off by the tolerance."""
    slopes, gains, may_fall, top, violations = dual.slopes, dual.gains, dual.may_fall, dual.slopes[i], 0
    for t in range(len(slopes)):
        gap, curvature = top - slopes[t], 2.0 - 2.0 * similarities[t]
        violations += (gap >= SVM_TOLERANCE) & may_fall[t]
        gain = gap * gap / (curvature if curvature > 0 else _FLATTEST)
        gains[t] = gain if gap > 0 else -1.0
    return _last_largest(dual.gain_bits, may_fall, dual) if violations else -1


@inline
def _move_pair(dual: Dual, i: int, j: int, similarity: float) -> tuple[float, float]:
    """Take the best step within the bounds. Returns how much each row's signed weight changed."""
    weights, signs, curvature = dual.weights, dual.signs, 2.0 - 2.0 * similarity
    step = (dual.slopes[i] - dual.slopes[j]) / (curvature if curvature > 0 else _FLATTEST)
    first, second = weights[i] + signs[i] * step, weights[j] - signs[j] * step
    # The signed sum of the two must stay the same, so a weight that stops at a bound settles the other.
    alike = signs[i] * signs[j]
    total = weights[i] + alike * weights[j]
    if not 0.0 <= first <= 1.0:
        first = min(max(first, 0.0), 1.0)
        second = alike * (total - first)
    if not 0.0 <= second <= 1.0:
        second = min(max(second, 0.0), 1.0)
        first = total - alike * second
    changes = signs[i] * (first - weights[i]), signs[j] * (second - weights[j])
    for row, weight in ((i, first), (j, second)):
        weights[row] = weight
        dual.may_rise[row] = weight < 1.0 if signs[row] > 0 else weight > 0.0
        dual.may_fall[row] = weight > 0.0 if signs[row] > 0 else weight < 1.0
    return changes


@kernel
def improve_pairs(dual: Dual, cache: Array, slots: Array, most: int) -> tuple[int, int, int, int]:
    """Take up to ``most`` steps. ``cache[slots[i]]`` has row i's similarities, unless that slot is -1.

    Returns why it stopped, the steps taken, and the pair that it has chosen so far.
    """
    slopes = dual.slopes
    for steps in range(most):
        i = _last_largest(dual.slope_bits, dual.may_rise, dual)
        if i < 0:
            return OPTIMAL, steps, i, i
        if slots[i] < 0:
            return NEEDS_ROW, steps, i, i
        first = cache[slots[i]]
        j = _best_partner(dual, i, first)
        if j < 0:
            return OPTIMAL, steps, i, j
        if slots[j] < 0:
            return NEEDS_ROW, steps, i, j
        second = cache[slots[j]]
        by_first, by_second = _move_pair(dual, i, j, first[j])
        for t in range(len(slopes)):
            slopes[t] -= first[t] * by_first + second[t] * by_second
    return PAUSED, most, -1, -1
