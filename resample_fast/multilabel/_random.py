"""MLROS."""

from collections import deque

import numpy as np

from resample_fast import extend
from resample_fast._core.docs import shared_entries
from resample_fast._core.params import RANDOM_STATE, number
from resample_fast._core.types import RandomStateLike
from resample_fast.multilabel._imbalance import mean_imbalance_ratio, minority_rows


@shared_entries
class MLROS(extend.Sampler):
    """Repeat rows that have a rare label (Charte et al., 2015).

    The labels whose imbalance ratio is above the mean take turns, each repeating one of its rows. A label
    drops out once its ratio has fallen to that mean.

    Parameters
    ----------
    ratio : float, default=0.1
        The most rows to add, as a share of the rows.
    {seed}

    Attributes
    ----------
    {fitted_without_strategy}

    Examples
    --------
    >>> import numpy as np
    >>> from resample_fast.multilabel import MLROS
    >>> X, Y = np.arange(20.0)[:, None], np.array([[1, 0]] * 16 + [[0, 1]] * 4)
    >>> MLROS(random_state=0).fit_resample(X, Y)[1].shape
    (22, 2)
    """

    _parameter_rules = {"ratio": number(0), "random_state": RANDOM_STATE}
    target_kind, needs = "multilabel", extend.Needs(reads_features=False, bytes_per_row=16)

    def __init__(self, *, ratio: float = 0.1, random_state: RandomStateLike = None) -> None:
        self.ratio, self.random_state = ratio, random_state

    def plan(self, data: extend.Dataset) -> list[extend.Part]:
        labels, copies = data.label_sets, []
        counts, mean, turns = (
            labels.getnnz(axis=0),
            mean_imbalance_ratio(labels),
            deque(minority_rows(labels).items()),
        )
        for draw in data.generator.random_sample(round(self.ratio * data.n_rows)):
            if not turns:
                break
            label, rows = turns.popleft()
            copies.append(row := rows[int(draw * len(rows))])
            counts[labels.indices[labels.indptr[row] : labels.indptr[row + 1]]] += 1
            if counts.max() / counts[label] > mean:
                turns.append((label, rows))
        return [extend.keep(data), extend.keep(data, np.array(copies, np.int64))]
