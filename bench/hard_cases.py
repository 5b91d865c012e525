"""Cases with no useful peer: real sets in full, duplicates, shortcuts, frames, memory and growth.

python -m bench.hard_cases
"""

import tracemalloc
import warnings
from functools import partial
from unittest import mock

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

from resample_fast import warm_up
from resample_fast.combine import SMOTEENN
from resample_fast.neighbors._voters import Voters
from resample_fast.over_sampling import ADASYN, SMOTE, RandomOverSampler
from resample_fast.tables import TableSampler
from resample_fast.under_sampling import EditedNearestNeighbours, NearMiss, RandomUnderSampler, TomekLinks

from .suite.inputs import REAL_DATA, Made, Real
from .suite.workloads import best_time

CLEANERS = (EditedNearestNeighbours(sampling_strategy="all"), TomekLinks(sampling_strategy="all"))


def seconds(sampler, X, y):
    sampler.fit_resample(X, y)  # may compile
    return best_time(partial(sampler.fit_resample, X, y))


def extra_megabytes(sampler, X, y):
    """The peak of allocated memory, less the output."""
    tracemalloc.start()
    output = sampler.fit_resample(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return (peak - sum(part.nbytes for part in output)) / 1e6


def show(title, *figures):
    print(f"{title:62}", *(f"{figure:8.3f}" for figure in figures), flush=True)


def real_sets():
    X, y = Real("creditcard").load()
    for title, values in (("raw", X), ("standardised", (X - X.mean(0)) / X.std(0))):
        show(f"SMOTEENN creditcard, {title}: s", seconds(SMOTEENN(random_state=0), values, y))
    show("ENN, Tomek on kddcup99: s", *(seconds(cleaner, *Real("kddcup99").load()) for cleaner in CLEANERS))
    for name in ("adult", "diabetes_130"):
        tables = [library.read_parquet(REAL_DATA / f"{name}.parquet") for library in (pd, pl)]
        sampler, (*features, target) = TableSampler(SMOTEENN(random_state=0)), tables[1].columns
        show(
            f"TableSampler(SMOTEENN) {name}, pandas, Polars: s",
            *(seconds(sampler, t[features], t[target]) for t in tables),
        )


def duplicates():
    X, y = Made(1_000_000, 3).load()
    for title, values in (("distinct", X), ("identical", np.ones_like(X))):
        show(f"ENN, Tomek on 1M x 3, {title}: s", *(seconds(cleaner, values, y) for cleaner in CLEANERS))


def shortcuts():
    rng = np.random.default_rng(0)
    for rows, columns, share in [(100_000, 3, 0.5), (50_000, 8, 0.5), (40_000, 30, 0.5), (40_000, 30, 0.3)]:
        X, y = rng.normal(size=(rows, columns)), rng.random(rows) < share
        ratios = []
        for cleaner in (*CLEANERS, EditedNearestNeighbours(sampling_strategy="all", kind_sel="mode")):
            with mock.patch.object(Voters, "_probe", return_value=False):
                full = seconds(cleaner, X, y)
            ratios.append(seconds(cleaner, X, y) / full)
        show(f"ENN, Tomek, mode over full search, noise {rows} x {columns}, {share:.0%}", *ratios)


def frames():
    print("Over a row-major array (ms): column-major, then pandas, Polars, PyArrow with floats and mixed")
    for rows in (20_000, 100_000, 500_000):
        X, y = Made(rows, 30).load()
        X = np.where(np.arange(30) % 3, X, np.rint(X * 3))
        by_column = np.asfortranarray(X)
        floats = {f"c{j}": column.copy() for j, column in enumerate(X.T)}
        mixed = {**floats, **{name: floats[name].astype(np.int64) for name in list(floats)[::3]}}
        tables = [
            make(columns) for make in (pd.DataFrame, pl.DataFrame, pa.table) for columns in (floats, mixed)
        ]
        for sampler in (SMOTE(), ADASYN(), TomekLinks(), RandomOverSampler(), RandomUnderSampler()):
            # In turns, so that a slow spell of the machine falls on all alike.
            turns = [[seconds(sampler, given, y) for given in (X, by_column, *tables)] for _ in range(3)]
            array, *others = np.min(turns, axis=0)
            show(f"{sampler} on {rows} x 30", 1000 * array, *(other / array for other in others))


def growth():
    small, large = (Made(rows, 30, ratio=19).load() for rows in (100_000, 1_000_000))
    for sampler in (RandomOverSampler(), SMOTE(), NearMiss(version=2)):
        figures = (
            measure(sampler, *data) for measure in (seconds, extra_megabytes) for data in (small, large)
        )
        show(f"{sampler} on 100k, 1M x 30: s, s, extra MB, extra MB", *figures)


if __name__ == "__main__":
    warm_up()
    warnings.simplefilter("ignore")
    for case in (duplicates, shortcuts, frames, growth, *([real_sets] if REAL_DATA.exists() else [])):
        case()
