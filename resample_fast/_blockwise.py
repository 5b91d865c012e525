"""Which samplers reach X only a block at a time, and so can run where it is never in one place."""

from collections.abc import Sequence
from typing import Any

from ._searching import is_native
from .base import BaseSampler, can_plan
from .combine import SMOTEENN, SMOTETomek
from .over_sampling import ADASYN, SMOTE, BorderlineSMOTE, RandomOverSampler
from .under_sampling import (
    AllKNN,
    EditedNearestNeighbours,
    NearMiss,
    RandomUnderSampler,
    RepeatedEditedNearestNeighbours,
    TomekLinks,
)

Methods = Sequence[type[BaseSampler]]

BLOCKWISE: Methods = (
    RandomOverSampler, RandomUnderSampler, SMOTE, BorderlineSMOTE, ADASYN, NearMiss, TomekLinks,
    EditedNearestNeighbours,
)  # fmt: skip
# These ask about a whole class at once. A cluster splits that question, but a file would be read into memory.
CLASSWISE: Methods = (RepeatedEditedNearestNeighbours, AllKNN)
COMBINATIONS: Methods = (SMOTEENN, SMOTETomek)


def method_of(sampler: Any, methods: Methods) -> type[BaseSampler] | None:
    """The one that plans for this sampler. Not `isinstance`: SMOTENC is a SMOTE with a plan of its own."""
    planner = getattr(type(sampler), "_plan", None)
    return next((method for method in methods if method._plan is planner), None)


def obstacle(sampler: Any, methods: Methods) -> str | None:
    """Why a sampler, or one inside it, does not work as one of ``methods`` does."""
    name = type(sampler).__name__
    if method_of(sampler, methods) is None:
        return f"{name} needs all of X in memory; {', '.join(method.__name__ for method in methods)} do not"
    for parameter, value in sampler.get_params(deep=False).items():
        if hasattr(value, "fit_resample") and (inner := obstacle(value, methods)):
            return inner
        if hasattr(value, "kneighbors") and not is_native(value):
            return (
                f"{name}'s {parameter} is a neighbours object that needs all of X in memory; "
                "give the number of neighbours instead"
            )
    return None if can_plan(sampler) else f"{name} has its own code for arrays in memory"
