"""The samplers by their names on the command line."""

import inspect
import pkgutil
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from resample_fast._core.types import Estimator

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
    "prowsyn": "over_sampling.ProWSyn",
    "geometric-smote": "over_sampling.GeometricSMOTE",
    "mgs": "over_sampling.MGS",
    "relevance-over": "regression.RelevanceOverSampler",
    "wercs": "regression.WERCS",
    "smoter": "regression.SMOTER",
    "smogn": "regression.SMOGN",
    "mlros": "multilabel.MLROS",
    "mlsmote": "multilabel.MLSMOTE",
    "mlsol": "multilabel.MLSOL",
    "repeated-enn": "under_sampling.RepeatedEditedNearestNeighbours",
    "all-knn": "under_sampling.AllKNN",
    "condensed-nn": "under_sampling.CondensedNearestNeighbour",
    "one-sided-selection": "under_sampling.OneSidedSelection",
    "neighbourhood-cleaning": "under_sampling.NeighbourhoodCleaningRule",
    "cluster-centroids": "under_sampling.ClusterCentroids",
    "instance-hardness": "under_sampling.InstanceHardnessThreshold",
}


def sampler_class(method: str, library: str = "resample_fast") -> "type[Estimator]":
    """One of `METHODS`, or any class as ``module:Class``."""
    path = f"{library}.{METHODS[method]}" if method in METHODS else method
    if method not in METHODS and "" not in sys.path:
        sys.path.append("")  # the current folder, where a user's own module usually lies
    try:
        found = pkgutil.resolve_name(path)
    except (ValueError, ImportError, AttributeError) as error:
        raise ValueError(f"the method {method} cannot be imported: {error}") from error
    if not (isinstance(found, type) and hasattr(found, "fit_resample")):
        raise ValueError(f"the method {method} is no sampler class")
    return found


def make_sampler(method: str, parameters: dict[str, object], seed: int) -> "Estimator":
    """A parameter that a combination lacks goes to its step. A seed among them wins over ``seed``."""
    from resample_fast.base._inspect import can_plan

    cls, values = sampler_class(method), {"random_state": seed, "categorical_features": "auto", **parameters}
    own = inspect.signature(cls).parameters.keys()
    sampler = cls(**{name: values[name] for name in own & values.keys()})
    steps = sampler._steps() if can_plan(sampler) else {}
    known = set(own).union(*(step.get_params(deep=False) for step in steps.values())) - steps.keys()
    if unknown := [name for name in parameters if name not in known]:
        raise ValueError(f"{method} has no parameter {unknown[0]!r}: it has {', '.join(sorted(known))}")
    for step in steps.values():
        step.set_params(
            **{name: parameters[name] for name in (step.get_params().keys() - own) & parameters.keys()}
        )
    return sampler.set_params(**steps)
