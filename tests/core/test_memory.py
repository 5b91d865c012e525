"""The memory guard and the default limit see what the process may really take."""

import subprocess
import sys

import numpy as np
import psutil
import pytest

from resample_fast._core import memory
from resample_fast.batch._budget import limit_in_bytes
from resample_fast.over_sampling import RandomOverSampler

GROUPS = {
    "v2": ("0::/jobs/ours", "jobs", "memory.max", "memory.current", "inactive_file"),
    "v1": (
        "4:memory:/host/id",
        "memory",
        "memory.limit_in_bytes",
        "memory.usage_in_bytes",
        "total_inactive_file",
    ),
}


@pytest.fixture(params=GROUPS)
def container(request, tmp_path, monkeypatch):
    """A limit of 500 MB, of which 300 are taken, a third of them by files that can be dropped."""
    membership, folder, limit, usage, cache = GROUPS[request.param]
    files = {
        "own": f"3:cpu:/\n{membership}\n",
        f"{folder}/{limit}": "500000000\n",
        f"{folder}/{usage}": "300000000\n",
        f"{folder}/memory.stat": f"anon 5\n{cache} 100000000\n",
        f"{folder}/ours/{limit}": "max\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)


def grow(rows):
    return RandomOverSampler(sampling_strategy={1: rows}).fit_resample(np.zeros((3, 1000)), [0, 0, 1])


def test_a_containers_limit_counts(container):
    with pytest.raises(MemoryError, match=r"need 0.4 GB, and 0.3 GB are free"):
        grow(50_000)
    assert limit_in_bytes(None) <= 300_000_000 + 400_000_000


def test_windows_without_performance_counters(monkeypatch):
    def unavailable():
        raise RuntimeError("PdhAddEnglishCounterW failed. Performance counters may be disabled.")

    monkeypatch.setattr(psutil, "swap_memory", unavailable)
    assert len(grow(35_000)[1]) == 35_002


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_AS"), reason="needs ulimit -v")
def test_a_limit_on_the_address_space_counts():
    code = """if True:
        import psutil
        from resample_fast.batch._budget import limit_in_bytes
        process = psutil.Process()
        process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + 10**9,) * 2)
        assert limit_in_bytes(None) <= 10**9
    """
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
