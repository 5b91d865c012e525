"""Writing rows as Feather, which is Arrow's IPC file."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from resample_fast.batch._files.source import Source


class ArrowSink:
    def __init__(self, path: Path, schema: pa.Schema, source: Source) -> None:
        self._schema = schema
        # The format allows a column only one dictionary, so the input's are united first.
        coded = [field for field in schema if pa.types.is_dictionary(field.type)]
        self._levels = {field.name: pa.array([], field.type.value_type) for field in coded}
        for batch in source.batches(list(self._levels)) if coded else ():
            for name, levels in self._levels.items():
                if not levels.equals(batch[name].dictionary):
                    self._levels[name] = pa.concat_arrays([levels, batch[name].dictionary]).unique()
        self._file = pa.OSFile(str(path), "wb")
        self._writer = pa.ipc.new_file(self._file, schema, options=pa.ipc.IpcWriteOptions(compression="lz4"))

    def write(self, rows: pa.Table) -> None:
        for name, levels in self._levels.items():
            field = self._schema.field(name)
            codes = (pc.index_in(chunk.dictionary, levels).take(chunk.indices) for chunk in rows[name].chunks)
            chunks = [
                pa.DictionaryArray.from_arrays(
                    some.cast(field.type.index_type), levels, ordered=field.type.ordered
                )
                for some in codes
            ]
            rows = rows.set_column(self._schema.get_field_index(name), field, pa.chunked_array(chunks))
        self._writer.write_table(rows)

    def close(self) -> None:
        with self._file:
            self._writer.close()
