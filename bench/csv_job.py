"""CPU time of SMOTE from a mixed-type CSV to another, beside DuckDB's COPY of that output.

    python -m bench.csv_job [--rows N ...]

Both are whole processes. The files go to a temporary folder, which needs about 700 bytes a row. Unix only.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from .file_job import measure

GENERATE = """
import sys, duckdb
duckdb.sql('SET enable_progress_bar = false')
duckdb.sql(f'''
    SELECT i AS id, hash(i, 1) % 1000000 / 100 AS amount, 18 + hash(i, 2) % 70 AS age,
        hash(i, 3) % 100000 / 100000 AS score, hash(i, 4) % 40 AS visits,
        DATE '2020-01-01' + (hash(i, 5) % 1500)::INT AS filed,
        TIMESTAMP '2020-01-01' + to_seconds(hash(i, 6) % 100000000) AS seen,
        ['north', 'south', 'east', 'west, far'][1 + (hash(i, 7) % 4)::INT] AS region,
        CASE WHEN hash(i, 8) % 10 > 0 THEN hash(i, 9) % 90000 END AS income, hash(i, 10) % 2 = 0 AS urgent,
        CASE WHEN hash(i, 11) % 100 = 0 THEN 'yes' ELSE 'no' END AS label
    FROM range({int(sys.argv[2])}) t(i)
''').write_csv(sys.argv[1])
"""
COPY = "import sys, duckdb; duckdb.read_csv(sys.argv[1]).write_csv(sys.argv[2])"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000_000])
    for rows in parser.parse_args().rows:
        with tempfile.TemporaryDirectory() as folder:
            source, output, copy = (str(Path(folder, f"{name}.csv")) for name in ("in", "out", "copy"))
            subprocess.run([sys.executable, "-c", GENERATE, source, str(rows)], check=True)
            job = [
                "-m",
                "resample_fast.cli",
                "resample",
                source,
                output,
                "--target=label",
                "--memory-limit=1GB",
            ]
            ours = measure(f"smote on {rows:,} rows", job).cpu
            theirs = measure("DuckDB's COPY of the output", ["-c", COPY, output, copy]).cpu
            print(f"{ours / theirs:.1f} times its CPU time")


if __name__ == "__main__":
    main()
