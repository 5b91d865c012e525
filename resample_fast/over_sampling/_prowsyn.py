"""ProWSyn."""

import numpy as np

from resample_fast import extend
from resample_fast._core.docs import shared_entries
from resample_fast._core.params import SEARCH_RULES, integer, number
from resample_fast._core.routes import Distance, Route
from resample_fast._core.types import Array, Label, RandomStateLike, SamplingStrategy


@shared_entries
class ProWSyn(extend.BaseOverSampler):
    """Interpolate between rows that are equally near to the other classes (Barua, Islam and Murase, 2013).

    A class's first level is its rows that are among the nearest of some other-class row. The second is found
    in the same way among the rest, and so on. A new row lies between two random rows of one level.

    Parameters
    ----------
    {over_strategy}
    random_state : int, RandomState or None, default=None
        The seed.
    n_neighbors : int, default=5
        How many rows of the class each other-class row marks for a level.
    n_levels : int, default=5
        The most levels. The last one holds all rows that are left.
    theta : float, default=1.0
        A row of level i starts new rows in proportion to ``exp(-theta * (i - 1))``.
    {search_options}

    Attributes
    ----------
    levels_ : dict of ndarray
        For each grown class, the level of each of its rows, from 1.
    {fitted}

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import make_blobs
    >>> from resample_fast.over_sampling import ProWSyn
    >>> X, y = make_blobs([90, 10], centers=[[0, 0], [2, 2]], random_state=0)
    >>> np.bincount(ProWSyn(random_state=0).fit_resample(X, y)[1])
    array([90, 90])
    """

    _parameter_rules = {
        **extend.BaseOverSampler._parameter_rules,
        **SEARCH_RULES,
        **{"n_neighbors": integer(1), "n_levels": integer(1), "theta": number(0)},
    }
    _takes_windows = True
    needs = extend.Needs(neighbor_parameters=("n_neighbors",), bytes_per_row=4, bytes_per_seed_value=0)

    def __init__(
        self,
        *,
        sampling_strategy: SamplingStrategy = "auto",
        random_state: RandomStateLike = None,
        n_neighbors: int = 5,
        n_levels: int = 5,
        theta: float = 1.0,
        metric: Distance = "euclidean",
        n_jobs: int | None = None,
        search: Route = "exact",
        verbose: bool = False,
    ) -> None:
        super().__init__(sampling_strategy)
        self.random_state = random_state
        self.n_neighbors, self.n_levels, self.theta = n_neighbors, n_levels, theta
        self.metric, self.n_jobs, self.search, self.verbose = metric, n_jobs, search, verbose

    def _validate_estimator(self) -> None:
        self.levels_: dict[Label, Array] = {}

    def _levels(self, data: extend.Dataset, group: extend.Group) -> Array:
        levels = np.full(group.size, self.n_levels)
        others = [
            rows for other in data.all_groups if other.code != group.code for rows in data.chunks(other.rows)
        ]
        for level in range(1, self.n_levels):
            left = group.rows[levels == self.n_levels]
            if len(left) <= self.n_neighbors:
                levels[levels == self.n_levels] = level
                break
            is_marked = np.zeros(data.n_rows, bool)
            for rows in others:
                is_marked[data.neighbors(rows, self.n_neighbors, among=left).rows] = True
            levels[is_marked[group.rows]] = level
        return levels

    def make_rows(self, data: extend.Dataset, group: extend.Group) -> extend.Part:
        self.levels_[group.label] = levels = self._levels(data, group)
        by_level, sizes = group.rows[np.argsort(levels, kind="stable")], np.bincount(levels)[1:]
        weights = sizes * np.exp(-self.theta * np.arange(len(sizes)))
        drawn = data.generator.choice(len(sizes), group.count, p=weights / weights.sum())
        starts, size = (np.cumsum(sizes) - sizes)[drawn], sizes[drawn]
        places, turns, steps = data.generator.random_sample((3, group.count))
        seeds = (places * size).astype(np.int64)
        # Another row of the level, if it has one.
        partners = (seeds + 1 + (turns * (size - 1)).astype(np.int64)) % size
        return extend.interpolate(data, by_level[starts + seeds], by_level[starts + partners], steps)
