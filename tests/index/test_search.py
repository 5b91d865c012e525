"""The search against the naive reference, on every route."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from resample_fast._data.labels import Labels
from resample_fast._data.row_sources import DenseRows, SparseRows
from resample_fast.kernels.values import Metric
from resample_fast.neighbors._search import Search
from resample_fast.over_sampling._value_differences import ValueDifferences
from tests import naive
from tests.sample_data import HARD_CASES

pytestmark = pytest.mark.usefixtures("both_routes")


def in_blocks(X, metric=None):
    rows = DenseRows(X, metric)
    rows.block_rows = len(X) // 3 + 1
    return rows


def with_empty_columns(X):
    """They change no distance, and keep the rows from being searched as dense ones."""
    return SparseRows(
        sparse.hstack([sparse.csr_matrix(X), sparse.csr_matrix((len(X), 16 * X.shape[1]))], "csr")
    )


ROUTES = {
    "dense": DenseRows,
    "blocks": in_blocks,
    "sparse": with_empty_columns,
    "full sparse": lambda X: SparseRows(sparse.csr_matrix(X)),
}


def check(X, k, queries=None, route="dense", threads=2, rows=None, D=None):
    everyone = np.arange(len(X))
    queries = everyone if queries is None else queries
    if D is None:
        D = np.zeros((len(X), len(X)))
        D[queries] = naive.distances(X[queries], X)
    found = Search(rows or ROUTES[route](X), threads).nearest(queries, everyone, k)
    expected = naive.ranked(D, queries, everyone, k)
    assert_array_equal(found.rows, expected)
    assert_array_equal(found.distances, D[queries[:, None], expected])


@pytest.mark.parametrize("case", HARD_CASES)
@pytest.mark.parametrize(("n", "d"), [(1300, 1), (1300, 3), (1200, 17), (300, 70)])
def test_hard_geometries(case, n, d):
    rng = np.random.default_rng([n, d])
    X = HARD_CASES[case](rng, n, d)
    D = naive.distances(X, X)
    for route in ROUTES:
        check(X, int(rng.integers(1, 12)), route=route, D=D)
    check(X, 3, queries=np.arange(0, n, 50), D=D)  # too few queries for a tree
    check(X.astype(np.float32), 5, queries=np.arange(0, n, 3))


@pytest.mark.parametrize("case", HARD_CASES)
@pytest.mark.parametrize("route", ROUTES)
def test_farthest(case, route):
    X = HARD_CASES[case](np.random.default_rng(1), 1300, 4)
    queries, points = np.arange(400), np.arange(300, 1300)
    expected = np.sort(naive.distances(X[queries], X[points]), axis=1)[:, -3:]
    assert_array_equal(Search(ROUTES[route](X), 2).farthest(queries, points, 3), expected)


@pytest.mark.parametrize("n", [2, 7, 8, 9, 15, 16, 17, 31, 32, 33, 255, 256, 257, 1023, 1024, 1025])
def test_sizes_around_tile_edges(n):
    check(np.random.default_rng(n).normal(size=(n, 33)), min(4, n - 1))


@pytest.mark.parametrize("d", [1, 2, 7, 8, 9, 15, 16, 17, 64, 2000])
def test_widths(d):
    n = 1100 if d < 100 else 60
    check(np.random.default_rng(d).normal(size=(n, d)), 3, queries=np.arange(0, n, 2))


@pytest.mark.parametrize("k", [1, 2, 47, 48, 49, 50, 200, 599])
@pytest.mark.parametrize("route", ROUTES)
def test_any_k(k, route):
    check(HARD_CASES["grid"](np.random.default_rng(k), 600, 5), k, np.arange(0, 600, 2), route)


@pytest.mark.parametrize("threads", [1, 2, 3, 16])
def test_any_thread_count(threads):
    check(HARD_CASES["grid"](np.random.default_rng(0), 2500, 6), 6, threads=threads)


@pytest.mark.parametrize("scale", [1e-300, 1e-160, 1e-30, 1e30, 1e153, 1e300])
@pytest.mark.parametrize("route", ROUTES)
def test_squares_that_underflow_or_overflow(scale, route):
    check(np.random.default_rng(0).normal(size=(500, 3)) * scale, 4, route=route)


@pytest.mark.parametrize("case", ["normal", "grid", "outlier", "identical"])
@pytest.mark.parametrize(("numeric", "penalty"), [(0, 1.0), (1, 0.3), (9, 1e-3), (4, 1e4)])
def test_mixed_columns(case, numeric, penalty):
    rng = np.random.default_rng(numeric)
    codes = rng.integers([2, 3, 5, 100_000] * 3, size=(1200, 12))
    X = np.hstack([HARD_CASES[case](rng, 1200, 9)[:, :numeric], codes])
    D, metric = naive.distances(X, X, numeric, penalty), Metric(numeric, penalty)
    check(X, 5, rows=DenseRows(X, metric), D=D)
    check(X, 5, rows=in_blocks(X, metric), D=D)
    farthest = Search(DenseRows(X, metric)).farthest(range(1200), range(1200), 2)
    assert_array_equal(farthest, np.sort(D, axis=1)[:, -2:])


def test_value_difference_metric():
    rng = np.random.default_rng(0)
    shares = rng.dirichlet(np.ones(3), size=(4, 6))[np.arange(4), rng.integers(6, size=(900, 4))]
    D = sum(np.abs(shares[:, None, f] - shares[None, :, f]).sum(axis=2) ** 2 for f in range(4))
    X = shares.reshape(900, 12)
    check(X, 5, rows=DenseRows(X, Metric(12, group=3)), D=D)


@pytest.mark.parametrize("case", HARD_CASES)
def test_several_slabs_of_points(case):
    X = HARD_CASES[case](np.random.default_rng(2), 9000, 6)
    queries, everyone = np.arange(0, 9000, 60), np.arange(9000)
    D = naive.distances(X[queries], X)
    D[np.arange(len(queries)), queries] = np.inf
    for k in (4, 70):
        found = Search(DenseRows(X), 2).nearest(queries, everyone, k)
        assert_array_equal(found.rows, np.argsort(D, axis=1, kind="stable")[:, :k])
        assert_array_equal(found.distances, np.sort(D, axis=1)[:, :k])


@pytest.mark.parametrize(
    "case",
    [
        "normal",
        "grid",
        "one-hot",
        "unit one-hot",
        "missing-value code",
        "far clusters",
        "timestamp",
        "scales",
    ],
)
@pytest.mark.parametrize("d", [300, 1700, 20_000])
def test_wide_rows(case, d):
    X = HARD_CASES[case](np.random.default_rng(d), 40, d)
    check(X, 3)
    check(X.astype(np.float32), 3, np.arange(5, 30))
    farthest = Search(DenseRows(X)).farthest(range(5), range(40), 3)
    assert_array_equal(farthest, np.sort(naive.distances(X[:5], X), axis=1)[:, -3:])


@pytest.mark.parametrize("seed", range(12))
def test_sparse_ties_beside_a_dense_column(seed):
    rng = np.random.default_rng(seed)
    X = (rng.random((400, 90)) < 0.03) * rng.choice([1.0, 0.3])
    X[:, rng.integers(90)] = [0, 1.7e9 + rng.random(400), rng.integers(3, size=400)][seed % 3]
    D = naive.distances(X, X)
    check(X, int(rng.integers(1, 60)), route="sparse", D=D)
    farthest = Search(ROUTES["sparse"](X)).farthest(range(400), range(400), 3)
    assert_array_equal(farthest, np.sort(D, axis=1)[:, -3:])


@pytest.mark.parametrize(("classes", "levels"), [(3, 4), (5, 3), (40, 6), (9, 500)])
def test_value_differences_by_tables_and_by_the_tree(classes, levels):
    rng = np.random.default_rng(classes)
    codes, labels = rng.integers(levels, size=(3, 2400)), rng.integers(classes, size=2400)
    rows, D = np.arange(0, 2400, 2), 0
    for column in codes:
        counts = np.array([np.bincount(labels[column == level], minlength=classes) for level in column[rows]])
        shares = counts / counts.sum(axis=1, keepdims=True)
        D = D + sum(np.abs(share[:, None] - share) for share in shares.T) ** 2
    source = ValueDifferences(codes, Labels(np.arange(classes), labels)).source(rows)
    check(rows, 5, rows=source, D=D)
