"""Rules for estimator parameters. scikit-learn's equivalent is private, so this is ours."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import inf
from numbers import Integral, Real
from typing import Any

import numpy as np

from resample_fast._core.routes import DISTANCES, ROUTES
from resample_fast._core.types import Estimator
from resample_fast.exceptions import InvalidParameterError

_INTEGERS = (int, Integral)  # The abstract class alone is slow to test.


@dataclass(frozen=True)
class Rule:
    """What a parameter may be. ``a | b`` accepts what either accepts."""

    wording: str
    accepts: Callable[[Any], bool]

    def __or__(self, other: "Rule") -> "Rule":
        return Rule(f"{self.wording} or {other.wording}", lambda v: self.accepts(v) or other.accepts(v))


def instance(wording: str, *types: type) -> Rule:
    return Rule(wording, lambda value: isinstance(value, types))


def one_of(*options: str) -> Rule:
    return Rule(" or ".join(map(repr, options)), lambda value: isinstance(value, str) and value in options)


def integer(low: int, high: float = inf) -> Rule:
    wording = f"an int of at least {low}" if high == inf else f"an int from {low} to {high}"
    return Rule(wording, lambda value: isinstance(value, _INTEGERS) and low <= int(value) <= high)


def number(low: float, high: float = inf, *, open_low: bool = False) -> Rule:
    wording = f"a float in {'(' if open_low else '['}{low}, {high}]"
    return Rule(
        wording,
        lambda v: isinstance(v, Real) and low <= float(v) <= high and not (open_low and float(v) == low),
    )


def has_methods(*names: str) -> Rule:
    wording = f"an object with {' and '.join(names)}"
    return Rule(wording, lambda value: all(callable(getattr(value, name, None)) for name in names))


NONE = Rule("None", lambda value: value is None)
BOOLEAN = instance("a bool", bool, np.bool_)
CALLABLE = Rule("a callable", callable)
MAPPING = instance("a mapping", Mapping)
COLUMNS = Rule("a list of columns", lambda value: not isinstance(value, str) and hasattr(value, "__len__"))
N_JOBS = Rule("a non-zero int", lambda value: isinstance(value, Integral) and value != 0) | NONE
RANDOM_STATE = integer(0, 2**32 - 1) | instance("a RandomState", np.random.RandomState) | NONE
NEIGHBORS = integer(1) | has_methods("kneighbors", "kneighbors_graph")
SEARCH_RULES = {
    "n_jobs": N_JOBS,
    "verbose": BOOLEAN | integer(0),
    "search": one_of(*ROUTES),
    "metric": one_of(*DISTANCES),
}


def check_arguments(owner: str, **arguments: tuple[Any, Rule]) -> None:
    """Hold each argument, given as ``name=(value, rule)``, to its rule."""
    for name, (value, rule) in arguments.items():
        if not rule.accepts(value):
            raise InvalidParameterError(
                f"The {name!r} parameter of {owner} must be {rule.wording}. Got {value!r} instead."
            )


def check_params(estimator: Estimator) -> None:
    """Hold each parameter that ``estimator._parameter_rules`` names to its rule."""
    # A user's subclass may drop a parameter of its parent.
    for name, rule in estimator._parameter_rules.items():
        if hasattr(estimator, name) and not rule.accepts(value := getattr(estimator, name)):
            check_arguments(type(estimator).__name__, **{name: (value, rule)})
