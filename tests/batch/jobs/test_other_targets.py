"""Numeric targets and the SMOTE variants give the same rows from a file as in memory."""

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from resample_fast.batch import resample_file
from resample_fast.cli import main
from resample_fast.cli._methods import make_sampler
from resample_fast.multilabel import MLSOL
from resample_fast.tables import TableSampler

random = np.random.default_rng(0)
FEATURES = pa.table(
    {"a": random.normal(size=900).round(4), "n": random.integers(50, size=900), "town": list("xyz") * 300}
)
PRICES = np.exp(random.normal(size=900))
TARGETS = {
    "prices": PRICES.round(3),
    "counts": (10 * PRICES).astype(int),
    "classes": (PRICES > 3).astype(int),
}


@pytest.mark.parametrize(
    ("suffix", "write", "read"),
    [("parquet", pq.write_table, pq.read_table), ("csv", pyarrow.csv.write_csv, pyarrow.csv.read_csv)],
)
@pytest.mark.parametrize(
    ("method", "target", "limit"),
    [
        *(
            (method, target, 400_000)
            for method in ("relevance-over", "wercs", "smoter")
            for target in ("prices", "counts")
        ),
        *(("smogn", "prices", None), ("prowsyn", "classes", 300_000)),
        *((method, "classes", None) for method in ("geometric-smote", "mgs")),
    ],
)
def test_the_rows_are_table_samplers(tmp_path, method, target, limit, suffix, write, read):
    source, output, sampler = (
        tmp_path / f"in.{suffix}",
        tmp_path / f"out.{suffix}",
        make_sampler(method, {}, 0),
    )
    write(FEATURES.add_column(1, "y", [TARGETS[target]]), source)
    summary = resample_file(source, output, target="y", sampler=sampler, memory_limit=limit)
    X, y = TableSampler(sampler).fit_resample(FEATURES, TARGETS[target])
    assert read(output).equals(X.add_column(1, "y", [y]))
    assert summary.rows_after == len(y)


def test_a_holdout_from_the_command_line(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    pyarrow.csv.write_csv(FEATURES.append_column("y", [TARGETS["prices"]]), "in.csv")
    command = (
        "resample in.csv out.csv --target y --method smogn --holdout 0.2 --holdout-file test.csv --shuffle"
    )
    assert main(command.split()) == 0
    assert f" to {TARGETS['prices'].max():g}" in capsys.readouterr().out
    assert len(pyarrow.csv.read_csv("test.csv")) == 180


def test_several_labels_are_refused(tmp_path):
    with pytest.raises(ValueError, match="target is one column"):
        resample_file(tmp_path / "in.csv", tmp_path / "out.csv", target="y", sampler=MLSOL())
