import pytest

from resample_fast._core import spill
from resample_fast.batch import _budget
from resample_fast.batch._files import row_store, sizes


@pytest.fixture(autouse=True)
def miniature(monkeypatch):
    """Lets a small file need many batches, and a limit of a few hundred kB make it spill."""
    monkeypatch.setattr(_budget, "FIXED_BYTES", 0)
    monkeypatch.setattr(_budget, "TRANSIT_BYTES", 0)
    monkeypatch.setattr(_budget, "LEAST_WORKING_BYTES", 10_000)
    monkeypatch.setattr(sizes, "BATCH_BYTES", 24_000)
    monkeypatch.setattr(row_store, "BLOCK_BYTES", 8_000)
    monkeypatch.setattr(spill, "SHORTEST_ON_DISK", 500)


@pytest.fixture
def spills(monkeypatch):
    """The column names of each block that goes to disk."""
    seen, spill = [], row_store.RowStore._spill

    def spy(store, block):
        seen.append(block.schema.names)
        return spill(store, block)

    monkeypatch.setattr(row_store.RowStore, "_spill", spy)
    return seen
