"""Forks, threads, cold and unwritable caches, and Ctrl-C."""

import multiprocessing
import os
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from numpy.testing import assert_array_equal

from resample_fast._core.threads import run_tasks, thread_count
from resample_fast.combine import SMOTEENN
from tests.sample_data import overlapping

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
@pytest.mark.usefixtures("both_routes")
def test_after_a_fork():
    expected, context = resample(), multiprocessing.get_context("fork")
    child = context.Process(target=lambda: assert_array_equal(resample(), expected), daemon=True)
    child.start()
    child.join(120)
    assert child.exitcode == 0


@pytest.mark.usefixtures("both_routes")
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
@pytest.mark.parametrize("kernels", [True, False])
def test_ctrl_c_stops_a_search(kernels):
    output = run(f"""
        import os, signal, numpy as np
        from resample_fast._core.compiling import forced
        from resample_fast.neighbors import _search
        from resample_fast.neighbors import NearestNeighbors

        done = []
        def interrupt_once(self, pairs):
            done.append(pairs)
            if len(done) == 1:
                os.kill(os.getpid(), signal.SIGINT)
        _search.Search._advance = interrupt_once
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            with forced({kernels}):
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
        from resample_fast._core.compiling import always_use_kernels
        from resample_fast.over_sampling import SMOTE
        from resample_fast.pipeline import make_pipeline

        class OnKernels(SMOTE):
            def _fit_resample(self, X, y):
                always_use_kernels()
                return super()._fit_resample(X, y)

        model = make_pipeline(OnKernels(random_state=0), LogisticRegression())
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
        from resample_fast._core.compiling import always_use_kernels
        from resample_fast.kernels.search.dense import search_dense
        from resample_fast.over_sampling import SMOTE

        always_use_kernels()
        out = SMOTE(k_neighbors=1).fit_resample([[0.], [1.], [2.], [8.], [9.]], [0, 0, 0, 1, 1])[1]
        print(len(out), search_dense.stats.cache_path)
    """)
    assert output == "6 None"


def test_the_samplers_import_little():
    output = run("""
        import sys, resample_fast.combine, resample_fast.tables
        heavy = ("imblearn", "pynndescent", "sklearn.neighbors", "sklearn.ensemble", "tqdm")
        print([name for name in heavy if name in sys.modules])
    """)
    assert output == "[]"


def test_a_thread_that_outlives_the_main_one(tmp_path):
    output = run(f"""
        import os, threading, numpy as np
        from resample_fast.batch import resample_file
        from resample_fast.over_sampling import SMOTE

        def job():
            threading.main_thread().join()
            X, y = np.random.rand(30_000, 20), np.arange(30_000) % 5 == 0
            print(len(SMOTE(n_jobs=2).fit_resample(X, y)[1]))
            os.chdir({str(tmp_path)!r})
            np.savetxt("in.csv", np.c_[X[:50, :2], y[:50]], "%g", ",", header="a,b,y", comments="")
            print(resample_file("in.csv", "out.csv", target="y", sampler=SMOTE()).rows_after)

        threading.Thread(target=job).start()
    """)
    assert output.split() == ["48000", "80"]


def test_tasks_run_where_no_thread_can_start(monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    assert run_tasks(abs, range(-500, 0), 300) == list(range(500, 0, -1))


def test_each_task_runs_once():
    """This could fail only on a free-threaded Python."""
    for _ in range(6):
        done = []
        run_tasks(done.append, range(100_000), 4)
        assert sorted(done) == list(range(100_000))


# A small kernel, in the two float types. It prints its result, and how many signatures it had to compile.
CALL_A_KERNEL = """
    import sys, numpy as np
    from resample_fast.kernels.values import Interpolation
    from resample_fast.kernels.write.interpolate import interpolate_rows

    def call(dtype):
        out, rows = np.empty((1, 1), dtype), np.arange(2)
        how = Interpolation(rows[:1], rows[1:], np.full(1, 0.5), np.empty(0), False, False)
        interpolate_rows(np.array([[1], [4]], dtype), how, out)
        print(out[0, 0], len(interpolate_rows.stats.cache_misses))
"""


def test_processes_that_compile_at_once_keep_their_code_apart(tmp_path):
    """Each process here sees the cache as it was before the other wrote to it."""
    for dtype in ("float32", "float64"):
        run(f"{CALL_A_KERNEL}\n    call('{dtype}')", NUMBA_CACHE_DIR=str(tmp_path / dtype))
    for order, dtype in ((1, "float32"), (2, "float64")):
        for path in (tmp_path / dtype).rglob("*.nb?"):
            shared = tmp_path / "shared" / path.relative_to(tmp_path / dtype)
            shared.parent.mkdir(parents=True, exist_ok=True)
            if order == 1 or path.suffix != ".nbi":  # the first one's index is written last
                shared.write_bytes(path.read_bytes())
    both = f"{CALL_A_KERNEL}\n    call('float32'), call('float64')"
    assert run(both, NUMBA_CACHE_DIR=str(tmp_path / "shared")).splitlines() == ["2.5 0", "2.5 0"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:-999] + bytes(900) + data[-99:],
    ],
    ids=["empty", "truncated", "overwritten"],
)
def test_a_damaged_cache_is_compiled_again(tmp_path, damage):
    code, folder = f"{CALL_A_KERNEL}\n    call(float)", {"NUMBA_CACHE_DIR": str(tmp_path)}
    assert run(code, **folder) == "2.5 1"
    for path in tmp_path.rglob("*.nb?"):
        path.write_bytes(damage(path.read_bytes()))
    assert [run(code, **folder) for _ in range(2)] == ["2.5 1", "2.5 0"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs ulimit -f")
def test_a_cache_that_cannot_be_written(tmp_path):
    limited = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)); call(float)"
    assert run(f"{CALL_A_KERNEL}\n    {limited}", NUMBA_CACHE_DIR=str(tmp_path)) == "2.5 1"
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []
