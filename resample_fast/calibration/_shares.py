"""The class shares that a model's classifiers learn from, once its samplers and class weights have acted."""

from collections.abc import Iterator, Mapping

import numpy as np
from sklearn.utils.class_weight import compute_class_weight

from resample_fast._core.types import Array, Container, Estimator
from resample_fast.pipeline import Pipeline, last_step


def fit_and_count(model: Estimator, X: Container, y: Array, params: dict[str, object]) -> Array:
    """Fit the model. Return the weight that each class of y had for its classifiers, in sorted order."""
    classes = np.unique(y)
    if isinstance(model, Pipeline):
        y = np.asarray(model._fit_steps("fit", X, y, params)[1])
    else:
        model.fit(X, y, **params)
    last = last_step(model)[1]
    counts = sum(
        np.bincount(np.searchsorted(classes, seen), minlength=len(classes))
        for seen in _member_labels(last, y)
    )
    class_weight = getattr(last, "class_weight", None)
    if isinstance(class_weight, Mapping) or class_weight == "balanced":
        present = np.isin(classes, y)
        weights = np.ones(len(classes))
        weights[present] = compute_class_weight(class_weight, classes=classes[present], y=y)
        return counts * weights
    return np.asarray(counts, float)


def _member_labels(model: Estimator, y: Array) -> Iterator[Array]:
    """The labels that each member of an ensemble learned from. Any other model is its own only member."""
    if hasattr(model, "samplers_"):
        yield from (y[sampler.sample_indices_] for sampler in model.samplers_)
    elif hasattr(model, "estimators_samples_") and type(model).__module__.startswith("resample_fast"):
        for member, rows in zip(model.estimators_, model.estimators_samples_, strict=True):
            sampler = member.steps[0][1] if isinstance(member, Pipeline) else None
            provenance = getattr(sampler, "provenance_", None)
            yield y[rows] if provenance is None else y[rows][provenance.source]
    else:
        yield y
