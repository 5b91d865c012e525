"""Sequential minimal optimisation for a support vector machine (Fan, Chen and Lin, 2005), with C = 1."""

import numpy as np

from resample_fast.kernels.jit import inline, kernel, unsigned
from resample_fast.kernels.lanes import fill, higher, highest, load, store
from resample_fast.kernels.values import (
    FIRST,
    NEEDS_ROW,
    OPTIMAL,
    PAUSED,
    SECOND,
    SVM_RUN,
    SVM_TOLERANCE,
    WIDTH,
    Array,
    Dual,
)

_FLATTEST = 1e-12  # stands in for the curvature between two equal rows


@inline
def _last_largest(dual: Dual, side: np.int64) -> int:
    """The allowed row with the largest merit, and of equals the last in ``order``; -1 if none is allowed."""
    largest, position = -np.inf, -1
    for top in dual.tops:
        largest = max(largest, top)
    for run in range(len(dual.tops)):
        if dual.tops[run] == largest > -np.inf:
            for t in range(unsigned(run * SVM_RUN), unsigned(min((run + 1) * SVM_RUN, len(dual.signs)))):
                own = dual.positions[t]
                position = max(position, own if dual.merits[side, t] + dual.bars[side, t] == largest else -1)
    return dual.order[unsigned(position)] if position >= 0 else -1


@inline
def _steepest_after(dual: Dual, cache: Array, first: int, second: int, changes: tuple[float, float]) -> int:
    """Update the slopes for a change in two weights, whose rows lie in these slots. Returns the next row."""
    count, padded = len(dual.signs), dual.merits.shape[1]
    for run in range(len(dual.tops)):
        top = fill(-np.inf)
        for t in range(run * SVM_RUN, min((run + 1) * SVM_RUN, count), WIDTH):
            change = load(cache, first, t, count) * fill(changes[0]) + load(cache, second, t, count) * fill(
                changes[1]
            )
            slopes = load(dual.merits, FIRST, t, padded) - change
            store(dual.merits, FIRST, t, padded, slopes)
            top = higher(top, slopes + load(dual.bars, FIRST, t, padded))
        dual.tops[run] = highest(top)
    return _last_largest(dual, np.int64(FIRST))


@inline
def _best_partner(dual: Dual, i: int, cache: Array, slot: int) -> int:
    """The row that, paired with i, lowers the objective most; -1 if no pair is off by the tolerance."""
    count, padded, own, widest = len(dual.signs), dual.merits.shape[1], fill(dual.merits[FIRST, i]), fill(0.0)
    for run in range(len(dual.tops)):
        top = fill(-np.inf)
        for t in range(run * SVM_RUN, min((run + 1) * SVM_RUN, count), WIDTH):
            gaps, bars = (
                higher(own - load(dual.merits, FIRST, t, padded), fill(0.0)),
                load(dual.bars, SECOND, t, padded),
            )
            gains = gaps * gaps / higher(fill(2.0) - fill(2.0) * load(cache, slot, t, count), fill(_FLATTEST))
            store(dual.merits, SECOND, t, padded, gains)
            top, widest = higher(top, gains + bars), higher(widest, gaps + bars)
        dual.tops[run] = highest(top)
    return _last_largest(dual, np.int64(SECOND)) if highest(widest) >= SVM_TOLERANCE else -1


@inline
def _move_pair(dual: Dual, i: int, j: int, similarity: float) -> tuple[float, float]:
    """Take the best step within the bounds. Returns how much each row's signed weight changed."""
    weights, signs, curvature = dual.weights, dual.signs, 2.0 - 2.0 * similarity
    step = (dual.merits[FIRST, i] - dual.merits[FIRST, j]) / max(curvature, _FLATTEST)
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
        floor, ceiling = (0.0, 1.0) if signs[row] > 0 else (1.0, 0.0)
        dual.bars[FIRST, row] = -np.inf if weight == ceiling else 0.0
        dual.bars[SECOND, row] = -np.inf if weight == floor else 0.0
    return changes


@kernel
def improve_pairs(dual: Dual, cache: Array, slots: Array, most: int) -> tuple[int, int, int, int]:
    """Take up to ``most`` steps. ``cache[slots[i]]`` has row i's similarities, unless that slot is -1.

    Returns why it stopped, the steps taken, and the pair that it has chosen so far.
    """
    first, second, changes = 0, 0, (0.0, 0.0)
    for steps in range(most + 1):
        i = _steepest_after(dual, cache, first, second, changes)
        if steps == most:
            break
        if i < 0:
            return OPTIMAL, steps, i, i
        if slots[i] < 0:
            return NEEDS_ROW, steps, i, i
        j = _best_partner(dual, i, cache, slots[i])
        if j < 0:
            return OPTIMAL, steps, i, j
        if slots[j] < 0:
            return NEEDS_ROW, steps, i, j
        first, second, changes = slots[i], slots[j], _move_pair(dual, i, j, cache[slots[i], j])
    return PAUSED, most, -1, -1
