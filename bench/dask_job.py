"""Times a search-bound job on Dask workers against as many threads, and one pair of blocks.

python bench/dask_job.py --rows 500000 --columns 30 --workers 2
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster

from resample_fast import warm_up
from resample_fast.distributed import fit_resample
from resample_fast.neighbors import NearestNeighbors
from resample_fast.over_sampling import SMOTE

BILLION = 10**9


def timed(job: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return job(), time.perf_counter() - start


def on_threads(X: Any, y: Any, threads: int) -> Any:
    return SMOTE(random_state=0, n_jobs=threads).fit_resample(X, y)[0]


def on_workers(X: Any, y: Any) -> Any:
    return fit_resample(SMOTE(random_state=0), X, y)[0].compute()


def compare(rows: int, columns: int, workers: int, chunks: int) -> None:
    """SMOTE with a 45% minority of normal noise: no tree prunes it, and few rows are written."""
    y = (np.random.default_rng(0).random(rows) < 0.45).astype(np.int8)
    lazy = da.random.default_rng(0).standard_normal(
        (rows, columns), chunks=(-(-rows // chunks), columns), dtype=np.float32
    )
    X = lazy.compute()
    warm_up()
    expected, threads_time = timed(partial(on_threads, X, y, workers))
    with (
        LocalCluster(
            n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster) as client,
    ):
        client.run(warm_up)
        client.run(exec, "import resample_fast.distributed")
        actual, workers_time = timed(partial(on_workers, lazy, y))
    print(f"SMOTE on {rows:,} x {columns} in {chunks} chunks; same rows: {np.array_equal(actual, expected)}")
    print(f"  {workers} threads  {threads_time:7.2f} s")
    print(f"  {workers} workers  {workers_time:7.2f} s  ({workers_time / threads_time:.2f}x)")


def block_pair(block: int, columns: int) -> None:
    """What one task costs: index a block, and query it with another."""
    points, queries = np.random.default_rng(0).standard_normal((2, block, columns), np.float32)
    _, seconds = timed(lambda: NearestNeighbors(n_jobs=1).fit(points).kneighbors(queries))
    print(f"One pair of {block:,}-row blocks: {seconds:.2f} s on one core, {block**2 / seconds:.2g} pairs/s")
    minority = BILLION // 1000
    for name, pairs in (
        ("SMOTE", minority**2),
        ("ADASYN, Borderline, NearMiss, Tomek", minority * BILLION),
        ("every row against every row", BILLION**2),
    ):
        print(f"  a billion rows, 0.1% minority, {name}: {pairs / block**2 * seconds / 3600:,.2f} core-hours")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for option, default in {
        "rows": 500_000,
        "columns": 30,
        "workers": 2,
        "chunks": 8,
        "block": 100_000,
    }.items():
        parser.add_argument(f"--{option}", type=int, default=default)
    options = parser.parse_args()
    compare(options.rows, options.columns, options.workers, options.chunks)
    block_pair(options.block, options.columns)
