"""Pickles hold a format number, so that every later release can open them."""

from collections.abc import Mapping
from typing import Any

from sklearn.base import BaseEstimator

from resample_fast import _migration

FORMAT = 2
_KEY = "_resample_fast_format"


def with_format(state: Mapping[str, Any]) -> dict[str, Any]:
    """``state`` must hold only plain values, arrays and public classes."""
    return {**state, _KEY: FORMAT}


def in_current_format(owner: object, saved: Mapping[str, Any]) -> dict[str, Any]:
    state = dict(saved)
    if (number := state.pop(_KEY, 1)) > FORMAT:
        raise ValueError(
            f"This {type(owner).__name__} was saved in format {number}, and this resample_fast reads up to "
            f"format {FORMAT}: upgrade it."
        )
    return state if number == FORMAT else _migration.upgrade(owner, state)


class VersionedEstimator(BaseEstimator):
    """The base of all our estimators. It must come before scikit-learn's classes among the parents."""

    def __getstate__(self) -> dict[str, Any]:
        return with_format(super().__getstate__())

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        super().__setstate__(in_current_format(self, state))
