"""When a process takes a kernel, and that a small job never imports Numba."""

import logging
import os
import subprocess
import sys

import pytest

from resample_fast._core import compiling
from resample_fast._core.costs import COMPILE_SECONDS

TUTORIAL = """
import sys, numpy as np, pandas as pd, scipy.sparse as sp, resample_fast
from resample_fast import combine, ensemble, over_sampling as over, under_sampling as under
X, y = np.random.default_rng(0).normal(size=(400, 6)), np.arange(400) % 8 == 0
{first}
for data in (X, X.astype("f"), pd.DataFrame(X).assign(age=np.arange(400)), sp.csr_matrix(X)):
    for kind in (over.ADASYN, over.BorderlineSMOTE, under.CondensedNearestNeighbour, combine.SMOTEENN):
        kind().fit_resample(data, y)
over.SMOTENC([0]).fit_resample(X.round(), y), over.SMOTEN().fit_resample(X.round(), np.arange(400) % 7 % 3)
ensemble.EasyEnsembleClassifier(1).fit(X, y).predict(X)
print("numba" in sys.modules)
"""


def imports_numba(first="", **variables):
    command = [sys.executable, "-W", "ignore", "-c", TUTORIAL.format(first=first)]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip() == "True"


def test_small_jobs_never_import_numba():
    assert not imports_numba()


def test_after_warm_up_the_kernels_are_used():
    assert imports_numba("resample_fast.warm_up()")


LIST_KERNELS = """
import importlib, resample_fast
from resample_fast._core.costs import COMPILE_SECONDS
resample_fast.warm_up()
for module in COMPILE_SECONDS:
    for name, value in vars(importlib.import_module("resample_fast.kernels." + module)).items():
        if hasattr(value, "signatures") and value.stats.cache_path:
            print(name, bool(value.signatures))
"""


def test_warm_up_reaches_every_kernel():
    done = subprocess.run([sys.executable, "-c", LIST_KERNELS], capture_output=True, text=True, check=True)
    is_compiled = dict(line.split() for line in done.stdout.splitlines())
    assert {"search_dense", "search_sparse"} <= set(is_compiled)
    assert [name for name, answer in is_compiled.items() if answer != "True"] == []


def test_everything_runs_with_the_jit_disabled():
    assert not imports_numba("resample_fast.warm_up()", NUMBA_DISABLE_JIT="1")


@pytest.fixture
def fresh_process(monkeypatch):
    monkeypatch.setattr(compiling, "_account", compiling._Account(fixed=None))
    monkeypatch.setattr(compiling, "NUMBA_START_SECONDS", 0)


@pytest.mark.usefixtures("fresh_process")
def test_a_compile_waits_until_it_pays_and_is_announced_once(monkeypatch, caplog):
    monkeypatch.setattr(compiling, "_is_cached", lambda module: False)
    third = COMPILE_SECONDS["search.dense"] / 2.5
    with caplog.at_level(logging.WARNING, "resample_fast"):
        assert [compiling.kernel_pays("search.dense", third) for _ in range(4)] == [False, False, True, True]
        assert compiling.kernel_pays("search.dense", 0)
        assert compiling.kernel_pays("search.sparse", 100)
    assert ["warm-up" in message for message in caplog.messages] == [True]


def test_a_kernel_that_is_on_disk_is_taken_in_silence(fresh_process, caplog):
    from resample_fast.over_sampling import SMOTE

    with compiling.forced(kernels=True):
        SMOTE(k_neighbors=1).fit_resample([[0.0], [1.0], [2.0], [3.0], [4.0]], [0, 0, 0, 1, 1])
    assert compiling.kernel_pays("search.dense", 1e-6)
    assert not caplog.messages


def test_float32_and_float64_share_the_search_kernel():
    import numpy as np

    from resample_fast.kernels.search.dense import search_dense
    from resample_fast.neighbors import NearestNeighbors

    NearestNeighbors(1).fit(np.eye(3)).kneighbors()
    before = len(search_dense.signatures)
    NearestNeighbors(1).fit(np.eye(3, dtype=np.float32)).kneighbors(np.eye(3))
    assert len(search_dense.signatures) == before
