"""Where the table lies in a CSV file: its separator, its header and the lines above it."""

import csv
import gzip
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import duckdb
import pyarrow as pa

from resample_fast.batch._files.cell_formats import connect, looks_typed, stripped
from resample_fast.batch._files.errors import FileError, quoted
from resample_fast.batch._files.names import folded, format_suffix, is_gzip, require_distinct

ENCODINGS = ("utf-8", "utf-16", "latin-1")
PREVIEW_ROWS = 200
MAX_LINE_BYTES = 2_000_000
_UNUSED_IN_LATIN_1 = re.compile("[\x80-\x9f]")


@dataclass(frozen=True)
class CsvOptions:
    """What to assume about a CSV. None leaves it to detection."""

    separator: str | None = None
    header: bool | None = None
    encoding: str = "utf-8"
    decimal: str | None = None
    day_first: bool | None = None

    def __post_init__(self) -> None:
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise FileError(
                f"separator must be one character, and no quote or line end: got {self.separator!r}"
            )
        if self.encoding not in ENCODINGS:
            raise FileError(f"encoding must be one of {', '.join(ENCODINGS)}: got {self.encoding!r}")
        if self.decimal not in (None, ".", ","):
            raise FileError(f"decimal must be '.' or ',': got {self.decimal!r}")


class Record(NamedTuple):
    line: int
    # Blank ones too. Fewer than the lines above if a quoted cell spans lines.
    rows_above: int
    cells: list[str]


@dataclass(frozen=True)
class CsvFile:
    """A CSV as Python's reader sees it, which is slow but, unlike DuckDB's, tells each row's line."""

    path: Path
    separator: str
    encoding: str

    def records(self, *, after_line: int = 0, strict: bool = False) -> Iterator[Record]:
        """The rows that are not blank."""
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
        lines = islice(_lines(self.path, self.encoding), after_line, None)
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=strict)
        line = after_line + 1
        try:
            for rows_above, cells in enumerate(reader):
                if any(map(str.strip, cells)):
                    yield Record(line, rows_above, cells)
                line = after_line + reader.line_num + 1
        except csv.Error as error:
            raise FileError(
                f"{self.path}, line {line}: a quote is not closed at the end of its cell: "
                "the file is truncated, or a quote inside the cell must be doubled"
            ) from error


@dataclass(frozen=True)
class CsvLayout:
    file: CsvFile
    names: list[str]
    # The header's cells, of which some may be empty; None if the file has no header.
    header: list[str] | None
    lines_above: int
    rows_above: int
    title_rows: int
    row_bytes: float

    def data_records(self, *, strict: bool = False) -> Iterator[Record]:
        records = self.file.records(after_line=self.lines_above, strict=strict)
        return islice(records, self.header is not None, None)


def detect_layout(path: Path, target: str | None, options: CsvOptions) -> CsvLayout:
    separator = options.separator or _detect_separator(path, options.encoding)
    file = CsvFile(path, separator, options.encoding)
    preview = list(islice(file.records(), PREVIEW_ROWS))
    if not preview:
        raise FileError(f"{path} is empty")
    width = Counter(len(record.cells) for record in preview).most_common(1)[0][0]
    if options.separator is None:
        _check_separator(file, preview, width)

    start, has_header = _find_start([record.cells for record in preview], width, target, options.header)
    table = preview[start:]
    header = None
    if has_header:
        header = [cell.strip() for cell in table[0].cells]
        while not header[-1]:
            header.pop()
    names = [name or _default_name(place) for place, name in enumerate(header or [""] * width)]
    require_distinct(names, path)
    return CsvLayout(
        file,
        names,
        header,
        lines_above=table[0].line - 1,
        rows_above=table[0].rows_above,
        title_rows=start,
        row_bytes=sum(len(cell) + 4 for record in table for cell in record.cells) / len(table),
    )


def _lines(path: Path, encoding: str) -> Iterator[str]:
    opener = gzip.open if is_gzip(path) else open
    try:
        with opener(path, "rt", encoding="utf-8-sig" if encoding == "utf-8" else encoding) as file:
            yield from map(partial(_checked_latin_1, path), file) if encoding == "latin-1" else file
    except UnicodeError as error:
        raise FileError(
            f"{path} is not {encoding} text: save it as UTF-8, or set encoding to latin-1 or utf-16"
        ) from error
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise FileError(f"{path} is truncated, damaged or not gzip: {error}") from error


