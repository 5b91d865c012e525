"""Real jobs in processes of their own, whose peak resident memory must stay under their limit."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

LIMIT = 700_000_000
JOB = """
import sys
from resample_fast.cli import main
main(sys.argv[1:])
print(open("/proc/self/status").read())
"""

pytestmark = pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="reads Linux's /proc")


def peak_of(source, *flags):
    output = source.with_name("out.parquet")
    arguments = ["resample", source, output, "--target=label", f"--memory-limit={LIMIT}B", *flags]
    done = subprocess.run([sys.executable, "-c", JOB, *arguments], capture_output=True, text=True)
    assert output.exists(), done.stderr
    labels = pq.read_table(output, columns=["label"])["label"].to_numpy()
    assert 2 * labels.sum() == len(labels)
    return 1024 * int(re.search(r"VmHWM:\s+(\d+) kB", done.stdout)[1])


def with_notes(notes):
    rows = np.arange(len(notes))
    numbers = np.random.default_rng(0).normal(size=len(rows)).round(3)
    return pa.table({"x": numbers, "note": notes, "label": (rows % 5 < 2).astype(int)})


def test_long_text_that_starts_late(tmp_path):
    short, long = with_notes(["ok"] * 100_000), with_notes(["word " * 4000] * 1000)
    with (
        pa.CompressedOutputStream(tmp_path / "late.csv.zst", "zstd") as stream,
        pyarrow.csv.CSVWriter(stream, short.schema) as writer,
    ):
        for table in [short, *[long] * 25]:  # 500 MB
            writer.write(table)
    assert peak_of(tmp_path / "late.csv.zst", "--passthrough=note") < LIMIT


def test_text_that_is_small_only_in_its_dictionary(tmp_path):
    texts = pa.array([letter * 10_000 for letter in "abcde"])
    notes = pa.DictionaryArray.from_arrays(np.arange(60_000, dtype=np.int32) % 5, texts)  # 600 MB as text
    pq.write_table(with_notes(notes), tmp_path / "coded.parquet", store_schema=False)
    assert (tmp_path / "coded.parquet").stat().st_size < 1_000_000
    assert peak_of(tmp_path / "coded.parquet", "--passthrough=note") < LIMIT


@pytest.mark.parametrize(
    ("name", "write", "rows"),
    [("wide.parquet", pq.write_table, 3000), ("wide.csv", pyarrow.csv.write_csv, 600)],
)
def test_5000_columns(tmp_path, name, write, rows):
    columns = np.random.default_rng(0).normal(size=(5000, rows)).round(2)
    table = pa.table(list(columns), [f"gene{place}" for place in range(5000)])
    write(table.append_column("label", pa.array((np.arange(rows) % 5 < 2).astype(int))), tmp_path / name)
    assert peak_of(tmp_path / name) < LIMIT
