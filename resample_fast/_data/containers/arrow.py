"""PyArrow tables, record batches and arrays."""

from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from resample_fast._core.types import Array, Container
from resample_fast._data.columns import Column, NumpyColumn
from resample_fast._data.containers.chunked import ChunkedData
from resample_fast._data.containers.data import RowLabels
from resample_fast._data.containers.narwhals_column import NarwhalsColumn, as_arrow
from resample_fast._plan.evaluate import cast

_IN_NUMPY = {pa.from_numpy_dtype(np.dtype(letter)).id for letter in "?bhiqBHIQfd"}


class _PlainColumn(NumpyColumn):
    """Numbers without nulls. NumPy reads them in a twentieth of narwhals' time, which wide tables feel."""

    def from_numbers(self, values: Array) -> Array:
        return cast(values, self.values.dtype)


def _column(name: str, series: pa.Array | pa.ChunkedArray) -> Column:
    if series.type.id in _IN_NUMPY and not series.null_count:
        return _PlainColumn(name, series.to_numpy(zero_copy_only=False))
    return NarwhalsColumn(name, series)


class ArrowData(ChunkedData):
    def __init__(self, table: Any) -> None:
        self._table, self._takes_chunks = table, isinstance(table, pa.Table | pa.ChunkedArray)
        if isinstance(table, pa.Array | pa.ChunkedArray):
            self.shape, self._series, self._types = (len(table),), [table], [table.type]
        else:
            self.shape, self._series, self._types = table.shape, table.columns, table.schema.types
            self.names = table.schema.names

    def _has_plain_numbers(self) -> bool:
        in_numpy = all(kind.id in _IN_NUMPY for kind in self._types)
        return in_numpy and not any(series.null_count for series in self._series)

    @cached_property
    def _columns(self) -> list[Column]:
        return list(map(_column, [""] if self.names is None else self.names, self._series))

    def _as_numpy(self, series: Any) -> Array:
        return series.to_numpy(zero_copy_only=False)

    def _from_columns(self, columns: list[Any]) -> Container:
        table = self._table
        if not self._takes_chunks:
            columns = [c.combine_chunks() if isinstance(c, pa.ChunkedArray) else pa.array(c) for c in columns]
        if self.names is not None:
            return type(table).from_arrays(columns, schema=table.schema)
        is_ready = isinstance(columns[0], pa.Array | pa.ChunkedArray)
        return columns[0] if is_ready else pa.chunked_array(columns)

    def _followed_by(self, tail: Any) -> Container:
        if self.names is None:
            return pa.chunked_array(self._table.chunks + tail.chunks, self._table.type)
        return pa.concat_tables([self._table, tail])

    def assemble(self, columns: list[Any], index: RowLabels = None) -> Container:
        return self._from_columns(list(map(as_arrow, columns, self._types)))

    def plain(self) -> Array:
        vectors = list(map(self._as_numpy, self._series))
        return vectors[0] if self.names is None else np.column_stack(vectors)
