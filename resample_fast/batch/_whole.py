"""A whole file in memory, for what cannot work a batch at a time."""

from collections.abc import Sequence

import pyarrow as pa

from resample_fast._data.labels import Labels
from resample_fast.batch._files import FileError, Source
from resample_fast.batch._holdout import present_values
from resample_fast.batch._levels import read_file_labels


def read_whole(
    source: Source, categorical: Sequence[str], passthrough: Sequence[str]
) -> tuple[pa.Table, Labels]:
    """The features, with ``categorical`` as text and without ``passthrough``, and the labels."""
    dropped = {source.target, *source.index_columns, *map(source.find_column, passthrough)}
    names = [name for name in source.schema.names if name not in dropped]
    if not names:
        raise FileError(f"{source.path} has no column left to predict the target from")
    batches = list(source.batches())
    listed = {*map(source.find_column, categorical), *source.categorical_columns}
    values = source.values(pa.Table.from_batches(batches).select(names))
    features = {name: values[name].cast(pa.string()) if name in listed else values[name] for name in names}
    return pa.table(features), read_file_labels(source, batches, source.target in listed)


def read_groups(source: Source, name: str) -> pa.ChunkedArray:
    return pa.chunked_array(
        [values for _, values in present_values(source, source.find_column(name), "group")]
    )
