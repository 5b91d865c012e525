"""Where each output row came from."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from resample_fast._core.saving import in_current_format, with_format
from resample_fast._core.types import Array, Container, FeaturesT
from resample_fast._data.take import take_rows
from resample_fast._plan.operations import Interpolate
from resample_fast._plan.plan import Plan
from resample_fast._plan.row_sets import as_array
from resample_fast._plan.saved import load_part, save_part

__all__ = ["Provenance"]


class Provenance:
    """For each row that a sampler returned, the input rows that it came from.

    The arrays are built from the sampler's plan when first read, and are not pickled.

    Attributes
    ----------
    source : ndarray of int
        The input row that it copies or starts from; for a centroid, the nearest row of its class.
    neighbor : ndarray of int
        The input row that a synthetic row moves toward (its source, if it is no interpolation), or -1.
    step : ndarray of float
        How far it moves: 0 is the source and 1 the neighbour.
    is_synthetic : ndarray of bool
        False for a copy of an input row.

    Examples
    --------
    >>> from resample_fast.over_sampling import SMOTE
    >>> smote = SMOTE(k_neighbors=1, random_state=0)
    >>> _ = smote.fit_resample([[0.0], [1.0], [2.0], [8.0], [9.0]], [0, 0, 0, 1, 1])
    >>> smote.provenance_.take(["a", "b", "c", "d", "e"])
    ['a', 'b', 'c', 'd', 'e', 'd']
    """

    def __init__(self, plan: Plan, n_rows: int) -> None:
        self._plan, self._n_rows = plan, n_rows

    def __len__(self) -> int:
        return len(self._plan)

    def __repr__(self) -> str:
        return f"Provenance({self._n_rows} rows in, {len(self)} out)"

    def __getstate__(self) -> dict[str, Any]:
        return with_format({"parts": list(map(save_part, self._plan.parts)), "n_rows": self._n_rows})

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        state = in_current_format(self, state)
        self._plan, self._n_rows = Plan(map(load_part, state["parts"])), state["n_rows"]

    @cached_property
    def source(self) -> Array:
        return self._plan.sources()

    @cached_property
    def _moves(self) -> tuple[Array, Array, Array]:
        neighbor, step, synthetic = np.full(len(self), -1), np.zeros(len(self)), np.zeros(len(self), bool)
        for batch in self._plan.batches():
            if batch.part.is_synthetic:
                recipe, synthetic[batch.span] = batch.recipe(), True
                if line := recipe.find(Interpolate):
                    neighbor[batch.span], step[batch.span] = line.neighbor, line.whole_step
                else:
                    neighbor[batch.span] = as_array(recipe.source)
        return neighbor, step, synthetic

    @property
    def neighbor(self) -> Array:
        return self._moves[0]

    @property
    def step(self) -> Array:
        return self._moves[1]

    @property
    def is_synthetic(self) -> Array:
        return self._moves[2]

    def take(self, values: FeaturesT) -> FeaturesT:
        """Give each output row its source's entry of ``values``, in the same kind of container.

        Parameters
        ----------
        values : array-like, series, data frame or sparse matrix
            One entry for each input row: weights, groups or ids.
        """
        return take_rows(values, self.source, self._n_rows)


def declared_rows(sampler: object, y: Container, y_out: Container) -> Array | None:
    """The input rows that a sampler's ``sample_indices_`` names, if the labels bear that out."""
    indices, y = np.asarray(getattr(sampler, "sample_indices_", None)), np.asarray(y)
    if indices.ndim != 1 or indices.dtype.kind not in "biu" or not y.ndim:
        return None
    try:
        rows = np.arange(len(y))[indices]
    except IndexError:
        return None
    # Flat, since a sampler may return a column of labels as a vector.
    return rows if np.array_equal(y[rows].ravel(), np.ravel(y_out)) else None
