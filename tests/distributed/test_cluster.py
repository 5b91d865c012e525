import os
import signal

import dask
import dask.array as da
import numpy as np
import pytest
from distributed import Client, get_worker
from scipy import sparse
from sklearn.base import clone

from resample_fast._data.row_sources import DenseRows, SparseRows
from resample_fast._data.targets import ClassTarget
from resample_fast.base._inspect import make_plan
from resample_fast.combine import SMOTEENN
from resample_fast.distributed import _index, fit_resample
from resample_fast.distributed._shipped import on_cluster
from resample_fast.over_sampling import ADASYN, SMOTE
from resample_fast.under_sampling import NearMiss, TomekLinks
from tests.sample_data import overlapping


class LocalRows(DenseRows):
    """Like a file that only the client can read, and of which it may hold so many rows."""

    def __init__(self, X, block_rows):
        super().__init__(X)
        self.block_rows = block_rows

    def block(self, rows, threads=1):
        assert len(rows) <= self.block_rows
        return super().block(rows, threads)

    def __reduce__(self):
        raise TypeError("workers cannot read these rows")


def planned_sources(sampler, rows, y):
    sampler = clone(sampler)
    make_plan(sampler, rows, ClassTarget(y))
    return np.stack([sampler.provenance_.source, sampler.provenance_.neighbor])


def kill_a_worker_midway(monkeypatch, folder):
    """The worker that begins its third search task first is killed. Returns a file that then exists."""
    marker = folder / "killed"

    def dying(*args, **options):
        counts = vars(get_worker())
        counts[marker] = counts.get(marker, 0) + 1
        if counts[marker] == 3:
            try:
                marker.touch(exist_ok=False)
            except FileExistsError:
                pass
            else:
                os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
        from resample_fast.distributed._index import _search_pair

        return _search_pair(*args, **options)

    monkeypatch.setattr(_index, "_search_pair", dying)
    return marker


def test_a_killed_worker_changes_no_row(client, monkeypatch, tmp_path):
    X, y = overlapping()
    killed = kill_a_worker_midway(monkeypatch, tmp_path)
    lazy = fit_resample(SMOTEENN(random_state=0), da.from_array(X, 150), y)
    assert killed.exists()
    for actual, wanted in zip(da.compute(*lazy), SMOTEENN(random_state=0).fit_resample(X, y), strict=True):
        np.testing.assert_array_equal(actual, wanted)


def test_the_output_outlives_every_worker(client):
    X, y = overlapping()
    lazy, _ = fit_resample(SMOTE(random_state=0), da.from_array(X, 150), y)
    client.restart_workers(list(client.nthreads()))
    np.testing.assert_array_equal(lazy, SMOTE(random_state=0).fit_resample(X, y)[0])


def test_no_task_holds_all_of_x_and_the_output_is_lazy():
    X, y = overlapping(2000)
    heights = []

    def note(key, value, *_):
        if isinstance(value, np.ndarray) and value.shape[1:] == (6,):
            heights.append(len(value))

    with dask.callbacks.Callback(posttask=note):
        lazy, _ = fit_resample(SMOTE(random_state=0), da.from_array(X, 200).map_blocks(np.negative), y)
        while_planning = len(heights)
        lazy.sum().compute()
    assert 0 < while_planning < len(heights)
    assert max(heights) <= 2 * 200  # a batch of new rows has two parents each


@pytest.mark.parametrize(
    "sampler", [ADASYN(random_state=0), NearMiss(version=2), TomekLinks(), SMOTEENN(random_state=0)], ids=repr
)
def test_local_rows_are_searched_on_the_cluster(cluster, sampler):
    X, y = overlapping()
    with Client(cluster, set_as_default=False) as observer:
        before = observer.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)
        with on_cluster(LocalRows(X, 500), cluster.scheduler_address) as rows:
            actual = planned_sources(sampler, rows, y)
        assert observer.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks) > before
    np.testing.assert_array_equal(actual, planned_sources(sampler, DenseRows(X), y))


def test_local_rows_may_be_sparse(cluster):
    X, y = overlapping()
    local = SparseRows(sparse.csr_matrix(X * (X > 0)))
    with on_cluster(local, cluster.scheduler_address) as rows:
        actual = planned_sources(TomekLinks(), rows, y)
    np.testing.assert_array_equal(actual, planned_sources(TomekLinks(), local, y))


def test_local_rows_survive_a_killed_worker(cluster, monkeypatch, tmp_path):
    X, y = overlapping()
    killed = kill_a_worker_midway(monkeypatch, tmp_path)
    with on_cluster(LocalRows(X, 500), cluster.scheduler_address) as rows:
        actual = planned_sources(ADASYN(random_state=0), rows, y)
    assert killed.exists()
    np.testing.assert_array_equal(actual, planned_sources(ADASYN(random_state=0), DenseRows(X), y))


def test_a_bad_address_is_named():
    with (
        pytest.raises(ConnectionError, match="No Dask scheduler answers at 'nonsense://'"),
        on_cluster(DenseRows(np.eye(2)), "nonsense://"),
    ):
        pass
