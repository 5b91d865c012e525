"""Edited nearest neighbours, once or in rounds."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from resample_fast._core.docs import shared_entries
from resample_fast._core.needs import LEAN
from resample_fast._core.params import BOOLEAN, NEIGHBORS, SEARCH_RULES, integer, one_of
from resample_fast._core.routes import Distance, Route
from resample_fast._core.spill import join_lists
from resample_fast._core.types import Array, NeighborsLike, SamplingStrategy
from resample_fast._plan.parts import Part
from resample_fast.extend import Dataset, Group
from resample_fast.extend._samplers import by_class
from resample_fast.neighbors._options import SearchingMixin, check_enough
from resample_fast.neighbors._voters import Voters
from resample_fast.neighbors._votes import commonest
from resample_fast.under_sampling.base import BaseCleaningSampler


def _passes(neighbor_labels: Array, code: int, kind: str) -> Array:
    if kind == "mode":
        return commonest(neighbor_labels) == code
    # By columns, since NumPy is slow to reduce many short rows.
    return (np.logical_and if kind == "all" else np.logical_or).reduce(
        [rank == code for rank in neighbor_labels.T]
    )


def _others_to_fail(kind: str, k: int) -> int:
    """The fewest other-class rows among k neighbours that can remove a row."""
    return {"all": 1, "mode": (k + 1) // 2, "any": k}[kind]


class _BaseEdited(SearchingMixin, BaseCleaningSampler):
    _parameter_rules = {
        **BaseCleaningSampler._parameter_rules,
        **SEARCH_RULES,
        "n_neighbors": NEIGHBORS,
        "kind_sel": one_of("all", "mode", "any"),
    }
    needs = replace(LEAN, neighbor_parameters=("n_neighbors",), bytes_per_row=1)

    def __init__(
        self,
        *,
        sampling_strategy: SamplingStrategy = "auto",
        n_neighbors: NeighborsLike = 3,
        kind_sel: str = "all",
        metric: Distance = "euclidean",
        n_jobs: int | None = None,
        search: Route = "exact",
        verbose: bool = False,
    ) -> None:
        super().__init__(sampling_strategy)
        self.n_neighbors = n_neighbors
        self.kind_sel = kind_sel
        self.metric, self.n_jobs, self.search, self.verbose = metric, n_jobs, search, verbose

    def _validate_estimator(self) -> None:
        self.nn_ = self._neighbors("n_neighbors", self.n_neighbors)

    def _k(self, data: Dataset) -> int:
        return check_enough("n_neighbors", self.nn_.n_neighbors - 1, data.n_rows - 1, "X", data.n_rows)


@shared_entries
class EditedNearestNeighbours(_BaseEdited):
    """Remove rows that their nearest neighbours disagree with (Wilson, 1972).

    Parameters
    ----------
    {clean_strategy}
    n_neighbors : int or neighbours object, default=3
        How many neighbours vote. An object's ``n_neighbors`` counts the row itself.
    kind_sel : {{"all", "mode", "any"}}, default="all"
        A row stays if all of its neighbours share its class, if that is their commonest class, or if
        any of them shares it.
    {search_options}

    Attributes
    ----------
    nn_ : estimator
        The neighbours object for ``n_neighbors``.
    {fitted_selection}

    Examples
    --------
    >>> from resample_fast.under_sampling import EditedNearestNeighbours
    >>> EditedNearestNeighbours(n_neighbors=1).fit_resample([[0], [1], [5], [6]], [1, 0, 0, 0])
    ([[5], [6], [0]], [0, 0, 1])
    """

    def keep_rows(self, data: Dataset, group: Group) -> Array:
        k = self._k(data)

        def passing(rows: Array) -> Array:
            voters = data.voters(group, rows, k, _others_to_fail(self.kind_sel, k), using=self.nn_)
            return rows[_passes(data.codes[voters], group.code, self.kind_sel)]

        return join_lists(map(passing, data.chunks(group.rows, using=self.nn_)), like=group.rows)


class _EditedInRounds(_BaseEdited):
    # Each round searches for a whole class at once. Dask can split that search, but a file job cannot.
    needs = replace(_BaseEdited.needs, at_once="class")

    def _validate_estimator(self) -> None:
        super()._validate_estimator()
        self.enn_ = EditedNearestNeighbours(
            sampling_strategy=self.sampling_strategy,
            n_neighbors=self.nn_,
            kind_sel=self.kind_sel,
            **self._search_options(),
        )

    def _edit(self, data: Dataset, sizes: Iterable[int], at_least: int, floor: int) -> tuple[list[Part], int]:
        """Edit with each k of ``sizes`` in turn, until a class is gone or under ``floor``; count the rounds.

        A row is searched again only if it has lost one of the neighbours that vote on it.
        """
        search, width, rounds = data._search(self.nn_), self._k(data), 0
        labels, alive, counts = data._labels, np.ones(data.n_rows, bool), data._labels.counts.copy()
        members = {group.code: group.rows for group in data.groups}
        voters: dict[int, Array] = {}
        floors = np.where(np.arange(len(counts)) == labels.minority, 1, floor)
        for k in sizes:
            if counts.sum() <= k:
                break
            rounds, width, before = rounds + 1, min(width, counts.sum() - 1), counts.sum()
            stale = {
                code: np.unique(np.flatnonzero(~alive[table[:, :k]]) // k) for code, table in voters.items()
            }
            queries = sum(map(len, (stale or members).values()))
            around = Voters(search, labels, queries, alive.copy() if stale else None)
            for code, own in members.items():
                if code not in stale:
                    voters[code] = around.for_vote(own, code, width, at_least)
                elif len(stale[code]):
                    fresh = around.for_vote(own[stale[code]], code, width, min(at_least, width))
                    voters[code][stale[code], :width] = fresh
                passes = _passes(labels.codes[voters[code][:, :k]], code, self.kind_sel)
                alive[own[~passes]] = False
                members[code], voters[code] = own[passes], voters[code].compress(passes, axis=0)
                counts[code] = len(members[code])
            if (counts < floors).any() or (counts.sum() == before and k == self._k(data)):
                break
        return by_class(data, members), rounds


@shared_entries
class RepeatedEditedNearestNeighbours(_EditedInRounds):
    """Edit again and again, until nothing changes or a class falls below the minority (Tomek, 1976).

    Parameters
    ----------
    {clean_strategy}
    n_neighbors : int or neighbours object, default=3
        How many neighbours vote. An object's ``n_neighbors`` counts the row itself.
    max_iter : int, default=100
        The most rounds.
    kind_sel : {{"all", "mode", "any"}}, default="all"
        As in `EditedNearestNeighbours`.
    {search_options}

    Attributes
    ----------
    n_iter_ : int
        The number of rounds.
    nn_, enn_ : estimator
        The neighbours object, and a sampler with the settings of one round.
    {fitted_selection}

    Examples
    --------
    >>> from resample_fast.under_sampling import RepeatedEditedNearestNeighbours
    >>> sampler = RepeatedEditedNearestNeighbours(n_neighbors=1)
    >>> sampler.fit_resample([[0], [1], [3], [9], [10]], [1, 0, 0, 0, 0])
    ([[9], [10], [0]], [0, 0, 1])
    """

    _parameter_rules = {**_BaseEdited._parameter_rules, "max_iter": integer(1)}

    def __init__(
        self,
        *,
        sampling_strategy: SamplingStrategy = "auto",
        n_neighbors: NeighborsLike = 3,
        max_iter: int = 100,
        kind_sel: str = "all",
        metric: Distance = "euclidean",
        n_jobs: int | None = None,
        search: Route = "exact",
        verbose: bool = False,
    ) -> None:
        super().__init__(sampling_strategy=sampling_strategy, n_neighbors=n_neighbors, kind_sel=kind_sel)
        self.max_iter = max_iter
        self.metric, self.n_jobs, self.search, self.verbose = metric, n_jobs, search, verbose

    def plan(self, data: Dataset) -> list[Part]:
        k = self._k(data)
        sizes, at_least = (k for _ in range(self.max_iter)), _others_to_fail(self.kind_sel, k)
        plan, self.n_iter_ = self._edit(data, sizes, at_least, data.minority.size)
        return plan


@shared_entries
class AllKNN(_EditedInRounds):
    """Edit with 1 neighbour, then 2, and so on up to ``n_neighbors`` (Tomek, 1976).

    Parameters
    ----------
    {clean_strategy}
    n_neighbors : int or neighbours object, default=3
        How many neighbours vote in the last round. An object's ``n_neighbors`` counts the row itself.
    kind_sel : {{"all", "mode", "any"}}, default="all"
        As in `EditedNearestNeighbours`.
    allow_minority : bool, default=False
        Whether to go on after a class has fallen below the minority's size.
    {search_options}

    Attributes
    ----------
    nn_, enn_ : estimator
        The neighbours object, and a sampler with the settings of the last round.
    {fitted_selection}

    Examples
    --------
    >>> from resample_fast.under_sampling import AllKNN
    >>> AllKNN(n_neighbors=2).fit_resample([[0], [1], [3], [9], [10], [11]], [1, 0, 0, 0, 0, 0])
    ([[9], [10], [11], [0]], [0, 0, 0, 1])
    """

    _parameter_rules = {**_BaseEdited._parameter_rules, "allow_minority": BOOLEAN}

    def __init__(
        self,
        *,
        sampling_strategy: SamplingStrategy = "auto",
        n_neighbors: NeighborsLike = 3,
        kind_sel: str = "all",
        allow_minority: bool = False,
        metric: Distance = "euclidean",
        n_jobs: int | None = None,
        search: Route = "exact",
        verbose: bool = False,
    ) -> None:
        super().__init__(sampling_strategy=sampling_strategy, n_neighbors=n_neighbors, kind_sel=kind_sel)
        self.allow_minority = allow_minority
        self.metric, self.n_jobs, self.search, self.verbose = metric, n_jobs, search, verbose

    def plan(self, data: Dataset) -> list[Part]:
        floor = 1 if self.allow_minority else data.minority.size
        # Lists that are exact wherever a single other-class row is near serve every k and every kind of vote.
        return self._edit(data, range(1, self._k(data) + 1), 1, floor)[0]
