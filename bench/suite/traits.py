"""What makes real tables hard for a search. Each takes a generator and normal values; they apply in order."""

import numpy as np


def _one_hot(rng, X):
    rows, columns = X.shape
    groups = min(int(rng.integers(1, 8)), columns // 2)
    levels, hot = columns // groups, np.zeros(X.shape)
    hot[np.arange(rows)[:, None], rng.integers(levels, size=(rows, groups)) + levels * np.arange(groups)] = 1
    return hot


def _with_timestamp(rng, X):
    return np.column_stack([X[:, 1:], 1.7e9 + rng.uniform(0, 10 ** rng.uniform(2, 8), len(X))])


def _with_code(rng, X):
    return np.where(rng.random(X.shape) < 10 ** rng.uniform(-4, -1), rng.choice([-9999, 1e9]), X)


TRAITS = {
    "heavy tails": lambda rng, X: rng.standard_t(rng.uniform(0.7, 2), X.shape),
    "clusters": lambda rng, X: (
        X + 10 ** rng.uniform(0, 4) * rng.normal(size=(9, X.shape[1]))[np.arange(len(X)) % 9]
    ),
    "counts": lambda rng, X: np.floor(np.abs(X)),
    "one-hot": _one_hot,
    "mostly zeros": lambda rng, X: X * (rng.random(X.shape) < 10 ** rng.uniform(-2.5, -0.7)),
    "unit rows": lambda rng, X: X / np.linalg.norm(X, axis=1, keepdims=True).clip(min=1e-30),
    "standardised": lambda rng, X: (X - X.mean(axis=0)) / X.std(axis=0).clip(min=1e-30),
    "wild scales": lambda rng, X: X * 10 ** rng.uniform(-3, 5, X.shape[1]),
    "timestamp": _with_timestamp,
    "missing-value code": _with_code,
    "duplicates": lambda rng, X: X[rng.integers(max(50, len(X) // 30), size=len(X)) % len(X)],
}
