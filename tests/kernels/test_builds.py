"""The kernel tests again, compiled in other ways."""

import os
import platform
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from resample_fast.kernels.codegen import AVX2

BUILDS = {
    "bounds checked": {"NUMBA_BOUNDSCHECK": "1"},
    "avx2": {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+avx,+fma,+sse4.2"},
    "portable": {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""},
}
SEARCH = [f"tests/index/test_{name}.py" for name in ("search", "category_bytes", "coarse_tile")]
OTHER_KERNELS = [
    "tests/data/test_numeric_frames.py",
    "tests/under_sampling/test_cleaning_rules.py",
    "tests/samplers/test_same_rows.py",
    "tests/plan/test_plans.py",
    "tests/write",
    "tests/neighbors/test_cosine.py",
    "tests/learn",
    "tests/ensemble/test_sparse_stumps.py",
    "tests/regression",
]


def passes(tests, variables):
    command = [sys.executable, "-m", "pytest", "-qx", "-p", "no:cacheprovider", "--kernels-only", *tests]
    root, env = Path(__file__).parents[2], {**os.environ, **variables}
    done = subprocess.run(command, cwd=root, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:]


@pytest.mark.rebuilds
@pytest.mark.parametrize("build", BUILDS)
def test_kernels_pass_when_built(build):
    if build == "avx2" and not AVX2:
        pytest.skip(f"this {platform.machine()} CPU has no AVX2")
    tests = SEARCH + (OTHER_KERNELS if build == "bounds checked" else [])
    passes(tests, BUILDS[build])


@pytest.mark.rebuilds
@pytest.mark.skipif(not find_spec("numba_cuda"), reason="needs the cuda extra")
def test_the_gpus_kernels_pass_on_the_simulator():
    passes(["tests/index/test_cuda.py"], {"NUMBA_ENABLE_CUDASIM": "1", "NUMBA_BOUNDSCHECK": "1"})
