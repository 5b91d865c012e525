"""The neighbourhood cleaning rule."""

import numpy as np
from sklearn.base import clone

from resample_fast._core.docs import shared_entries
from resample_fast._core.needs import IN_MEMORY
from resample_fast._core.params import NEIGHBORS, NONE, SEARCH_RULES, has_methods, number
from resample_fast._core.routes import Distance, Route
from resample_fast._core.types import Estimator, NeighborsLike, SamplingStrategy
from resample_fast._plan.parts import Part
from resample_fast.base._inspect import make_plan
from resample_fast.extend import Dataset, keep
from resample_fast.neighbors._options import SearchingMixin, check_enough
from resample_fast.neighbors._votes import commonest
from resample_fast.under_sampling._edited import EditedNearestNeighbours
from resample_fast.under_sampling.base import BaseCleaningSampler


@shared_entries
class NeighbourhoodCleaningRule(SearchingMixin, BaseCleaningSampler):
    """Edit by majority vote, and remove the neighbours that outvote a minority row (Laurikkala, 2001).

    No row votes for itself, so the rows differ from imbalanced-learn's.

    Parameters
    ----------
    {clean_strategy}
    edited_nearest_neighbours : sampler or None, default=None
        The first step. None is `EditedNearestNeighbours` with ``kind_sel="mode"``.
    n_neighbors : int or neighbours object, default=3
        How many neighbours vote. An object's ``n_neighbors`` counts the row itself, unless it is a
        classifier.
    threshold_cleaning : float, default=0.5
        The second step cleans only classes of more than this many times the minority's size.
    {search_options}

    Attributes
    ----------
    classes_to_clean_ : list
        The classes that the second step cleans.
    nn_, edited_nearest_neighbours_ : estimator
        The neighbours object, and the fitted first step.
    {fitted_selection}

    Examples
    --------
    >>> from resample_fast.under_sampling import NeighbourhoodCleaningRule
    >>> X, y = [[0], [1], [3], [4], [5], [6], [7.5], [9]], [1, 1, 0, 0, 0, 0, 0, 0]
    >>> NeighbourhoodCleaningRule().fit_resample(X, y)[0]
    [[0.0], [1.0], [5.0], [6.0], [7.5], [9.0]]
    """

    _parameter_rules = {
        **BaseCleaningSampler._parameter_rules,
        **SEARCH_RULES,
        "edited_nearest_neighbours": has_methods("fit_resample") | NONE,
        "n_neighbors": NEIGHBORS,
        "threshold_cleaning": number(0, open_low=True),
    }
    needs = IN_MEMORY

    def __init__(
        self,
        *,
        sampling_strategy: SamplingStrategy = "auto",
        edited_nearest_neighbours: Estimator | None = None,
        n_neighbors: NeighborsLike = 3,
        threshold_cleaning: float = 0.5,
        metric: Distance = "euclidean",
        n_jobs: int | None = None,
        search: Route = "exact",
        verbose: bool = False,
    ) -> None:
        super().__init__(sampling_strategy)
        self.edited_nearest_neighbours = edited_nearest_neighbours
        self.n_neighbors = n_neighbors
        self.threshold_cleaning = threshold_cleaning
        self.metric, self.n_jobs, self.search, self.verbose = metric, n_jobs, search, verbose

    def _validate_estimator(self) -> None:
        self.nn_ = self._neighbors("n_neighbors", self.n_neighbors)
        if self.edited_nearest_neighbours is None:
            first_step = EditedNearestNeighbours(
                sampling_strategy=self.sampling_strategy, n_neighbors=self.n_neighbors, kind_sel="mode"
            )
        else:
            first_step = clone(self.edited_nearest_neighbours)
        self.edited_nearest_neighbours_ = self._pass_options(first_step)

    def plan(self, data: Dataset) -> list[Part]:
        k, minority = self.nn_.n_neighbors - (not hasattr(self.nn_, "predict")), data.minority
        check_enough("n_neighbors", k, data.n_rows - 1, "X", data.n_rows)
        kept = np.zeros(data.n_rows, bool)
        kept[make_plan(self.edited_nearest_neighbours_, data._source, data._target).sources()] = True

        large = [group for group in data.groups if group.size > minority.size * self.threshold_cleaning]
        self.classes_to_clean_ = [group.label for group in large]
        voters = data.neighbors(minority.rows, k, among=np.arange(data.n_rows), using=self.nn_).rows
        wrong = voters[commonest(data.codes[voters]) != minority.code].ravel()
        kept[wrong[np.isin(data.codes[wrong], [group.code for group in large])]] = False
        return [keep(data, np.flatnonzero(kept))]
