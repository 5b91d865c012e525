"""Writing cells as CSV. Arrow's own writer would put every text cell, 007 and 1.50 too, in quotes."""

import gzip
from contextlib import ExitStack
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from resample_fast.batch._files.cell_formats import CellFormat, NumberFormat
from resample_fast.batch._files.csv_source import CsvSource
from resample_fast.batch._files.errors import FileError, quoted
from resample_fast.batch._files.names import format_suffix, is_gzip
from resample_fast.batch._files.source import Source

# Rows turned into text at a time, which is several times their size as numbers.
CELLS_PER_STEP = 1 << 19


class CsvSink:
    def __init__(self, path: Path, destination: Path, source: Source, extra: pa.Schema) -> None:
        for field in (*source.cell_schema, *extra):
            if (
                pa.types.is_nested(field.type)
                or "binary" in str(field.type)
                or "extension" in str(field.type)
            ):
                raise FileError(
                    f"a CSV cannot hold column {quoted(field.name)} ({field.type}): write Parquet"
                )
        header: list[str] | None = source.schema.names
        self._separator = "\t" if format_suffix(destination) == ".tsv" else ","
        self._number = NumberFormat()
        if isinstance(source, CsvSource):
            header = source.layout.header
            if any(_has_decimal_comma(column.cell_format) for column in source.columns.values()):
                self._number = NumberFormat(",")
            if ".tsv" not in (format_suffix(source.path), format_suffix(destination)):
                self._separator = source.layout.file.separator

        self._files = ExitStack()
        self._file: IO[bytes] | gzip.GzipFile = self._files.enter_context(path.open("wb"))
        if is_gzip(destination):
            self._file = self._files.enter_context(
                gzip.GzipFile(destination.name, "wb", 1, self._file, mtime=0)
            )
        if header is not None:
            self._write_lines([pa.array([name]) for name in header + extra.names])

    def write(self, cells: pa.Table) -> None:
        for batch in cells.to_batches(max_chunksize=max(1, CELLS_PER_STEP // cells.num_columns)):
            self._write_lines(batch.columns)

    def close(self) -> None:
        self._files.close()

    def _write_lines(self, columns: list[pa.Array]) -> None:
        cells = [self._quoted(self._text(column).fill_null("")) for column in columns]
        lines = pc.binary_join_element_wise(*cells, self._separator)
        if len(lines):
            self._file.write(_joined(lines, "\n"))
            self._file.write(b"\n")

    def _text(self, column: pa.Array) -> pa.Array:
        return self._number.format(column) if pa.types.is_floating(column.type) else column.cast(pa.string())

    def _quoted(self, cells: pa.Array) -> pa.Array:
        special = f'"\r\n{self._separator}'
        # One search through all the text spares most columns a search per cell.
        text = _joined(cells, "").to_pybytes()
        if not any(character.encode() in text for character in special):
            return cells
        needed = pc.match_substring_regex(cells, "|".join(rf"\x{{{ord(c):x}}}" for c in special))
        escaped = pc.replace_substring(cells, '"', '""')
        return pc.if_else(needed, pc.binary_join_element_wise('"', escaped, '"', ""), cells)


def _has_decimal_comma(cell_format: CellFormat) -> bool:
    return isinstance(cell_format, NumberFormat) and cell_format.decimal == ","


def _joined(texts: pa.Array, separator: str) -> pa.Buffer:
    return pc.binary_join(pa.ListArray.from_arrays([0, len(texts)], texts), separator)[0].as_buffer()
