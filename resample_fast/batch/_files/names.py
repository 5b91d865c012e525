"""File names and column names as people type them."""

import os
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from resample_fast.batch._files.errors import FileError, quoted

PARQUET_SUFFIXES = (".parquet", ".parq", ".pq")


def user_path(path: str | os.PathLike[str]) -> Path:
    # Path.expanduser raises for a file such as ~old.csv, whose name it takes for a user's.
    return Path(os.path.expanduser(path))


def is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def format_suffix(path: Path) -> str:
    """The suffix that tells the format: ``.csv`` for ``a.CSV.gz``."""
    return (path.with_suffix("") if is_gzip(path) else path).suffix.lower()


def folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().casefold()


def find_column(name: str, names: Sequence[str], path: Path) -> str:
    """The file's own spelling of `name`. An exact match beats one in another letter case."""
    matches = [name] if name in names else [other for other in names if folded(other) == folded(name)]
    if not matches:
        raise FileError(f"{path} has no column {name!r}: its columns are {quoted(list(names))}")
    if len(matches) > 1:
        raise FileError(f"{path}: {name!r} could mean any of {quoted(matches)}: type it as the file does")
    return matches[0]


def require_distinct(names: Sequence[str], path: Path) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise FileError(f"{path}: two columns are named {quoted(name)}: rename one")
        seen.add(name)
