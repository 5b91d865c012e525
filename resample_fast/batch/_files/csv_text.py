"""From a CSV's bytes to its cells. Arrow's parser splits the cells, a block of whole rows at a time.

It takes any quote mark on trust, and so would join rows or drop quotes in silence. The quotes of a block are
therefore checked first, which also shows where the block may end.
"""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import IO, Literal, get_args

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from resample_fast.batch._files.errors import FileError, first_line, quoted
from resample_fast.batch._files.locations import Location

Quoting = Literal["double", "backslash", "none"]
LONGEST_ROW = 8_000_000  # characters


@dataclass(frozen=True)
class CsvOptions:
    """What to assume about a CSV. None leaves it to detection."""

    separator: str | None = None
    header: bool | None = None
    encoding: str = "utf-8"
    decimal: str | None = None
    day_first: bool | None = None
    quoting: Quoting | None = None

    def __post_init__(self) -> None:
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise FileError(
                f"separator must be one character, and no quote or line end: got {self.separator!r}"
            )
        if self.decimal not in (None, ".", ","):
            raise FileError(f"decimal must be '.' or ',': got {self.decimal!r}")
        if self.quoting not in (None, *get_args(Quoting)):
            raise FileError(f"quoting must be one of {', '.join(get_args(Quoting))}: got {self.quoting!r}")


class BadRow(FileError):
    def __init__(self, file: Location, line: int, complaint: str, text: str) -> None:
        super().__init__(f"{file}, line {line}: {complaint}")
        self.has_backslash_quote = '\\"' in text


@contextmanager
def open_text(file: Location, encoding: str) -> Iterator[IO[str]]:
    with file.filesystem.open_input_stream(file.path, compression=file.codec) as stream:
        try:
            yield io.TextIOWrapper(stream, encoding, newline="")
        except LookupError as error:
            raise FileError(f"encoding must be a Python codec, such as cp1252: got {encoding!r}") from error
        except UnicodeError as error:
            raise FileError(
                f"{file} is {'damaged, or ' if file.codec else ''}not {encoding} text: save it as UTF-8, "
                "or set encoding, such as cp1252 for a file from Excel, or utf-16"
            ) from error
        except OSError as error:
            if error.errno or not file.codec:
                raise
            raise FileError(
                f"{file} is truncated, damaged or not {file.codec}: {first_line(error)}"
            ) from error


def count_lines(text: str) -> int:
    return text.count("\n") + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)


@dataclass(frozen=True)
class Dialect:
    separator: str
    quoting: Quoting

    def _pattern(self, template: str) -> re.Pattern[str]:
        """A quote opens a cell at its START, or one space later, and must close it at its END."""
        separator = re.escape(self.separator)
        inside = r'(?:[^"\\]++|\\.)*+' if self.quoting == "backslash" else r'(?:[^"]++|"")*+'
        start = "(?!)" if self.quoting == "none" else rf"(?:(?<![^{separator}\r\n])|(?<={separator} ))"
        end = rf"(?= *(?:[{separator}\r\n]|\Z))"
        return re.compile(template.format(START=start, INSIDE=inside, END=end), re.DOTALL)

    @cached_property
    def _quoted_cell(self) -> re.Pattern[str]:
        return self._pattern(' ?{START}"({INSIDE})"')

    @cached_property
    def _sound(self) -> re.Pattern[str]:
        return self._pattern('(?:[^"]*+(?:{START}"{INSIDE}"{END}|(?!{START})"))*+[^"]*+')

    def first_bad_quote(self, text: str) -> int | None:
        """The place of the first quote that opens a cell and does not close at its end."""
        sound = self._sound.match(text) if '"' in text else None
        return sound.end() if sound and sound.end() < len(text) else None

    def records(self, text: str) -> list[str]:
        """Each row's text, with its line end."""
        return self._pattern(r'(?!\Z)(?:{START}"{INSIDE}"|[^"\r\n]++|")*+(?:\r\n|\r|\n|\Z)').findall(text)

    def width(self, record: str) -> int:
        return (self._quoted_cell.sub("", record) if '"' in record else record).count(self.separator) + 1

    def blocks(self, file: Location, stream: IO[str], line: int, size: int) -> Iterator[tuple[int, str]]:
        """Whole rows of about ``size`` characters in all, and the line at which they start."""
        still_open = self._pattern(r'"{INSIDE}\\?')

        def read(count: int) -> str:
            text, rest = stream.read(count), stream.readline(LONGEST_ROW)
            if len(rest) == LONGEST_ROW:
                raise BadRow(file, line + count_lines(text), f"a row has over {LONGEST_ROW:,} characters", "")
            return text + rest

        while text := read(size).removeprefix("\ufeff"):
            checked = []
            while (end := self.first_bad_quote(text)) is not None:
                checked.append(text[:end])
                text = text[end:]
                more = read(len(text) // 4) if still_open.fullmatch(text) and len(text) < LONGEST_ROW else ""
                if not more:
                    complaint = (
                        f"a quote is not closed at the end of its cell, {quoted(text[:200])}: the file is "
                        "truncated, or a quote inside the cell must be doubled; if the file's quote marks "
                        "are plain text, set quoting to none"
                    )
                    raise BadRow(file, line + count_lines("".join(checked)), complaint, text[:100_000])
                text += more
            text = "".join([*checked, text])
            yield line, text
            line += count_lines(text)

    def cells(self, text: str, width: int) -> list[pa.Array]:
        """The columns, with a row for each record, blank ones too. Raises `ArrowInvalid` if ragged."""
        if '"' in text and (self.quoting == "backslash" or f'{self.separator} "' in text):
            text = self._quoted_cell.sub(self._as_standard, text)
        delimiter = self.separator if self.separator.isascii() else "\x1f"  # Arrow takes only one byte.
        data, names = text.replace(self.separator, delimiter).encode(), list(map(str, range(width)))
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                quote_char=self.quoting != "none" and '"',
                newlines_in_values=True,
                ignore_empty_lines=False,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
        columns = [column.chunk(0) for column in table.combine_chunks().columns]
        if delimiter == self.separator:
            return columns
        return [pc.replace_substring(column, delimiter, self.separator) for column in columns]

    def _as_standard(self, cell: re.Match[str]) -> str:
        if self.quoting != "backslash" or "\\" not in cell[1]:
            return f'"{cell[1]}"'
        return '"' + re.sub(r'\\([\\"])', r"\1", cell[1]).replace('"', '""') + '"'

    def evened(self, file: Location, line: int, text: str, width: int, fewest: int) -> str:
        """Give every row so many cells. It may lack those after ``fewest``, and have empty ones too many."""
        rows = []
        for record in self.records(text):
            row, found = record.rstrip("\r\n"), self.width(record)
            kept, *surplus = row.rsplit(self.separator, max(0, found - width))
            if (found < fewest and row.replace(self.separator, "").strip()) or "".join(surplus).strip(' "'):
                fix = (
                    "complete or remove the line; if it is the last, the file may be truncated"
                    if found < width
                    else f"quote cells that contain {self.separator!r}, name every column, or set separator"
                )
                if count_lines(row):
                    fix = "a quote joins several lines; if quote marks are plain text, set quoting to none"
                raise BadRow(
                    file, line, f"expected {width} cells but found {found} in {quoted(row)}: {fix}", row
                )
            rows.append(f"{kept}{self.separator * (width - found)}\n")
            line += count_lines(record)
        return "".join(rows)
