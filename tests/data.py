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
