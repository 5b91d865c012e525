"""The ways in which a CSV spells numbers, dates and text: each can parse cells and print values."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from resample_fast.batch._files.database import evaluate

MISSING_MARKERS = frozenset(
    ["", "?", "NA", "N/A", "n/a", "na", "#N/A", "<NA>", "NaN", "nan", "NaT", "NULL", "null", r"\N"]
)

# Wider than what can be parsed, so that "$5" is refused, not taken for a category.
_DIGITS = r"(\d+([.,'\u2019\s]\d{2,3})*([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?"
_SIGN, _MONEY, _LETTER = r"[-+\u2212]?", r"[$\xa2-\xa5\u0e3f\u20a0-\u20cf]", r"[^\W\d_]"
_UNIT = rf"(\s?(%|{_MONEY})|\s({_LETTER}|[°/]){{1,4}}|[kcm]?[gm]|m?s|[KM]|°[CF]?)"
_NUMBER_OR_DATE = re.compile(
    rf"\(?{_SIGN}({_MONEY}\s?{_SIGN})?{_DIGITS}{_UNIT}?[-)]?"
    r"|(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/]\d\d?[-/]\d\d(\d\d)?|\d\d?\.\d\d?\.\d{4}"
    rf"|\d\d?\.?[- ]{_LETTER}{{3,9}}[- ]\d\d(\d\d)?|{_LETTER}{{3,9}} \d\d?, \d{{4}})([T ]\d\d?:.*)?"
)

_ISO = "%Y-%m-%d"
DAY_FIRST_LAYOUTS = ("%d/%m/%Y", "%d-%m-%Y")
MONTH_FIRST_LAYOUTS = ("%m/%d/%Y", "%m-%d-%Y")
DATE_LAYOUTS = (
    *(_ISO, "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", *DAY_FIRST_LAYOUTS, *MONTH_FIRST_LAYOUTS),
    *("%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%d %B %Y", "%B %d, %Y"),
)
TIME_LAYOUTS = (
    "",
    *(join + clock for clock in ("%H:%M:%S", "%H:%M:%S.%f", "%H:%M") for join in " T"),
    *(" %I:%M:%S %p", " %I:%M %p"),
)


def looks_typed(cell: str) -> bool:
    """Whether a person would call it a number or a date."""
    return _NUMBER_OR_DATE.fullmatch(cell) is not None


def filled(cells: pa.Array, marker: str) -> pa.Array:
    """Arrow's own is slow even without a null, and a wide table calls it often."""
    return cells.fill_null(marker) if cells.null_count else cells


def stripped(cells: pa.Array) -> pa.Array:
    """Cells without the spaces around them, and null where they mark a missing value."""
    cells = pc.utf8_trim_whitespace(cells)
    missing = pc.is_in(cells, pa.array(list(MISSING_MARKERS)))
    return pc.if_else(missing, None, cells) if pc.any(missing).as_py() else cells


@dataclass(frozen=True)
class TextFormat:
    verbatim: bool = False  # only an empty cell is missing

    type = pa.string()

    def __str__(self) -> str:
        return "text"

    def parse(self, cells: pa.Array) -> pa.Array:
        if not self.verbatim:
            return stripped(cells)
        cells = pc.utf8_trim_whitespace(cells)
        return pc.if_else(pc.equal(cells, ""), None, cells)

    def format(self, values: pa.Array) -> pa.Array:
        return values


