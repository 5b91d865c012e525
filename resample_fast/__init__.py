"""Fast, exact resampling for imbalanced classification, with imbalanced-learn's interface."""

import importlib
from typing import Any

from resample_fast import _migration

__version__ = "0.2.0"

_migration.install()

_SUBMODULES = (
    "base",
    "batch",
    "calibration",
    "combine",
    "datasets",
    "distributed",
    "ensemble",
    "evaluation",
    "exceptions",
    "extend",
    "keras",
    "metrics",
    "minibatch",
    "model_selection",
    "multilabel",
    "neighbors",
    "over_sampling",
    "pipeline",
    "plotting",
    "preprocessing",
    "provenance",
    "regression",
    "strategies",
    "tables",
    "tensorflow",
    "under_sampling",
    "utils",
)
_HOMES = {
    "FunctionSampler": "base",
    "install_as_imblearn": "_alias",
    "show_versions": "utils._show_versions",
    "warm_up": "_warm_up",
}
__all__ = ["FunctionSampler", "__version__", "install_as_imblearn", "show_versions", "warm_up"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that a program pays only for the modules it needs.
    if name in _SUBMODULES:
        return importlib.import_module(f"{__name__}.{name}")
    if name in _HOMES:
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
