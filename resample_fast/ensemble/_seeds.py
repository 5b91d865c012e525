"""Members' seeds, drawn in the order that gives imbalanced-learn's members."""

import threading
from typing import Any

import numpy as np
from sklearn.base import clone

SEED_LIMIT = np.iinfo(np.int32).max

_local = threading.local()


def next_seed(stream: np.random.RandomState) -> int:
    return int(stream.randint(SEED_LIMIT))


def restarted(seed: int) -> np.random.RandomState:
    """``RandomState(seed)`` without the cost of building one; good until this thread's next call."""
    if not hasattr(_local, "stream"):
        _local.stream = np.random.RandomState()
    _local.stream.seed(seed)
    return _local.stream


def seeded_clone(estimator: Any, stream: np.random.RandomState) -> Any:
    """A clone in which every ``random_state``, however deeply nested, has its own seed."""
    member = clone(estimator)
    names = sorted(name for name in member.get_params() if name.rpartition("__")[2] == "random_state")
    return member.set_params(**{name: next_seed(stream) for name in names})
