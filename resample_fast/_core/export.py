"""Fitted models of scikit-learn's own classes, which run where this package is not installed."""

from collections.abc import Iterable
from copy import deepcopy
from typing import TypeVar

from sklearn.pipeline import Pipeline

from resample_fast._core.types import Estimator

Model = TypeVar("Model", bound=Estimator)


def exported(model: Estimator) -> Estimator:
    """A copy without any of our classes."""
    if hasattr(model, "to_sklearn"):
        return model.to_sklearn()
    if type(model) is Pipeline:
        return Pipeline([(name, exported(step)) for name, step in model.steps])
    for part in (model, *(model.get_params().values() if hasattr(model, "get_params") else ())):
        if type(part).__module__.startswith("resample_fast."):
            within = "" if part is model else f" within a {type(model).__name__}"
            raise TypeError(f"scikit-learn has no equivalent of a {type(part).__name__}{within}.")
    return deepcopy(model)


def fitted_like(model: Model, source: Estimator, names: Iterable[str] = (), **attributes: object) -> Model:
    """The model with the source's classes and any of the attributes ``names``, and with these others."""
    for name in ("classes_", "n_classes_", "n_features_in_", "feature_names_in_", *names):
        if hasattr(source, name):
            setattr(model, name, deepcopy(getattr(source, name)))
    vars(model).update(attributes)
    return model
