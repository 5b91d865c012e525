"""Numeric targets, several labels and the SMOTE variants give the same rows from a file as in memory."""

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from resample_fast import extend
from resample_fast.batch import resample_file
from resample_fast.cli import main
from resample_fast.cli._methods import make_sampler
from resample_fast.multilabel import MLROS, MLSOL
from resample_fast.over_sampling import SMOTE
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


LABELS = {"rock": FEATURES["a"].to_numpy() > 0, "jazz": PRICES > 3, "folk": FEATURES["n"].to_numpy() < 3}
in_both_formats = pytest.mark.parametrize(
    ("suffix", "write", "read"),
    [("parquet", pq.write_table, pq.read_table), ("csv", pyarrow.csv.write_csv, pyarrow.csv.read_csv)],
)


@in_both_formats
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


def with_labels(labels, features=FEATURES):
    return pa.table({**labels, **dict(zip(features.column_names, features.columns, strict=True))})


@in_both_formats
@pytest.mark.parametrize("dtype", [bool, np.int64])
@pytest.mark.parametrize("method", ["mlros", "mlsmote", "mlsol"])
def test_several_labels_give_table_samplers_rows(tmp_path, method, dtype, suffix, write, read):
    source, output = tmp_path / f"in.{suffix}", tmp_path / f"out.{suffix}"
    sampler, Y = make_sampler(method, {}, 0), np.column_stack(list(LABELS.values())).astype(dtype)
    write(with_labels(dict(zip(LABELS, Y.T, strict=True))), source)
    summary = resample_file(source, output, target=list(LABELS), sampler=sampler, memory_limit=400_000)
    X_new, Y_new = TableSampler(sampler).fit_resample(FEATURES, Y)
    assert read(output).equals(with_labels(dict(zip(LABELS, Y_new.T, strict=True)), X_new))
    assert summary.rows_before == len(Y) < summary.rows_after == len(Y_new)
    assert summary.counts_before == dict(zip(LABELS, Y.sum(axis=0), strict=True))
    assert summary.counts_after == dict(zip(LABELS, Y_new.sum(axis=0), strict=True))
    assert [summary.columns[name].role for name in LABELS] == ["target"] * 3


def test_each_label_keeps_its_spelling_and_gives_its_share_of_a_holdout(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    spellings = {"rock": ["False", "True"], "jazz": ["no", "yes"], "folk": ["0.0", "1.0"]}
    pyarrow.csv.write_csv(with_labels({n: np.take(s, LABELS[n]) for n, s in spellings.items()}), "in.csv")
    command = (
        "resample in.csv out.csv --target ROCK,jazz,folk --method mlsol --holdout 0.2 --holdout-file t.csv"
    )
    assert main(command.split()) == 0
    as_text = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(LABELS, pa.string()))
    training, held = (pyarrow.csv.read_csv(name, convert_options=as_text) for name in ("out.csv", "t.csv"))
    assert {name: sorted(set(training[name].to_pylist())) for name in LABELS} == spellings
    assert len(training) == round(1.1 * (900 - len(held)))
    assert held["folk"].to_pylist().count("1.0") == round(0.2 * LABELS["folk"].sum())
    assert f"Held out {len(held)} rows" in capsys.readouterr().out


def test_label_columns_that_look_alike_get_one_type(tmp_path):
    cells = {name: np.take(["0.00", "1.00"], values) for name, values in LABELS.items()}
    pyarrow.csv.write_csv(with_labels(cells), tmp_path / "in.csv")
    resample_file(tmp_path / "in.csv", tmp_path / "out.parquet", target=list(LABELS), sampler=MLSOL())
    assert pq.read_schema(tmp_path / "out.parquet").types[:3] == [pa.float64()] * 3


@pytest.mark.parametrize("kind", [pa.float16(), pa.decimal128(21, 2)])
def test_labels_are_compared_by_value(tmp_path, kind):
    labels = {name: pa.array(values.astype(int)).cast(kind) for name, values in LABELS.items()}
    pq.write_table(with_labels(labels), tmp_path / "in.parquet")
    summary = resample_file(
        tmp_path / "in.parquet", tmp_path / "out.parquet", target=list(LABELS), sampler=MLROS()
    )
    assert summary.counts_before == {name: values.sum() for name, values in LABELS.items()}


class GivesEveryLabel(extend.Sampler):
    target_kind = "multilabel"

    def plan(self, data):
        return [extend.with_target(data, extend.keep(data, [0, 1]), np.ones((2, 2)))]


class GivesEveryLabelUnread(GivesEveryLabel):
    needs = extend.Needs(reads_features=False)


@pytest.mark.parametrize("sampler", [GivesEveryLabel(), GivesEveryLabelUnread()])
def test_a_label_that_no_input_row_has_can_be_written(tmp_path, sampler):
    (tmp_path / "in.csv").write_text("x,a,b\n1.5,0,1\n2.5,0,0\n3.5,0,0\n")
    resample_file(tmp_path / "in.csv", tmp_path / "out.csv", target=["a", "b"], sampler=sampler)
    assert (tmp_path / "out.csv").read_text() == "x,a,b\n1.5,1,1\n2.5,1,1\n"


@pytest.mark.parametrize(
    ("target", "sampler", "message"),
    [
        ("a", MLSOL(), "MLSOL takes several labels"),
        (["a", "b"], SMOTE(), "SMOTE takes one target column.*MLROS"),
        (["a", "A"], MLROS(), "names a column twice"),
        (["a", "x"], MLROS(), "line 3: the label column 'x' holds 2, but may hold only 0 and 1"),
        (["a", "b"], MLROS(), "line 3: the label in column 'b' is missing"),
        (["a", "b", "x"], MLROS(), "no column but the target"),
    ],
)
def test_wrong_label_columns_are_refused(tmp_path, target, sampler, message):
    (tmp_path / "in.csv").write_text("x,a,b\n1,0,1\n2,1,\n")
    with pytest.raises(ValueError, match=message):
        resample_file(tmp_path / "in.csv", tmp_path / "out.csv", target=target, sampler=sampler)
    assert not (tmp_path / "out.csv").exists()
