"""Rows by number, from a table that can only be read a segment at a time."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike


def gather(
    rows: ArrayLike,
    bounds: Sequence[int],
    read_segment: Callable[[int], Iterable[pa.RecordBatch]],
    schema: pa.Schema,
) -> pa.Table:
    """The given rows, in the given order. Segment ``i`` holds rows ``bounds[i]`` up to ``bounds[i + 1]``.

    Segments without a wanted row are not read, and only one batch is held at a time.
    """
    rows = np.asarray(rows, dtype=np.int64)
    order = None if np.all(rows[:-1] <= rows[1:]) else np.argsort(rows)
    ascending = rows if order is None else rows[order]
    if len(rows) and not (ascending[0] >= 0 and ascending[-1] < bounds[-1]):
        raise IndexError(f"rows {ascending[0]} to {ascending[-1]} were asked of a table of {bounds[-1]} rows")

    pieces = []
    cuts = np.searchsorted(ascending, bounds)
    for segment in np.flatnonzero(np.diff(cuts)).tolist():
        pending = ascending[cuts[segment] : cuts[segment + 1]]
        start = bounds[segment]
        for batch in read_segment(segment):
            found = np.searchsorted(pending, start + len(batch))
            if found:
                pieces.append(batch.take(pending[:found] - start))
            pending = pending[found:]
            start += len(batch)
            if not len(pending):
                break

    table = pa.Table.from_batches(pieces, schema)
    if order is None:
        return table
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return table.take(places)
