"""A bagging ensemble's strategy, for members that know each class by its position in ``classes_``."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any

from resample_fast._core.types import Array, Estimator, SamplingStrategy
from resample_fast._data.labels import Labels
from resample_fast._data.strategy import OVER, RULES, UNDER, SizeLimit, codes_of, resolve


def samplers_within(sampler: Estimator) -> list[Any]:
    """Whatever has a strategy, among a sampler and its steps."""
    parameters = sampler.get_params()
    owners = (name.rpartition("__") for name in parameters)
    return [parameters[owner] if owner else sampler for owner, _, own in owners if own == "sampling_strategy"]


def apply_strategy(ensemble: Estimator, sampler: Estimator, labels: Labels) -> None:
    """Give the sampler the ensemble's strategy, if one was set, and put positions in place of labels."""
    strategy = ensemble.sampling_strategy
    if strategy != "auto" and "sampling_strategy" not in sampler.get_params(deep=False):
        warnings.warn(
            f"The ensemble's sampling_strategy={strategy!r} is ignored, as {type(sampler).__name__} "
            "has no such parameter. Set it on the sampler inside.",
            stacklevel=3,
        )
    elif strategy != "auto":
        if sampler.sampling_strategy not in ("auto", strategy):
            warnings.warn(
                f"The ensemble's sampling_strategy={strategy!r} applies, not the sampler's "
                f"{sampler.sampling_strategy!r}. Set only one of them.",
                stacklevel=3,
            )
        sampler.sampling_strategy = strategy
    for step in samplers_within(sampler):
        if isinstance(step.sampling_strategy, Mapping) and getattr(step, "_sampling_type", None) in RULES:
            # Resolved here so that an error names the caller's labels, not their positions.
            resolve(step.sampling_strategy, labels, step._sampling_type)
        step.sampling_strategy = _by_position(step.sampling_strategy, labels.classes)


def _by_position(strategy: SamplingStrategy, classes: Array) -> Any:
    if isinstance(strategy, Mapping):
        return dict(zip(codes_of(strategy, classes), strategy.values(), strict=True))
    if isinstance(strategy, list | tuple):
        return codes_of(strategy, classes)
    return (
        StrategyOfLabels(strategy, classes)
        if callable(strategy) and not isinstance(strategy, SizeLimit)
        else strategy
    )


class StrategyOfLabels:
    """The strategy of a bagging member: the user's callable, which is shown labels in place of positions.

    Parameters
    ----------
    strategy : callable
        Takes labels, and returns a strategy in terms of labels.
    classes : ndarray
        The label at each position.

    Examples
    --------
    >>> import numpy as np
    >>> StrategyOfLabels(lambda y: {"yes": len(y)}, np.array(["no", "yes"]))(np.array([0, 0, 1]))
    {1: 3}
    """

    def __init__(self, strategy: Callable[[Array], Any], classes: Array) -> None:
        self.strategy, self.classes = strategy, classes

    def __call__(self, positions: Array) -> Any:
        return _by_position(self.strategy(self.classes[positions]), self.classes)


def fit_sizes_to_bag(sampler: Estimator, labels: Labels) -> None:
    """By chance, a bag may hold fewer or more rows of a class than y does."""
    wanted = getattr(sampler, "sampling_strategy", None)
    reachable = {UNDER: min, OVER: max}.get(getattr(sampler, "_sampling_type", ""))
    if isinstance(wanted, Mapping) and reachable is not None:
        held = zip(labels.classes.tolist(), labels.counts.tolist(), strict=True)
        sampler.sampling_strategy = {
            label: reachable(wanted[label], count) for label, count in held if label in wanted
        }
