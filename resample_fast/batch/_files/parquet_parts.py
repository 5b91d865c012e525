"""The files of a Parquet folder, and the columns that its ``key=value`` subfolders stand for."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from resample_fast.batch._files.errors import FileError

HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
# Where Delta Lake and Hudi record which files are current.
TABLE_LOGS = frozenset({"_delta_log", ".hoodie"})


def list_parts(path: Path) -> list[Path]:
    """The data files, with part-2 before part-10. A single file is its own only part."""
    if not path.is_dir():
        return [path]
    parts = []
    for folder, subfolders, files in os.walk(path, onerror=_raise, followlinks=True):
        if logs := TABLE_LOGS.intersection(subfolders):
            raise FileError(
                f"{folder} has a {min(logs)} folder, so its files may hold replaced and deleted rows: "
                "export the table as plain Parquet"
            )
        subfolders[:] = filter(_holds_data, subfolders)
        parts += [Path(folder, name) for name in filter(_holds_data, files)]
    if not parts:
        raise FileError(f"the folder {path} holds no Parquet files")
    return sorted(parts, key=_natural_order)


def partition_columns(root: Path, parts: list[Path]) -> dict[str, pa.Array]:
    """For each partition key, one value per part."""
    keys = [_partition_keys(part.relative_to(root)) for part in parts]
    for part, own in zip(parts, keys, strict=True):
        if own.keys() != keys[0].keys():
            raise FileError(f"{part} and {parts[0]} are partitioned by different columns: move one away")
    return {name: _typed([None if own[name] == HIVE_NULL else own[name] for own in keys]) for name in keys[0]}


def _partition_keys(part: Path) -> dict[str, str]:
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


def _natural_order(path: Path) -> tuple[list[int | str], Path]:
    pieces = re.split("([0-9]+)", path.as_posix())
    return [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)], path


def _raise(error: OSError) -> None:
    raise error
