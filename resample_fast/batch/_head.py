"""A file's leading rows, from which the columns get their roles."""

from collections.abc import Sequence
from contextlib import closing
from hashlib import blake2b

import pyarrow as pa
import pyarrow.compute as pc

from resample_fast._data.columns import Column
from resample_fast._data.containers import read
from resample_fast._data.roles import HEAD_ROWS
from resample_fast.batch._files import Source, sizes

_LONGEST_TEXT = 32


class Head(Sequence[Column]):
    """Its columns are read as they are asked for, as many at a time as fit. The ``unread`` ones are empty."""

    def __init__(self, source: Source, names: list[str], unread: set[object], memory_bytes: int) -> None:
        self._source, self._names, self._unread = source, names, unread
        self._at_once = max(1, memory_bytes // (_LONGEST_TEXT * min(HEAD_ROWS, source.num_rows)))
        self._held: dict[str, Column] = {}

    def __len__(self) -> int:
        return len(self._names)

    def __getitem__(self, place: int) -> Column:  # type: ignore[override]
        name = self._names[place]
        if name in self._unread:
            return read(pa.table({name: pa.nulls(0)})).columns()[0]
        if name not in self._held:
            self._held = {}
            names = [one for one in self._names[place : place + self._at_once] if one not in self._unread]
            self._held = dict(zip(names, read(self._rows(names)).columns(), strict=True))
        return self._held[name]

    def _rows(self, names: list[str]) -> pa.Table:
        pieces, count = [], 0
        with closing(self._source.batches(names)) as batches:
            for cells in batches:
                values = self._source.values(cells[: HEAD_ROWS - count])
                pieces.append(pa.record_batch(list(map(_shortened, values.columns)), names))
                if (count := count + len(values)) == HEAD_ROWS:
                    break
        return pa.Table.from_batches(pieces)


def _shortened(values: pa.Array) -> pa.Array:
    """A role depends only on which texts are equal, and on whether a nested value is missing."""
    if pa.types.is_nested(values.type):
        return pa.StructArray.from_arrays([pa.nulls(len(values))], ["value"], mask=values.is_null())
    if values.type not in sizes.TEXTS:
        return values
    if (pc.max(pc.binary_length(values)).as_py() or 0) <= _LONGEST_TEXT:
        return pa.concat_arrays([values])  # a copy, which lets the rest of its batch go
    texts = values.cast(pa.large_binary()).to_pylist()
    short = [t if len(t or b"") <= _LONGEST_TEXT else blake2b(t, digest_size=16).hexdigest() for t in texts]
    return pa.array(short, pa.binary()).cast(values.type)
