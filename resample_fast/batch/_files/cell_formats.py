"""The ways in which a CSV spells numbers, dates and text: each can parse cells and print values."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from secrets import token_hex
from tempfile import gettempdir

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

MISSING_MARKERS = (
    "",
    "?",
    "NA",
    "N/A",
    "n/a",
    "na",
    "#N/A",
    "<NA>",
    "NaN",
    "nan",
    "NaT",
    "NULL",
    "null",
    r"\N",
)

# In RE2's syntax. Wider than what can be parsed, so that "$5" is refused, not taken for a category.
_DIGITS = r"(\p{Nd}+([.,'\x{2019}\pZ]\p{Nd}{2,3})*([.,]\p{Nd}*)?|[.,]\p{Nd}+)([eE][-+]?\d+)?"
_UNIT = r"(\pZ?[%\p{Sc}]|\pZ[\pL°/]{1,4}|[kcm]?[gm]|m?s|[KM]|°[CF]?)"
_SIGN = r"[-+\x{2212}]?"
NUMBER_LIKE = rf"^\(?{_SIGN}(\p{{Sc}}\pZ?{_SIGN})?{_DIGITS}{_UNIT}?[-)]?$"
DATE_LIKE = (
    r"^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/]\d\d?[-/]\d\d(\d\d)?|\d\d?\.\d\d?\.\d{4}"
    r"|\d\d?\.?[- ]\pL{3,9}[- ]\d\d(\d\d)?|\pL{3,9} \d\d?, \d{4})([T ]\d\d?:.*)?$"
)

DAY_FIRST_LAYOUTS = ("%d/%m/%Y", "%d-%m-%Y")
MONTH_FIRST_LAYOUTS = ("%m/%d/%Y", "%m-%d-%Y")
DATE_LAYOUTS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", *DAY_FIRST_LAYOUTS, *MONTH_FIRST_LAYOUTS),
    *("%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%d %B %Y", "%B %d, %Y"),
)
TIME_LAYOUTS = (
    "",
    *(join + clock for clock in ("%H:%M:%S", "%H:%M:%S.%f", "%H:%M") for join in " T"),
    *(" %I:%M:%S %p", " %I:%M %p"),
)


def looks_typed(cells: pa.Array) -> pa.Array:
    """Which cells a person would call a number or a date."""
    return pc.match_substring_regex(cells, f"{NUMBER_LIKE}|{DATE_LIKE}")


def stripped(cells: pa.Array) -> pa.Array:
    """Cells without the spaces around them, and null where they mark a missing value."""
    cells = pc.utf8_trim_whitespace(cells)
    missing = pc.is_in(cells, pa.array(MISSING_MARKERS))
    return pc.if_else(missing, None, cells) if pc.any(missing).as_py() else cells


@dataclass(frozen=True)
class TextFormat:
    verbatim: bool = False

    type = pa.string()

    def __str__(self) -> str:
        return "text"

    def parse(self, cells: pa.Array) -> pa.Array:
        return pc.if_else(pc.equal(cells, ""), None, cells) if self.verbatim else stripped(cells)

    def format(self, values: pa.Array) -> pa.Array:
        return values


@dataclass(frozen=True)
class NumberFormat:
    decimal: str = "."
    whole: bool = False
    # No cell needs respelling before Arrow parses it.
    plain: bool = False
    # The digits that leading zeros fill, or 0.
    width: int = 0

    @property
    def type(self) -> pa.DataType:
        return pa.int64() if self.whole else pa.float64()

    @property
    def _thousands(self) -> str:
        return rf"[{',' if self.decimal == '.' else '.'}'\x{{2019}}\pZ]"

    def __str__(self) -> str:
        if self.whole:
            return "integers with leading zeros" if self.width else "integers"
        return "numbers with a decimal comma" if self.decimal == "," else "numbers"

    def fits(self, present: pa.Array) -> pa.Array:
        digits = rf"(\d+|[1-9]\d{{0,2}}({self._thousands}\d{{3}})+)"
        mark = f"[{self.decimal}]"
        real = rf"({digits}({mark}\d*)?|{mark}\d+)([eE][-+]?\d+)?|(?i:inf|infinity|nan)"
        return pc.match_substring_regex(present, f"^{_SIGN}({digits if self.whole else real})$")

    def parse(self, cells: pa.Array) -> pa.Array:
        cells = stripped(cells)
        if not self.plain:
            cells = pc.replace_substring_regex(cells, rf"^\+|{self._thousands}", "")
            cells = pc.replace_substring(pc.replace_substring(cells, "\N{MINUS SIGN}", "-"), ",", ".")
        return cells.cast(self.type)

    def format(self, values: pa.Array) -> pa.Array:
        cells = values.cast(pa.string())
        if self.width:
            return pc.if_else(pc.less(values, 0), cells, pc.utf8_lpad(cells, self.width, "0"))
        return cells if self.decimal == "." else pc.replace_substring(cells, ".", self.decimal)


@dataclass(frozen=True)
class DateFormat:
    """Dates, or with a time layout timestamps. DuckDB does the work: Arrow takes 31 February for a date."""

    date_layout: str
    # For printing. Parsing takes any time layout, since writers leave out a time or fraction of zero.
    time_layout: str = ""
    # How the file would write UTC, or "" if its times have no zone.
    zone: str = ""
    padded: bool = True

    @property
    def type(self) -> pa.DataType:
        return pa.timestamp("us", "UTC" if self.zone else None) if self.time_layout else pa.date32()

    def __str__(self) -> str:
        example = self.format(pa.array([1_706_708_700_000_000], pa.timestamp("us")))[0]
        return f"{'timestamps' if self.time_layout else 'dates'} like {example}"

    def fits(self, present: pa.Array, time_layouts: tuple[str, ...] = TIME_LAYOUTS) -> pa.Array:
        # strptime alone would read 01/02/24 as a day of the year 24.
        date = re.sub("%[dm]", r"\\d\\d?", re.sub("%[bB]", r"\\pL+", self.date_layout)).replace(
            "%Y", r"\d{4}"
        )
        shaped = pc.match_substring_regex(present, f"^{date}($|[T ])")
        if not pc.any(shaped).as_py():
            return shaped
        return pc.and_(shaped, self._microseconds(present, time_layouts).is_valid())

    def parse(self, cells: pa.Array) -> pa.Array:
        return self._microseconds(stripped(cells), TIME_LAYOUTS).cast(pa.timestamp("us")).cast(self.type)

    def format(self, values: pa.Array) -> pa.Array:
        date = self.date_layout if self.padded else re.sub("%([dm])", r"%-\1", self.date_layout)
        return _evaluate(
            "strftime(x, ?)", values.cast(pa.timestamp("us")), date + self.time_layout + self.zone
        )

    def _microseconds(self, cells: pa.Array, time_layouts: tuple[str, ...]) -> pa.Array:
        layouts = [self.date_layout + time + ("%z" if self.zone else "") for time in time_layouts]
        # pandas, Arrow and .NET pad a fraction to more digits than DuckDB takes.
        cells = pc.replace_substring_regex(cells, r"(:\d\d\.\d{6})0+(\D|$)", r"\1\2")
        if self.zone:
            cells = pc.replace_substring(cells, "Z", "+00")
        return _evaluate("epoch_us(try_strptime(x, ?))", cells, layouts)


CellFormat = TextFormat | NumberFormat | DateFormat


def connect() -> duckdb.DuckDBPyConnection:
    """A DuckDB that stays small, downloads nothing, and leaves the working folder alone if it spills."""
    return duckdb.connect(
        config={
            "threads": 1,
            "memory_limit": "128MB",
            "temp_directory": str(Path(gettempdir(), f"resample-fast-{token_hex(8)}")),
            "autoinstall_known_extensions": False,
        }
    )


_shared_database = cache(connect)


def _evaluate(expression: str, x: pa.Array, layout: str | list[str]) -> pa.Array:
    with _shared_database().cursor() as cursor:
        cursor.register("cells", pa.table({"x": x}))
        result = cursor.sql(f"SELECT {expression} FROM cells", params=[layout]).to_arrow_table()
        return result.column(0).combine_chunks()
