"""Choosing the reader for a path."""

from collections.abc import Callable, Sequence

from resample_fast.batch._files.arrow_source import FILE_START, STREAM_START, ArrowSource
from resample_fast.batch._files.csv_source import CsvSource
from resample_fast.batch._files.csv_text import CsvOptions
from resample_fast.batch._files.errors import FileError
from resample_fast.batch._files.locations import (
    ARROW_SUFFIXES,
    CSV_SUFFIXES,
    PARQUET_SUFFIXES,
    Location,
    PathLike,
)
from resample_fast.batch._files.parquet_source import ParquetSource
from resample_fast.batch._files.parts import Parts
from resample_fast.batch._files.source import Source

OTHER_FORMATS = {
    *(".xlsx", ".xls", ".ods", ".json", ".jsonl", ".orc", ".avro"),
    *(".zip", ".xz", ".tar", ".snappy"),
}
_FORMATS = {"CSV": CSV_SUFFIXES, "Parquet": PARQUET_SUFFIXES, "Feather": ARROW_SUFFIXES}


def open_source(
    path: PathLike,
    *,
    target: str | None = None,
    categorical: Sequence[str] = (),
    passthrough: Sequence[str] = (),
    csv: CsvOptions | None = None,
    only_copied: bool = False,
    ordered: Sequence[str] = (),
    has_numeric_target: bool = False,
    require: Callable[[int, str], None] = lambda size, task: None,
) -> Source:
    """Open a file, a folder or a glob of Parquet, Feather or CSV. The last two are read now, and kept.

    Parameters
    ----------
    target : str, optional
        The label column. In a CSV it helps to find the header, and may mix numbers with words.
    categorical, passthrough : sequence of str
        Columns that are no quantities: a CSV's are read as plain integers or as text, and never refused.
        Like the target they must exist, in any letter case.
    csv : CsvOptions, optional
        Overrides for what is otherwise detected.
    only_copied : bool
        Whether no column but the target is looked at. No other is then refused for what it holds.
    ordered : sequence of str
        Columns whose values are compared, so that a CSV's are read as values and not just copied.
    require : callable
        Given the bytes that a task takes, it raises if they are too many.
    """
    parts = Parts(Location.of(path))
    first, *_ = formats = [_format_of(part) for part in parts.files]
    for part, own in zip(parts.files, formats, strict=True):
        if own != first:
            raise FileError(
                f"{parts.files[0]} is {first} but {part} is not: move one away, or choose parts by a glob"
            )
    if first == "CSV":
        return CsvSource(
            parts,
            target,
            categorical,
            passthrough,
            ordered,
            csv or CsvOptions(),
            only_copied,
            has_numeric_target,
        )
    source = ParquetSource(parts, target) if first == "Parquet" else ArrowSource(parts, target, require)
    for name in (*categorical, *passthrough, *ordered):
        source.find_column(name)
    return source


def _format_of(file: Location) -> str:
    if file.suffix in OTHER_FORMATS:
        raise FileError(f"{file}: {file.suffix} files are not read: save the table as CSV or Parquet")
    for name, suffixes in _FORMATS.items():
        if file.suffix in suffixes:
            return name
    with file.filesystem.open_input_stream(file.path, compression=None) as stream:
        start = stream.read(len(FILE_START))
    if start.startswith(b"PAR1\x15"):  # The fifth byte tells it from a header such as PAR1,PAR2.
        return "Parquet"
    return "Feather" if start.startswith((FILE_START, STREAM_START)) else "CSV"
