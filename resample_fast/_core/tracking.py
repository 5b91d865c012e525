"""Keeps experiment trackers from taking each of our inner fits for a model of its own."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_lock, _paused, _depth = threading.Lock(), ExitStack(), 0


@contextmanager
def untracked() -> Iterator[None]:
    """MLflow's autologging would open a run for each fit. Its own switch does not nest, so we count."""
    global _depth
    autologging = sys.modules.get("mlflow.utils.autologging_utils")
    if autologging is None:
        yield
        return
    with _lock:
        if not _depth:
            _paused.enter_context(autologging.disable_autologging())
        _depth += 1
    try:
        yield
    finally:
        with _lock:
            _depth -= 1
            if not _depth:
                _paused.close()
