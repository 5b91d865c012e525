"""The loops of k-means that NumPy would take several passes for."""

import numpy as np

from resample_fast.kernels.jit import kernel, unsigned
from resample_fast.kernels.search.distance import distance
from resample_fast.kernels.values import Array, Metric


@kernel
def running_sum(values: Array, out: Array) -> None:
    out[0] = values[0]
    total = out[0]
    for i in range(unsigned(1), unsigned(len(values))):
        out[i] = total = total + values[i]


@kernel
def lower_distances(
    X: Array, candidates: Array, nearest: Array, bounds: Array, factor: float, first: int, stop: int,
    marks: Array, mark_words: Array, metric: Metric, out: Array,
) -> None:  # fmt: skip
    """``out[t, i]`` is the lower of ``nearest[i]`` and row i's distance to candidate t, in some blocks.

    ``bounds[block, t]`` has lower bounds on those distances, times ``factor``. ``marks`` is scratch, and
    ``mark_words`` is the same memory, through which eight marks are tested at once.
    """
    size = bounds.shape[2]
    for block in range(first, stop):
        so_far = nearest[block * size : (block + 1) * size]
        for trial in range(len(candidates)):
            own, lowered = bounds[block, trial], out[trial, block * size :]
            for i in range(len(so_far)):
                lowered[i], marks[i] = so_far[i], own[i] < so_far[i] * factor
            for word in range((len(so_far) + 7) // 8):
                if mark_words[word]:
                    for i in range(unsigned(8 * word), unsigned(min(8 * word + 8, len(so_far)))):
                        if marks[i]:
                            found = distance(X, block * size + np.int64(i), X, candidates[trial], metric)
                            lowered[i] = min(found, so_far[i])


@kernel
def absorb_scores(scores: Array, centres: Array, best: Array, labels: Array, runner_up: Array) -> None:
    """Offer ``scores[j, i]``, which is for ``centres[j]``, to row i. Of equal scores, the first stays."""
    for j in range(len(centres)):
        own, centre = scores[j], centres[j]
        for i in range(len(best)):
            score, so_far, label, second = own[i], best[i], labels[i], runner_up[i]
            loser = so_far if score < so_far else score
            runner_up[i] = loser if loser < second else second
            best[i], labels[i] = (score if score < so_far else so_far), (centre if score < so_far else label)
