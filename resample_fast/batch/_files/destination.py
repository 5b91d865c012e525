"""Which paths may be written, and how an output appears whole or not at all."""

import os
import secrets
import shutil
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path

from resample_fast.batch._files.errors import FileError
from resample_fast.batch._files.names import PARQUET_SUFFIXES, format_suffix, is_gzip, user_path
from resample_fast.batch._files.parquet_parts import list_parts


def check_destination(
    destination: str | PathLike[str], source: str | PathLike[str], *, overwrite: bool = False
) -> None:
    """Raise unless the output of a job that reads `source` may go to `destination`."""
    destination = user_path(destination)
    check_writable(destination, source, overwrite=True)
    suffixes = (".csv", ".tsv") if is_gzip(destination) else (".csv", ".tsv", *PARQUET_SUFFIXES)
    if format_suffix(destination) not in suffixes:
        raise FileError(f"the output {destination} must end in .parquet, .csv, .tsv, .csv.gz or .tsv.gz")
    _check_free(destination, overwrite)


def check_writable(destination: Path, source: str | PathLike[str], *, overwrite: bool) -> None:
    """The same for an output of any format."""
    source = user_path(source)
    if source.exists() and _is_input(destination, source):
        raise FileError(f"the output {destination} is the input or a part of it: choose another path")
    if destination.is_dir():
        raise IsADirectoryError(f"the output {destination} is a folder: name a file")
    if not destination.parent.is_dir():
        raise FileNotFoundError(f"the output's folder {destination.parent} does not exist")
    if not os.access(destination.parent, os.W_OK):
        raise PermissionError(f"the output's folder {destination.parent} is not writable")
    _check_free(destination, overwrite)


@contextmanager
def atomic(destination: Path, overwrite: bool) -> Iterator[Path]:
    """A path to write to, which takes the destination's name if the block ends well and is removed if not."""
    # Hidden, so that readers of the folder skip it.
    temporary = destination.with_name(f".{destination.name[:40]}.{secrets.token_hex(6)}.partial")
    with _removed_afterwards(temporary):
        # Rows that will replace a private file are private from the start. A new file follows the umask.
        temporary.touch(0o600 if destination.exists() else 0o666, exist_ok=False)
        yield temporary
        _sync(temporary, os.O_RDWR)
        _check_free(destination, overwrite)  # Another job may have finished meanwhile.
        if destination.exists():
            _copy_permissions(destination, temporary)
        temporary.replace(destination)
        with suppress(OSError):  # Windows and some network file systems cannot sync a folder.
            _sync(destination.parent, os.O_RDONLY)


@contextmanager
def _removed_afterwards(path: Path) -> Iterator[None]:
    """Also when a signal would end the process at once, unless the program handles that signal itself."""

    def remove_and_end(number: int, frame: object) -> None:
        path.unlink(missing_ok=True)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
        sys.exit(128 + number)  # A container's first process ignores the signal.

    ending = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    may_handle = threading.current_thread() is threading.main_thread()
    handled = [number for number in ending if may_handle and signal.getsignal(number) == signal.SIG_DFL]
    for number in handled:
        signal.signal(number, remove_and_end)
    try:
        yield
    finally:
        path.unlink(missing_ok=True)
        for number in handled:
            signal.signal(number, signal.SIG_DFL)


def _sync(path: Path, flags: int) -> None:
    """Wait for the disk, or a power failure could leave neither the old file nor the new."""
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _copy_permissions(old: Path, new: Path) -> None:
    if old.stat().st_gid != new.stat().st_gid:
        try:
            shutil.chown(new, group=old.stat().st_gid)
        except OSError:
            new.chmod(old.stat().st_mode & 0o707)  # Our own group must not get the old group's rights.
            return
    shutil.copymode(old, new)


def _is_input(destination: Path, source: Path) -> bool:
    if destination.exists() and any(map(destination.samefile, list_parts(source))):
        return True
    # Both where a link lies and where it leads.
    places = (destination.parent.resolve() / destination.name, destination.resolve())
    return any(folder.exists() and folder.samefile(source) for place in places for folder in place.parents)


def _check_free(destination: Path, overwrite: bool) -> None:
    if os.path.lexists(destination) and not overwrite:
        raise FileExistsError(f"the output {destination} exists: choose another name, or set overwrite")
