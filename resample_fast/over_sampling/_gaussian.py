"""Multivariate Gaussian SMOTE."""

import numpy as np

from resample_fast import extend
from resample_fast._core.docs import shared_entries
from resample_fast._core.params import NONE, SEARCH_RULES, integer, number
from resample_fast._core.routes import Distance, Route
from resample_fast._core.seeds import next_seed
from resample_fast._core.types import RandomStateLike, SamplingStrategy


@shared_entries
class MGS(extend.BaseOverSampler):
    """Draw new rows from a normal distribution fitted to each seed's neighbourhood (Sakho et al., 2024).

    New rows can lie beyond the range of their class. All of a new row's categories come from one real row of
    the neighbourhood.

    Parameters
    ----------
    {over_strategy}
    random_state : int, RandomState or None, default=None
        The seed.
    k_neighbors : int or None, default=None
        The same-class neighbours that join the seed. None is as many as there are numeric columns. It is
        lowered for a class too small for it.
    spread : float, default=1.0
        The factor on the neighbourhood's covariance, which the paper calls lambda.
    {search_options}

    Attributes
    ----------
    {fitted}

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import make_blobs
    >>> from resample_fast.over_sampling import MGS
    >>> X, y = make_blobs([90, 10], centers=[[0, 0], [2, 2]], random_state=0)
    >>> np.bincount(MGS(random_state=0).fit_resample(X, y)[1])
    array([90, 90])
    """

    _parameter_rules = {
        **extend.BaseOverSampler._parameter_rules,
        **SEARCH_RULES,
        **{"k_neighbors": integer(1) | NONE, "spread": number(0)},
    }
    _takes_windows = True
    needs = extend.Needs(at_once="class", neighbor_parameters=("k_neighbors",))

    def __init__(
        self,
        *,
        sampling_strategy: SamplingStrategy = "auto",
        random_state: RandomStateLike = None,
        k_neighbors: int | None = None,
        spread: float = 1.0,
        metric: Distance = "euclidean",
        n_jobs: int | None = None,
        search: Route = "exact",
        verbose: bool = False,
    ) -> None:
        super().__init__(sampling_strategy)
        self.random_state, self.k_neighbors, self.spread = random_state, k_neighbors, spread
        self.metric, self.n_jobs, self.search, self.verbose = metric, n_jobs, search, verbose

    def make_rows(self, data: extend.Dataset, group: extend.Group) -> extend.Part:
        k = max(1, min(self.k_neighbors or data.n_numbers, group.size - 1))
        neighborhoods = np.column_stack([group.rows, data.same_class_neighbors(group, k).rows])
        seeds = data.generator.randint(group.size, size=group.count)
        # The mean plus normal multiples of each row's offset from it has just the covariance of those rows.
        weights = np.random.default_rng(next_seed(data.generator)).standard_normal((group.count, k + 1))
        weights *= np.sqrt(self.spread / (k + 1))
        weights += 1 / (k + 1) - weights.mean(axis=1, keepdims=True)
        return extend.weighted_sum(data, neighborhoods[seeds], weights)
