"""Under-sampling at random."""

from typing import Any

from numpy.random import RandomState

from .._containers import Data
from .._docs import shared_entries
from .._draws import generator_for, shuffle
from .._labels import Labels
from .._params import BOOLEAN, RANDOM_STATE
from .._plan import Plan
from .._rows import RowSource, UnreadRows
from ..base import Targets
from ..kernels.jit import Array
from .base import BaseUnderSampler, by_class


def draw_rows(labels: Labels, targets: Targets, random_state: RandomState, replacement: bool) -> Array:
    """The rows to keep, grouped by label."""
    kept = {}
    for code, count in targets.items():
        members = labels.rows(code)
        if replacement:
            kept[code] = members[random_state.randint(0, len(members), count)]
        else:
            kept[code] = shuffle(random_state, members.copy())[:count].copy()
    return by_class(labels, kept).sources()


@shared_entries
class RandomUnderSampler(BaseUnderSampler):
    """Keep randomly drawn rows. X may hold anything, and a pandas frame keeps its index.

    Parameters
    ----------
    {under_strategy}
    {random_state}
    replacement : bool, default=False
        Whether a row may be drawn more than once.

    Attributes
    ----------
    {fitted_selection}

    Examples
    --------
    >>> from resample_fast.under_sampling import RandomUnderSampler
    >>> RandomUnderSampler(random_state=0).fit_resample([["a"], ["b"], ["c"]], [0, 0, 1])
    ([['b'], ['c']], [0, 1])
    """

    _parameter_rules = {
        **BaseUnderSampler._parameter_rules,
        "random_state": RANDOM_STATE,
        "replacement": BOOLEAN,
    }
    _has_sample_indices = _takes_any_values = _keeps_index = True

    def __init__(
        self, *, sampling_strategy: Any = "auto", random_state: Any = None, replacement: bool = False
    ) -> None:
        super().__init__(sampling_strategy)
        self.random_state = random_state
        self.replacement = replacement

    def _read_rows(self, data: Data) -> RowSource:
        return UnreadRows(data.shape[0], data.row_bytes())

    def _plan(self, rows: RowSource, labels: Labels, targets: Targets) -> Plan:
        return Plan.keeping(draw_rows(labels, targets, generator_for(self.random_state), self.replacement))
