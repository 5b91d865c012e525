"""The GPU's route against the CPU's. Without a GPU, `test_builds` runs these, smaller, on the simulator."""

import os
from importlib.util import find_spec

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone

from resample_fast import combine, over_sampling, under_sampling
from resample_fast._data.row_sources import DenseRows
from resample_fast._index import cuda as route
from resample_fast.kernels.values import Metric
from resample_fast.neighbors import NearestNeighbors
from resample_fast.neighbors._search import Search
from tests.index import simulated_tile
from tests.sample_data import HARD_CASES, overlapping

SIMULATED = os.environ.get("NUMBA_ENABLE_CUDASIM") == "1"
if not (find_spec("numba_cuda") and __import__("numba.cuda").cuda.is_available()):
    pytest.skip("needs the cuda extra, and a GPU or the simulator", allow_module_level=True)

# Importing these needs the cuda extra.
gpu, kernels, tensor_tile = (
    pytest.importorskip(f"resample_fast.{name}")
    for name in ("_index.gpu", "kernels.cuda.filter", "kernels.cuda.tensor_tile")
)

ROWS, QUERIES = (600, 20) if SIMULATED else (20_000, 20_000)
on_a_real_gpu = pytest.mark.skipif(SIMULATED, reason="too slow to simulate")


@pytest.fixture(autouse=True)
def served(monkeypatch):
    """Sends every search to the gpu, however small, and lists whether each query was settled there."""

    if SIMULATED:
        for name in ("start", "add_products", "passing_rows"):
            monkeypatch.setattr(kernels, name, getattr(simulated_tile, name))
        for name, value in {"_FEWEST_BLOCKS": 1, "_THREADS": 64, "_TILES_PER_WARP": 4}.items():
            monkeypatch.setattr(gpu, name, value)
        monkeypatch.setattr(gpu, "_spare_bytes", lambda: 1e9)
        monkeypatch.setattr(route, "_OLDEST_GPU", (0, 0))
    monkeypatch.setattr(route, "GPU_START", 0)
    monkeypatch.setattr(route.CudaIndex, "_pays", lambda *_: True)
    outcomes, run = [], route.CudaIndex._filter

    def record(*arguments):
        outcomes.extend(is_served := run(*arguments))
        return is_served

    monkeypatch.setattr(route.CudaIndex, "_filter", record)
    return outcomes


def check(X, k, metric=None, queries=QUERIES, farthest=False):
    rows = DenseRows(X, metric)
    asked = (range(min(queries, len(X))), rows.everything, k)
    ours, expected = (
        search.farthest(*asked) if farthest else search.nearest(*asked)
        for search in (Search(rows, 2, route="cuda"), Search(rows, 2))
    )
    assert_array_equal(ours, expected)


@pytest.mark.parametrize("case", HARD_CASES)
@pytest.mark.parametrize("d", [5] if SIMULATED else [1, 3, 17, 70])
def test_hard_geometries(case, d, served):
    rng = np.random.default_rng(d)
    X = HARD_CASES[case](rng, ROWS, d)
    check(X, int(rng.integers(1, 12)))
    if case in ("normal", "offset", "outlier") and d > 3:
        assert np.mean(served) > 0.9
    check(X.astype(np.float32), 3, farthest=True)


@pytest.mark.parametrize("n", [2, 65] if SIMULATED else [2, 63, 64, 65, 127, 129, 4097, 16_385])
def test_all_pairs_around_tile_edges(n, served):
    check(np.random.default_rng(n).normal(size=(n, 33)), min(4, n - 1), queries=n)
    assert served == [True] * n


@on_a_real_gpu
@pytest.mark.parametrize(("d", "k"), [(31, 1), (32, 50), (64, 599), (768, 5), (2000, 5)])
def test_any_width_and_k(d, k, served):
    check(np.random.default_rng(d).normal(size=(5000, d)).astype(np.float32), k)
    assert np.mean(served) > 0.99


