"""Held-out rows are untouched, and play no part in the resampling."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from resample_fast._core import spill
from resample_fast.batch import resample_file
from resample_fast.combine import SMOTEENN
from resample_fast.exceptions import ResamplingWarning
from resample_fast.over_sampling import SMOTE, RandomOverSampler
from resample_fast.under_sampling import NearMiss
from tests.batch.tables import ROOMY, TIGHT, assert_same, claims, in_memory, resampled

TABLE = claims().append_column("patient_id", [np.arange(1200) * 7 % 150])


def split(folder, sampler=None, table=TABLE, holdout=0.25, **options):
    test = folder / "test.parquet"
    train = resampled(
        folder, table, sampler or SMOTE(random_state=0), holdout=holdout, holdout_file=test, **options
    )
    return train, pq.read_table(test)


def places(table):
    return np.array(table["id"].to_pylist(), int)


@pytest.mark.parametrize("sampler", [SMOTE(random_state=0), SMOTEENN(random_state=0), NearMiss()], ids=repr)
@pytest.mark.parametrize("how", [{}, {"group": "patient_id"}, {"time": "filed"}], ids=str)
def test_the_output_is_that_of_a_file_without_those_rows(tmp_path, sampler, how):
    train, test = split(tmp_path, sampler, memory_limit=TIGHT, random_state=0, **how)
    assert 270 < len(test) < 330
    assert_same(test, TABLE.take(places(test)))
    assert_same(train, in_memory(TABLE.take(np.delete(np.arange(1200), places(test))), sampler))


@pytest.mark.parametrize("rows_at_once", [64, 1 << 20])
def test_each_class_gives_its_share(tmp_path, monkeypatch, rows_at_once):
    monkeypatch.setattr(spill, "_ROWS_AT_ONCE", rows_at_once)
    _, test = split(tmp_path)
    for label in ("paid", "late", "fraud"):
        assert test["label"].to_pylist().count(label) == round(TABLE["label"].to_pylist().count(label) / 4)
    assert 500 < places(test).mean() < 700


def test_the_seed_alone_chooses_the_rows(tmp_path):
    first, *others = (
        places(split(tmp_path, sampler, random_state=seed, memory_limit=limit)[1]).tolist()
        for sampler, seed, limit in [
            (SMOTE(), 1, ROOMY),
            (RandomOverSampler(), 1, TIGHT),
            (SMOTE(), 2, ROOMY),
        ]
    )
    assert [other == first for other in others] == [True, False]


def test_groups_stay_whole_and_a_rare_class_is_on_both_sides(tmp_path):
    groups = np.arange(1000) // 10
    table = pa.table({"x": np.random.RandomState(0).rand(1000), "g": groups, "label": groups < 2})
    for seed in range(5):
        train, test = split(tmp_path, RandomOverSampler(), table, group="G", random_state=seed)
        assert not set(train["g"].to_pylist()) & set(test["g"].to_pylist())
        assert test["label"].to_pylist().count(True) == 10


def test_rows_of_one_time_stay_together(tmp_path):
    train, test = split(tmp_path, RandomOverSampler(), time="filed")
    assert max(train["filed"].to_pylist()) < min(test["filed"].to_pylist())


def test_a_csvs_dates_are_ordered_as_dates(tmp_path):
    days = ["28/02/2024", "01/03/2024", "15/01/2024", "20/01/2024", "02/03/2024", "13/01/2024"]
    lines = [f"{day};007;{'ab'[row % 2]}\n" for row, day in enumerate(days)]
    (tmp_path / "in.csv").write_text("".join(["day;zip;y\n", *lines]))
    options = {"holdout": 1 / 3, "holdout_file": tmp_path / "test.csv", "time": "day", "passthrough": "day"}
    summary = resample_file(
        tmp_path / "in.csv", tmp_path / "out.csv", target="y", sampler=RandomOverSampler(), **options
    )
    assert summary.holdout_file.read_text() == f"day;zip;y\n{lines[1]}{lines[4]}"
    assert (summary.counts_held_out, summary.rows_before) == ({"a": 1, "b": 1}, 4)
    assert "training only" not in str(summary)


def test_provenance_counts_the_inputs_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(spill, "_ROWS_AT_ONCE", 64)
    train, test = split(tmp_path, provenance=True, shuffle=True)
    assert train["resample_source"].to_pylist() == places(train).tolist()
    neighbors = train["resample_neighbor"].to_numpy()
    assert not np.isin(neighbors, places(test)).any() and (neighbors == -1).sum() == 1200 - len(test)
    made = train.filter(neighbors >= 0)
    assert made["label"] == TABLE["label"].take(made["resample_neighbor"])
    assert test.column_names == TABLE.column_names


def test_a_class_that_one_side_lacks_is_named(tmp_path):
    table = pa.table({"t": np.arange(20.0), "label": ["a", "b", "a", "b"] * 4 + ["a", "b", "new", "new"]})
    with pytest.warns(ResamplingWarning, match=r"training rows have none of the classes \['new'\]"):
        split(tmp_path, RandomOverSampler(), table, time="t")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"holdout": 1.0}, "between 0 and 1"),
        ({"holdout": None}, "go together"),
        ({"group": "zip", "time": "filed"}, "not both"),
        ({"group": "town"}, "row .*: the group in column 'town' is missing"),
        ({"time": "id"}, "which is no time"),
        ({"time": "absent"}, "has no column 'absent'"),
        ({"group": "same"}, "every row has the same 'same'"),
        ({"time": "same"}, "every row has the same 'same'"),
        ({"sampler": SMOTE(k_neighbors=900)}, "k_neighbors"),
    ],
)
def test_a_job_that_fails_leaves_neither_file(tmp_path, options, message):
    with pytest.raises(ValueError, match=message):
        split(tmp_path, table=TABLE.append_column("same", [np.zeros(1200)]), **options)
    assert [path.name for path in tmp_path.iterdir()] == ["in.parquet"]


@pytest.mark.parametrize(
    ("name", "message"), [("out.parquet", "is the output"), ("in.parquet", "is the input")]
)
def test_the_holdout_file_is_a_third_file(tmp_path, name, message):
    with pytest.raises(ValueError, match=message):
        resampled(tmp_path, TABLE, SMOTE(), holdout=0.2, holdout_file=tmp_path / name)


def test_group_needs_a_holdout(tmp_path):
    with pytest.raises(ValueError, match="set holdout and holdout_file too"):
        resampled(tmp_path, TABLE, SMOTE(), group="zip")
