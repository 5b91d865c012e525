"""How much more memory this process can take. psutil sees the host's, which a container may not have."""

import contextlib
import warnings
from collections.abc import Iterator
from pathlib import Path

import psutil

_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# By a control group's controller: the names of its limit, its usage, and the file cache that it can drop.
_NAMES = {
    "": ("memory.max", "memory.current", "inactive_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def free_memory(with_swap: bool = False) -> int:
    """The bytes left on the host, in a container and under ``ulimit -v``, whichever is least."""
    on_host = psutil.virtual_memory().available + (_free_swap() if with_swap else 0)
    return max(0, min([on_host, *_left_in_control_groups(), *_left_of_address_space()]))


def used_memory() -> int:
    """The bytes that this process holds now."""
    return int(psutil.Process().memory_info().rss)


def _free_swap() -> int:
    try:
        with warnings.catch_warnings(action="ignore"):  # psutil warns about statistics that we do not read
            return int(psutil.swap_memory().free)
    except (RuntimeError, OSError):  # Windows without its performance counters
        return 0


def _left_in_control_groups() -> Iterator[int]:
    """Any group from the process's own up to the root may set a limit."""
    try:
        memberships = [line.split(":", 2) for line in _OWN_GROUPS.read_text().splitlines()]
    except OSError:
        return
    for _, controller, path in memberships:
        if controller not in _NAMES:
            continue
        limit, usage, cache = _NAMES[controller]
        own = Path(path.lstrip("/"))
        for folder in (_GROUPS / controller / group for group in (own, *own.parents)):
            # A container does not see the host's folders, and a group without a limit says "max".
            with contextlib.suppress(OSError, ValueError):
                statistics = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                used = int((folder / usage).read_text()) - int(statistics.get(cache, 0))
                yield int((folder / limit).read_text()) - used


def _left_of_address_space() -> Iterator[int]:
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        if (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            yield limit - process.memory_info().vms
