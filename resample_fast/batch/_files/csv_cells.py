"""Streaming the cells of a CSV as text, through DuckDB."""

import glob
from collections.abc import Iterator
from itertools import islice

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from resample_fast.batch._files.cell_formats import connect
from resample_fast.batch._files.csv_layout import MAX_LINE_BYTES, CsvLayout
from resample_fast.batch._files.errors import FileError, first_line, quoted
from resample_fast.batch._files.names import is_gzip


class MalformedRows(FileError):
    """DuckDB met rows that it cannot split as the layout says. `check_rows` finds the line."""


def read_cells(layout: CsvLayout, batch_rows: int, *, lenient: bool) -> Iterator[pa.RecordBatch]:
    """Every row that is not blank.

    Lines of spaces, trailing separators and mixed line ends need `lenient`. It is safe only after
    `check_rows`, because it also lets a misplaced quote swallow text without an error.
    """
    width = len(layout.names)
    try:
        with connect() as database:
            for batch in _relation(database, layout, lenient).to_arrow_reader(batch_rows):
                columns = _without_blank_rows(batch).columns
                if columns[width - 1].null_count or (lenient and _filled(columns[width]).true_count):
                    raise MalformedRows(f"{layout.file.path} has a row with too few or too many cells")
                if len(columns[0]):
                    yield pa.RecordBatch.from_arrays(columns[:width], layout.names)
    except (duckdb.Error, pa.ArrowInvalid, OSError) as error:
        raise MalformedRows(f"{layout.file.path} cannot be read as CSV: {first_line(error)}") from error


def check_against_python(layout: CsvLayout, *, lenient: bool) -> None:
    """Raise where DuckDB reads other text than Python does.

    Odd quotes or line ends in a title make it start at the wrong row. If `lenient`, it also drops the
    character after a stray carriage return, so then every row is compared, not only the first.
    """
    batches = read_cells(layout, 2048, lenient=lenient)
    texts = (text for b in batches for text in pc.binary_join_element_wise(*b.columns, "").to_pylist())
    for record in islice(layout.data_records(), None if lenient else 1):
        # The two differ in the spaces and line ends that they keep.
        if "".join(next(texts, "").split()) != "".join("".join(record.cells).split()):
            raise MalformedRows(
                f"{layout.file.path}: a quote or a line end at or above line {record.line} is out of place: "
                "save the file with one kind of line end and nothing above the table"
            )


def check_rows(layout: CsvLayout) -> None:
    """Raise for the first line that is ragged, badly quoted, badly encoded or cut short."""
    width, path, separator = len(layout.names), layout.file.path, layout.file.separator
    for line, _, cells in layout.data_records(strict=True):
        if len(cells) < width or any(map(str.strip, cells[width:])):
            fix = (
                "complete or remove the line; if it is the last, the file may be truncated"
                if len(cells) < width
                else f"quote cells that contain {separator!r}, name every column, or set separator"
            )
            text = quoted(separator.join(cells))
            raise FileError(
                f"{path}, line {line}: expected {width} cells but found {len(cells)} in {text}: {fix}"
            )


def _relation(
    database: duckdb.DuckDBPyConnection, layout: CsvLayout, lenient: bool
) -> duckdb.DuckDBPyRelation:
    options = {
        "path": glob.escape(str(layout.file.path.absolute())),
        "encoding": layout.file.encoding,
        "compression": "gzip" if is_gzip(layout.file.path) else "none",
        "hive_partitioning": False,
        "auto_detect": False,
        "delim": layout.file.separator,
        "quote": '"',
        "escape": '"',
        "skip": layout.rows_above,
        "header": layout.header is not None,
        # Numbered, so that no text from the file reaches DuckDB. A spare one shows a row that is too long.
        "columns": {f"c{place}": "VARCHAR" for place in range(len(layout.names) + lenient)},
        "strict_mode": not lenient,
        "null_padding": lenient,
        "parallel": not lenient,  # Padding needs the serial reader.
        # No bare cell can equal a line end, so only padding is null, and an empty cell is "".
        "nullstr": "\n",
        "allow_quoted_nulls": False,
        "max_line_size": MAX_LINE_BYTES,
        "buffer_size": 4 * MAX_LINE_BYTES,
    }
    # Through a variable: DuckDB 1.5 holds the whole result of a query with parameters in memory.
    database.execute("SET VARIABLE options = ?", [options])
    named = ", ".join(f"\"{name}\" = getvariable('options')['{name}']" for name in options if name != "path")
    return database.sql(f"FROM read_csv(getvariable('options')['path'], {named})")


def _without_blank_rows(batch: pa.RecordBatch) -> pa.RecordBatch:
    filled = pa.repeat(False, len(batch))
    for column in batch.columns:
        filled = pc.or_(filled, _filled(column))
        if not filled.false_count:
            return batch
    return batch.filter(filled)


def _filled(cells: pa.Array) -> pa.Array:
    return pc.not_equal(pc.utf8_trim_whitespace(cells), "").fill_null(False)
