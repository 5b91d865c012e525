"""Fit parameters such as sample weights, which must follow their rows through a sampler."""

from typing import Any

import numpy as np

from resample_fast._core.types import Container, Estimator
from resample_fast._data.take import count_rows, take_rows
from resample_fast.provenance import declared_rows

# Where a fit parameter waits for its step: the keyword arguments that hold it, and its name.
Slot = tuple[dict[str, Any], str]


def _source_rows(sampler: Estimator, y_before: Container, y_after: Container) -> np.ndarray | None:
    """For each row that a fitted sampler gave, the input row it came from. None if that is unknown."""
    if (provenance := getattr(sampler, "provenance_", None)) is not None:
        return provenance.source if len(provenance) == count_rows(y_after) else None
    if getattr(sampler, "sample_indices_", None) is not None:
        return declared_rows(sampler, y_before, y_after)
    # A sampler that keeps no record and returns the labels as they were is taken to have moved no row.
    return np.arange(len(y_after)) if y_after is not None and np.array_equal(y_before, y_after) else None


def follow_rows(
    slots: list[Slot], sampler: Estimator, n_rows: int | None, y_before: Container, y_after: Container
) -> None:
    """Resample those waiting fit parameters that have one value for each of the sampler's input rows."""
    aligned = [(params, key) for params, key in slots if n_rows and count_rows(params[key]) == n_rows]
    if not aligned:
        return
    rows = _source_rows(sampler, y_before, y_after)
    if rows is None:
        raise ValueError(
            f"{aligned[0][1]!r} has one value per row, but {type(sampler).__name__} does not say which input "
            "row each of its rows comes from. Use a sampler with provenance_, or with sample_indices_ that "
            "match the labels it returns, or leave the parameter out."
        )
    for params, key in aligned:
        params[key] = take_rows(params[key], rows)
