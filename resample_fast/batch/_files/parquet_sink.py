"""Writing cells as Parquet."""

import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from resample_fast.batch._files.cell_formats import stripped
from resample_fast.batch._files.source import Source


class ParquetSink:
    def __init__(self, path: Path, source: Source, extra: pa.Schema) -> None:
        self._source = source
        # An integer column could not keep 007.
        self._zero_padded = set(source.zero_padded_columns)
        fields = [f.with_type(pa.string()) if f.name in self._zero_padded else f for f in source.schema]
        self._schema = pa.schema([*fields, *extra], _metadata(source.schema, extra))

        # Measured floats neither repeat nor compress, and trying takes most of the time of writing them.
        compressible = [
            leaf.path for leaf in _leaves(self._schema) if leaf.physical_type not in ("FLOAT", "DOUBLE")
        ]
        self._file = pa.OSFile(str(path), "wb")
        self._writer = pq.ParquetWriter(
            self._file,
            self._schema,
            use_dictionary=compressible,
            write_statistics=compressible,
            compression=dict.fromkeys(compressible, "snappy") or "none",
        )

    def write(self, cells: pa.Table) -> None:
        columns = [self._stored(cells.select([name])) for name in self._schema.names]
        self._writer.write_table(pa.Table.from_arrays(columns, schema=self._schema))

    def close(self) -> None:
        with self._file:
            try:
                self._writer.close()
            finally:
                # Otherwise the writer's destructor tries a failed close again, and prints the error.
                self._writer.is_open = False

    def _stored(self, cells: pa.Table) -> pa.ChunkedArray:
        (name,) = cells.column_names
        if name in self._zero_padded:
            return stripped(cells.column(0))
        return (self._source.values(cells) if name in self._source.schema.names else cells).column(0)


def _metadata(schema: pa.Schema, extra: pa.Schema) -> dict[bytes, bytes] | None:
    pandas = schema.pandas_metadata
    if pandas is None or not extra:
        return schema.metadata
    # Where pandas numbered the columns, it would fail to turn the added names into numbers.
    return {**schema.metadata, b"pandas": json.dumps({**pandas, "column_indexes": []}).encode()}


def _leaves(schema: pa.Schema) -> list[pq.ColumnSchema]:
    """The columns as Parquet stores them: options for a list or a struct go by the paths of its leaves."""
    empty_file = pa.BufferOutputStream()
    pq.write_metadata(schema, empty_file)
    return list(pq.read_metadata(pa.BufferReader(empty_file.getvalue())).schema)
