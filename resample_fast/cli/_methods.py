"""The samplers by their names on the command line."""

import importlib
import inspect
from typing import Any

METHODS = {
    "random-over": "over_sampling.RandomOverSampler",
    "smote": "over_sampling.SMOTE",
    "borderline-smote": "over_sampling.BorderlineSMOTE",
    "adasyn": "over_sampling.ADASYN",
    "random-under": "under_sampling.RandomUnderSampler",
    "near-miss": "under_sampling.NearMiss",
    "tomek": "under_sampling.TomekLinks",
    "enn": "under_sampling.EditedNearestNeighbours",
    "smote-enn": "combine.SMOTEENN",
    "smote-tomek": "combine.SMOTETomek",
    "smote-nc": "over_sampling.SMOTENC",
    "smote-n": "over_sampling.SMOTEN",
    "svm-smote": "over_sampling.SVMSMOTE",
    "kmeans-smote": "over_sampling.KMeansSMOTE",
    "repeated-enn": "under_sampling.RepeatedEditedNearestNeighbours",
    "all-knn": "under_sampling.AllKNN",
    "condensed-nn": "under_sampling.CondensedNearestNeighbour",
    "one-sided-selection": "under_sampling.OneSidedSelection",
    "neighbourhood-cleaning": "under_sampling.NeighbourhoodCleaningRule",
    "cluster-centroids": "under_sampling.ClusterCentroids",
    "instance-hardness": "under_sampling.InstanceHardnessThreshold",
}
# A combination's steps, which take the parameters that it does not have itself.
_STEPS = {"smote-enn": ("smote", "enn"), "smote-tomek": ("smote", "tomek")}


def sampler_class(method: str, library: str = "resample_fast") -> Any:
    module, name = METHODS[method].split(".")
    return getattr(importlib.import_module(f"{library}.{module}"), name)


def _parameters(method: str) -> list[str]:
    return list(inspect.signature(sampler_class(method)).parameters)


def make_sampler(method: str, parameters: dict[str, Any], seed: int) -> Any:
    """A seed among the parameters wins over ``seed``."""
    steps = _STEPS.get(method, ())
    known = {name for owner in (method, *steps) for name in _parameters(owner)} - set(steps)
    if unknown := [name for name in parameters if name not in known]:
        raise ValueError(f"{method} has no parameter {unknown[0]!r}: it has {', '.join(sorted(known))}")
    values = {"random_state": seed, "categorical_features": "auto", **parameters}

    def make(owner: str, **changes: Any) -> Any:
        given = values | changes
        return sampler_class(owner)(**{name: given[name] for name in _parameters(owner) if name in given})

    if not steps:
        return make(method)
    grower, cleaner = steps
    return make(method, **{grower: make(grower), cleaner: make(cleaner, sampling_strategy="all")})