@dataclass(frozen=True)
class NumberFormat:
    decimal: str = "."
    whole: bool = False
    plain: bool = False  # no cell needs respelling before Arrow parses it
    width: int = 0  # the digits that leading zeros fill

    @property
    def type(self) -> pa.DataType:
        return pa.int64() if self.whole else pa.float64()

    @property
    def _thousands(self) -> str:
        return f"[{',' if self.decimal == '.' else '.'}'\u2019 \xa0\u2009\u202f]"

    def __str__(self) -> str:
        if self.whole:
            return "integers with leading zeros" if self.width else "integers"
        return "numbers with a decimal comma" if self.decimal == "," else "numbers"

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        digits, mark = rf"(\d+|[1-9]\d{{0,2}}({self._thousands}\d{{3}})+)", f"[{self.decimal}]"
        real = rf"({digits}({mark}\d*)?|{mark}\d+)([eE][-+]?\d+)?|(?i:inf|infinity|nan)"
        return re.compile(f"{_SIGN}({digits if self.whole else real})", re.ASCII)

    def respelled(self, cells: pa.Array) -> pa.Array:
        cells = stripped(cells)
        if self.plain:
            return cells
        cells = pc.replace_substring_regex(cells, rf"^\+|{self._thousands}", "")
        return pc.replace_substring(pc.replace_substring(cells, "\N{MINUS SIGN}", "-"), ",", ".")

    def parse(self, cells: pa.Array) -> pa.Array:
        return self.respelled(cells).cast(self.type)

    def format(self, values: pa.Array) -> pa.Array:
        cells = values.cast(pa.string())
        if self.width:
            return pc.if_else(pc.less(values, 0), cells, pc.utf8_lpad(cells, self.width, "0"))
        return cells if self.decimal == "." else pc.replace_substring(cells, ".", self.decimal)


@dataclass(frozen=True)
class DateFormat:
    """Dates, or with a time layout timestamps. Arrow is strict only on ISO's, so DuckDB reads the rest."""

    date_layout: str
    # For printing. Parsing takes any time layout, since writers leave out a time or fraction of zero.
    time_layout: str = ""
    zone: str = ""  # how the file would write UTC, if its times have a zone
    padded: bool = True

    @property
    def type(self) -> pa.DataType:
        return pa.timestamp("us", "UTC" if self.zone else None) if self.time_layout else pa.date32()

    def __str__(self) -> str:
        example = self.format(pa.array([1_706_708_700_000_000], pa.timestamp("us")))[0]
        return f"{'timestamps' if self.time_layout else 'dates'} like {example}"

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Checked first, since strptime alone would read 01/02/24 as a day of the year 24."""
        date = re.sub("%[dm]", r"\\d\\d?", re.sub("%[bB]", "[A-Za-z]+", re.escape(self.date_layout)))
        return re.compile(
            date.replace("%Y", r"\d{4}") + r"(?P<time>[T ]\d\d?:.*?)?(?P<zone> ?(Z|UTC|[-+][\d:]+))?"
        )

    def moments(self, cells: pa.Array) -> pa.Array:
        """In microseconds, or null for a cell that is missing or no date."""
        cells = stripped(cells)
        if self.date_layout == _ISO:
            with suppress(pa.ArrowInvalid):
                return cells.cast(pa.timestamp("us", "UTC" if self.zone else None)).cast(pa.int64())
        layouts = [self.date_layout + time + ("%z" if self.zone else "") for time in TIME_LAYOUTS]
        distinct = cells.unique()
        # pandas, Arrow and .NET pad a fraction to more digits than DuckDB takes.
        texts = pc.replace_substring_regex(distinct, r"(:\d\d\.\d{6})0+(\D|$)", r"\1\2")
        if self.zone:
            texts = pc.replace_substring_regex(
                pc.replace_substring_regex(texts, "(Z|UTC)$", "+00"), " ([-+])", r"\1"
            )
        return evaluate("epoch_us(try_strptime(x, ?))", texts, layouts).take(pc.index_in(cells, distinct))

    def parse(self, cells: pa.Array) -> pa.Array:
        return self.moments(cells).cast(pa.timestamp("us")).cast(self.type)

    def format(self, values: pa.Array) -> pa.Array:
        date = self.date_layout if self.padded else re.sub("%([dm])", r"%-\1", self.date_layout)
        layout = date + self.time_layout + self.zone
        return evaluate("strftime(x, ?)", values.cast(pa.timestamp("us")), layout)


CellFormat = TextFormat | NumberFormat | DateFormat
