"""Data sets for the tests: generated ones, and optional real ones from beside the checkout."""

from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import make_classification

REAL_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def real_path(name):
    """The path of an optional real data file; skips the test without it."""
    if not (REAL_DATA / name).exists():
        pytest.skip(f"the optional data set {name} is absent")
    return REAL_DATA / name


def real(name):
    return tuple(np.load(real_path(f"{name}.npz")).values())


def two(majority, minority, gap):
    X = np.random.RandomState(0).randn(majority + minority, 2)
    X[majority:] += gap
    return X, np.repeat([0, 1], [majority, minority])


def overlapping(rows=600, columns=6, weights=(0.85, 0.15), seed=0, dtype=np.float64):
    """Tie-free classes that overlap."""
    X, y = make_classification(
        rows, columns, n_informative=4, n_redundant=0, n_classes=len(weights), weights=list(weights),
        class_sep=0.8, random_state=seed,
    )  # fmt: skip
    return X.astype(dtype), y


def _with_outlier(rng, n, d):
    X = rng.normal(size=(n, d))
    X[rng.integers(n)] = 1e18
    return X


def _with_constants(rng, n, d):
    return np.where(np.arange(d) % 2 == 0, rng.normal(size=(n, d)), 7.0)


# Geometries that break a careless search, as functions of (generator, rows, columns).
HARD_CASES = {
    "normal": lambda rng, n, d: rng.normal(size=(n, d)),
    "duplicates": lambda rng, n, d: rng.normal(size=(n // 20 + 1, d))[rng.integers(n // 20 + 1, size=n)],
    "mostly one row": lambda rng, n, d: rng.normal(size=(n, d)) * (rng.random((n, 1)) < 0.1),
    "identical": lambda rng, n, d: np.ones((n, d)),
    "grid": lambda rng, n, d: rng.integers(4, size=(n, d)).astype(float),
    "shifted grid": lambda rng, n, d: rng.choice([0.1, 1.1, 2.1, 3.1], size=(n, d)),
    "grid with dust": lambda rng, n, d: rng.choice([0, 1e-20, 1, 1, 1], size=(n, d)),
    "one-hot": lambda rng, n, d: 1.0 * (np.arange(d) == rng.integers(d, size=(n, 1))),
    "offset": lambda rng, n, d: rng.normal(size=(n, d)) + 1.7e9,
    "outlier": _with_outlier,
    "scales": lambda rng, n, d: rng.normal(size=(n, d)) * 10.0 ** rng.uniform(-30, 30, d),
    "constant columns": _with_constants,
    "heavy tails": lambda rng, n, d: rng.standard_cauchy(size=(n, d)),
    "far clusters": lambda rng, n, d: rng.normal(size=(n, d)) + 1e6 * rng.integers(5, size=(n, 1)),
    "missing-value code": lambda rng, n, d: np.where(
        rng.random((n, d)) < 0.02, -9999, rng.normal(size=(n, d))
    ),
    "huge code": lambda rng, n, d: np.where(rng.random((n, d)) < 0.02, 1e12, rng.normal(size=(n, d))),
    "unit one-hot": lambda rng, n, d: (rng.random((n, d)) < 1.5 / d) / np.sqrt(5),
    "tight clusters": lambda rng, n, d: 1e-7 * rng.normal(size=(n, d)) + rng.integers(3, size=(n, 1)),
    "timestamp": lambda rng, n, d: (
        rng.normal(size=(n, d)) + (np.arange(d) == 0) * rng.uniform(1e9, 1.01e9, (n, 1))
    ),
    "sorted": lambda rng, n, d: np.cumsum(rng.random((n, d)), axis=0),
}
