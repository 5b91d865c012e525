"""Threads for GIL-free kernels, which survive forks, nesting, Ctrl-C and the end of the main thread.

The standard pool would not do: it refuses work once the main thread has ended, though others still run.
"""

import functools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import AbstractContextManager, nullcontext
from queue import SimpleQueue
from typing import Any, TypeVar

import joblib
from threadpoolctl import ThreadpoolController

from resample_fast._core.costs import VALUES_PER_WAKE

Item = TypeVar("Item")
Result = TypeVar("Result")

_PRODUCTS_ON_ONE_THREAD = 1 << 18  # BLAS starts no threads for fewer

_cores = functools.cache(joblib.cpu_count)

# The inbox of each thread that is waiting for work.
_idle: list[SimpleQueue[Callable[[], None]]] = []

if hasattr(os, "register_at_fork"):
    # A forked process has none of its parent's threads.
    os.register_at_fork(after_in_child=_idle.clear)


def _serve(inbox: SimpleQueue[Callable[[], None]]) -> None:
    while True:
        inbox.get()()
        _idle.append(inbox)


def in_background(function: Callable[[], Result]) -> Future[Result]:
    """Start ``function`` on another thread, or run it now if the system refuses a new thread."""
    future: Future[Result] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(function())
            except BaseException as error:
                future.set_exception(error)

    try:
        inbox = _idle.pop()
    except IndexError:
        inbox = SimpleQueue()
        try:
            threading.Thread(target=_serve, args=(inbox,), name="resample_fast", daemon=True).start()
        except RuntimeError:
            run()
            return future
    inbox.put(run)
    return future


def thread_count(n_jobs: int | None) -> int:
    """Threads for ``n_jobs``; None is every core that this process may use."""
    if n_jobs is not None and n_jobs > 0:
        return int(n_jobs)
    # joblib and Dask share the cores out among their workers through these variables.
    cores = _cores()
    for name in ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS"):
        if (limit := os.environ.get(name, "")).isdigit():
            cores = min(cores, int(limit))
    return max(1, cores + 1 + (n_jobs or -1))


def slices(count: int, size: int) -> list[slice]:
    if 0 < count <= size:  # as in every small job, which comes here a dozen times
        return [slice(0, count)]
    return [slice(start, min(start + size, count)) for start in range(0, count, max(1, size))]


def evenly(count: int, pieces: int) -> list[slice]:
    """At most so many slices, of nearly one size."""
    return slices(count, -(-count // pieces))


def shares(count: int, cost: float, threads: int) -> list[slice]:
    """Cut ``count`` items, which each touch ``cost`` values, into pieces worth a thread."""
    worth = int(count * cost) // VALUES_PER_WAKE
    # Further pieces even out the load, but each is a handover of the GIL, so they need more work to pay.
    pieces = min(worth, threads) * max(1, min(4, worth // (8 * threads))) if threads > 1 and worth else 1
    return evenly(count, pieces)


def run_tasks(function: Callable[[Item], Result], items: Iterable[Item], threads: int) -> list[Result]:
    """``map`` on up to ``threads`` threads, the caller's among them. An error stops what has not started."""
    items = list(items)
    if threads < 2 or len(items) < 2:
        return [function(item) for item in items]
    results: list[Any] = [None] * len(items)
    # Without the GIL, a shared iterator can give two threads the same item. A deque cannot.
    waiting = deque(range(len(items)))

    def work() -> None:
        try:
            while True:
                try:
                    number = waiting.popleft()
                except IndexError:
                    return
                results[number] = function(items[number])
        finally:
            waiting.clear()

    helpers = [in_background(work) for _ in range(min(threads, len(items)) - 1)]
    try:
        work()
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return results


class _BlasLimit:
    """The limit holds for the whole process, so the first to enter sets it and the last to leave lifts it."""

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0
        self._restore: Callable[[], None] = lambda: None

    def __enter__(self) -> None:
        with self._lock:
            if self._users == 0:
                self._restore = _blas_libraries().limit(limits=1).restore_original_limits
            self._users += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                self._restore()


@functools.cache
def _blas_libraries() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


_blas_limit = _BlasLimit()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_blas_limit.__init__)  # type: ignore[misc]


def one_blas_thread(products: int) -> AbstractContextManager[None]:
    """Our own threads share the work out. BLAS's would compete with them, and would ignore ``n_jobs``."""
    return _blas_limit if products > _PRODUCTS_ON_ONE_THREAD else nullcontext()
