"""Tomek links."""

from collections.abc import Collection
from typing import Any

import numpy as np

from .._docs import shared_entries
from .._labels import Labels
from .._params import SEARCH_RULES
from .._plan import KeepAllBut, Plan
from .._rows import RowSource
from .._search.neighborhoods import Neighborhoods
from .._search.search import Search
from .._searching import SearchingMixin
from ..base import Targets
from ..kernels.jit import Array
from .base import BaseCleaningSampler


def linked_rows(search: Search, labels: Labels, targets: Collection[int]) -> Array:
    """The rows of targeted classes that are in a Tomek link."""
    # Every link has an end outside the largest class, so only those rows' neighbours need a look.
    smaller = [code for code in np.flatnonzero(labels.counts).tolist() if code != labels.majority]
    around = Neighborhoods(search, labels, len(labels) - labels.counts.max())
    pairs = [np.empty((2, 0), np.int64)]
    for code in smaller:
        for some in search.chunks(labels.counts[code]):
            members = labels.rows(code)[some]
            nearest = around.for_vote(members, code, k=1, strangers=1)[:, 0]
            pairs.append(np.stack([members, nearest])[:, labels.codes[nearest] != code])
    rows, partners = np.hstack(pairs)
    ends = around.mutual(rows, partners)
    return ends[np.isin(labels.codes[ends], list(targets))]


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
    _has_sample_indices = True

    def __init__(
        self,
        *,
        sampling_strategy: Any = "auto",
        n_jobs: int | None = None,
        search: str = "exact",
        verbose: bool = False,
    ) -> None:
        super().__init__(sampling_strategy)
        self.n_jobs, self.search, self.verbose = n_jobs, search, verbose

    @staticmethod
    def is_tomek(y: Any, nn_index: Any, class_type: Any) -> Array:
        """Which rows of the classes in ``class_type`` are in a link, given each row's nearest neighbour."""
        y, nearest = np.asarray(y), np.asarray(nn_index)
        return np.isin(y, list(class_type)) & (y[nearest] != y) & (nearest[nearest] == np.arange(len(y)))

    def _plan(self, rows: RowSource, labels: Labels, targets: Targets) -> Plan:
        return Plan([KeepAllBut(rows.n_rows, linked_rows(self._native_search(rows), labels, targets))])
