"""Lists on disk behave as arrays do."""

import mmap

import numpy as np
import pytest

from resample_fast._core import spill


@pytest.fixture(autouse=True)
def short_lists(monkeypatch):
    monkeypatch.setattr(spill, "SHORTEST_ON_DISK", 100)
    monkeypatch.setattr(spill, "_ROWS_AT_ONCE", 3000)


def is_on_disk(rows):
    while isinstance(rows, np.ndarray):
        rows = rows.base
    return isinstance(getattr(rows, "obj", rows), mmap.mmap)


def test_only_long_lists_of_a_file_job_go_to_disk():
    with spill.lists_on_disk():
        assert is_on_disk(spill.empty_list(100, np.int32))
        assert not is_on_disk(spill.empty_list(99, np.int32))
    assert not is_on_disk(spill.empty_list(100, np.int32))


def test_released_pages_keep_their_content():
    with spill.lists_on_disk():
        rows = spill.empty_list(10_000, np.int64)
        for some in spill.walk(len(rows)):
            rows[some] = np.arange(some.start, some.stop)
        joined = spill.join_lists((rows[some][::2] for some in spill.walk(len(rows))), rows)
    assert is_on_disk(joined)
    np.testing.assert_array_equal(joined, np.arange(0, 10_000, 2))
