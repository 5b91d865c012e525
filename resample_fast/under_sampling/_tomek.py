"""Tomek links."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from resample_fast._core.docs import shared_entries
from resample_fast._core.needs import LEAN
from resample_fast._core.params import SEARCH_RULES
from resample_fast._core.routes import Distance, Route
from resample_fast._core.types import Array, Label, SamplingStrategy
from resample_fast._plan.parts import Part
from resample_fast.extend import Dataset, Group, drop
from resample_fast.neighbors._options import SearchingMixin
from resample_fast.neighbors._voters import Voters
from resample_fast.under_sampling.base import BaseCleaningSampler


def linked_rows(data: Dataset, targeted: list[Group]) -> Array:
    """The rows of targeted classes that are in a Tomek link."""
    # Every link has an end outside the largest class, so only those rows' neighbours need a look.
    largest = max(data.all_groups, key=lambda group: group.size)
    voters = Voters(data._our_search(), data._labels, data.n_rows - largest.size)
    pairs = [np.empty((2, 0), np.int64)]
    for group in data.all_groups:
        for rows in data.chunks(group.rows) if group.code != largest.code else ():
            nearest = voters.for_vote(rows, group.code, k=1, at_least=1)[:, 0]
            pairs.append(np.stack([rows, nearest])[:, data.codes[nearest] != group.code])
    ends = voters.mutual(*np.hstack(pairs))
    return ends[np.isin(data.codes[ends], [group.code for group in targeted])]


@shared_entries
class TomekLinks(SearchingMixin, BaseCleaningSampler):
    """Remove rows in Tomek links: pairs of different classes that are each other's nearest neighbour.

    Parameters
    ----------
    {clean_strategy}
    {search_options}

    Attributes
    ----------
    {fitted_selection}

    Examples
    --------
    >>> from resample_fast.under_sampling import TomekLinks
    >>> TomekLinks().fit_resample([[0], [1], [5], [6]], [1, 0, 0, 0])
    ([[0], [5], [6]], [1, 0, 0])
    """

    _parameter_rules = {**BaseCleaningSampler._parameter_rules, **SEARCH_RULES}
    needs = replace(LEAN, bytes_per_row=4)

    def __init__(
        self,
        *,
        sampling_strategy: SamplingStrategy = "auto",
        metric: Distance = "euclidean",
        n_jobs: int | None = None,
        search: Route = "exact",
        verbose: bool = False,
    ) -> None:
        super().__init__(sampling_strategy)
        self.metric, self.n_jobs, self.search, self.verbose = metric, n_jobs, search, verbose

    @staticmethod
    def is_tomek(y: ArrayLike, nn_index: ArrayLike, class_type: Iterable[Label]) -> Array:
        """Which rows of the classes in ``class_type`` are in a link, given each row's nearest neighbour."""
        y, nearest = np.asarray(y), np.asarray(nn_index)
        return (
            np.isin(y, np.array(list(class_type)))
            & (y[nearest] != y)
            & (nearest[nearest] == np.arange(len(y)))
        )

    def plan(self, data: Dataset) -> list[Part]:
        return [drop(data, linked_rows(data, data.groups))]
