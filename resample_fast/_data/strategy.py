"""Turns any form of ``sampling_strategy`` into a number for each targeted class."""

import math
import warnings
from abc import ABC, abstractmethod
from collections import OrderedDict
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

from resample_fast._core.params import CALLABLE, MAPPING, instance, number, one_of
from resample_fast._core.types import ClassSizes, SamplingStrategy
from resample_fast._data.labels import Labels
from resample_fast.exceptions import ResamplingWarning

OVER, UNDER, CLEAN = "over-sampling", "under-sampling", "clean-sampling"
UNTARGETED = ("ensemble", "bypass")

# A class is tiny if it has fewer rows than this, and another has so many times as many.
_FEW_ROWS, _MANY_TIMES = 10, 20
TINY_CLASS = "Under-sampling shrinks"  # the start of the warning, so that ensembles can filter it
_NAMES = ("auto", "all", "not minority", "not majority")
_RATIO = number(0, 1, open_low=True)
RULES = {
    OVER: _RATIO | one_of(*_NAMES, "minority") | MAPPING | CALLABLE,
    UNDER: _RATIO | one_of(*_NAMES, "majority") | MAPPING | CALLABLE,
    CLEAN: one_of(*_NAMES, "majority") | instance("a list of the classes to clean", list, tuple) | CALLABLE,
}


class SizeLimit(ABC):
    """A strategy that works from the class counts, so that y need not be built for it."""

    kind: str  # the kind of sampler that it suits

    @abstractmethod
    def sizes(self, labels: Labels) -> ClassSizes: ...


def require_classes(labels: Labels) -> None:
    if len(labels.classes) < 2:
        raise ValueError(f"The target 'y' needs to have more than 1 class. Got {len(labels.classes)} class.")


def resolve(strategy: SamplingStrategy, labels: Labels, kind: str, **kwargs: object) -> ClassSizes:
    """By ascending class code: rows to add when over-sampling, and otherwise rows to keep."""
    if kind not in (*RULES, *UNTARGETED):
        raise ValueError(f"'sampling_type' should be one of {(*RULES, *UNTARGETED)}. Got {kind!r} instead.")
    require_classes(labels)
    if kind in UNTARGETED:
        return {}
    if isinstance(strategy, SizeLimit):
        if strategy.kind != kind:
            raise ValueError(f"sampling_strategy={strategy} is for {strategy.kind}, not for {kind}.")
        return {code: _checked(size, code, labels, kind) for code, size in strategy.sizes(labels).items()}
    if callable(strategy):
        strategy = strategy(labels.values(), **kwargs)
    if not RULES[kind].accepts(strategy):
        raise ValueError(f"For {kind}, 'sampling_strategy' must be {RULES[kind].wording}. Got {strategy!r}.")
    if isinstance(strategy, Mapping):
        sizes = dict(zip(codes_of(strategy, labels.classes), strategy.values(), strict=True))
    elif isinstance(strategy, float | Real):
        sizes = _sizes_for_ratio(float(strategy), labels, kind)
    else:
        codes = (
            _named_classes(strategy, labels, kind)
            if isinstance(strategy, str)
            else codes_of(strategy, labels.classes)
        )
        sizes = dict.fromkeys(codes, labels.counts.max() if kind == OVER else labels.counts.min())
    return {code: _checked(sizes[code], code, labels, kind) for code in sorted(sizes)}


def warn_of_tiny_class(strategy: SamplingStrategy | None, labels: Labels) -> bool:
    """Warn, and return True, if a strategy given by name cuts large classes down to a few stray rows."""
    if not (isinstance(strategy, str) and RULES[UNDER].accepts(strategy)):
        return False
    fewest, most = labels.counts.min(), labels.counts[_named_classes(strategy, labels, UNDER)].max()
    if fewest >= _FEW_ROWS or most < _MANY_TIMES * fewest:
        return False
    warnings.warn(
        f"{TINY_CLASS} classes of up to {most:,} rows to {fewest}, the size of class "
        f"{labels.name(labels.minority)}: drop or merge that class, or give sampling_strategy a dict of "
        "class sizes.",
        ResamplingWarning,
        stacklevel=2,
    )
    return True


def by_label(sizes: Mapping[int, Any], labels: Labels) -> OrderedDict[Any, Any]:
    return OrderedDict((labels.classes[code], value) for code, value in sizes.items())


def codes_of(wanted: Iterable[Any], classes: Any) -> list[int]:
    codes = {label: code for code, label in enumerate(classes)}
    if absent := [label for label in wanted if label not in codes]:
        raise ValueError(
            f"'sampling_strategy' names {absent}, which are not present in the data. "
            f"The classes are {classes[:20].tolist()}."
        )
    return [codes[label] for label in wanted]


def _named_classes(name: str, labels: Labels, kind: str) -> list[int]:
    if name == "auto":
        name = "not majority" if kind == OVER else "not minority"
    chosen = labels.majority if name.endswith("majority") else labels.minority
    codes = range(len(labels.classes))
    return [code for code in codes if name == "all" or (code == chosen) != name.startswith("not")]


def rounded_down(value: float) -> int:
    # 100 * 0.29 falls just short of the 29 that was meant.
    return math.floor(value * (1 + 2**-50))


def _sizes_for_ratio(ratio: float, labels: Labels, kind: str) -> dict[int, int]:
    if len(labels.classes) != 2:
        raise ValueError(
            f"'sampling_strategy' can be a float only when y is binary, and it has {len(labels.classes)} "
            "classes: use resample_fast.strategies.at_least or at_most, or a dict of class sizes."
        )
    few, many = sorted(labels.counts.tolist())
    if kind == OVER and (size := rounded_down(many * ratio)) > few:
        return {1 - labels.majority: size}
    if kind == UNDER and (size := rounded_down(few / ratio)) <= many:
        return {1 - labels.minority: size}
    warnings.warn(
        f"sampling_strategy={ratio} asks for no more balance than the data has already "
        f"({few} / {many} = {few / many:.4g}), so no row is added or removed.",
        ResamplingWarning,
        stacklevel=2,
    )
    return {}


def _checked(size: object, code: int, labels: Labels, kind: str) -> int:
    count = int(labels.counts[code])
    asks = f"'sampling_strategy' asks for {size} rows of class {labels.name(code)}"
    if not isinstance(size, Real) or size < 0 or not float(size).is_integer():
        raise ValueError(f"{asks}, but the rows in a class cannot be negative or fractional.")
    rows = int(float(size))
    if kind == OVER and rows < count:
        raise ValueError(
            f"{asks}, but an over-sampled size should be greater or equal to the original {count}."
        )
    if kind == UNDER and rows > count:
        raise ValueError(
            f"{asks}, but an under-sampled size should be less or equal to the original {count}."
        )
    return rows - count if kind == OVER else rows
