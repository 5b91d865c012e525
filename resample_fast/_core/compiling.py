"""Chooses between NumPy and a kernel. Both give the same bits, so only time is at stake.

A kernel is faster, but it must first be loaded or compiled. So a process runs on NumPy, counts the time that
this loses, and takes a kernel once that time would have paid for it. A small job never imports Numba.
"""

import importlib
import logging
import os
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from resample_fast._core.costs import COMPILE_SECONDS, NUMBA_START_SECONDS, NUMPY_PER_CALL, NUMPY_PER_VALUE

_NOTICEABLE_SECONDS = 1.0
_log = logging.getLogger("resample_fast")


@dataclass
class _Account:
    """The kernels are known by their modules under ``kernels``."""

    # True always takes the kernels and False never does.
    fixed: bool | None = False if os.environ.get("NUMBA_DISABLE_JIT", "0") not in ("", "0") else None
    lost_seconds: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    is_ready: dict[str, bool] = field(default_factory=dict)
    has_warned: bool = False


_account = _Account()


def kernel_pays(module: str, seconds: float) -> bool:
    """Whether to use a module's kernels for work on which NumPy would lose so many seconds."""
    account = _account
    if account.fixed is not None:
        return account.fixed
    if account.is_ready.get(module):
        return True
    account.lost_seconds[module] += seconds
    if "resample_fast.kernels.jit" not in sys.modules and _all_lost(account) < NUMBA_START_SECONDS:
        return False
    if module not in account.is_ready:
        account.is_ready[module] = _is_cached(module)
    if not account.is_ready[module] and account.lost_seconds[module] > COMPILE_SECONDS[module]:
        account.is_ready[module] = True
        if COMPILE_SECONDS[module] >= _NOTICEABLE_SECONDS and not account.has_warned:
            account.has_warned = True
            _log.warning(
                "resample_fast is compiling its kernels, which takes a few seconds. Later runs load them "
                "from disk, and `resample-fast warm-up` compiles them ahead."
            )
    return account.is_ready[module]


def _all_lost(account: _Account) -> float:
    return sum(account.lost_seconds.copy().values())  # a copy, since another thread may add to it


def _is_cached(module: str) -> bool:
    from resample_fast.kernels.cache import has_files

    return has_files(importlib.import_module(f"resample_fast.kernels.{module}"))


def always_use_kernels() -> bool:
    """From now on. Returns False, and changes nothing, if they are switched off."""
    if _account.fixed is None:
        _account.fixed = True
    return _account.fixed


@contextmanager
def forced(kernels: bool | None) -> Iterator[None]:
    """For tests and benchmarks: take one route throughout the process, or with None choose as usual."""
    before, _account.fixed = _account.fixed, kernels
    try:
        yield
    finally:
        _account.fixed = before


def numpy_seconds(values: float) -> float:
    """What NumPy takes to pass over so many values, counting each pass."""
    return NUMPY_PER_CALL + NUMPY_PER_VALUE * values
