"""No kind of input makes the search measure most pairs one by one. These count work; they time nothing."""

import numpy as np
import pytest

from resample_fast._data.row_sources import DenseRows
from resample_fast._index import product
from resample_fast._index.base import Settings, empty_lists
from resample_fast._index.tree import TreeIndex
from resample_fast.kernels.values import Metric
from resample_fast.neighbors._search import Search
from tests.sample_data import HARD_CASES


def search_tree(X):
    block = DenseRows(X).block(range(len(X)))
    return TreeIndex(block, Metric(X.shape[1]), Settings()).search(block, empty_lists(len(X), 5), None, False)


@pytest.mark.parametrize("case", ["identical", "mostly one row", "duplicates"])
def test_duplicates_are_not_quadratic(case):
    rng = np.random.default_rng(0)
    scored, unanswered = search_tree(HARD_CASES[case](rng, 50_000, 3))
    assert scored <= search_tree(rng.normal(size=(50_000, 3)))[0]
    assert len(unanswered) == 0


@pytest.mark.parametrize("case", ["missing-value code", "heavy tails", "outlier", "far clusters"])
def test_outliers_do_not_defeat_the_tree(case):
    assert len(search_tree(HARD_CASES[case](np.random.default_rng(0), 4000, 40))[1]) == 0


def test_few_wide_rows_with_outliers_are_left_to_products():
    assert len(search_tree(HARD_CASES["heavy tails"](np.random.default_rng(0), 600, 600))[1]) == 600


def test_the_tree_notices_when_its_filter_fails():
    assert len(search_tree(HARD_CASES["one-hot"](np.random.default_rng(0), 1000, 1000))[1]) > 500


# In these, distances differ by less than float64 resolves in a product, so only measuring can rank them.
BEYOND_PRODUCTS = {"unit one-hot", "grid with dust", "huge code", "scales", "far clusters", "tight clusters"}


@pytest.mark.parametrize("case", sorted(set(HARD_CASES) - BEYOND_PRODUCTS))
def test_products_measure_few_pairs(case, monkeypatch):
    measured, measure = [], product.offer_passing

    def counting(queries, points, passing, *rest):
        measured.append(passing.sum())
        measure(queries, points, passing, *rest)

    monkeypatch.setattr(product, "offer_passing", counting)
    X = HARD_CASES[case](np.random.default_rng(0), 3000, 30)
    block = Search(DenseRows(X)).source.block(range(3000))
    product.ProductIndex(block, Metric(30), Settings()).improve(block, empty_lists(3000, 5))
    assert sum(measured) < 3000**2 / 40