def _checked_latin_1(path: Path, line: str) -> str:
    if _UNUSED_IN_LATIN_1.search(line):
        raise FileError(
            f"{path} is not latin-1 text: it may be Windows-1252, with euro signs, dashes or curly quotes; "
            "save it as UTF-8"
        )
    return line


def _detect_separator(path: Path, encoding: str) -> str:
    if format_suffix(path) == ".tsv":
        return "\t"
    # The sniffer gets a sample with one kind of line end, since it fails on a mix. Without these options
    # it explains one ragged row by a separator that the file does not contain.
    query = "SELECT Delimiter FROM sniff_csv(?, ignore_errors = true, null_padding = true, comment = '')"
    with TemporaryDirectory() as folder, connect() as database:
        sample = Path(folder, "sample.csv")
        sample.write_text("".join(islice(filter(str.strip, _lines(path, encoding)), PREVIEW_ROWS)), "utf-8")
        try:
            return database.execute(query, [str(sample)]).fetchall()[0][0]
        except duckdb.Error as error:
            raise FileError(f"{path} does not look like a table: if it is one, set separator") from error


def _check_separator(file: CsvFile, preview: list[Record], width: int) -> None:
    if width == 1:
        raise FileError(
            f"{file.path}: line {preview[0].line}, {quoted(preview[0].cells[0])}, reads as a single column: "
            "set separator, or look for a quote that is never closed"
        )
    # Decimal commas split 1,5;2,5 as evenly as the semicolon does.
    for rival in ";\t":
        if file.separator == "," and all(rival in "".join(record.cells) for record in preview):
            raise FileError(f"{file.path}: the separator could be ',' or {rival!r}: set separator")


def _find_start(
    rows: list[list[str]], width: int, target: str | None, header: bool | None
) -> tuple[int, bool]:
    """The table's first row, and whether it is a header. Titles fill at most half of a row."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    full_rows = [place for place, count in enumerate(filled) if 2 * count > max(filled)]
    if header is None and target is not None and folded(target) in map(_default_name, range(width)):
        header = folded(target) in map(folded, rows[full_rows[0]]) or _is_header(
            rows[full_rows[0] :], assume=False
        )

    if header is not False:
        if target is not None and not looks_typed(pa.array([target])).true_count:
            for place in full_rows:
                if folded(target) in map(folded, rows[place]):
                    others = [rows[other] for other in full_rows if other != place]
                    if header or not _is_value(target, rows[place], others, is_first=place == full_rows[0]):
                        return place, True
                    break
        if header or _is_header(rows[full_rows[0] :], assume=True):
            return full_rows[0], True
    # Without a header, a sparse row of the table's width is data.
    return next(place for place, row in enumerate(rows) if len(row) == width or place == full_rows[0]), False


def _is_value(target: str, row: list[str], others: list[list[str]], *, is_first: bool) -> bool:
    """Whether `row` is data, and holds `target` only because a label was typed in place of a name."""
    if _is_header([row, *others], assume=True):
        return False
    if not is_first:
        return True
    # A first row needs more evidence: years can be names, and a column can be named after its class.
    recurs = any(folded(target) in map(folded, other) for other in others)
    return recurs and looks_typed(stripped(pa.array(row))).true_count > 0


def _is_header(rows: list[list[str]], *, assume: bool) -> bool:
    """Whether the first row names the columns. DuckDB's guess fails on a ``?`` among numbers."""
    first, *body = rows
    if first[:3] == ["0", "1", "2"] and first[:-1] == [str(place) for place in range(len(first) - 1)]:
        return True  # As pandas names the columns of an array.
    like_data = False
    for place, top in enumerate(stripped(pa.array(first)).to_pylist()):
        below = stripped(pa.array([row[place] for row in body if place < len(row)], pa.string())).drop_null()
        if top is None or not len(below):
            continue
        top_is_typed = looks_typed(pa.array([top])).true_count > 0
        if not top_is_typed and 2 * looks_typed(below).true_count > len(below):
            return True
        like_data |= top_is_typed or top in below.to_pylist()
    return assume and not like_data


def _default_name(place: int) -> str:
    return f"column{place + 1}"
