"""Which paths may be written, and how an output appears whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from .errors import FileError
from .names import PARQUET_SUFFIXES, format_suffix, is_gzip, user_path
from .parquet_parts import list_parts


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
    # Not mkstemp, whose files only their owner can read. Hidden, so that readers of the folder skip it.
    temporary = destination.with_name(f".{destination.name[:40]}.{secrets.token_hex(6)}.partial")
    try:
        yield temporary
        _check_free(destination, overwrite)  # Another job may have finished meanwhile.
        if destination.exists():
            shutil.copymode(destination, temporary)  # A private file stays private.
        temporary.replace(destination)
    finally:
        temporary.unlink(missing_ok=True)


def _is_input(destination: Path, source: Path) -> bool:
    if destination.exists() and any(map(destination.samefile, list_parts(source))):
        return True
    # Both where a link lies and where it leads.
    places = (destination.parent.resolve() / destination.name, destination.resolve())
    return any(folder.exists() and folder.samefile(source) for place in places for folder in place.parents)


def _check_free(destination: Path, overwrite: bool) -> None:
    if os.path.lexists(destination) and not overwrite:
        raise FileExistsError(f"the output {destination} exists: choose another name, or set overwrite")
