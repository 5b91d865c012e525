"""Samplers that keep only the rows which a nearest-neighbour classifier needs."""

import math
from abc import abstractmethod
from numbers import Integral

import numpy as np
from sklearn.base import clone

from resample_fast._core.docs import shared_entries
from resample_fast._core.needs import IN_MEMORY
from resample_fast._core.params import NEIGHBORS, NONE, RANDOM_STATE, SEARCH_RULES, integer
from resample_fast._core.routes import Distance, Route
from resample_fast._core.types import Array, Estimator, NeighborsLike, RandomStateLike, SamplingStrategy
from resample_fast._data.labels import Labels
from resample_fast._plan.parts import Part
from resample_fast._plan.plan import Plan
from resample_fast.extend import Dataset, Group, keep
from resample_fast.neighbors._options import SearchingMixin, check_enough
from resample_fast.neighbors._search import Search
from resample_fast.neighbors._votes import commonest, condense
from resample_fast.under_sampling._tomek import linked_rows
from resample_fast.under_sampling.base import BaseCleaningSampler


class _BaseCondensed(SearchingMixin, BaseCleaningSampler):
    """For each targeted class, a *store* starts with the minority and a few seeds of that class."""

    _parameter_rules = {
        **BaseCleaningSampler._parameter_rules,
        **SEARCH_RULES,
        "random_state": RANDOM_STATE,
        "n_neighbors": NEIGHBORS | NONE,
        "n_seeds_S": integer(1),
    }
    needs = IN_MEMORY

    def __init__(
        self,
        *,
        sampling_strategy: SamplingStrategy = "auto",
        random_state: RandomStateLike = None,
        n_neighbors: NeighborsLike | None = None,
        n_seeds_S: int = 1,
        metric: Distance = "euclidean",
        n_jobs: int | None = None,
        search: Route = "exact",
        verbose: bool = False,
    ) -> None:
        super().__init__(sampling_strategy)
        self.random_state = random_state
        self.n_neighbors = n_neighbors
        self.n_seeds_S = n_seeds_S
        self.metric, self.n_jobs, self.search, self.verbose = metric, n_jobs, search, verbose

    @abstractmethod
    def _choose(self, data: Dataset, store: Array, candidates: Array) -> tuple[Array, Array]:
        """The candidates to keep, and the final store."""

    def _voting(self) -> Estimator:
        return self._neighbors("n_neighbors", self.n_neighbors or 1, own_row=0)

    def _classifier(self, data: Dataset, store: Array) -> Estimator:
        from sklearn.neighbors import KNeighborsClassifier

        if hasattr(self.n_neighbors, "predict"):
            classifier = clone(self.n_neighbors)
        else:
            classifier = KNeighborsClassifier(
                self._voting().n_neighbors, algorithm="brute", metric=self.metric, n_jobs=self.n_jobs
            )
        return classifier.fit(data.matrix(store), data.labels(store))

    def _misjudged(self, data: Dataset, store: Array, candidates: Array) -> Array:
        """The candidates that the store classifies wrongly."""
        if len(candidates) == 0:
            return candidates
        if hasattr(self.n_neighbors, "predict"):
            predicted = self._classifier(data, store).predict(data.matrix(candidates))
            return candidates[predicted != data.labels(candidates)]
        voting = self._voting()
        # A seed that was drawn twice votes twice, so the store is not a set of distinct rows.
        voters = data._search(voting).nearest(candidates, np.sort(store), voting.n_neighbors, True).rows
        return candidates[commonest(data.codes[voters]) != data.codes[candidates]]

    def _validate_estimator(self) -> None:
        self.estimators_: list[Estimator] = []

    def keep_rows(self, data: Dataset, group: Group) -> Array:
        places = data.generator.randint(0, group.size, self.n_seeds_S)
        store = np.concatenate([data.minority.rows, group.rows[places]])
        holder = f"{data.minority} with its seeds"
        check_enough("n_neighbors", self._voting().n_neighbors, len(store), holder, len(store))
        chosen, store = self._choose(data, store, np.delete(group.rows, places))
        self.estimators_.append(self._classifier(data, store))
        return np.concatenate([group.rows[places], chosen])