@on_a_real_gpu
@pytest.mark.parametrize("width", [32, 4096])
@pytest.mark.parametrize("farthest", [False, True])
def test_rows_whose_sums_lose_most(width, farthest):
    """All products have one sign, and distances differ by less than the rounding."""
    rng = np.random.default_rng(width)
    X = rng.choice([-1.0, 1.0], (4000, 1)) * rng.uniform(1, 2, width) * rng.uniform(1, 2, (4000, 1))
    check(X + 1e-4 * rng.normal(size=X.shape), 5, farthest=farthest)


@pytest.mark.parametrize("scale", [1e-300, 1e-99, 1e99, 1e300])
def test_squares_that_underflow_or_overflow(scale):
    check(np.random.default_rng(0).normal(size=(ROWS // 4, 6)) * scale, 4)


def test_outliers_are_found_on_the_cpu(served):
    X = np.random.default_rng(0).normal(size=(ROWS, 6))
    X[:3, 0] = [1e9, 1e9 + 1, -1e300]
    check(X, 2)
    assert served[:4] == [False, False, False, True]
    check(X, 4, farthest=True)


@pytest.mark.parametrize(("numeric", "penalty"), [(0, 1.0), (4, 0.3)])
def test_categories(numeric, penalty, served):
    rng = np.random.default_rng(numeric)
    X = np.hstack([rng.normal(size=(ROWS, numeric)), rng.integers([2, 3, 9] * 3, size=(ROWS, 9))])
    X[:5, -1] = [9, 10, 11, 12, 70]  # levels that no point has
    asked = range(QUERIES), range(5, ROWS), 5
    rows = DenseRows(X, Metric(numeric, penalty))
    assert_array_equal(Search(rows, 2, route="cuda").nearest(*asked), Search(rows, 2).nearest(*asked))
    assert np.mean(served) > 0.9


def test_more_rows_than_the_gpu_holds(monkeypatch, served):

    monkeypatch.setattr(gpu, "_spare_bytes", lambda: 30 * ROWS)
    monkeypatch.setattr(gpu, "_UPLOAD_BYTES", 1)
    check(np.random.default_rng(0).normal(size=(ROWS, 8)), 3, queries=70 if SIMULATED else 700)
    assert len(served) == 3 * (70 if SIMULATED else 700)
    assert all(served)


@on_a_real_gpu
def test_the_narrower_product_of_older_gpus(monkeypatch):
    from numba import cuda

    monkeypatch.setattr(tensor_tile, "has_wide_product", lambda: False)
    monkeypatch.setattr(gpu, "scan", cuda.jit(gpu.scan.py_func))
    check(np.random.default_rng(0).normal(size=(ROWS, 70)), 5)
    assert all("m16n8k8." in assembly for assembly in gpu.scan.inspect_asm().values())


def test_the_estimator(served):
    X = np.random.default_rng(0).normal(size=(ROWS // 4, 8))
    ours, expected = (NearestNeighbors(search=how).fit(X) for how in ("cuda", "exact"))
    assert_array_equal(ours.kneighbors(X[:9] + 1), expected.kneighbors(X[:9] + 1))
    assert served == [True] * 9


SEARCHING = [
    getattr(module, name)(*([[0]] if name == "SMOTENC" else []))
    for module in (over_sampling, under_sampling, combine)
    for name in (["TomekLinks", "ADASYN"] if SIMULATED else module.__all__)
    if hasattr(getattr(module, name, None), "search")
]


@pytest.mark.parametrize("sampler", SEARCHING, ids=lambda sampler: type(sampler).__name__)
def test_samplers_give_the_same_rows(sampler, served):
    X, y = overlapping(100 if SIMULATED else 3000, 8)
    X = np.round(X, 0 if type(sampler).__name__ == "SMOTEN" else 1)
    wanted = {"random_state": 0, "cluster_balance_threshold": 0.1, "voting": "hard"}
    sampler = clone(sampler).set_params(**{n: v for n, v in wanted.items() if n in sampler.get_params()})
    expected = sampler.fit_resample(X, y)
    assert not served
    for ours, plain in zip(sampler.set_params(search="cuda").fit_resample(X, y), expected, strict=True):
        assert_array_equal(ours, plain)
    assert any(served)
