"""Random under-sampling for members, from the labels alone: X is never copied or checked."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy, deepcopy

from resample_fast._core.seeds import generator_for
from resample_fast._core.types import Array, Estimator, SamplingStrategy
from resample_fast._data.labels import Labels
from resample_fast._data.strategy import TINY_CLASS, UNDER, by_label, resolve, warn_of_tiny_class
from resample_fast._plan.plan import Plan
from resample_fast.pipeline import Pipeline, make_pipeline
from resample_fast.provenance import Provenance
from resample_fast.under_sampling import RandomUnderSampler
from resample_fast.under_sampling._random import draw_rows


def class_sizes(strategy: SamplingStrategy, labels: Labels) -> dict[int, int]:
    """The rows to draw from each targeted class, for members that must all know every class."""
    sizes = resolve(strategy, labels, UNDER)
    for code, count in sizes.items():
        if count == 0:
            raise ValueError(
                f"sampling_strategy draws no row of class {labels.name(code)}: ask for at least "
                "one, or remove that class from y."
            )
    return sizes


@contextmanager
def one_warning_for_a_tiny_class(strategy: SamplingStrategy | None, labels: Labels) -> Iterator[None]:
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
    sampler: RandomUnderSampler, labels: Labels, sizes: dict[int, int], n_features: int
) -> Array:
    """Fit a sampler whose ``random_state`` is an int, and return the rows it keeps."""
    sampler.n_features_in_ = n_features
    sampler.sampling_strategy_ = by_label(sizes, labels)
    rows = draw_rows(labels, sizes, generator_for(sampler.random_state), sampler.replacement)
    sampler.provenance_ = Provenance(Plan.keeping(rows), len(labels))
    return rows


def member_pipelines(ensemble: Estimator) -> list[Pipeline]:
    """Copies, so that refitting a pipeline leaves the ensemble as it is."""
    pairs = zip(ensemble.samplers_, ensemble.estimators_, strict=True)
    return [make_pipeline(copy(sampler), deepcopy(classifier)) for sampler, classifier in pairs]
