"""Times search="cuda" against PyTorch and against our own CPU route, and the CPU route's scaling.

python -m bench.cuda_search [peers] [sampler] [scaling]

`peers` needs PyTorch. Every time includes the transfers to and from the GPU.
"""

import argparse
import time
from functools import partial

import numpy as np

from resample_fast import warm_up
from resample_fast._core.threads import run_tasks, thread_count
from resample_fast.combine import SMOTEENN
from resample_fast.neighbors import NearestNeighbors

from .suite.inputs import Made

K = 5


def timed(run, *arguments, repeats=1):
    """The shortest time, and the result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = run(*arguments)
        times.append(time.perf_counter() - start)
    return min(times), result


def noise(rows, columns):
    return np.random.default_rng(0).standard_normal((rows, columns), np.float32)


def all_pairs(X, search="cuda", n_jobs=None):
    return NearestNeighbors(K, search=search, n_jobs=n_jobs).fit(X).kneighbors()[1]


def with_torch(X):
    import torch

    points = torch.from_numpy(X).cuda()
    norms, chunk = points.square().sum(1), 2**31 // len(X)
    found = [
        torch.addmm(norms, queries, points.T, alpha=-2).topk(K + 1, largest=False).indices[:, 1:]
        for queries in points.split(chunk)
    ]
    return torch.cat(found).cpu().numpy()


def peers():
    for run in (all_pairs, with_torch):
        run(noise(100_000, 32))  # compiles, and starts the GPU
    for rows, columns in [(1_000_000, 32), (500_000, 128), (200_000, 768)]:
        X = noise(rows, columns)
        (ours, found), (theirs, _) = timed(all_pairs, X, repeats=3), timed(with_torch, X)
        exact = NearestNeighbors(K + 1).fit(X).kneighbors(X[:2000])[1][:, 1:]
        print(
            f"{rows} x {columns}: {ours:.2f} s, {2e-12 * rows**2 * columns / ours:.0f} TFLOP/s; "
            f"PyTorch {theirs:.2f} s, {theirs / ours:.1f}x; as on the CPU: {(found[:2000] == exact).all()}"
        )


def sampler(rows=2_000_000):
    X, y = Made(rows, 64).load()
    SMOTEENN(search="cuda").fit_resample(X[:100_000], y[:100_000])  # compiles
    ours, on_gpu = timed(SMOTEENN(random_state=0, search="cuda").fit_resample, X, y)
    print(f"SMOTEENN on {rows} x 64: {ours:.1f} s", flush=True)
    theirs, on_cpu = timed(SMOTEENN(random_state=0).fit_resample, X, y)
    same = all(map(np.array_equal, on_gpu, on_cpu))
    print(f"{thread_count(None)} threads alone: {theirs:.1f} s, {theirs / ours:.1f}x; the same rows: {same}")


def scaling():
    X, cores = noise(300_000, 32), thread_count(None)
    all_pairs(X[:5000], "exact")
    alone = timed(all_pairs, X, "exact", 1)[0]
    for threads in (cores // 2, cores):
        seconds = timed(all_pairs, X, "exact", threads, repeats=2)[0]
        print(f"300000 x 32 on {threads} threads: {seconds:.2f} s, {alone / seconds:.1f}x one thread")
    # What the machine allows: searches that share no data and never wait for each other.
    search = partial(all_pairs, search="exact", n_jobs=1)
    parts = [X[:60_000].copy() for _ in range(cores)]
    one, every = timed(search, parts[0], repeats=2)[0], timed(run_tasks, search, parts, cores, repeats=2)[0]
    print(f"{cores} separate searches at once: {cores * one / every:.1f}x one thread")


if __name__ == "__main__":
    warm_up()
    parts = {part.__name__: part for part in (peers, sampler, scaling)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    for name in parser.parse_args().parts:
        parts[name]()
