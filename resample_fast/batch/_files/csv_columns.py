"""Deciding from every cell of a CSV column what the column holds.

A cell's *shape* is its text with every digit as 1, but for a leading 0. Millions of numbers or dates have a
few dozen shapes, which settle nearly everything. Cells are read again only for what their digits must tell.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from resample_fast.batch._files.cell_formats import (
    DATE_LAYOUTS,
    DAY_FIRST_LAYOUTS,
    MISSING_MARKERS,
    MONTH_FIRST_LAYOUTS,
    CellFormat,
    DateFormat,
    NumberFormat,
    TextFormat,
    filled,
    looks_typed,
    stripped,
)
from resample_fast.batch._files.csv_text import CsvOptions

ColumnUse = Literal["feature", "target", "copied", "categorical", "passthrough"]

# This many different numbers beside at most a few different words make a column numeric, however often
# the words occur: "unknown" in most rows of an income column.
MANY_NUMBERS, FEW_WORDS = 20, 3
OR_LIST_IT = "or list the column as categorical or passthrough"
_MOST_SHAPES, _LONGEST_SHAPE = 5000, 100  # beyond these, it is text
_AS_ONES = bytes.maketrans(b"0123456789", b"1" * 10)
_NUMBERS = [NumberFormat(mark, whole) for whole in (True, False) for mark in ".,"]
_DATES = [DateFormat(layout) for layout in DATE_LAYOUTS]


class UnreadableCellError(Exception):
    """Its arguments are the row, and the cell with the reason and the fix."""


@dataclass(frozen=True)
class CsvColumn:
    """How one column is read and written."""

    cell_format: CellFormat
    missing: str = ""  # how many cells are, in words
    missing_marker: str = ""
    indent: str = ""
    is_bare: bool = False  # Arrow can cast its cells as they are
    code_mark: str = ""  # what shows that its numbers are written as codes

    def parse(self, cells: pa.Array) -> pa.Array:
        return cells.cast(self.cell_format.type) if self.is_bare else self.cell_format.parse(cells)

    def format(self, values: pa.Array) -> pa.Array:
        cells = filled(self.cell_format.format(values.cast(self.cell_format.type)), self.missing_marker)
        return pc.binary_join_element_wise(self.indent, cells, "") if self.indent else cells


def _shapes(cells: pa.Array) -> pa.Array:
    if cells.nbytes > _LONGEST_SHAPE * len(cells):
        cells = pc.utf8_slice_codeunits(cells, 0, _LONGEST_SHAPE)
    offsets = np.frombuffer(cells.buffers()[1], np.int32, len(cells) + 1, 4 * cells.offset)
    text = cells.buffers()[2][offsets[0] : offsets[-1]].to_pybytes() + b"###"
    offsets, letters = offsets - offsets[0], np.frombuffer(text, np.uint8)
    shapes, starts = np.frombuffer(bytearray(text.translate(_AS_ONES)), np.uint8), offsets[:-1]
    for skipped in b" -":
        starts = starts + (letters.take(starts) == skipped)
    shapes[starts[(letters.take(starts) == ord("0")) & (starts < offsets[1:])]] = ord("0")
    return pa.StringArray.from_buffers(len(cells), pa.py_buffer(offsets), pa.py_buffer(shapes))


class ColumnScan:
    """The shapes in one column. ``read`` gives its cells again, a block at a time."""

    def __init__(self, use: ColumnUse, options: CsvOptions, read: Callable[[], Iterable[pa.Array]]) -> None:
        self._use, self._options, self._read = use, options, read
        self._shapes: Counter[str] = Counter()

    def add(self, cells: pa.Array) -> None:
        if len(self._shapes) < _MOST_SHAPES:
            shapes, counts = pc.value_counts(_shapes(cells))[:_MOST_SHAPES].flatten()
            self._shapes.update(dict(zip(shapes.to_pylist(), counts.to_pylist(), strict=True)))

    @cached_property
    def _present(self) -> Counter[str]:
        present: Counter[str] = Counter()
        for shape, count in self._shapes.items():
            if shape.strip() not in MISSING_MARKERS:
                present[shape.strip()] += count
        return present

    @cached_property
    def _numbers(self) -> list[NumberFormat]:
        allowed = (number for number in _NUMBERS if self._options.decimal in (None, number.decimal))
        return [number for number in allowed if all(map(number.pattern.fullmatch, self._present))]

    @property
    def decimal_mark(self) -> str | None:
        """The mark, if this column leaves no doubt about it."""
        marks = {number.decimal for number in self._numbers}
        return marks.pop() if len(marks) == 1 and self._use in ("feature", "copied") else None

    def conclude(self, file_marks: set[str], separator: str) -> CsvColumn:
        """Raises `UnreadableCellError`. `file_marks` are the decimal marks seen in the whole file."""
        if separator == "," and any("." in shape for shape in self._present):
            file_marks = file_marks or {"."}
        try:
            found = self._cell_format(file_marks)
        except UnreadableCellError:
            if self._use == "feature":
                raise
            found = TextFormat()
        # Only plain integers are sure to keep different cells apart, as 1.10 and 1.1 would not be.
        if self._use in ("categorical", "passthrough") and found != NumberFormat(whole=True, plain=True):
            found = TextFormat(verbatim=self._use == "passthrough")
        rows, code_mark = self._shapes.total(), ""
        indent = " " * (2 * sum(count for shape, count in self._shapes.items() if shape[:1] == " ") > rows)
        marker = next((shape.strip() for shape in self._shapes if shape.strip() in MISSING_MARKERS), "")
        missing = f", {rows - self._present.total():,} missing" + (f" ({marker!r})" if marker else "")
        if rows == self._present.total() or len(self._shapes) >= _MOST_SHAPES or found == TextFormat(True):
            missing = ""
        if isinstance(found, NumberFormat) and self._any(r"0\d"):
            code_mark = "leading zeros"
        elif isinstance(found, NumberFormat) and self._any(r"\+\d{7,}$"):
            code_mark = "like a phone number"
        is_bare = self._shapes == self._present and (found == TextFormat() or getattr(found, "plain", False))
        return CsvColumn(
            found, missing, marker, indent, is_bare and len(self._shapes) < _MOST_SHAPES, code_mark
        )

    def _any(self, pattern: str) -> bool:
        return any(re.match(pattern, shape) for shape in self._present)

    def _refuse(self, test: Callable[[pa.Array], pa.Array], complaint: str) -> None:
        """Raise for the first cell, if any, that is present and passes the test."""
        row = 0
        for cells in self._read():
            if (place := pc.index(pc.and_(test(cells), stripped(cells).is_valid()), True).as_py()) >= 0:
                raise UnreadableCellError(row + place, cells[place].as_py().strip(), complaint)
            row += len(cells)

    def _refuse_shapes(self, test: Callable[[str], object], complaint: str) -> None:
        if shapes := [shape for shape in self._shapes if test(shape.strip())]:
            self._refuse(lambda cells: pc.is_in(_shapes(cells), pa.array(shapes)), complaint)

    def _cell_format(self, file_marks: set[str]) -> CellFormat:
        if not self._present:
            return TextFormat()
        if self._numbers:
            return self._number(file_marks)
        typed = sum(count for shape, count in self._present.items() if looks_typed(shape))
        if self._use not in ("feature", "copied") or not (
            2 * typed > self._present.total() or self._hides_numbers()
        ):
            return TextFormat()
        ruled_out = {None: (), True: MONTH_FIRST_LAYOUTS, False: DAY_FIRST_LAYOUTS}[self._options.day_first]
        candidates: list[NumberFormat | DateFormat] = [
            *(number for number in _NUMBERS if self._options.decimal in (None, number.decimal)),
            *(date for date in _DATES if date.date_layout not in ruled_out),
        ]
        fits = {
            one: sum(n for shape, n in self._present.items() if one.pattern.fullmatch(shape))
            for one in candidates
        }
        best = [one for one in candidates if fits[one] == max(fits.values())]
        complaint = (
            "cannot be read, though the column holds numbers or dates: "
            f"write it like 1234.5 or 2024-01-31, leave it empty, {OR_LIST_IT}"
        )
        self._refuse_shapes(lambda shape: not best[0].pattern.fullmatch(shape), complaint)
        return self._date([one for one in best if isinstance(one, DateFormat)], complaint)

    def _hides_numbers(self) -> bool:
        """Whether it has many different numbers, among a few words that are more frequent."""
        words = sum(not looks_typed(shape) for shape in self._present)
        if not 0 < words <= min(FEW_WORDS, len(self._present) - 1):
            return False
        distinct: set[str] = set()
        for cells in self._read():
            distinct.update(stripped(cells).drop_null().unique()[: 10 * MANY_NUMBERS].to_pylist())
        numbers = sum(map(looks_typed, distinct))
        return numbers >= MANY_NUMBERS and len(distinct) - numbers <= FEW_WORDS

    def _number(self, file_marks: set[str]) -> NumberFormat:
        candidates = self._numbers
        if self._any(".*[.,]") and len({number.decimal for number in candidates}) > 1:
            if len(file_marks) != 1:
                complaint = "could have decimals or thousands: set decimal to '.' or ','"
                self._refuse_shapes(re.compile("[.,]").search, complaint)
            candidates = [number for number in candidates if number.decimal in file_marks]
        plain = not self._any(r".*[^-\deE.+]|\+") and (candidates[0].decimal == "." or not self._any(r".*\."))
        number = replace(candidates[0], plain=plain)
        if not number.whole:
            return number
        if self._any(r"(\D*\d){19}"):
            self._refuse(
                lambda cells: pa.array(
                    [not -(2**63) <= int(cell or 0) < 2**63 for cell in number.respelled(cells).to_pylist()]
                ),
                f"exceeds 64-bit integers: end it with .0, {OR_LIST_IT}",
            )
        return replace(number, width=max((len(s) for s in self._present if re.match(r"0\d", s)), default=0))

    def _date(self, layouts: list[DateFormat], complaint: str) -> DateFormat:
        """The layout in which every cell is a real day. It prints as the longest cell is written."""
        longest = layouts[0].pattern.fullmatch(max(self._present, key=len))
        assert longest is not None
        time, zone = longest["time"] or "", longest["zone"] or ""
        clock = ":".join(["%I" if time.endswith("M") else "%H", "%M", "%S"][: time.count(":") + 1])
        time = time and time[0] + clock + ".%f" * ("." in time) + " %p" * time.endswith("M")
        zone = re.sub(r"[-+].*", lambda offset: "+" + re.sub(r"\d", "0", offset[0][1:]), zone)
        padded, found, errors = not self._any(r"(\w+[-/. ])?\d\D"), [], []
        for layout in layouts:
            date = DateFormat(layout.date_layout, time, zone, padded)
            try:
                self._refuse(lambda cells, date=date: date.moments(cells).is_null(), complaint)  # type: ignore[misc]
                found.append(date)
            except UnreadableCellError as error:
                errors.append(error)
        if not found:  # The layout that lasts longest is the column's own.
            raise max(errors, key=lambda error: error.args[0])
        if len(found) > 1 and found[0].date_layout in DAY_FIRST_LAYOUTS:
            self._refuse_shapes(bool, "could start with the day or the month: set day_first to true or false")
        return found[0]

    def fits_in_floats(self, number: NumberFormat) -> bool:
        """Whether float64 holds every digit that a cell has. Those with an exponent were floats before."""
        for cells in self._read() if self._any(r"(\D*\d){16}[^eE]*$") else ():
            texts = number.respelled(cells).drop_null()
            reprinted = texts.cast(pa.float64()).cast(pa.string())
            doubtful = pc.and_(pc.greater(pc.binary_length(texts), 15), pc.not_equal(reprinted, texts))
            for text in texts.filter(doubtful).to_pylist():
                value, decimals = float(text), len(text.partition(".")[2].rstrip("0"))
                as_floats = Decimal(f"{value:.{decimals}f}"), Decimal(repr(value))
                if "e" not in text.lower() and Decimal(text) not in as_floats:
                    return False
        return True