@shared_entries
class CondensedNearestNeighbour(_BaseCondensed):
    """Go through a class in order, keeping each row that the rows kept so far misclassify (Hart, 1968).

    The rows differ from imbalanced-learn's, which skips some that it should keep.

    Parameters
    ----------
    {clean_strategy}
    {random_state}
    n_neighbors : int, classifier or None, default=None
        How many kept rows vote; None is 1. A ``KNeighborsClassifier`` is refitted for each kept row.
    n_seeds_S : int, default=1
        How many random rows of the class start the kept set, beside the minority.
    {search_options}

    Attributes
    ----------
    estimators_ : list of estimator
        For each targeted class, a classifier fitted on the minority and its kept rows.
    {fitted_selection}

    Examples
    --------
    >>> from resample_fast.under_sampling import CondensedNearestNeighbour
    >>> X, y = [[0], [1], [-20], [30], [-21], [-2]], [1, 1, 0, 0, 0, 0]
    >>> CondensedNearestNeighbour(random_state=0).fit_resample(X, y)[0]
    [[-20], [30], [-2], [0], [1]]
    """

    def _choose(self, data: Dataset, store: Array, candidates: Array) -> tuple[Array, Array]:
        seeded = len(store)
        if self.n_neighbors is None or isinstance(self.n_neighbors, Integral):
            store = _condensed(
                data._our_search(), data._labels, store, candidates, int(self.n_neighbors or 1)
            )
        else:
            while len(wrong := self._misjudged(data, store, candidates)):
                store, candidates = np.append(store, wrong[0]), candidates[candidates > wrong[0]]
        return store[seeded:], store


def _condensed(search: Search, labels: Labels, store: Array, candidates: Array, k: int) -> Array:
    """The store after Hart's rule. Each run of candidates is searched at once, then settled in order."""
    with search.progress(len(candidates), "row") as advance:
        while len(candidates):
            # This length balances indexing the store against comparing the run with itself.
            run, candidates = np.split(
                candidates.astype(np.int64), [max(192, 64 * (math.isqrt(len(store)) // 12))]
            )
            lists = search.nearest(run, np.sort(store), k, include_self=True)
            kept = condense(run, search.within(run), lists, labels.codes, labels.codes[run[0]])
            store = np.concatenate([store, run[kept]])
            advance(len(run))
    return store


@shared_entries
class OneSidedSelection(_BaseCondensed):
    """Keep the rows that the minority and a few seeds misclassify, less Tomek links (Kubat and Matwin, 1997).

    Parameters
    ----------
    {clean_strategy}
    {random_state}
    n_neighbors : int, classifier or None, default=None
        How many neighbours vote; None is 1.
    n_seeds_S : int, default=1
        How many random rows of each class join the minority.
    {search_options}

    Attributes
    ----------
    estimators_ : list of estimator
        For each targeted class, a classifier fitted on the minority and its seeds.
    {fitted_selection}

    Examples
    --------
    >>> from resample_fast.under_sampling import OneSidedSelection
    >>> X, y = [[0], [1], [-20], [30], [-21], [-2]], [1, 1, 0, 0, 0, 0]
    >>> OneSidedSelection(random_state=0).fit_resample(X, y)[0]
    [[-20], [30], [-2], [0], [1]]
    """

    def _choose(self, data: Dataset, store: Array, candidates: Array) -> tuple[Array, Array]:
        return self._misjudged(data, store, candidates), store

    def plan(self, data: Dataset) -> list[Part]:
        chosen = Plan(super().plan(data)).sources()
        order = np.argsort(chosen, kind="stable")  # ties still go to the lowest input row
        within = data.subset(chosen[order])
        return [keep(data, np.delete(chosen, order[linked_rows(within, data.groups)]))]
