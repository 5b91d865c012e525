"""Measures each figure of the cost model again: python -m bench.cost_model [WORD ...]

It prints them beside those in resample_fast/_core/costs.py. A word picks the measurements whose name has
it. The graph takes a few minutes, and the GPU's figures need one.
"""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from unittest import mock

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits

from resample_fast._core import costs
from resample_fast._core.compiling import forced
from resample_fast._core.threads import in_background
from resample_fast._data.containers import pandas as pandas_data
from resample_fast._data.row_sources import DenseRows, SparseRows
from resample_fast._data.targets import read_labels
from resample_fast._index import cuda, pairs, tree
from resample_fast._index import sparse as sparse_index
from resample_fast._index.base import NO_ROW, Settings, empty_lists
from resample_fast._index.graph import Graph
from resample_fast._index.pairs import pair_distances
from resample_fast._index.product import ProductIndex
from resample_fast._index.sparse import SparseIndex
from resample_fast._index.tree import TreeIndex
from resample_fast._plan import streams
from resample_fast.kernels.values import Metric
from resample_fast.neighbors import _voters
from resample_fast.neighbors._search import Search
from resample_fast.neighbors._voters import Voters
from resample_fast.over_sampling import _value_differences
from resample_fast.over_sampling._value_differences import ValueDifferences
from resample_fast.under_sampling import EditedNearestNeighbours

from .suite.workloads import best_time, warm_up

MEASUREMENTS = {}
TASK_SECONDS = 0.05
INDEXES = TreeIndex, ProductIndex
COMPILE_EVERYTHING = """
import collections, json, time, resample_fast
from numba.core import event

spent, started = collections.Counter(), []

class Timer(event.Listener):
    def on_start(self, happening):
        started.append(time.perf_counter())

    def on_end(self, happening):
        seconds = time.perf_counter() - started.pop()
        if not started:
            spent[happening.data["dispatcher"].__module__.partition("kernels.")[2]] += seconds

event.register("numba:compile", Timer())
resample_fast.warm_up()
print(json.dumps(spent))
"""
LOAD_ONE_KERNEL = """
import time, numpy as np
from resample_fast._core.compiling import always_use_kernels
from resample_fast.neighbors import NearestNeighbors

always_use_kernels()
start = time.perf_counter()
NearestNeighbors(1).fit(np.eye(2)).kneighbors()
print(time.perf_counter() - start)
"""


def measures(*names):
    return lambda function: MEASUREMENTS.setdefault(names, function)


def seconds(run):
    run()
    return best_time(run, 0.3)


def noise(rows, columns):
    return np.random.default_rng(0).normal(size=(rows, columns))


def search_seconds(X, k=1, queries=None, route="exact"):
    """On one thread, without building the index."""
    search, rows = Search(DenseRows(X), route=route), range(len(X))
    index, asked = search.index(rows, NO_ROW), range(queries or len(X))
    return seconds(lambda: search.lists(asked, index, len(X), k))


def word_seconds():
    """Nothing prunes in noise of this many columns."""
    with mock.patch.object(tree, "WORDS_FOR_COARSE_TILE", np.inf):
        return search_seconds(noise(20_000, 64), queries=4000) / (4000 * 20_000 * (64 / 2 + 2))


def crossover(sizes, first, second):
    """The smallest size at which the second way is the quicker."""
    return next((size for size in sizes if second(size) < first(size)), np.inf)


@measures("VALUES_PER_WAKE")
def waking():
    values = np.ones(1_000_000)
    return [seconds(lambda: in_background(int).result()) / seconds(values.copy) * len(values)]


@measures("VALUES_PER_CALL")
def calling():
    few, many = np.ones(1), np.ones(50_000)
    return [seconds(lambda: np.isfinite(few).all()) / seconds(lambda: np.isfinite(many).all()) * len(many)]


@measures("DRAWS_FOR_KERNEL")
def draws():
    def way(threshold):
        def timed(size):
            with mock.patch.object(streams, "DRAWS_FOR_KERNEL", threshold(size)):
                return seconds(lambda: streams.integers(600, generator, slice(0, size)))

        return timed

    generator = np.random.RandomState(0)
    return [crossover([2**power for power in range(7, 16)], way(int), way(lambda size: size - 1))]


