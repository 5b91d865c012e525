"""Choosing the reader for a path."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from resample_fast.batch._files.csv_layout import CsvOptions
from resample_fast.batch._files.csv_source import CsvSource
from resample_fast.batch._files.errors import FileError
from resample_fast.batch._files.names import PARQUET_SUFFIXES, format_suffix, user_path
from resample_fast.batch._files.parquet_source import ParquetSource
from resample_fast.batch._files.source import Source

OTHER_FORMATS = (".xlsx", ".xls", ".ods", ".json", ".jsonl", ".feather", ".arrow", ".zip", ".bz2", ".xz")


def open_source(
    path: str | PathLike[str],
    *,
    target: str | None = None,
    categorical: Sequence[str] = (),
    passthrough: Sequence[str] = (),
    csv: CsvOptions | None = None,
) -> Source:
    """Open a Parquet file, a folder of Parquet parts or a CSV. A CSV is scanned once, to settle its types.

    Parameters
    ----------
    target : str, optional
        The label column. In a CSV it helps to find the header, and may mix numbers with words.
    categorical, passthrough : sequence of str
        Columns that are no quantities: a CSV's are read as plain integers or as text, and never refused.
        Like the target they must exist, in any letter case.
    csv : CsvOptions, optional
        Overrides for what is otherwise detected.
    """
    path = user_path(path)
    if not path.exists():
        raise FileNotFoundError(f"{path} does not exist")
    if format_suffix(path) in OTHER_FORMATS:
        raise FileError(f"{path}: {format_suffix(path)} files are not read: save the table as CSV or Parquet")
    if not (path.is_dir() or path.is_file()):
        raise FileError(f"{path} is a pipe or a device, and the input is read more than once: save it first")

    if not _is_parquet(path):
        return CsvSource(path, target, categorical, passthrough, csv or CsvOptions())
    source = ParquetSource(path, target)
    for name in (*categorical, *passthrough):
        source.find_column(name)
    return source


def _is_parquet(path: Path) -> bool:
    if path.is_dir() or format_suffix(path) in PARQUET_SUFFIXES:
        return True
    with path.open("rb") as file:
        return file.read(5) == b"PAR1\x15"  # The fifth byte tells it from a header such as PAR1,PAR2.
