"""Spark's INT96 timestamps, which hold more than any one of Arrow's units."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from resample_fast.batch._files.errors import FileError, quoted
from resample_fast.batch._files.locations import Location


def int96_unit(
    parts: Sequence[Location], opened: Callable[[int, str], AbstractContextManager[pq.ParquetFile]]
) -> str:
    """The unit that holds every such timestamp exactly. ``opened`` opens a part with a unit.

    Arrow's nanoseconds wrap round outside the years 1677 to 2262, and its microseconds drop digits.
    """
    too_far = too_fine = None
    for part in range(len(parts)):
        with opened(part, "ns") as fine, opened(part, "us") as coarse:
            for path in (leaf.path for leaf in fine.schema if leaf.physical_type == "INT96"):
                both = (file.iter_batches(columns=[path]) for file in (fine, coarse))
                for batches in zip(*both, strict=True):
                    nanoseconds, microseconds = (_ticks(batch.column(0)) for batch in batches)
                    if (np.abs(microseconds) >= 2**63 // 1000).any():
                        too_far = path
                    # Both sides overflow in the same way, so they still compare.
                    if (nanoseconds != microseconds * 1000).any():
                        too_fine = path
    if too_far and too_fine:
        raise FileError(
            f"{parts[0]}: column {quoted(too_far)} has times outside the years 1677 to 2262, and "
            f"{quoted(too_fine)} has nanoseconds; no one type holds both: save the times in microseconds"
        )
    return "us" if too_far else "ns"


def _ticks(column: pa.Array) -> np.ndarray:
    """The timestamps in a column with one leaf, however deeply they are nested, as integers."""
    while pa.types.is_nested(column.type):
        column = column.flatten()[0] if pa.types.is_struct(column.type) else column.values
    return column.drop_null().cast(pa.int64()).to_numpy()
