"""DuckDB, for the dates and sizes that Arrow cannot read."""

from functools import cache
from pathlib import Path
from secrets import token_hex
from tempfile import gettempdir

import duckdb
import pyarrow as pa


def connect() -> duckdb.DuckDBPyConnection:
    """A DuckDB that stays small, downloads nothing, and leaves the working folder alone if it spills."""
    return duckdb.connect(
        config={
            "threads": 1,
            "memory_limit": "128MB",
            "temp_directory": str(Path(gettempdir(), f"resample-fast-{token_hex(8)}")),
            "autoinstall_known_extensions": False,
        }
    )


_shared_database = cache(connect)


def evaluate(expression: str, x: pa.Array, layout: str | list[str]) -> pa.Array:
    with _shared_database().cursor() as cursor:
        cursor.register("cells", pa.table({"x": x}))
        result = cursor.sql(f"SELECT {expression} FROM cells", params=[layout]).to_arrow_table()
        return result.column(0).combine_chunks()
