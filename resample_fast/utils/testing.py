"""Finding the package's estimators."""

import importlib
import inspect
from collections.abc import Sequence

from sklearn.base import BaseEstimator

from resample_fast.base import SamplerMixin

__all__ = ["all_estimators"]

_MODULES = (
    *("base", "over_sampling", "under_sampling", "combine", "tables", "pipeline", "ensemble", "calibration"),
    *("metrics.pairwise", "multilabel", "neighbors", "regression", "preprocessing"),
)


def all_estimators(type_filter: str | Sequence[str] | None = None) -> list[tuple[str, type]]:
    """Every public estimator class, as (name, class), sorted by name.

    Parameters
    ----------
    type_filter : "sampler", a list that holds it, or None, default=None
        With "sampler", only the samplers.

    Examples
    --------
    >>> from resample_fast.utils.testing import all_estimators
    >>> all_estimators("sampler")[0][0]
    'ADASYN'
    """
    kinds = {type_filter} if isinstance(type_filter, str) else set(type_filter or ())
    if kinds - {"sampler"}:
        raise ValueError(f"Parameter type_filter must be 'sampler' or None. Got {type_filter!r}.")
    found = {}
    for module in (importlib.import_module(f"resample_fast.{name}") for name in _MODULES):
        for name, value in inspect.getmembers(module, inspect.isclass):
            is_own = value.__module__.startswith(module.__name__) and not name.startswith(("_", "Base"))
            if is_own and issubclass(value, BaseEstimator) and (not kinds or issubclass(value, SamplerMixin)):
                found[name] = value
    return sorted(found.items())
