"""What can be checked of the GPU's route without a GPU or the simulator."""

from importlib.util import find_spec
from unittest import mock

import numpy as np
import pytest
from scipy import sparse

from resample_fast._index import cuda as route
from resample_fast.kernels.cuda.half_grid import limit_for, reach_of
from resample_fast.neighbors import NearestNeighbors
from resample_fast.over_sampling import SMOTE
from tests.sample_data import two

needs_the_extra = pytest.mark.skipif(not find_spec("numba_cuda"), reason="needs the cuda extra")
X, y = two(60, 20, 1)


@pytest.fixture(autouse=True)
def check_afresh():
    route.require_gpu.cache_clear()
    yield
    route.require_gpu.cache_clear()


@pytest.mark.parametrize("given", [X, sparse.csr_matrix(X)], ids=["dense", "sparse"])
def test_without_the_extra(given):
    with mock.patch.object(route, "find_spec", return_value=None):
        with pytest.raises(ImportError, match="'cuda' extra"):
            SMOTE(search="cuda").fit_resample(given, y)
        assert len(SMOTE().fit_resample(given, y)[1]) == 120


@needs_the_extra
def test_without_a_gpu_or_with_an_old_one():
    with (
        mock.patch("numba.cuda.is_available", return_value=False),
        pytest.raises(RuntimeError, match="no NVIDIA GPU"),
    ):
        NearestNeighbors(search="cuda").fit(X)
    with (
        mock.patch("numba.cuda.is_available", return_value=True),
        mock.patch("numba.cuda.get_current_device", return_value=mock.Mock(compute_capability=(6, 1))),
        pytest.raises(RuntimeError, match=r"7\.5 or later, and this one has 6\.1"),
    ):
        NearestNeighbors(search="cuda").fit(X)


@needs_the_extra
@pytest.mark.parametrize(("capability", "shape"), [((7, 5), "m16n8k8"), ((9, 0), "m16n8k16")])
def test_the_scan_compiles_to_tensor_core_code(capability, shape):
    from numba import cuda
    from numba.cuda.types import float16, float32, int32, int64

    from resample_fast.kernels.cuda.filter import scan

    rows = (float16[:, :, :, ::1], float32[::1])
    signature = (*rows, *rows, int64, int64, int64, int32[::1], float32[:, ::1], int32[:, ::1])
    gpu = mock.Mock(return_value=mock.Mock(compute_capability=capability))
    with (
        mock.patch("numba.cuda.get_current_device", gpu),
        mock.patch("numba.cuda.dispatcher.get_current_device", gpu),
    ):
        assembly, _ = cuda.compile_ptx(scan.py_func, signature, cc=capability, device=False, abi="numba")
    assert f"mma.sync.aligned.{shape}." in assembly
    assert ".local" not in assembly  # the scores stay in registers


def truncated(value):
    """To float32, toward zero, as tensor cores round."""
    near = value.astype(np.float32)
    return np.where(np.abs(near) > np.abs(value), np.nextafter(near, np.float32(0)), near).astype(float)


@pytest.mark.parametrize("sign", [1.0, -1.0])
@pytest.mark.parametrize("width", [1, 32, 1024])
def test_the_bounds_hold(width, sign):
    rng = np.random.default_rng(width)
    lengths, gaps = 2.0 ** rng.uniform([[[-30]], [[-20]]], [[[8]], [[5]]], (2, 2000, 1))
    queries = lengths * rng.uniform(1, 2, (2000, width))
    points = (
        queries * (1 + gaps * rng.choice([-1, 0, 1], (2000, 1))) + lengths * gaps * rng.random(width) / 99
    )
    q, p = (rows.astype(np.float16).astype(float) for rows in (queries, points))
    scores = np.float32(-sign * (p * p).sum(axis=1) / 2).astype(float)
    for products in (sign * q * p).T:
        scores = truncated(scores + products)
    apart, norms = np.linalg.norm(queries - points, axis=1), np.float32((q * q).sum(axis=1)).astype(float)
    for score, distance, norm in zip(scores, apart, norms, strict=True):
        assert sign * distance <= sign * reach_of(score, norm, width, sign)
        assert score >= np.float32(limit_for(distance, norm, width, sign))
