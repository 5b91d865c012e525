import shlex
import subprocess
import sys

import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from resample_fast import combine, multilabel, over_sampling, regression, under_sampling
from resample_fast.cli import main
from resample_fast.cli._methods import METHODS, make_sampler
from tests.batch.tables import assert_same, claims, in_memory, numeric, saved


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(tmp_path, numeric(400))


def resample(flags="", files="in.parquet out.parquet"):
    return main(["resample", *files.split(), "--target", "label", *flags.split()])


def without(modules, command):
    """Runs the command in a Python that lacks these modules."""
    script = f"""
import sys
from importlib.machinery import PathFinder
find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest: None if name in {modules} else find(name, *rest)
from resample_fast.cli import main
sys.exit(main())
"""
    return subprocess.run([sys.executable, "-c", script, *command.split()], capture_output=True, text=True)


def test_every_sampler_has_a_name():
    classes = {type(make_sampler(method, {}, seed=0)).__name__ for method in METHODS}
    assert classes == {
        *over_sampling.__all__,
        *under_sampling.__all__,
        *combine.__all__,
        *(name for name in regression.__all__ + multilabel.__all__ if name[0].isupper()),
    }


@pytest.mark.parametrize(
    ("flags", "sampler"),
    [
        ("", over_sampling.SMOTE(random_state=0)),
        ("--strategy {1:100} --seed 3", over_sampling.SMOTE(sampling_strategy={1: 100}, random_state=3)),
        ("--param random_state=4 --search approximate", over_sampling.SMOTE(random_state=4)),
        (
            "--method enn --strategy all --param kind_sel=mode",
            under_sampling.EditedNearestNeighbours(sampling_strategy="all", kind_sel="mode"),
        ),
        (
            "--method random-under --param replacement=true",
            under_sampling.RandomUnderSampler(replacement=True, random_state=0),
        ),
        ("--method smote-tomek --memory-limit 1GB", combine.SMOTETomek(random_state=0)),
        (
            "--method smote-enn --strategy 0.5 --param k_neighbors=3 --param n_neighbors=2",
            combine.SMOTEENN(
                smote=over_sampling.SMOTE(sampling_strategy=0.5, k_neighbors=3, random_state=0),
                enn=under_sampling.EditedNearestNeighbours(sampling_strategy="all", n_neighbors=2),
            ),
        ),
    ],
)
def test_flags_make_the_sampler(flags, sampler, capsys):
    assert resample(flags) == 0
    assert_same(pq.read_table("out.parquet"), in_memory(numeric(400), sampler))
    assert capsys.readouterr().err == ""


