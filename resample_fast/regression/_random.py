"""The samplers for a numeric target that only repeat and remove rows."""

from collections.abc import Iterator

import numpy as np

from resample_fast import extend
from resample_fast._core.docs import shared_entries
from resample_fast._core.params import number
from resample_fast._core.types import RandomStateLike
from resample_fast.regression._relevance import RULES, BinnedSampler, ControlPoints, relevance


@shared_entries
class RelevanceOverSampler(BinnedSampler):
    """Repeat random rows of each bin of rare values, until it is as large as the largest bin.

    Parameters
    ----------
    {bins}
    {seed}

    Attributes
    ----------
    {fitted_bins}

    Examples
    --------
    >>> import numpy as np
    >>> from resample_fast.regression import RelevanceOverSampler
    >>> y = np.r_[np.arange(90.0), 200:210]
    >>> y_new = RelevanceOverSampler(control_points=[(100, 0), (200, 1)]).fit_resample(y[:, None], y)[1]
    >>> print(len(y_new), sum(y_new > 100))
    180 90
    """

    _parameter_rules = RULES
    needs = extend.Needs(reads_features=False, bytes_per_row=8, bytes_per_new_row=0)

    def __init__(
        self,
        *,
        control_points: ControlPoints = None,
        threshold: float = 0.5,
        random_state: RandomStateLike = None,
    ) -> None:
        self.control_points, self.threshold, self.random_state = control_points, threshold, random_state

    def plan(self, data: extend.Dataset) -> Iterator[extend.Part]:
        yield extend.keep(data)
        largest = max(group.size for group in data.all_groups)
        for group, is_rare in zip(data.all_groups, self.note_bins(data), strict=True):
            if is_rare:
                yield extend.repeat(data, group.rows, largest - group.size)


@shared_entries
class WERCS(extend.Sampler):
    """Repeat rows in proportion to their relevance, and remove rows in proportion to the lack of it.

    After Branco, Torgo and Ribeiro (2019). It needs no threshold.

    Parameters
    ----------
    {control_points}
    over, under : float, default=0.5
        The rows to add and to remove, as shares of the rows. A row of relevance 1 is never removed.
    {seed}

    Attributes
    ----------
    {fitted_without_strategy}

    Examples
    --------
    >>> import numpy as np
    >>> from resample_fast.regression import WERCS
    >>> y = np.r_[np.arange(90.0), 200:210]
    >>> y_new = WERCS(control_points=[(100, 0), (200, 1)], random_state=0).fit_resample(y[:, None], y)[1]
    >>> print(len(y_new), sum(y_new > 100))
    100 60
    """

    _parameter_rules = {**RULES, "over": number(0), "under": number(0, 1)}
    target_kind, needs = "numbers", extend.Needs(reads_features=False, bytes_per_row=56)

    def __init__(
        self,
        *,
        control_points: ControlPoints = None,
        over: float = 0.5,
        under: float = 0.5,
        random_state: RandomStateLike = None,
    ) -> None:
        self.control_points, self.over, self.under = control_points, over, under
        self.random_state = random_state

    def plan(self, data: extend.Dataset) -> list[extend.Part]:
        weights = relevance(data.y, self.control_points)
        if not weights.any():
            raise ValueError("y has no rare values, as each has a relevance of 0: change control_points.")
        copies = extend.draw_seeds(data, np.arange(data.n_rows), round(self.over * data.n_rows), weights)
        # Drawing without replacement: each row waits a random time, at its weight's rate, and the first go.
        removable = np.flatnonzero(weights < 1)
        waits = data.generator.standard_exponential(len(removable)) / (1 - weights[removable])
        count = round(self.under * data.n_rows)
        removed = removable if count >= len(removable) else removable[np.argpartition(waits, count)[:count]]
        return [extend.drop(data, removed), extend.keep(data, copies)]
