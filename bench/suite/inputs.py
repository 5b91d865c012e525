"""The data that workloads run on."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.datasets import make_classification

from .traits import TRAITS

REAL_DATA = Path(__file__).resolve().parents[3] / "shared" / "data"


def _one_hot(X):
    """Half of the columns become one-hot groups of five."""
    groups = max(1, X.shape[1] // 10)
    levels = np.digitize(X[:, :groups], [-2, -0.7, 0.7, 2])
    return np.hstack([X[:, 5 * groups :], np.eye(5)[levels].reshape(len(X), -1)])


SHAPES = {
    "clusters": lambda X: X,
    "heavy tails": lambda X: np.sinh(X),
    "one-hot": _one_hot,
    "scales": lambda X: X * np.logspace(-6, 6, X.shape[1]),
    "sorted": lambda X: X,
}


def _frame(X, library="pandas"):
    return __import__(library).DataFrame({f"c{j}": column for j, column in enumerate(X.T)})


def _with_categories(X, share):
    frame = _frame(X)
    for name in frame.columns[: round(share * X.shape[1])]:
        frame[name] = np.array(list("abcdefgh"))[np.digitize(frame[name], np.arange(-3, 4))]
        frame[name] = frame[name].astype("category")
    return frame


CONTAINERS = {
    "array": lambda X: X,
    "fortran": np.asfortranarray,
    "float32": lambda X: X.astype(np.float32),
    "integers": lambda X: np.rint(X * 100).astype(np.int64),
    "pandas": _frame,
    "pandas mixed": lambda X: _frame(X * 100).round({"c0": 0}).astype({"c0": int}),
    "polars": lambda X: _frame(X, "polars"),
    "sparse": lambda X: sparse.csr_matrix(X * (np.abs(X) > np.quantile(np.abs(X), 0.9, axis=0))),
    "table": lambda X: _with_categories(X, 0.4),
    "categories": lambda X: _with_categories(X, 1),
    "csr": sparse.csr_matrix,
    "float16": lambda X: X.astype(np.float16),
    "pandas sparse": lambda X: _frame(X).astype(__import__("pandas").SparseDtype(float, 0.0)),
}


@dataclass(frozen=True)
class Made:
    """Overlapping clusters; class 0 is ``ratio`` times as large as each other class."""

    rows: int = 20_000
    columns: int = 20
    ratio: int = 15
    classes: int = 2
    shape: str = "clusters"
    container: str = "array"
    traits: str = ""  # names from `TRAITS`, joined by " + "
    target: str = "classes"  # or "numbers", or "multilabel"

    def __str__(self):
        unusual = [
            f"{f.name} {getattr(self, f.name)}"
            for f in fields(self)[2:]
            if getattr(self, f.name) != f.default
        ]
        return ", ".join([f"{self.rows} x {self.columns}", *unusual])

    def load(self):
        weights = np.array([self.ratio] + [1] * (self.classes - 1)) / (self.ratio + self.classes - 1)
        X, y = make_classification(
            self.rows,
            self.columns,
            n_informative=max(2, 2 * self.columns // 3),
            n_redundant=self.columns // 6,
            n_classes=self.classes,
            weights=list(weights),
            flip_y=0.001,
            class_sep=0.8,
            random_state=7,
        )
        for trait in filter(None, self.traits.split(" + ")):
            X = TRAITS[trait](np.random.default_rng(7), X)
        if self.target != "classes":
            scores = X[:, :8] / X[:, :8].std(axis=0)
            y = np.exp(scores[:, 0]) if self.target == "numbers" else scores > np.linspace(0, 2.5, 8)
        order = np.lexsort((X[:, 0], y)) if self.shape == "sorted" else slice(None)
        return CONTAINERS[self.container](SHAPES[self.shape](X[order])), y[order]


@dataclass(frozen=True)
class Real:
    """An optional data set from beside the checkout."""

    name: str

    def __str__(self):
        return self.name

    def load(self):
        path = REAL_DATA / f"{self.name}.npz"
        if not path.exists():
            raise NotImplementedError(f"{path.name} is absent")  # asv's way to skip
        X, y = np.load(path).values()
        return X, y