def test_column_flags_and_the_report(tmp_path, capsys):
    saved(tmp_path, claims())
    assert resample("--passthrough id,fee --categorical zip --no-scale --progress") == 0
    roles = {"passthrough": ["id", "fee"], "categorical": ["zip"], "scale": False}
    expected = in_memory(claims(), over_sampling.SMOTE(random_state=0), **roles)
    assert_same(pq.read_table("out.parquet"), expected)
    printed = capsys.readouterr()
    lines = [line.split() for line in printed.out.splitlines()]
    assert ["zip", "category", "int64"] in lines
    assert lines[-6] == ["Class", "Before", "After"] and lines[-3][2] == str(len(expected) // 3)
    assert "for training only" in printed.out.splitlines()[-1]
    assert "Reading" in printed.err and "Writing" in printed.err


def test_quotes_keep_a_comma_in_a_name(tmp_path, capsys):
    saved(tmp_path, numeric(100).select([0, 1, 2, 6]).rename_columns(["size,cm", 'a"b', "x", "label"]))
    assert resample('--passthrough "size,cm",a"b') == 0
    assert capsys.readouterr().out.count("passthrough") == 2


def test_shuffle_provenance_and_overwrite():
    assert resample() == 0
    assert resample("--shuffle --provenance --overwrite") == 0
    synthetic = pq.read_table("out.parquet")["resample_is_synthetic"].to_numpy()
    assert synthetic[:400].any() and (~synthetic).sum() == 400


def test_csv_flags(tmp_path):
    rows = [f"1.{200 + day}\t{day:02}/02/2024\tcaf\xe9\t{day // 8}" for day in range(1, 11)]
    (tmp_path / "in.txt").write_text("\n".join(rows), encoding="latin-1")
    flags = r"--separator \t --no-header --encoding latin-1 --decimal , --day-first --method tomek"
    assert resample(f"{flags} --target column4", "in.txt out.parquet") == 0
    first = pq.read_table("out.parquet").to_pylist()[0]
    assert list(map(str, first.values())) == ["1201", "2024-02-01", "caf\xe9", "0"]


def test_a_warning_is_one_line(tmp_path, capsys):
    saved(tmp_path, numeric(400).set_column(6, "label", [[1] + [0] * 399]))
    assert resample("--method random-under") == 0
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("resample-fast: warning: Under-sampling shrinks classes of up to 399 rows to 1")


@pytest.mark.parametrize(
    ("files", "flags", "cause"),
    [
        ("absent.csv out.csv", "", "absent.csv does not exist"),
        ("cut.parquet out.csv", "", "truncated"),
        ("in.parquet cut.parquet", "", "exists"),
        ("in.parquet in.parquet", "--overwrite", "is the input"),
        ("in.parquet out.xlsx", "", "must end in"),
        ("in.parquet out.csv", "--target class", "has no column 'class'"),
        ("in.parquet out.csv", "--param depth=3", "smote has no parameter 'depth'"),
        ("in.parquet out.csv", "--param k_neighbors=many", "'k_neighbors' parameter"),
        ("in.parquet out.csv", "--at-most 5", "is for under-sampling"),
        ("in.parquet out.csv", "--method tomek --strategy 0.5", "'sampling_strategy' parameter"),
        ("in.parquet out.csv", "--memory-limit 100MB", "the memory limit is 100 MB"),
        ("in.parquet out.csv", "--seed -1", "'random_state' parameter"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, capsys, files, flags, cause):
    (tmp_path / "cut.parquet").write_bytes((tmp_path / "in.parquet").read_bytes()[:-50])
    assert resample(flags, files) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("resample-fast: error: ") and cause in line
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cut.parquet", "in.parquet"]


@pytest.mark.parametrize(
    ("flags", "cause"), [("--method smoke", "invalid choice"), ("--param k", "NAME=VALUE")]
)
def test_wrong_usage_gets_one_line(capsys, flags, cause):
    with pytest.raises(SystemExit, match="2"):
        resample(flags)
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


@pytest.mark.parametrize("command", ["resample in.parquet out.csv", "compare in.parquet"])
def test_a_missing_extra_is_named(command):
    result = without(["pyarrow", "duckdb", "pandas"], f"{command} --target label")
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1 and ".[files]" in line


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--group town --folds 2 --model forest", ["RandomForest", "groups whole"]),
        ("--time day --folds 3 --scoring f1", ["3 given folds", "(f1 "]),
        ("--repeats 2 --folds 2 --model gradient-boosting", ["HistGradientBoosting", "repeated 2 times"]),
    ],
)
def test_compare_with_other_folds_scores_and_models(capsys, flags, words):
    rows = range(240)
    days = [f"2024-{1 + row * 7 % 12:02}-15" for row in rows]
    table = {"x": [row % 17 for row in rows], "town": [row % 9 for row in rows], "day": days}
    pyarrow.csv.write_csv(pyarrow.table(table | {"label": [int(row % 5 == 0) for row in rows]}), "in.csv")
    assert main(f"compare in.csv --target label --method random-under {flags}".split()) == 0
    printed = capsys.readouterr().out
    assert all(word in printed for word in words)


def test_compare(tmp_path, capsys):
    table = claims(400).select(["id", "amount", "age", "town", "zip"])
    labels = ["<b>rare</b>" if label == "fraud" else "usual" for label in claims(400)["label"].to_pylist()]
    pyarrow.csv.write_csv(table.append_column("label", [labels]), "in.csv")
    command = "compare in.csv --target label --passthrough id --categorical zip --method smote --folds 2"
    assert main([*command.split(), "--report", "page.html"]) == 0
    printed, page = capsys.readouterr().out, (tmp_path / "page.html").read_text()
    assert "No sampling" in printed and "smote" in printed and "Error" not in printed
    assert "<svg" in page and "&lt;b&gt;rare" in page and "<b>rare" not in page
    for flags, cause in [
        ("--report page.html", "exists"),
        ("--report in.csv --overwrite", "is the input"),
        ("--positive odd", "is no label"),
    ]:
        assert main([*command.split(), *flags.split()]) == 1
        assert cause in capsys.readouterr().err


def test_demo_shows_that_the_rows_are_imbalanced_learns(capsys):
    pytest.importorskip("imblearn")
    assert main(["demo", "--rows", "1000"]) == 0
    rows = [line for line in capsys.readouterr().out.splitlines() if " ms " in line]
    assert len(rows) == 10 and all(row.endswith("yes") for row in rows)


def test_demo_needs_no_extra():
    result = without(["pyarrow", "duckdb", "pandas", "polars", "imblearn", "dask"], "demo --rows 1000")
    assert result.returncode == 0, result.stderr
    assert ["SMOTE", "212", "/", "357", "357", "/", "357"] in [
        row.split()[:7] for row in result.stdout.splitlines()
    ]
    assert '-m pip install ".[files]"' in result.stdout.splitlines()[-2]


def test_the_command_that_the_demo_suggests_works(capsys):
    assert main(["demo", "--rows", "1000"]) == 0
    pyarrow.csv.write_csv(numeric(400).rename_columns({"label": "COLUMN"}), "IN.csv")
    assert subprocess.run(shlex.split(capsys.readouterr().out.splitlines()[-1])).returncode == 0


def test_holdout_and_parts(capsys):
    assert (
        resample("--holdout 0.25 --holdout-file test.csv --time x0 --part-size 1MB", "in.parquet train") == 0
    )
    assert capsys.readouterr().out.splitlines()[-1].startswith("Held out 100 rows for testing")
    assert min(pyarrow.csv.read_csv("test.csv")["x0"].to_pylist()) > max(
        pq.read_table("train")["x0"].to_pylist()
    )
