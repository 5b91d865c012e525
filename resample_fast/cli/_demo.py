"""``resample-fast demo``."""

import shlex
import sys
import time
from argparse import Namespace
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from sklearn.datasets import load_breast_cancer, make_classification

from resample_fast._core.compiling import always_use_kernels
from resample_fast._core.text import aligned
from resample_fast._core.types import Array, Estimator
from resample_fast.cli._methods import make_sampler, sampler_class
from resample_fast.cli._parser import PROGRAM

_SHOWN = ("smote", "borderline-smote", "adasyn", "tomek", "enn")
_FEWEST_ROWS = 1_000
# imbalanced-learn's cleaners compare every pair of rows, which would take minutes on a larger set.
_MOST_ROWS_TO_CLEAN = 30_000


def _timed(sampler: Estimator, X: Array, y: Array) -> tuple[tuple[Array, Array], float]:
    """The best of a few runs, so that neither library is charged for warming up."""
    seconds: list[float] = []
    while len(seconds) < 10 and sum(seconds[1:]) < 0.5:  # the first run may compile kernels
        start = time.perf_counter()
        output = sampler.fit_resample(X, y)
        seconds.append(time.perf_counter() - start)
    return output, min(seconds)


def _counts(y: Array) -> str:
    return " / ".join(f"{count:,}" for _, count in sorted(Counter(y.tolist()).items()))


def _row(method: str, X: Array, y: Array, with_peer: bool) -> list[str]:
    ours = make_sampler(method, {}, seed=0)
    output, seconds = _timed(ours, X, y)
    row = [type(ours).__name__, _counts(y), _counts(output[1]), f"{1000 * seconds:,.1f} ms"]
    if not with_peer:
        return row
    theirs = sampler_class(method, "imblearn")()
    theirs.set_params(**({"random_state": 0} if "random_state" in theirs.get_params() else {}))
    expected, their_seconds = _timed(theirs, X, y)
    same = all(map(np.array_equal, output, expected))
    return [
        *row,
        f"{1000 * their_seconds:,.1f} ms",
        f"{their_seconds / seconds:.1f}x",
        "yes" if same else "no",
    ]


def _show(title: str, X: Array, y: Array, methods: tuple[str, ...], with_peer: bool) -> None:
    print(f"\n{title}: {len(X):,} rows, {X.shape[1]} columns", flush=True)
    heading = ["Sampler", "Before", "After", "Time"]
    heading += ["imbalanced-learn", "Speed-up", "Same rows"] if with_peer else []
    print(aligned([heading, *(_row(method, X, y, with_peer) for method in methods)]), flush=True)


def _generated(rows: int) -> tuple[Array, Array]:
    return make_classification(rows, 30, n_informative=15, weights=[0.95], random_state=0)


def _program() -> str:
    """The command as it was started, since its environment need not be on the path."""
    if Path(sys.argv[0]).stem == PROGRAM:
        return shlex.quote(sys.argv[0])
    return f"{shlex.quote(sys.executable)} -m resample_fast.cli"


def run(options: Namespace) -> None:
    if options.rows < _FEWEST_ROWS:
        raise ValueError(f"--rows must be at least {_FEWEST_ROWS:,}: got {options.rows}")
    with_peer, (X, y) = find_spec("imblearn") is not None, load_breast_cancer(return_X_y=True)
    print(
        "Loading the kernels. The first run after an install compiles them, in about ten seconds.", flush=True
    )
    always_use_kernels()
    for method in _SHOWN:
        make_sampler(method, {}, seed=0).fit_resample(X, y)
    _show("Breast cancer, Wisconsin (malignant / benign)", X, y, _SHOWN, with_peer)
    _show("Generated, over-sampled", *_generated(options.rows), _SHOWN[:3], with_peer)
    _show("Generated, cleaned", *_generated(min(options.rows, _MOST_ROWS_TO_CLEAN)), _SHOWN[3:], with_peer)
    if not with_peer:
        print("\nInstall imbalanced-learn to see its times beside these, and that its rows are the same.")
    print("\nNext, your own file:")
    if not (find_spec("duckdb") and find_spec("pyarrow")):
        print(f'  {shlex.quote(sys.executable)} -m pip install ".[files]"  # in the clone')
    print(f"  {_program()} resample IN.csv OUT.csv --target COLUMN --method smote")
