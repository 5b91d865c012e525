"""Where the table lies in a CSV file: its separator, its header and the lines above it."""

import re
from collections import Counter
from dataclasses import dataclass

from resample_fast.batch._files.cell_formats import MISSING_MARKERS, looks_typed
from resample_fast.batch._files.csv_text import LONGEST_ROW, CsvOptions, Dialect, count_lines, open_text
from resample_fast.batch._files.errors import FileError, quoted
from resample_fast.batch._files.locations import Location
from resample_fast.batch._files.names import folded, require_distinct

PREVIEW_ROWS, PREVIEW_CHARACTERS = 200, 500_000


@dataclass(frozen=True)
class CsvLayout:
    dialect: Dialect
    names: list[str]
    header: list[str] | None  # its cells, of which some may be empty
    title_lines: int
    lines_above: int  # the first row of data


def detect_layout(file: Location, target: str | None, options: CsvOptions) -> CsvLayout | None:
    """None for an empty file."""
    with open_text(file, options.encoding) as stream:
        head = stream.read(PREVIEW_CHARACTERS).removeprefix("\ufeff")
        head += "".join(stream.readline(LONGEST_ROW) for _ in range(3))
    if not head.strip():
        return None
    dialect = Dialect(options.separator or _detect_separator(file, head, target), options.quoting or "double")
    line, records, lines = 0, list[str](), []
    for record in dialect.records(head):
        if len(records) < PREVIEW_ROWS and record.replace(dialect.separator, "").strip('"\r\n\t '):
            # A title may have any quotes. Those in the table are reported when it is read.
            is_sound = dialect.first_bad_quote(record) is None
            records.append(record if is_sound else re.sub('["\r\n]', "", record) + "\n")
            lines.append((line, line + count_lines(record)))
        line += count_lines(record)
    if not records:
        return None
    widths = [dialect.width(record) for record in records]
    width = Counter(widths).most_common(1)[0][0]
    columns = dialect.cells(dialect.evened(file, 1, "".join(records), max(widths), 0), max(widths))
    rows = [[cell.strip() for cell in row] for row in zip(*(c.to_pylist() for c in columns), strict=True)]

    start, has_header = _find_start(rows, widths, width, target, options.header)
    header = rows[start] if has_header else None
    while header and not header[-1]:
        header.pop()
    names = [name or _default_name(place) for place, name in enumerate(header or [""] * width)]
    require_distinct(names, file)
    above = lines[start][0]
    return CsvLayout(
        dialect, names, header, above if start else 0, max(above + 1, lines[start][1]) if header else above
    )


def _detect_separator(file: Location, head: str, target: str | None) -> str:
    """The one that sets the target's name apart, or else gives the most rows one width."""
    if file.suffix == ".tsv":
        return "\t"
    lines = [line for line in re.split("[\r\n]", head) if line.strip()][:PREVIEW_ROWS]
    unquoted = [line for line in re.split("[\r\n]", re.sub('"[^"]*"', "x", head)) if line.strip()]
    scores = {}
    for separator in ",;\t|":
        count, rows = Counter(line.count(separator) for line in unquoted[:PREVIEW_ROWS]).most_common(1)[0]
        cells = (cell.strip(' "') for line in lines for cell in line.split(separator))
        if count:
            scores[separator] = (target is not None and folded(target) in map(folded, cells), rows)
    best = [separator for separator, score in scores.items() if score == max(scores.values())]
    if not best:
        raise FileError(f"{file}: {quoted(lines[0])} reads as a single column: set separator")
    if len(best) > 1:  # Decimal commas split 1,5;2,5 as evenly as the semicolon does.
        raise FileError(f"{file}: the separator could be {' or '.join(map(repr, best))}: set separator")
    return best[0]


def _find_start(
    rows: list[list[str]], widths: list[int], width: int, target: str | None, header: bool | None
) -> tuple[int, bool]:
    """The table's first row, and whether it is a header. Titles fill at most half of a row."""
    filled = [sum(map(bool, row)) for row in rows]
    full_rows = [place for place, count in enumerate(filled) if 2 * count > max(filled)]
    first = full_rows[0]
    if header is None and target is not None and folded(target) in map(_default_name, range(width)):
        header = folded(target) in map(folded, rows[first]) or _is_header(rows[first:], assume=False)

    if header is not False:
        if target is not None and not looks_typed(target):
            for place in full_rows:
                if folded(target) in map(folded, rows[place]):
                    others = [rows[other] for other in full_rows if other != place]
                    if header or not _is_value(target, rows[place], others, is_first=place == first):
                        return place, True
                    break
        if header or _is_header(rows[first:], assume=True):
            return first, True
    # Without a header, a sparse row of the table's width is data.
    return min(first, widths.index(width)), False


def _is_value(target: str, row: list[str], others: list[list[str]], *, is_first: bool) -> bool:
    """Whether `row` is data, and holds `target` only because a label was typed in place of a name."""
    if _is_header([row, *others], assume=True):
        return False
    # A first row needs more evidence: years can be names, and a column can be named after its class.
    recurs = any(folded(target) in map(folded, other) for other in others if other != row)
    return not is_first or (recurs and any(map(looks_typed, row)))


def _is_header(rows: list[list[str]], *, assume: bool) -> bool:
    """Whether the first row names the columns."""
    first, *body = rows
    if first[:3] == ["0", "1", "2"] and first[:-1] == [str(place) for place in range(len(first) - 1)]:
        return True  # As pandas names the columns of an array.
    like_data, body = False, [row for row in body if row != first]
    for place, top in enumerate(first):
        below = [row[place] for row in body if row[place] not in MISSING_MARKERS]
        if top in MISSING_MARKERS or not below:
            continue
        if not looks_typed(top) and 2 * sum(map(looks_typed, below)) > len(below):
            return True
        like_data |= looks_typed(top) or top in below
    return assume and not like_data


def _default_name(place: int) -> str:
    return f"column{place + 1}"
