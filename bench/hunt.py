"""Looks for slow inputs: seeded mixtures of hard traits, ranked by the ratio to imbalanced-learn.

    python -m bench.hunt [--first SEED] [--count N]

A kind that comes out slow belongs in ``suite/workloads.py`` once it is fixed.
"""

import argparse
import importlib
import math
import time
import warnings

import numpy as np
from scipy import sparse

import resample_fast
from bench.suite.traits import TRAITS

SAMPLERS = [
    *(f"over_sampling.{name}" for name in ("SMOTE", "ADASYN", "BorderlineSMOTE")),
    *(f"under_sampling.{name}" for name in ("EditedNearestNeighbours", "TomekLinks", "NearMiss")),
]
MOST_PRODUCTS = 2e10  # keeps the peer under about a second


def mixture(seed):
    rng = np.random.default_rng(seed)
    columns = int(math.exp(rng.uniform(math.log(2), math.log(30_000))))
    most = min((MOST_PRODUCTS / (columns + 60)) ** 0.5, 1e7 / columns)
    rows = int(most * rng.uniform(0.25, 1))
    X, traits = rng.normal(size=(rows, columns)), sorted(rng.choice(list(TRAITS), rng.integers(1, 4), False))
    for name in TRAITS:
        X = TRAITS[name](rng, X) if name in traits else X
    dtype = rng.choice(["float64", "float64", "float32"])
    X, classes = X.astype(dtype), int(rng.choice([2, 2, 3, 10]))
    is_sparse = bool(np.count_nonzero(X) < X.size / 10) and rng.random() < 0.5
    y = np.where(rng.random(rows) < 0.7, 0, 1 + np.arange(rows) % (classes - 1))
    sampler, k = rng.choice(SAMPLERS), min(int(rng.choice([3, 5, 5, 20, 100])), np.bincount(y).min() // 2)
    options = {} if "Tomek" in sampler else {"k_neighbors" if "SMOTE" in sampler else "n_neighbors": int(k)}
    shape = f"{rows} x {columns} {'sparse ' * is_sparse}{dtype}, {classes} classes"
    title = f"{sampler.partition('.')[2]} {options or ''} {shape}: {', '.join(traits)}"
    return title, sampler, options, sparse.csr_matrix(X) if is_sparse else X, y


def seconds(package, sampler, options, X, y):
    module, name = sampler.split(".")
    estimator, times = getattr(importlib.import_module(f"{package}.{module}"), name)(**options), []
    estimator.set_params(**{"n_jobs": -1} if "n_jobs" in estimator.get_params() else {})
    while len(times) < 2 or (len(times) < 5 and sum(times) < 0.3):
        start = time.perf_counter()
        estimator.fit_resample(X, y)
        times.append(time.perf_counter() - start)
    return min(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=100)
    options, results = parser.parse_args(), []
    warnings.simplefilter("ignore")
    resample_fast.warm_up()
    for seed in range(options.first, options.first + options.count):
        title, *job = mixture(seed)
        try:
            ours, theirs = (seconds(package, *job) for package in ("resample_fast", "imblearn"))
        except RuntimeError:  # ADASYN, where no row has a neighbour of another class
            continue
        results.append((theirs / ours, f"{ours:7.3f} s  seed {seed:<4} {title}"))
    for ratio, line in sorted(results):
        print(f"{ratio:6.1f}x {line}")
    print(f"geometric mean {np.exp(np.mean(np.log([ratio for ratio, _ in results]))):.1f}x of {len(results)}")


if __name__ == "__main__":
    main()
