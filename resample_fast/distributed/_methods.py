"""Which samplers reach X only by searching it, and so can run where X is never in one place."""

from typing import Any

from ..base import can_plan
from ..combine import SMOTEENN, SMOTETomek
from ..neighbors import NearestNeighbors
from ..over_sampling import ADASYN, SMOTE, BorderlineSMOTE, RandomOverSampler
from ..tables import TableSampler
from ..under_sampling import (
    AllKNN,
    EditedNearestNeighbours,
    NearMiss,
    RandomUnderSampler,
    RepeatedEditedNearestNeighbours,
    TomekLinks,
)

_METHODS = (
    RandomOverSampler, RandomUnderSampler, SMOTE, BorderlineSMOTE, ADASYN, NearMiss, TomekLinks,
    EditedNearestNeighbours, RepeatedEditedNearestNeighbours, AllKNN, SMOTEENN, SMOTETomek, TableSampler,
)  # fmt: skip


def check_distributable(sampler: Any) -> None:
    name = type(sampler).__name__
    planner = getattr(type(sampler), "_plan", None)
    if not any(planner is method._plan for method in _METHODS):
        known = ", ".join(method.__name__ for method in _METHODS)
        raise TypeError(f"{name} needs all of X in memory, so it cannot run on Dask. These can: {known}.")
    for parameter, value in sampler.get_params(deep=False).items():
        if hasattr(value, "fit_resample"):
            check_distributable(value)
        elif hasattr(value, "kneighbors") and not (
            type(value) is NearestNeighbors and value.metric == "euclidean"
        ):
            raise TypeError(
                f"{name}'s {parameter} is a neighbours object that needs all of X in memory, "
                "so it cannot run on Dask: give the number of neighbours instead."
            )
    if not can_plan(sampler):
        raise TypeError(f"{name} has its own code for arrays in memory, so it cannot run on Dask.")
