"""Times whole processes on the headline file job, and reports their peak resident memory.

    python bench/file_job.py --rows 5000000 --method smote adasyn tomek --baseline

The input has 30 float32 columns and 20,000 minority rows. It is written to a temporary folder (set TMPDIR to
choose the disk), which needs about 500 bytes a row and is removed at the end. Unix only.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

COLUMNS, MINORITY_ROWS, GROUP_ROWS = 30, 20_000, 1 << 20

BASELINE = """
import sys
import pandas as pd
from imblearn.over_sampling import SMOTE

table = pd.read_parquet(sys.argv[1])
X, y = SMOTE(random_state=0).fit_resample(table.drop(columns="label"), table["label"])
X.assign(label=y).to_parquet(sys.argv[2])
"""


def generate(path: Path, rows: int) -> None:
    """Two overlapping normal classes, in a file with PyArrow's default settings."""
    import numpy as np
    import pyarrow as pa
    import pyarrow.parquet as pq

    generator = np.random.default_rng(0)
    labels = np.zeros(rows, np.int8)
    labels[generator.choice(rows, min(MINORITY_ROWS, rows // 10), replace=False)] = 1
    schema = pa.schema({**{f"x{i}": pa.float32() for i in range(COLUMNS)}, "label": pa.int64()})
    with pq.ParquetWriter(path, schema) as writer:
        for start in range(0, rows, GROUP_ROWS):
            y = labels[start : start + GROUP_ROWS]
            X = generator.standard_normal((COLUMNS, len(y)), np.float32) + np.float32(0.5) * y
            writer.write_table(pa.table([*X, y.astype(np.int64)], schema=schema))


class Times(NamedTuple):
    wall: float
    cpu: float


def measure(title: str, arguments: list[str]) -> Times:
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{title} failed with status {process.returncode}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    cpu = usage.ru_utime + usage.ru_stime
    print(f"{title:<34} {seconds:8.2f} s {cpu:8.2f} s of CPU {peak / 1e6:8,.0f} MB at the peak", flush=True)
    return Times(seconds, cpu)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to resample-fast resample.")
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--method", nargs="+", default=["smote"])
    parser.add_argument("--memory-limit", default="1GB")
    parser.add_argument("--repeat", type=int, default=1)
    parser.add_argument(
        "--baseline", action="store_true", help="also run pandas and imbalanced-learn's SMOTE"
    )
    parser.add_argument("--generate", type=Path, metavar="FILE", help="only write the input, to this file")
    options, flags = parser.parse_known_args()
    if options.generate:
        generate(options.generate, options.rows)
        return
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "in.parquet"), Path(folder, "out.parquet")
        # In a process of its own, since a child's peak memory starts from its parent's.
        subprocess.run(
            [sys.executable, __file__, f"--rows={options.rows}", f"--generate={source}"], check=True
        )
        job = ["-m", "resample_fast.cli", "resample", str(source), str(output), "--target=label", *flags]
        job.append(f"--memory-limit={options.memory_limit}")

        def best_time(title: str, arguments: list[str]) -> float:
            times = []
            for _ in range(options.repeat):
                times.append(measure(title, arguments).wall)
                output.unlink()  # so that no run pays for deleting the one before
            return min(times)

        best = {method: best_time(method, [*job, f"--method={method}"]) for method in options.method}
        if options.baseline:
            theirs = best_time("pandas and imbalanced-learn", ["-c", BASELINE, str(source), str(output)])
            if "smote" in best:
                print(f"SMOTE is {theirs / best['smote']:.1f}x faster")


if __name__ == "__main__":
    main()
