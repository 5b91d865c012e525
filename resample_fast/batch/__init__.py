"""Resample a Parquet, Feather or CSV file into another, in bounded memory."""

# PyArrow may import this on first use, which fails in a thread that outlives the main one.
import concurrent.futures.thread  # noqa: F401

try:
    import duckdb  # noqa: F401
    import pyarrow  # noqa: F401
except ImportError as error:
    raise ImportError('Files need the files extra: in a clone, run pip install ".[files]"') from error

from resample_fast.batch._api import resample_file
from resample_fast.batch._summary import ColumnSummary, Summary

__all__ = ["ColumnSummary", "Summary", "resample_file"]
