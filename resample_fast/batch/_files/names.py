"""Column names as people type them."""

import unicodedata
from collections.abc import Sequence

from resample_fast.batch._files.errors import FileError, quoted
from resample_fast.batch._files.locations import Location


def folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().casefold()


def find_column(name: str, names: Sequence[str], path: Location) -> str:
    """The file's own spelling of `name`. An exact match beats one in another letter case."""
    matches = [name] if name in names else [other for other in names if folded(other) == folded(name)]
    if not matches:
        raise FileError(f"{path} has no column {name!r}: its columns are {quoted(list(names))}")
    if len(matches) > 1:
        raise FileError(f"{path}: {name!r} could mean any of {quoted(matches)}: type it as the file does")
    return matches[0]


def require_distinct(names: Sequence[str], path: Location) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise FileError(f"{path}: two columns are named {quoted(name)}: rename one")
        seen.add(name)
