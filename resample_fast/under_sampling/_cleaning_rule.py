"""The neighbourhood cleaning rule."""

from typing import Any

import numpy as np
from sklearn.base import clone

from .._docs import shared_entries
from .._labels import Labels
from .._params import NEIGHBORS, NONE, SEARCH_RULES, has_methods, number
from .._plan import Plan
from .._rows import RowSource
from .._searching import SearchingMixin, check_enough
from ..base import Targets, make_plan
from ._edited import EditedNearestNeighbours, commonest
from .base import BaseCleaningSampler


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
    _has_sample_indices = True

    def __init__(
        self,
        *,
        sampling_strategy: Any = "auto",
        edited_nearest_neighbours: Any = None,
        n_neighbors: Any = 3,
        threshold_cleaning: float = 0.5,
        n_jobs: int | None = None,
        search: str = "exact",
        verbose: bool = False,
    ) -> None:
        super().__init__(sampling_strategy)
        self.edited_nearest_neighbours = edited_nearest_neighbours
        self.n_neighbors = n_neighbors
        self.threshold_cleaning = threshold_cleaning
        self.n_jobs, self.search, self.verbose = n_jobs, search, verbose

    def _validate_estimator(self) -> None:
        self.nn_ = self._neighbors("n_neighbors", self.n_neighbors)
        if self.edited_nearest_neighbours is None:
            first_step = EditedNearestNeighbours(
                sampling_strategy=self.sampling_strategy, n_neighbors=self.n_neighbors, kind_sel="mode"
            )
        else:
            first_step = clone(self.edited_nearest_neighbours)
        self.edited_nearest_neighbours_ = self._pass_options(first_step)

    def _plan(self, rows: RowSource, labels: Labels, targets: Targets) -> Plan:
        k = self.nn_.n_neighbors - (not hasattr(self.nn_, "predict"))
        check_enough("n_neighbors", k, rows.n_rows - 1, "X", rows.n_rows)
        kept = np.zeros(rows.n_rows, bool)
        kept[make_plan(self.edited_nearest_neighbours_, rows, labels).sources()] = True

        large = [
            code for code in targets if labels.counts[code] > labels.counts.min() * self.threshold_cleaning
        ]
        self.classes_to_clean_ = list(labels.classes[large])
        voters = (
            self._search_with(self.nn_, rows).nearest(labels.rows(labels.minority), rows.everything, k).rows
        )
        wrong = voters[commonest(labels.codes[voters]) != labels.minority].ravel()
        kept[wrong[np.isin(labels.codes[wrong], large)]] = False
        return Plan.keeping(np.flatnonzero(kept))