@measures("ROWS_FOR_PANDAS_VIEW")
def pandas_views():
    def way(threshold):
        def timed(size):
            frame = pd.DataFrame(dict(enumerate(noise(size, 30).T.copy())), copy=False)
            with mock.patch.object(pandas_data, "ROWS_FOR_PANDAS_VIEW", threshold):
                return seconds(lambda: pandas_data.PandasData(frame).numeric_space())

        return timed

    return [crossover([3125 * 2**power for power in range(8)], way(np.inf), way(0))]


@measures("ROWS_FOR_FOREST_THREADS")
def forest_threads():
    def way(n_jobs):
        forest = RandomForestClassifier(n_jobs=n_jobs, random_state=0)
        return lambda size: seconds(lambda: forest.fit(noise(size, 20), np.arange(size) % 10 == 0))

    return [crossover([250 * 2**power for power in range(6)], way(1), way(2))]


@measures("WORDS_PER_TASK", "CORE_PER_PRODUCT")
def scan():
    word = word_seconds()
    return TASK_SECONDS / word, word / 2


@measures("SPARSE_ENTRIES_PER_TASK")
def sparse_scan():
    X, rows = sparse.random(5000, 500, 0.05, "csr", random_state=0), range(5000)
    each = seconds(lambda: Search(SparseRows(X)).nearest(range(500), rows, 1)) / (500 * (X.nnz + 5000))
    return [TASK_SECONDS / each]


@measures("WORDS_PER_SPLIT", "CORE_PER_INDEXED_VALUE")
def indexing():
    rows = range(50_000)
    block = DenseRows(noise(50_000, 32)).block(rows)
    split, unsplit = (
        seconds(lambda queries=queries: TreeIndex(block, Metric(32), Settings(queries=queries)))
        for queries in (NO_ROW, 1)
    )
    return (split - unsplit) / len(rows) / word_seconds(), split / (len(rows) * (32 + 16))


@measures("WORDS_PER_NEIGHBOR")
def neighbors():
    X = noise(10_000, 32)
    return [(search_seconds(X, 21) - search_seconds(X, 1)) / (20 * len(X)) / word_seconds()]


@measures("SHORTCUT_WORDS", "SHORTCUT_WORDS_PER_NEIGHBOR")
def shortcut():
    """On classes that overlap wholly, where it saves nothing."""
    labels = read_labels(np.arange(20_000) % 2)
    voters, rows = Voters(Search(DenseRows(noise(20_000, 32))), labels, NO_ROW), labels.rows(0)
    few, many = (
        seconds(lambda k=k: voters.by_shortcut(rows, 0, k, 1)) - seconds(lambda k=k: voters.exact(rows, k))
        for k in (5, 15)
    )
    per_neighbor, word = max(0, many - few) / 10, word_seconds() * len(rows)
    return (few - 5 * per_neighbor) / word, per_neighbor / word


@measures("GRAPH_WORDS_PER_CANDIDATE", "GRAPH_WORDS_PER_CANDIDATE_WORD")
def graph():
    def candidate_words(columns):
        centres = 4 * noise(50, columns)
        block = DenseRows(centres.repeat(1000, axis=0) + noise(50_000, columns)).block(range(50_000))
        return seconds(lambda: Graph(block, 20, 1)) / (50_000 * 20) / word_seconds()

    narrow, wide = candidate_words(32), candidate_words(256)
    per_word = (wide - narrow) / ((256 - 32) / 2)
    return narrow - per_word * (32 / 2 + 2), per_word


def index_seconds(kind, X, k):
    """Building an index of this kind, and searching its own rows."""
    block, metric = DenseRows(X).block(range(len(X))), Metric(X.shape[1])

    def run():
        index = kind(block, Settings()) if kind is SparseIndex else kind(block, metric, Settings())
        (index.search if kind is TreeIndex else index.improve)(block, empty_lists(len(X), k), None, False)

    return seconds(run)


def self_search_seconds(kind, rows, columns, k):
    return index_seconds(kind, noise(rows, columns), k)


def with_figure(module, name, value, run):
    """A function of the size, which times ``run(size)`` with one figure set to force a choice."""

    def timed(size):
        with mock.patch.object(module, name, value):
            return run(size)

    return timed


@measures("PRODUCT_PER_PAIR", "PRODUCT_PER_COLUMN", "PRODUCT_PER_NEIGHBOR")
def products():
    shapes = [(5000, 4, 1), (5000, 200, 1), (1000, 20, 30)]
    times = [self_search_seconds(ProductIndex, *shape) for shape in shapes]
    return np.linalg.solve([[rows**2, rows**2 * columns, rows * k] for rows, columns, k in shapes], times)


