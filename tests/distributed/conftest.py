import pytest
from distributed import Client, LocalCluster

from resample_fast.distributed import _index, _rows


@pytest.fixture(scope="module")  # Workers that idle for minutes are slow to close.
def cluster():
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # its health endpoints still take a port
    ) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with Client(cluster) as client:
        client.wait_for_workers(2)
        yield client


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    """Cut small data as large data would be cut."""
    monkeypatch.setattr(_rows, "_BLOCK_BYTES", 8_000)
    monkeypatch.setattr(_index, "PAIRS_PER_CLUSTER_TASK", 20_000)
