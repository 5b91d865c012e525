"""Resample a Parquet or CSV file into another, in bounded memory."""

try:
    import duckdb  # noqa: F401
    import pyarrow  # noqa: F401
except ImportError as error:
    raise ImportError('Files need the files extra: in a clone, run pip install ".[files]"') from error

from resample_fast.batch._api import resample_file
from resample_fast.batch._summary import ColumnSummary, Summary

__all__ = ["ColumnSummary", "Summary", "resample_file"]
