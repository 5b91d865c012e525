"""Times the exact search against search="approximate" on clustered rows, and measures the recall.

python bench/approximate_search.py --rows 100000 500000 --columns 32 128

Each approximate search runs in a new process, which loads pynndescent from Numba's cache. With --compile,
it runs once more with an empty cache.
"""

import argparse
import contextlib
import itertools
import multiprocessing
import os
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple
from unittest import mock

import numpy as np

from resample_fast import warm_up
from resample_fast.neighbors import NearestNeighbors

K = 5


class Result(NamedTuple):
    neighbors: Any
    seconds: float
    cpu_seconds: float
    used_graph: bool


def clustered(rows: int, columns: int, clusters: int, latent: int) -> Any:
    """Overlapping normal clusters in ``latent`` dimensions, mixed into the columns, with a little noise."""
    random = np.random.default_rng(0)
    centres = 1.5 * random.standard_normal((clusters, latent), np.float32)
    hidden = centres[random.integers(clusters, size=rows)] + random.standard_normal(
        (rows, latent), np.float32
    )
    mixing = random.standard_normal((latent, columns), np.float32) / latent**0.5
    return hidden @ mixing + 0.1 * random.standard_normal((rows, columns), np.float32)


def run(search: str, *shape: int) -> Result:
    X = clustered(*shape)
    warm_up()  # both searches need our own kernels
    start, cpu_start = time.perf_counter(), time.process_time()
    neighbors = NearestNeighbors(n_neighbors=K, search=search).fit(X).kneighbors(return_distance=False)
    return Result(
        neighbors, time.perf_counter() - start, time.process_time() - cpu_start, "pynndescent" in sys.modules
    )


def run_afresh(search: str, shape: tuple[int, ...], empty_cache: bool = False) -> Result:
    with contextlib.ExitStack() as stack:
        if empty_cache:
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            stack.enter_context(mock.patch.dict(os.environ, NUMBA_CACHE_DIR=folder))
        pool = stack.enter_context(ProcessPoolExecutor(1, multiprocessing.get_context("spawn")))
        return pool.submit(run, search, *shape).result()


def report(name: str, result: Result, exact: Result) -> None:
    recall = (result.neighbors[:, :, None] == exact.neighbors[:, None, :]).any(axis=1).mean()
    print(
        f"  {name:<24}{result.seconds:8.2f} s{result.cpu_seconds:8.2f} s CPU"
        f"{exact.seconds / result.seconds:7.2f}x   recall@{K} {recall:.3f}"
        f"   {'graph built' if result.used_graph else 'no graph'}",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[500_000])
    parser.add_argument("--columns", type=int, nargs="+", default=[128])
    parser.add_argument("--clusters", type=int, default=50)
    parser.add_argument("--latent", type=int, default=24, help="the dimensions that the clusters fill")
    parser.add_argument("--compile", action="store_true", help="also time the first use after installation")
    options = parser.parse_args()
    for rows, columns in itertools.product(options.rows, options.columns):
        shape = (rows, columns, options.clusters, options.latent)
        print(f"{rows:,} x {columns}")
        exact = run_afresh("exact", shape)
        report("exact", exact, exact)
        report("approximate", run_afresh("approximate", shape), exact)
        if options.compile:
            report("approximate, compiling", run_afresh("approximate", shape, empty_cache=True), exact)
