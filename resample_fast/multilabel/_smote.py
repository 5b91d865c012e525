"""MLSMOTE."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from resample_fast import extend
from resample_fast._core.docs import shared_entries
from resample_fast._core.params import RANDOM_STATE, SEARCH_RULES, integer, one_of
from resample_fast._core.routes import Distance, Route
from resample_fast._core.types import RandomStateLike
from resample_fast.multilabel._imbalance import label_counts, minority_rows


@shared_entries
class MLSMOTE(extend.Sampler):
    """Add one row for each row of each rare label, toward a neighbour with that label (Charte et al., 2015).

    A label is rare if its imbalance ratio is above the mean. Each number takes a random step of its own, and
    the neighbours vote on the categories. A label that only one row has gets no new row.

    Parameters
    ----------
    k_neighbors : int, default=5
        It is lowered for a label with too few rows.
    labels : {{"ranking", "union", "intersection"}}, default="ranking"
        A new row gets the labels that over half, any or all of the seed and its neighbours have.
    {seed}
    {search_options}

    Attributes
    ----------
    {fitted_without_strategy}

    Examples
    --------
    >>> import numpy as np
    >>> from resample_fast.multilabel import MLSMOTE
    >>> X, Y = np.arange(20.0)[:, None], np.array([[1, 0]] * 16 + [[0, 1]] * 4)
    >>> MLSMOTE(random_state=0).fit_resample(X, Y)[1].shape
    (24, 2)
    """

    _parameter_rules = {
        **SEARCH_RULES,
        "k_neighbors": integer(1),
        "labels": one_of("ranking", "union", "intersection"),
        "random_state": RANDOM_STATE,
    }
    target_kind, needs = "multilabel", extend.Needs(neighbor_parameters=("k_neighbors",))

    def __init__(
        self,
        *,
        k_neighbors: int = 5,
        labels: Literal["ranking", "union", "intersection"] = "ranking",
        random_state: RandomStateLike = None,
        metric: Distance = "euclidean",
        n_jobs: int | None = None,
        search: Route = "exact",
        verbose: bool = False,
    ) -> None:
        self.k_neighbors, self.labels, self.random_state = k_neighbors, labels, random_state
        self.metric, self.n_jobs, self.search, self.verbose = metric, n_jobs, search, verbose

    def plan(self, data: extend.Dataset) -> Iterator[extend.Part]:
        yield extend.keep(data)
        for seeds in minority_rows(data.label_sets).values():
            if k := min(self.k_neighbors, len(seeds) - 1):
                neighbors = data.neighbors(seeds, k, among=seeds).rows
                partners = neighbors[np.arange(len(seeds)), data.generator.randint(k, size=len(seeds))]
                made = extend.blend(data, seeds, partners)
                made = extend.take_categories(data, made, extend.vote_on_categories(data, neighbors))
                too_few = {"ranking": (k + 1) // 2, "union": 0, "intersection": k}[self.labels]
                votes = label_counts(data.label_sets, np.column_stack([seeds, neighbors]))
                yield extend.with_target(data, made, votes > too_few)
