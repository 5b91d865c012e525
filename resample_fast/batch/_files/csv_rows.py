"""The rows of one CSV file, without those that are no data: blank ones, and its header again."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from resample_fast._core.types import Array
from resample_fast.batch._files import sizes
from resample_fast.batch._files.csv_layout import CsvLayout
from resample_fast.batch._files.csv_text import BadRow, CsvOptions, count_lines, open_text
from resample_fast.batch._files.errors import quoted
from resample_fast.batch._files.locations import Location

_CHARACTERS_PER_COLUMN = 1000  # Each column of a block costs about as much time as this many characters.


class CsvRows:
    """Yields the columns of each block, and the line of each of its rows."""

    def __init__(self, file: Location, layout: CsvLayout, options: CsvOptions) -> None:
        self._file, self._layout, self._options = file, layout, options
        self.repeated_headers = self._cells_of_many_lines = self._joined_rows = 0
        self._first_joined = (0, "")

    def __iter__(self) -> Iterator[tuple[list[pa.Array], Array]]:
        file, layout, dialect, width = self._file, self._layout, self._layout.dialect, len(self._layout.names)
        size = min(max(sizes.BATCH_BYTES // 4, _CHARACTERS_PER_COLUMN * width), sizes.BATCH_BYTES)
        with open_text(file, self._options.encoding) as stream:
            for _ in range(layout.lines_above):
                stream.readline()
            for line, text in dialect.blocks(file, stream, layout.lines_above + 1, size):
                try:
                    columns = dialect.cells(text, width)
                except pa.ArrowInvalid:
                    columns = dialect.cells(dialect.evened(file, line, text, width, width), width)
                lines = line + np.arange(len(columns[0]))
                if '"' in text and count_lines(text.rstrip("\r\n")) >= len(lines):
                    lines = self._with_cells_of_many_lines(columns, lines)
                is_header = _rows_equal_to(layout.header, columns) if layout.header else np.zeros(1, bool)
                self.repeated_headers += int(is_header.sum())
                is_data = ~(is_header | _rows_equal_to([""] * width, columns))
                if is_data.any():
                    yield (columns if is_data.all() else [c.filter(is_data) for c in columns]), lines[is_data]
        if self._options.quoting is None and 2 * self._joined_rows > self._cells_of_many_lines:
            complaint = (
                f"two quote marks join whole rows into one cell, {quoted(self._first_joined[1])}: set "
                "quoting to none if the file's quote marks are plain text, or to double if that cell is meant"
            )
            raise BadRow(file, self._first_joined[0], complaint, "")

    def _with_cells_of_many_lines(self, columns: list[pa.Array], lines: Array) -> Array:
        """The rows' true lines. It counts the cells that are whole rows if their quotes are plain text."""
        breaks = [pc.count_substring_regex(column, r"\r\n?|\n").to_numpy() for column in columns]
        in_row = np.sum(breaks, axis=0)
        lines, separator = lines + np.cumsum(in_row) - in_row, self._layout.dialect.separator
        for place, (column, own) in enumerate(zip(columns, breaks, strict=True)):
            rows = np.flatnonzero(own)
            self._cells_of_many_lines += len(rows)
            for row, cell in zip(rows, column.take(rows).to_pylist(), strict=True):
                first, *middle, last = (
                    part.count(separator) for part in cell.splitlines() + [""] * (cell[-1] in "\r\n")
                )
                in_a_row = len(columns) - 1
                if place + first == in_a_row and last == place and set(middle) <= {0, in_a_row}:
                    self._joined_rows += 1
                    self._first_joined = self._first_joined if self._first_joined[0] else (lines[row], cell)
        return lines


def _rows_equal_to(cells: list[str], columns: list[pa.Array]) -> Array:
    equal = np.ones(len(columns[0]), bool)
    for cell, column in zip(cells, columns, strict=True):
        equal &= pc.equal(pc.utf8_trim(column, " \t\ufeff"), cell).to_numpy(zero_copy_only=False)
        if not equal.any():
            break
    return equal
