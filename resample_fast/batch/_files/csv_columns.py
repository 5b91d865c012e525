"""Deciding from every cell of a CSV column what the column holds."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from resample_fast.batch._files.cell_formats import (
    DATE_LAYOUTS,
    DAY_FIRST_LAYOUTS,
    MONTH_FIRST_LAYOUTS,
    TIME_LAYOUTS,
    CellFormat,
    DateFormat,
    NumberFormat,
    TextFormat,
    looks_typed,
    stripped,
)
from resample_fast.batch._files.csv_layout import CsvOptions

ColumnUse = Literal["feature", "target", "categorical", "passthrough"]

# This many different numbers beside at most a few different words make a column numeric, however often
# the words occur: "unknown" in most rows of an income column.
MANY_NUMBERS = 20
FEW_WORDS = 3
OR_LIST_IT = "or list the column as categorical or passthrough"


class Cell(NamedTuple):
    row: int
    text: str


class UnreadableCellError(Exception):
    """A cell that stops the reading, with the reason and the fix."""

    def __init__(self, cell: Cell, complaint: str) -> None:
        self.cell = cell
        self.complaint = complaint


@dataclass(frozen=True)
class CsvColumn:
    """How one column is read and written."""

    cell_format: CellFormat
    missing_count: int
    missing_marker: str
    indent: str

    def __str__(self) -> str:
        marker = f" ({self.missing_marker!r})" if self.missing_marker else ""
        return f"{self.cell_format}" + (
            f", {self.missing_count:,} missing{marker}" if self.missing_count else ""
        )

    def format(self, values: pa.Array) -> pa.Array:
        cells = self.cell_format.format(values.cast(self.cell_format.type)).fill_null(self.missing_marker)
        return pc.binary_join_element_wise(self.indent, cells, "") if self.indent else cells


class ColumnScan:
    """Evidence on one column, gathered batch by batch in constant memory."""

    def __init__(self, role: ColumnUse, options: CsvOptions) -> None:
        self._role = role
        self._rows = self._present = self._typed_count = self._indented = 0
        self._marker: str | None = None
        self._first_cell = Cell(0, "")
        self._typed_examples: set[str] = set()
        self._word_examples: set[str] = set()

        # Each format is a candidate until a cell does not fit it.
        marks = options.decimal or ".,"
        self._numbers = [NumberFormat(mark, whole) for whole in (True, False) for mark in marks]
        ruled_out = {None: (), True: MONTH_FIRST_LAYOUTS, False: DAY_FIRST_LAYOUTS}[options.day_first]
        self._date_formats = [
            DateFormat(layout, zone=zone)
            for layout in DATE_LAYOUTS
            if layout not in ruled_out
            for zone in ("", "Z")
        ]
        if role != "feature":
            self._date_formats = []
        self._last_misfit = Cell(0, "")

        self._plain = True
        self._width = 0
        self._marked_cell: Cell | None = None
        self._oversized_cell: Cell | None = None
        self._longest_date = ""
        self._padded_dates = True

    def add(self, cells: pa.Array) -> None:
        clean = stripped(cells)
        present = clean.drop_null()
        self._indented += pc.starts_with(cells, " ").true_count
        if self._marker is None and clean.null_count:
            self._marker = cells.filter(clean.is_null())[0].as_py().strip()
        if len(present):
            if not self._present:
                self._first_cell = self._first(clean, clean.is_valid())
            self._narrow(clean, present)
            self._count(present)
        self._rows += len(cells)
        self._present += len(present)

    @property
    def decimal_mark(self) -> str | None:
        """The mark, if this column leaves no doubt about it."""
        marks = {number.decimal for number in self._numbers}
        return marks.pop() if len(marks) == 1 and self._role == "feature" else None

    def conclude(self, file_marks: set[str], separator: str) -> CsvColumn:
        """Raises `UnreadableCellError`. `file_marks` are the decimal marks seen in the whole file."""
        if separator == "," and self._marked_cell and "." in self._marked_cell.text:
            file_marks = file_marks or {"."}
        try:
            cell_format = self._cell_format(file_marks)
        except UnreadableCellError:
            if self._role == "feature":
                raise
            cell_format = TextFormat()
        if self._role in ("categorical", "passthrough") and not _keeps_spelling(cell_format):
            cell_format = TextFormat(verbatim=self._role == "passthrough")
        if cell_format == TextFormat(verbatim=True):
            return CsvColumn(cell_format, 0, "", "")
        indent = " " if 2 * self._indented > self._rows else ""
        return CsvColumn(cell_format, self._rows - self._present, self._marker or "", indent)

    def _narrow(self, clean: pa.Array, present: pa.Array) -> None:
        # Arrow's own parsers clear the usual batch several times faster than the patterns would.
        digits_only = bool(self._numbers) and _all(pc.ascii_is_decimal(pc.ascii_ltrim(present, "-")))
        floats = NumberFormat() in self._numbers or digits_only
        plain = floats and _casts(present, pa.float64())
        if not (plain and digits_only):
            self._numbers = [
                n for n in self._numbers if (plain and n == NumberFormat()) or self._fits(n, clean)
            ]
        self._date_formats = [
            date_format for date_format in self._date_formats if not plain and self._fits(date_format, clean)
        ]

        if self._numbers:
            self._plain &= plain
            self._note_numbers(clean, digits_only)
        if self._date_formats:
            lengths = pc.binary_length(present)
            longest = present[pc.index(lengths, pc.max(lengths)).as_py()].as_py()
            self._longest_date = max(self._longest_date, longest, key=len)
            self._padded_dates &= not _any(pc.match_substring_regex(present, r"^(\w+[-/. ])?\d\D"))

    def _note_numbers(self, clean: pa.Array, digits_only: bool) -> None:
        if not digits_only and self._marked_cell is None:
            marked = pc.match_substring_regex(clean, "[.,]")
            self._marked_cell = self._first(clean, marked) if _any(marked) else None
        if not self._numbers[0].whole:
            return
        self._plain &= digits_only
        lengths = pc.binary_length(clean)
        padded = pc.and_(pc.starts_with(clean, "0"), pc.greater(lengths, 1))
        self._width = max(self._width, pc.max(lengths.filter(padded)).as_py() or 0)
        if self._oversized_cell is None and pc.max(lengths).as_py() > 18:
            try:
                self._numbers[0].parse(clean)
            except pa.ArrowInvalid:
                sizes = pc.abs(replace(self._numbers[0], whole=False).parse(clean))
                self._oversized_cell = self._first(clean, pc.equal(sizes, pc.max(sizes)))

    def _count(self, present: pa.Array) -> None:
        if self._numbers or self._date_formats:
            typed, words = present, present[:0]
        else:
            is_typed = looks_typed(present)
            typed, words = present.filter(is_typed), present.filter(pc.invert(is_typed))
        self._typed_count += len(typed)
        for examples, cells in ((self._typed_examples, typed), (self._word_examples, words)):
            if len(examples) < MANY_NUMBERS:
                examples.update(cells.unique()[:MANY_NUMBERS].to_pylist())

    def _fits(self, cell_format: NumberFormat | DateFormat, clean: pa.Array) -> bool:
        misfits = pc.invert(cell_format.fits(clean))
        if not _any(misfits):
            return True
        # The format that lasts longest is the column's own, so its misfit is the cell to report.
        self._last_misfit = max(self._last_misfit, self._first(clean, misfits))
        return False

    def _first(self, clean: pa.Array, mask: pa.Array) -> Cell:
        place = pc.index(mask, True).as_py()
        return Cell(self._rows + place, clean[place].as_py())

    def _cell_format(self, file_marks: set[str]) -> CellFormat:
        if not self._present:
            return TextFormat()
        if self._numbers:
            return self._number(file_marks)
        if self._date_formats:
            return self._date_format()
        few_words = len(self._typed_examples) >= MANY_NUMBERS and len(self._word_examples) <= FEW_WORDS
        if few_words or 2 * self._typed_count > self._present:
            raise UnreadableCellError(
                self._last_misfit,
                "cannot be read, though the column holds numbers or dates: "
                f"write it like 1234.5 or 2024-01-31, leave it empty, {OR_LIST_IT}",
            )
        return TextFormat()

    def _number(self, file_marks: set[str]) -> NumberFormat:
        candidates = self._numbers
        if self._marked_cell and len({number.decimal for number in candidates}) > 1:
            if len(file_marks) != 1:
                raise UnreadableCellError(
                    self._marked_cell, "could have decimals or thousands: set decimal to '.' or ','"
                )
            candidates = [number for number in candidates if number.decimal in file_marks]
        number = candidates[0]
        if number.whole and self._oversized_cell:
            raise UnreadableCellError(
                self._oversized_cell, f"exceeds 64-bit integers: end it with .0, {OR_LIST_IT}"
            )
        plain = self._plain and (number.decimal == "." or not self._marked_cell)
        return replace(number, plain=plain, width=self._width if number.whole else 0)

    def _date_format(self) -> DateFormat:
        date_format = self._date_formats[0]
        if date_format.date_layout in DAY_FIRST_LAYOUTS and len(self._date_formats) > 1:
            raise UnreadableCellError(
                self._first_cell, "could start with the day or the month: set day_first to true or false"
            )
        longest = pa.array([self._longest_date])
        time_layout = next(layout for layout in TIME_LAYOUTS if _all(date_format.fits(longest, (layout,))))
        zone = date_format.zone and ("Z" if self._longest_date.endswith("Z") else "+00:00")
        return DateFormat(date_format.date_layout, time_layout, zone, self._padded_dates)


def _keeps_spelling(cell_format: CellFormat) -> bool:
    """Whether different cells are sure to get different values, which 1.10 and 1.1 would not."""
    return (
        isinstance(cell_format, NumberFormat)
        and cell_format.whole
        and cell_format.plain
        and not cell_format.width
    )


def _casts(cells: pa.Array, type: pa.DataType) -> bool:
    try:
        cells[:16].cast(type)  # A failing cast is slow, so let it fail on a few cells.
        cells.cast(type)
    except pa.ArrowInvalid:
        return False
    return True


def _any(mask: pa.Array) -> bool:
    return mask.true_count > 0


def _all(mask: pa.Array) -> bool:
    return mask.false_count == 0
