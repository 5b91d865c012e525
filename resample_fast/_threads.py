"""A thread pool for GIL-free kernels that survives forks, nesting and Ctrl-C."""

import functools
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import joblib

Item = TypeVar("Item")
Result = TypeVar("Result")

# Waking a thread costs about as much as touching this many values.
_WORTH_A_THREAD = 150_000


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max_workers=1024, thread_name_prefix="resample_fast")


_cores = functools.cache(joblib.cpu_count)

if hasattr(os, "register_at_fork"):
    # A child has none of its parent's threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)


def thread_count(n_jobs: int | None) -> int:
    """Threads for ``n_jobs``; None is every core that this process may use."""
    if n_jobs is not None and n_jobs > 0:
        return int(n_jobs)
    # joblib and Dask share the cores out among their workers through these variables.
    limits = (os.environ.get(name, "") for name in ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS"))
    cores = min([_cores(), *(int(limit) for limit in limits if limit.isdigit())])
    return max(1, cores + 1 + (n_jobs or -1))


def slices(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, max(1, size))]


def shares(count: int, cost: float, threads: int) -> list[slice]:
    """Cut ``count`` items, which each touch ``cost`` values, into pieces worth a thread."""
    worth = int(count * cost) // _WORTH_A_THREAD
    # Further pieces even out the load, but each is a handover of the GIL, so they need more work to pay.
    pieces = min(worth, threads) * max(1, min(4, worth // (8 * threads))) if threads > 1 and worth else 1
    return slices(count, -(-count // pieces))


def run_tasks(function: Callable[[Item], Result], items: Iterable[Item], threads: int) -> list[Result]:
    """``map`` on up to ``threads`` threads, the caller's among them. An error stops what has not started."""
    items = list(items)
    if threads < 2 or len(items) < 2:
        return [function(item) for item in items]
    results: list[Any] = [None] * len(items)
    queue = iter(range(len(items)))

    def work() -> None:
        try:
            for number in queue:
                results[number] = function(items[number])
        finally:
            for _ in queue:
                pass

    helpers = [_pool().submit(work) for _ in range(min(threads, len(items)) - 1)]
    try:
        work()
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return results
