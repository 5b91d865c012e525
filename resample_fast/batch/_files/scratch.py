"""Temporary files and folders that are removed however a job ends, short of SIGKILL."""

import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_in_use: set[Path] = set()


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _remove_and_end(number: int, frame: object) -> None:
    for path in list(_in_use):
        remove(path)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    sys.exit(128 + number)  # A container's first process ignores the signal.


@contextmanager
def removed_afterwards(path: Path) -> Iterator[Path]:
    """Also when a signal would end the process at once, unless the program handles that signal itself."""
    ending = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    may_handle = threading.current_thread() is threading.main_thread()
    handled = [number for number in ending if may_handle and signal.getsignal(number) == signal.SIG_DFL]
    for number in handled:
        signal.signal(number, _remove_and_end)
    _in_use.add(path)
    try:
        yield path
    finally:
        remove(path)
        _in_use.discard(path)
        for number in handled:
            signal.signal(number, signal.SIG_DFL)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """In the temporary folder, and private."""
    with removed_afterwards(Path(tempfile.mkdtemp(prefix="resample-fast-"))) as folder:
        yield folder
