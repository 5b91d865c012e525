"""A long search gives the tile a byte for each number, and not every category. No neighbour may be lost."""

import numpy as np
import pytest

from resample_fast._data.row_sources import DenseRows
from resample_fast._index import tree
from resample_fast._index.base import Settings
from resample_fast._index.precision import telling_categories
from resample_fast.kernels.codegen import VNNI
from resample_fast.kernels.values import Metric
from tests import naive
from tests.index.test_search import check
from tests.sample_data import HARD_CASES

needs_bytes = pytest.mark.skipif(not VNNI, reason="this CPU cannot multiply bytes")


@pytest.fixture(autouse=True)
def every_search_is_long(monkeypatch):
    monkeypatch.setattr(tree, "WORDS_FOR_COARSE_TILE", 0)


@pytest.fixture
def always_bytes(monkeypatch):
    """However badly they suit the rows, and with no other index to take over."""
    monkeypatch.setattr(tree, "FEWEST_COLUMNS_FOR_BYTES", 1)
    monkeypatch.setattr(tree, "FLOAT64_PAIRS_PER_DISTANCE", 1)
    monkeypatch.setattr(tree, "harmless_move", lambda leaves, n_points: 1.0)
    monkeypatch.setattr(tree.TreeIndex, "_has_coarse_leaves", lambda index, allowed: False)


@needs_bytes
@pytest.mark.parametrize("case", HARD_CASES)
@pytest.mark.parametrize(("n", "d"), [(1300, 1), (1100, 5), (1200, 17), (300, 59)])
def test_hard_geometries(always_bytes, case, n, d):
    X = HARD_CASES[case](np.random.default_rng([n, d]), n, d)
    check(X, 1 + d % 7)
    check(X.astype(np.float32), 5, queries=np.arange(0, n, 30), route="blocks")


@needs_bytes
@pytest.mark.parametrize("scale", [1e-300, 1e-160, 1e-30, 1e30, 1e153, 1e300])
def test_squares_that_underflow_or_overflow(always_bytes, scale):
    X = np.random.default_rng(0).normal(size=(700, 3))
    check(X * scale, 4)
    check(np.vstack([X * scale, X]), 4, route="blocks")


@pytest.mark.parametrize(("numeric", "penalty"), [(0, 1.0), (1, 0.3), (9, 1e-3), (13, 2.0), (4, 1e4)])
def test_categories_of_which_some_seldom_differ(always_bytes, numeric, penalty):
    rng = np.random.default_rng(numeric)
    codes = rng.integers(1, 300, size=(1200, 14)) * (rng.random((1200, 14)) < [0.003, 0.3] * 7)
    X = np.hstack([rng.normal(size=(1200, numeric)), codes])
    check(X, 5, rows=DenseRows(X, Metric(numeric, penalty)), D=naive.distances(X, X, numeric, penalty))
    chosen = telling_categories(DenseRows(X).block(range(1200)), numeric) - numeric
    assert len(chosen) == 8 and {*range(1, 14, 2)} < {*chosen}


def test_many_rare_categories_add_up_and_stay():
    X = 1.0 * (np.random.default_rng(0).random((1000, 400)) < 0.005)
    assert len(telling_categories(DenseRows(X).block(range(1000)), 0)) > 300


@needs_bytes
@pytest.mark.parametrize("case", ["normal", "offset", "heavy tails", "missing-value code", "one-hot", "late"])
def test_bytes_are_chosen_only_where_they_tell_rows_apart(case):
    X = HARD_CASES.get(case, HARD_CASES["normal"])(np.random.default_rng(0), 16_000, 32)
    if case == "late":  # in a leaf that the probe does not look at
        X[-1, -1] = 1e4
    index = tree.TreeIndex(DenseRows(X).block(range(len(X))), Metric(32), Settings(queries=1))
    assert index._in_bytes == (case in ("normal", "offset"))