@measures("MOST_TREE_COLUMNS", "LARGE_K", "POINTS_PER_NEIGHBOR_FOR_TREE")
def tree_or_products():
    by_columns = (lambda columns, kind=kind: self_search_seconds(kind, 2000, columns, 5) for kind in INDEXES)
    by_k = (lambda k, kind=kind: self_search_seconds(kind, 5000, 20, k) for kind in INDEXES)
    in_few = (lambda k, kind=kind: self_search_seconds(kind, 20 * k, 20, k) for kind in INDEXES)
    return (
        crossover([500, 1000, 2000, 4000, 8000], *by_columns),
        crossover([16, 32, 64, 128, 256], *in_few),
        5000 / crossover([32, 64, 128, 256], *by_k),
    )


@measures("WORDS_FOR_COARSE_TILE", "FEWEST_COLUMNS_FOR_BYTES")
def coarse_tile():
    def ways(shape):
        def run(size):
            with mock.patch.object(tree, "FEWEST_COLUMNS_FOR_BYTES", 1):
                return self_search_seconds(TreeIndex, *shape(size), 5)

        return (with_figure(tree, "WORDS_FOR_COARSE_TILE", words, run) for words in (np.inf, 0))

    rows = crossover([2000, 4000, 8000], *ways(lambda size: (size, 32)))
    return 16 * rows**2, crossover([12, 16, 20, 24, 32], *ways(lambda size: (10_000, size)))


@measures("PRODUCTS_PER_TASK", "COLUMNS_PER_DOMINANT")
def wide_products():
    X = noise(500, 2000).astype(np.float32)
    others, column = X.copy(), X[:, 0].astype(float)
    product = seconds(lambda: X @ others.T)
    left_out = seconds(lambda: 0.5 * np.square(column[:, None] - column))
    return TASK_SECONDS / product * len(X) * X.size, left_out / product * X.shape[1]


@measures("FLOAT32_PAIRS_PER_DISTANCE", "FLOAT64_PAIRS_PER_DISTANCE")
def exact_or_product():
    X = noise(1000, 200)
    passing = np.random.default_rng(0).random((len(X), len(X))) < 0.01
    each = offer_seconds(X, passing) / np.count_nonzero(passing)
    factors = ((X.astype(dtype), X.T.astype(dtype)) for dtype in (np.float32, np.float64))
    return [each / seconds(partial(np.matmul, *both)) * passing.size for both in factors]


def offer_seconds(X, passing):
    block, metric = DenseRows(X).block(range(len(X))), Metric(X.shape[1])
    return seconds(lambda: pairs.offer_passing(block, block, passing, metric, 1.0, empty_lists(len(X), 5)))


@measures("BUSY_SHARE")
def finding_pairs():
    X, draws = noise(1000, 20), np.random.default_rng(0).random((1000, 1000))
    ways = (
        with_figure(pairs, "BUSY_SHARE", forcing, lambda share: offer_seconds(X, draws * share < 1))
        for forcing in (draws.size, 1)
    )
    return [crossover([2**power for power in range(3, 10)], *ways)]


@measures("SPARSE_WIDTH", "SPARSE_SHARE")
def sparse_or_dense():
    def one_in(share, columns):
        return sparse.random(2000, columns, 1 / share, random_state=0).toarray()

    kinds = TreeIndex, SparseIndex
    by_width = (lambda columns, kind=kind: index_seconds(kind, one_in(32, columns), 5) for kind in kinds)
    by_share = (lambda share, kind=kind: index_seconds(kind, one_in(share, 500), 5) for kind in kinds)
    return crossover([32, 64, 128, 256, 512], *by_width), crossover([4, 8, 16, 32, 64], *by_share)


@measures("SWEEP_SHARE")
def sweeping():
    X, rows = sparse.random(1000, 2000, 0.02, "csr", random_state=0), range(1000)
    left, right = np.divmod(np.arange(100_000), len(rows))
    alone = seconds(lambda: pair_distances(X, left, X, right, Metric(X.shape[1]))) / len(left)
    with mock.patch.object(sparse_index, "SWEEP_SHARE", NO_ROW):
        return [alone / seconds(lambda: Search(SparseRows(X)).nearest(rows, rows, 1)) * len(rows) ** 2]


