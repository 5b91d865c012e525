"""Random under-sampling for members, from the labels alone: X is never copied or checked."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy, deepcopy
from typing import Any

from .._labels import Labels
from .._plan import Plan
from .._provenance import Provenance
from .._strategy import TINY_CLASS, UNDER, by_label, resolve, warn_of_tiny_class
from ..pipeline import Pipeline, make_pipeline
from ..under_sampling import RandomUnderSampler
from ..under_sampling._random import draw_rows
from ._seeds import restarted
from ._training import Array


def class_sizes(strategy: Any, labels: Labels) -> dict[int, int]:
    """The rows to draw from each targeted class, for members that must all know every class."""
    targets = resolve(strategy, labels, UNDER)
    for code, count in targets.items():
        if count == 0:
            raise ValueError(
                f"sampling_strategy draws no row of class {labels.name(code)}: ask for at least "
                "one, or remove that class from y."
            )
    return targets


@contextmanager
def one_warning_for_a_tiny_class(strategy: Any, labels: Labels) -> Iterator[None]:
    """Name the class once, in place of what each member would say about its few rows."""
    if not warn_of_tiny_class(strategy, labels):
        yield
        return
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", f"{TINY_CLASS}|The number of unique classes is greater than")
        yield


def seeded_sampler(template: RandomUnderSampler, seed: int) -> RandomUnderSampler:
    sampler = copy(template)
    sampler.random_state = seed
    return sampler


def under_sample(
    sampler: RandomUnderSampler, labels: Labels, targets: dict[int, int], n_features: int
) -> Array:
    """Fit a sampler whose ``random_state`` is an int, and return the rows it keeps."""
    sampler.n_features_in_ = n_features
    sampler.sampling_strategy_ = by_label(targets, labels)
    rows = draw_rows(labels, targets, restarted(sampler.random_state), sampler.replacement)
    sampler.provenance_ = Provenance(Plan.keeping(rows), len(labels))
    return rows


def member_pipelines(ensemble: Any) -> list[Pipeline]:
    """Copies, so that refitting a pipeline leaves the ensemble as it is."""
    pairs = zip(ensemble.samplers_, ensemble.estimators_, strict=True)
    return [make_pipeline(copy(sampler), deepcopy(classifier)) for sampler, classifier in pairs]
