"""The files of a folder or a glob, and the columns that ``key=value`` folders stand for."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from urllib.parse import unquote

import pyarrow as pa
from pyarrow.fs import FileType

from resample_fast.batch._files.errors import FileError
from resample_fast.batch._files.locations import Location

HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
# Where Delta Lake and Hudi record which files are current.
TABLE_LOGS = frozenset({"_delta_log", ".hoodie"})


class Parts:
    """The data files under a path, with part-2 before part-10. A single file is its own only part."""

    def __init__(self, path: Location) -> None:
        self.path = self._root = path
        while re.search(r"[*?[]", self._root.path) and self._root.kind == FileType.NotFound:
            self._root = self._root.parent
        patterns = PurePosixPath(path.path).relative_to(self._root.path).parts
        self.files = sorted(_matching(self._root, self._root.kind, patterns), key=_natural_order)
        if not self.files and self._root.kind == FileType.Directory and not patterns:
            raise FileError(f"the folder {path} holds no data files")
        if not self.files:
            raise FileNotFoundError(f"no file matches {path}" if patterns else f"{path} does not exist")

    def partition_columns(self) -> dict[str, pa.Array]:
        """For each partition key, one value per part."""
        keys = [_partition_keys(PurePosixPath(part.path).relative_to(self._root.path)) for part in self.files]
        for part, own in zip(self.files, keys, strict=True):
            if own.keys() != keys[0].keys():
                raise FileError(
                    f"{part} and {self.files[0]} are partitioned by different columns: move one away"
                )
        return {
            name: _typed([None if own[name] == HIVE_NULL else own[name] for own in keys]) for name in keys[0]
        }


def _matching(place: Location, kind: FileType, patterns: tuple[str, ...]) -> Iterator[Location]:
    """The files at or under ``place``. Its next folders and files must match ``patterns``, one each."""
    if kind == FileType.Unknown and not patterns:
        raise FileError(f"{place} is a pipe or a device, and the input is read more than once: save it first")
    if kind == FileType.File and patterns in ((), ("**",)):
        yield place
    if kind != FileType.Directory:
        return
    children = place.children()
    if logs := TABLE_LOGS.intersection(child.name for child, _ in children):
        raise FileError(
            f"{place} has a {min(logs)} folder, so its files may hold replaced and deleted rows: "
            "export the table as plain Parquet"
        )
    for child, child_kind in children:
        if not _holds_data(child.name):
            continue
        if patterns[:1] == ("**",):  # any number of folders
            is_last = len(patterns) > 1 and fnmatchcase(child.name, patterns[1])
            yield from _matching(child, child_kind, patterns[2:] if is_last else patterns)
        elif not patterns or fnmatchcase(child.name, patterns[0]):
            yield from _matching(child, child_kind, patterns[1:])


def _partition_keys(part: PurePosixPath) -> dict[str, str]:
    pairs = (folder.split("=", 1) for folder in part.parts[:-1] if "=" in folder)
    return {unquote(key): unquote(value) for key, value in pairs}


def _typed(values: list[str | None]) -> pa.Array:
    text = pa.array(values, pa.string())
    # Only integers that print as they were written: zip=007 stays text.
    plain = all(value is None or re.fullmatch("0|-?[1-9][0-9]{0,17}", value) for value in values)
    return text.cast(pa.int64()) if plain else text


def _holds_data(name: str) -> bool:
    """Writers keep markers, checksums and unfinished work under names such as _SUCCESS and .part.crc."""
    return not name.startswith(".") and (not name.startswith("_") or "=" in name)


def _natural_order(part: Location) -> tuple[list[int | str], str]:
    pieces = re.split("([0-9]+)", part.path)
    return [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)], part.path