@measures("MANY_CLASSES")
def many_classes():
    """On classes that hardly overlap, which favour a search for each."""
    cleaner, rows = EditedNearestNeighbours(sampling_strategy="all", n_jobs=1), 20_000

    def cleaning(classes):
        y = np.arange(rows) % classes
        X = noise(rows, 32) + noise(classes, 32)[y]
        return seconds(lambda: cleaner.fit_resample(X, y))

    ways = (with_figure(_voters, "MANY_CLASSES", forcing, cleaning) for forcing in (rows, 1))
    return [crossover([2, 4, 8, 16, 32], *ways)]


@measures("MOST_CLASSES_FOR_TREE", "FEWEST_ROWS_FOR_TREE")
def value_differences():
    def way(most_classes, shape):
        def timed(size):
            rows, classes = shape(size)
            generator = np.random.default_rng(0)
            codes = generator.integers(12, size=(10, rows * classes))
            metric = ValueDifferences(codes, read_labels(generator.integers(classes, size=rows * classes)))
            with mock.patch.multiple(
                _value_differences, MOST_CLASSES_FOR_TREE=most_classes, FEWEST_ROWS_FOR_TREE=0
            ):
                return seconds(
                    lambda: Search(metric.source(np.arange(rows))).nearest(range(rows), range(rows), 5)
                )

        return timed

    by_classes = (way(most, lambda classes: (2000, classes)) for most in (np.inf, 0))
    by_rows = (way(most, lambda rows: (rows, 4)) for most in (0, np.inf))
    return crossover([4, 6, 9, 14, 20, 30], *by_classes), crossover([125, 250, 500, 1000, 2000], *by_rows)


@measures("NUMPY_PER_CALL", "NUMPY_PER_VALUE")
def numpy_passes():
    few, many = noise(10, 5), noise(10_000, 5)
    return seconds(lambda: pair_distances_by_numpy(few)), seconds(lambda: many * many) / many.size


def pair_distances_by_numpy(X):
    with forced(kernels=False):
        pair_distances(X, np.arange(len(X)), X, np.arange(len(X)), Metric(X.shape[1]))


@measures("NUMBA_START_SECONDS", "COMPILE_SECONDS")
def compiling():
    """Each in new processes. The compile times are those of `warm_up`, which makes up to three signatures."""
    with tempfile.TemporaryDirectory() as cache:
        run = partial(subprocess.check_output, env=os.environ | {"NUMBA_CACHE_DIR": cache}, text=True)
        by_module = json.loads(run([sys.executable, "-c", COMPILE_EVERYTHING]))
        return float(run([sys.executable, "-c", LOAD_ONE_KERNEL])), by_module


@measures("PAIRS_PER_CLUSTER_TASK")
def cluster_task():
    """The pairs of 30 columns that take ten times as long as an empty task."""
    from distributed import Client, LocalCluster

    with (
        LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        overhead = seconds(lambda: client.submit(int, pure=False).result())
    return [10 * overhead / (word_seconds() * (30 / 2 + 2))]


@measures("GPU_START", "GPU_PER_QUERY", "GPU_PER_PRODUCT")
def gpu():
    cuda.require_gpu()
    shapes = [(1000, 100), (1000, 200_000), (500_000, 200_000)]
    times = []
    for points, queries in shapes:
        X = noise(max(points, queries), 32)
        with mock.patch.object(cuda.CudaIndex, "_pays", return_value=True):
            rows = DenseRows(X)
            index = Search(rows, 2, route="cuda").index(range(points), NO_ROW)
            times.append(seconds(lambda: index.improve(rows.block(range(queries)), empty_lists(queries, 5))))  # noqa: B023
    return np.linalg.solve([[1, queries, queries * points * (32 + 32)] for points, queries in shapes], times)


def shown(figure):
    if isinstance(figure, dict):
        return "\n    " + ", ".join(f"{name} {value:.1f}" for name, value in sorted(figure.items()))
    return f"{figure:>10.2g}"


def main():
    warm_up()
    threadpool_limits(1, "blas")  # the figures are for one core
    print(f"{'Figure':32}{'In use':>10}{'Measured':>10}")
    for names, measure in MEASUREMENTS.items():
        if not sys.argv[1:] or any(word.upper() in name for word in sys.argv[1:] for name in names):
            try:
                found = [shown(value) for value in measure()]
            except (ImportError, RuntimeError) as error:
                found = [f"  not measured: {error}"] * len(names)
            for name, value in zip(names, found, strict=True):
                print(f"{name:32}{shown(getattr(costs, name))}{value}", flush=True)


if __name__ == "__main__":
    main()
