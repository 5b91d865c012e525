"""Under-samplers against their naive definitions, ties included, with and without the shortcuts."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from resample_fast import under_sampling as under
from resample_fast.neighbors._voters import Voters
from tests import naive
from tests.sample_data import HARD_CASES

pytestmark = [
    pytest.mark.filterwarnings("ignore::resample_fast.exceptions.ResamplingWarning"),
    pytest.mark.usefixtures("both_routes"),
]
WEIGHTS = {"skewed": [0.9, 0.1], "balanced": [0.5, 0.5], "four classes": [0.1, 0.55, 0.3, 0.05]}


@pytest.fixture(
    scope="module", params=[(c, w) for c in ("normal", "grid", "duplicates") for w in WEIGHTS], ids=str
)
def problem(request):
    case, weights = request.param[0], WEIGHTS[request.param[1]]
    rng = np.random.default_rng(len(case) + len(weights))
    y = rng.choice(len(weights), 700, p=weights)
    X = HARD_CASES[case](rng, 700, 3) + y[:, None] * (rng.random((700, 1)) < 0.8)
    return X, y, naive.distances(X, X)


@pytest.fixture(params=[True, False], ids=["shortcut", "full search"])
def route(request, monkeypatch):
    monkeypatch.setattr(Voters, "_probe", lambda *_: request.param)


def kept(sampler, X, y):
    X_out, _ = sampler.fit_resample(X, y)
    assert_array_equal(X_out, X[sampler.sample_indices_])
    return sampler.sample_indices_, set(sampler.sampling_strategy_)


@pytest.mark.parametrize("strategy", ["auto", "all"])
def test_tomek(problem, route, strategy):
    X, y, D = problem
    rows, targets = kept(under.TomekLinks(sampling_strategy=strategy), X, y)
    assert_array_equal(rows, naive.tomek(D, y, targets))


@pytest.mark.parametrize(("kind", "k"), [("all", 3), ("mode", 3), ("mode", 4), ("any", 3), ("mode", 60)])
def test_edited(problem, route, kind, k):
    X, y, D = problem
    rows, targets = kept(
        under.EditedNearestNeighbours(sampling_strategy="all", n_neighbors=k, kind_sel=kind), X, y
    )
    assert_array_equal(rows, naive.enn(D, y, targets, k, kind))


@pytest.mark.parametrize("kind", ["all", "mode", "any"])
def test_edited_in_rounds(problem, route, kind):
    X, y, D = problem
    rows, targets = kept(under.RepeatedEditedNearestNeighbours(kind_sel=kind, max_iter=4), X, y)
    assert_array_equal(rows, naive.enn_rounds(D, y, targets, [3] * 4, kind))
    rows, targets = kept(under.AllKNN(kind_sel=kind, n_neighbors=4, allow_minority=True), X, y)
    assert_array_equal(rows, naive.enn_rounds(D, y, targets, [1, 2, 3, 4], kind, allow_minority=True))


def test_cleaning_rule(problem, route):
    X, y, D = problem
    rows, targets = kept(under.NeighbourhoodCleaningRule(), X, y)
    assert_array_equal(rows, naive.cleaning_rule(D, y, targets, 3))


@pytest.mark.parametrize(("k", "seeds"), [(1, 1), (3, 5)])
def test_condensed(problem, k, seeds):
    X, y, D = problem
    rows, targets = kept(
        under.CondensedNearestNeighbour(n_neighbors=k, n_seeds_S=seeds, random_state=0), X, y
    )
    assert_array_equal(rows, naive.condensed(D, y, targets, k, seeds, 0))


def test_one_sided(problem, route):
    X, y, D = problem
    rows, targets = kept(under.OneSidedSelection(random_state=0), X, y)
    assert_array_equal(rows, naive.condensed(D, y, targets, 1, 1, 0, one_sided=True))


@pytest.mark.parametrize("version", [1, 2, 3])
def test_near_miss(problem, version):
    X, y, D = problem
    rows, targets = kept(under.NearMiss(version=version), X, y)
    assert_array_equal(rows, naive.near_miss(D, y, targets, version))


def test_shortcut_with_fewer_rows_than_neighbours_on_either_side(route):
    X, y = np.arange(8.0)[:, None] ** 2, np.array([0, 0, 1, 0, 0, 0, 1, 0])
    for kind in ("all", "mode", "any"):
        rows, _ = kept(
            under.EditedNearestNeighbours(sampling_strategy="all", n_neighbors=5, kind_sel=kind), X, y
        )
        assert_array_equal(rows, naive.enn(naive.distances(X, X), y, {0, 1}, 5, kind))
