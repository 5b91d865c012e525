"""Writing rows as Parquet, to one file or to a folder of parts."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from resample_fast.batch._files import sizes
from resample_fast.batch._files.destination import DONE_MARKER


class ParquetSink:
    def __init__(self, path: Path, schema: pa.Schema) -> None:
        # Measured floats neither repeat nor compress, and trying takes most of the time of writing them.
        compressible = [
            leaf.path for leaf in _leaves(schema) if leaf.physical_type not in ("FLOAT", "DOUBLE")
        ]
        self._file = pa.OSFile(str(path), "wb")
        self._writer = pq.ParquetWriter(
            self._file,
            schema,
            use_dictionary=compressible,
            write_statistics=compressible,
            compression=dict.fromkeys(compressible, "snappy") or "none",
        )

    @property
    def size(self) -> int:
        return self._file.tell()

    def write(self, rows: pa.Table) -> None:
        self._writer.write_table(rows)

    def close(self) -> None:
        with self._file:
            try:
                self._writer.close()
            finally:
                # Otherwise the writer's destructor tries a failed close again, and prints the error.
                self._writer.is_open = False


class PartsSink:
    """Starts a new part before one would outgrow ``part_bytes``."""

    def __init__(self, folder: Path, schema: pa.Schema, part_bytes: int) -> None:
        self._folder, self._schema, self._part_bytes = folder, schema, part_bytes
        self._count = 0
        self._start_part()

    def _start_part(self) -> None:
        self._part = ParquetSink(self._folder / f"part-{self._count:05}.parquet", self._schema)
        self._count, self._has_rows = self._count + 1, False

    def write(self, rows: pa.Table) -> None:
        # The stored size is known only afterwards, but it is no more than the size in memory.
        for some in sizes.cut(rows, self._part_bytes // 4):
            if self._has_rows and self._part.size + sizes.decoded_bytes(rows[some]) > self._part_bytes:
                self._part.close()
                self._start_part()
            self._part.write(rows[some])
            self._has_rows = True

    def close(self) -> None:
        self._part.close()
        (self._folder / DONE_MARKER).touch()


def _leaves(schema: pa.Schema) -> list[pq.ColumnSchema]:
    """The columns as Parquet stores them: options for a list or a struct go by the paths of its leaves."""
    empty_file = pa.BufferOutputStream()
    pq.write_metadata(schema, empty_file)
    return list(pq.read_metadata(pa.BufferReader(empty_file.getvalue())).schema)
