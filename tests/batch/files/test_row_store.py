import numpy as np
import psutil
import pyarrow as pa
import pytest

from resample_fast.batch._files import RowStore


def batch(start, stop):
    numbers = range(start, stop)
    return pa.record_batch(
        {
            "n": pa.array(numbers, pa.int64()),
            "text": pa.array([f"t{n}" if n % 7 else None for n in numbers], pa.string()),
            "level": pa.array([f"l{n // 40}" for n in numbers], pa.string()).dictionary_encode(),
        }
    )


@pytest.fixture(params=[0, 8000, 10**9], ids=["spilled", "partly spilled", "in memory"])
def store(request, tmp_path, monkeypatch):
    monkeypatch.setattr("resample_fast.batch._files.row_store.BLOCK_BYTES", 2000)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with RowStore(batch(0, 1).schema, request.param) as store:
        for start, stop in [(0, 100), (100, 100), (100, 101), (101, 1000)]:
            store.append(batch(start, stop))
        assert (store.spilled_bytes > 0) == (request.param < 10**9)
        assert not list(tmp_path.iterdir())
        yield store


@pytest.mark.parametrize("rows", [np.random.RandomState(0).randint(0, 1000, 3000), [0, 0, 100, 999], []])
def test_take(store, rows):
    expected = batch(0, 1000).take(pa.array(rows, pa.int64()))
    assert store.take(rows).to_pydict() == expected.to_pydict()
    assert store.take(rows).select(["text", "n"]) == pa.table(expected.select(["text", "n"]))


@pytest.mark.parametrize(("start", "stop"), [(0, 1000), (99, 102), (100, 100), (990, 2000), (1500, 2000)])
def test_between(store, start, stop):
    assert store.between(start, stop)["n"].to_pylist() == list(range(1000)[start:stop])


@pytest.mark.parametrize("row", [-1, 1000])
def test_rows_outside_the_table(store, row):
    with pytest.raises(IndexError):
        store.take([5, row])


def test_results_outlive_the_store(store):
    rows = store.between(998, 1000)
    store.close()
    assert rows["n"].to_pylist() == [998, 999]


def test_a_gather_does_not_leave_the_spill_resident():
    block = pa.record_batch({"x": np.arange(500_000)})
    with RowStore(block.schema, 0) as store:
        for _ in range(32):
            store.append(block)
        store.take([1, 0])
        before = psutil.Process().memory_info().rss
        taken = store.take(np.arange(0, store.num_rows, 500))
        assert psutil.Process().memory_info().rss - before < store.spilled_bytes / 4
    assert np.array_equal(taken["x"], np.tile(np.arange(0, 500_000, 500), 32))
