"""Writing cells as CSV. Arrow's own writer would put every text cell, 007 and 1.50 too, in quotes."""

import gzip
import uuid
from contextlib import ExitStack
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from resample_fast.batch._files import sizes
from resample_fast.batch._files.cell_formats import NumberFormat, filled
from resample_fast.batch._files.csv_source import CsvSource
from resample_fast.batch._files.errors import FileError, quoted
from resample_fast.batch._files.locations import Location
from resample_fast.batch._files.source import Source


class CsvSink:
    def __init__(self, path: Path, destination: Location, source: Source, extra: pa.Schema) -> None:
        if odd := [
            f"{quoted(f.name)} ({f.type})" for f in (*source.cell_schema, *extra) if not _has_text(f.type)
        ]:
            raise FileError(f"a CSV cannot hold column {', '.join(odd)}: write Parquet")
        header: list[str] | None = source.schema.names
        self._separator, self._quoting = "\t" if destination.suffix == ".tsv" else ",", "double"
        self._number = NumberFormat()
        if isinstance(source, CsvSource):
            layout = source.layout
            header = layout.header and layout.header + source.schema.names[len(layout.names) :]
            if any(getattr(column.cell_format, "decimal", "") == "," for column in source.columns.values()):
                self._number = NumberFormat(",")
            if ".tsv" not in (source.path.suffix, destination.suffix):
                self._separator = layout.dialect.separator
            if self._separator == layout.dialect.separator:
                self._quoting = layout.dialect.quoting

        self._files = ExitStack()
        self._file: IO[bytes] | gzip.GzipFile = self._files.enter_context(path.open("wb"))
        if destination.codec == "gzip":  # Arrow's takes no level, and its own is ten times slower.
            self._file = self._files.enter_context(
                gzip.GzipFile(destination.name, "wb", 1, self._file, mtime=0)
            )
        elif destination.codec:
            self._file = self._files.enter_context(pa.CompressedOutputStream(self._file, destination.codec))
        if header is not None:
            self._write_lines([pa.array([name]) for name in header + extra.names])

    def write(self, cells: pa.Table) -> None:
        for batch in cells.to_batches():
            # Text is several times the size of numbers, and is copied a few times.
            for some in sizes.cut(batch, max(sizes.BATCH_BYTES // 2, 1000 * batch.num_columns)):
                self._write_lines(batch[some].columns)

    def close(self) -> None:
        self._files.close()

    def _write_lines(self, columns: list[pa.Array]) -> None:
        cells = [self._quoted(filled(self._text(column), "")) for column in columns]
        lines = pc.binary_join_element_wise(*cells, self._separator)
        if len(lines):
            self._file.write(_joined(lines, "\n"))
            self._file.write(b"\n")

    def _text(self, column: pa.Array) -> pa.Array:
        if column.type == pa.string():
            return column
        if column.type == pa.uuid():
            return pa.array(
                [value and str(uuid.UUID(bytes=value)) for value in column.storage.to_pylist()], pa.string()
            )
        return self._number.format(column) if pa.types.is_floating(column.type) else column.cast(pa.string())

    def _quoted(self, cells: pa.Array) -> pa.Array:
        special = f'"\r\n{self._separator}'
        # One search through all the text spares most columns a search per cell.
        offsets = np.frombuffer(cells.buffers()[1], np.int32, len(cells) + 1, 4 * cells.offset)
        text = cells.buffers()[2][offsets[0] : offsets[-1]].to_pybytes()
        if self._quoting == "none" or not any(character.encode() in text for character in special):
            return cells
        needed = pc.match_substring_regex(cells, "|".join(rf"\x{{{ord(c):x}}}" for c in special))
        if self._quoting == "backslash":
            escaped = pc.replace_substring_regex(cells, r'["\\]', r"\\\0")
        else:
            escaped = pc.replace_substring(cells, '"', '""')
        return pc.if_else(needed, pc.binary_join_element_wise('"', escaped, '"', ""), cells)


def _has_text(kind: pa.DataType) -> bool:
    if isinstance(kind, pa.BaseExtensionType):
        return kind.extension_name in ("arrow.uuid", "arrow.json")
    return not pa.types.is_nested(kind) and "binary" not in str(kind)


def _joined(texts: pa.Array, separator: str) -> pa.Buffer:
    return pc.binary_join(pa.ListArray.from_arrays([0, len(texts)], texts), separator)[0].as_buffer()
