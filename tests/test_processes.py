"""Forks, threads, cold and unwritable caches, and Ctrl-C."""

import multiprocessing
import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest
from numpy.testing import assert_array_equal

from resample_fast._threads import run_tasks, thread_count
from resample_fast.combine import SMOTEENN
from tests.data import overlapping

X, y = overlapping(6000, 20)


def resample(_=None):
    return SMOTEENN(random_state=0, n_jobs=2).fit_resample(X, y)[0]


def run(code, **env):
    command = [sys.executable, "-c", textwrap.dedent(code)]
    done = subprocess.run(command, env={**os.environ, **env}, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*")
def test_after_a_fork():
    expected, context = resample(), multiprocessing.get_context("fork")
    child = context.Process(target=lambda: assert_array_equal(resample(), expected), daemon=True)
    child.start()
    child.join(120)
    assert child.exitcode == 0


def test_from_several_threads():
    with ThreadPoolExecutor(4) as pool:
        for output in pool.map(resample, range(8)):
            assert_array_equal(output, resample())


def test_a_workers_thread_limit_is_respected(monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "1")
    assert [thread_count(n_jobs) for n_jobs in (None, -1, -5, 3)] == [1, 1, 1, 3]


def test_an_error_in_a_task_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        run_tasks(lambda number: 1 / (number - 50), range(100), 3)


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_stops_a_search():
    output = run("""
        import os, signal, numpy as np
        from resample_fast._search import search
        from resample_fast.neighbors import NearestNeighbors

        done = []
        def interrupt_once(self, pairs):
            done.append(pairs)
            if len(done) == 1:
                os.kill(os.getpid(), signal.SIGINT)
        search.Search._advance = interrupt_once
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            NearestNeighbors(n_jobs=2).fit(np.random.rand(200_000, 64)).kneighbors()
        except KeyboardInterrupt:
            print(sum(done) / 200_000**2)
    """)
    assert float(output) < 0.05


@pytest.mark.rebuilds
def test_cross_validation_with_a_cold_cache(tmp_path):
    code = """
        from sklearn.datasets import make_classification
        from sklearn.linear_model import LogisticRegression
        from sklearn.model_selection import cross_val_score
        from resample_fast.over_sampling import SMOTE
        from resample_fast.pipeline import make_pipeline

        model = make_pipeline(SMOTE(random_state=0), LogisticRegression())
        X, y = make_classification(weights=[0.8], random_state=0)
        print(all(cross_val_score(model, X, y, n_jobs=2) == cross_val_score(model, X, y)))
    """
    assert run(code, NUMBA_CACHE_DIR=str(tmp_path)) == "True"


@pytest.mark.rebuilds
def test_with_no_writable_folder():
    output = run("""
        import tempfile
        def read_only(*args, **kwargs):  # permissions would not stop root
            raise PermissionError
        tempfile.TemporaryFile = read_only
        from resample_fast.kernels.search import search
        from resample_fast.over_sampling import SMOTE

        out = SMOTE(k_neighbors=1).fit_resample([[0.], [1.], [2.], [8.], [9.]], [0, 0, 0, 1, 1])[1]
        print(len(out), search.stats.cache_path)
    """)
    assert output == "6 None"


def test_the_samplers_import_little():
    output = run("""
        import sys, resample_fast.combine, resample_fast.tables
        heavy = ("imblearn", "pynndescent", "sklearn.neighbors", "sklearn.ensemble", "tqdm")
        print([name for name in heavy if name in sys.modules])
    """)
    assert output == "[]"
