"""Shuffling, provenance, seeds and the summary."""

import numpy as np
import pandas as pd
import pytest

from resample_fast.batch import resample_file
from resample_fast.combine import SMOTEENN
from resample_fast.over_sampling import SMOTE, SMOTENC, BorderlineSMOTE
from resample_fast.tables import TableSampler
from resample_fast.under_sampling import RandomUnderSampler, TomekLinks
from tests.batch.tables import ROOMY, TIGHT, assert_same, claims, in_memory, numeric, resampled, saved


def test_shuffle_is_seeded_and_the_same_at_any_limit(tmp_path, spills):
    table, sampler = numeric(3000), SMOTE(random_state=0)
    shuffled = resampled(tmp_path, table, sampler, shuffle=True, memory_limit=ROOMY)
    assert not spills
    assert_same(resampled(tmp_path, table, sampler, shuffle=True, memory_limit=TIGHT // 2), shuffled)
    assert any("key" in names for names in spills)
    order = [(name, "ascending") for name in table.column_names]
    assert_same(shuffled.sort_by(order), in_memory(table, sampler).sort_by(order))
    assert all(0.4 < tenth.mean() < 0.6 for tenth in np.array_split(shuffled["label"].to_numpy(), 10))


def test_a_column_may_share_its_name_with_the_shuffles_key(tmp_path, spills):
    table, sampler = (
        numeric(3000).select(["x0", "x1", "label"]).rename_columns(["x", "key", "label"]),
        SMOTE(random_state=0),
    )
    shuffled = resampled(tmp_path, table, sampler, shuffle=True, memory_limit=TIGHT // 2)
    assert ["x", "key", "label", "key"] in spills
    assert_same(shuffled, resampled(tmp_path, table, sampler, shuffle=True, memory_limit=ROOMY))


def test_shuffle_follows_the_seed_of_a_job_whose_sampler_has_none(tmp_path):
    outputs = [resampled(tmp_path, numeric(), TomekLinks(), shuffle=True, random_state=s) for s in (1, 1, 2)]
    assert outputs[0] == outputs[1] != outputs[2]


def test_seed_reaches_nested_samplers_and_leaves_the_callers_alone(tmp_path):
    table, sampler = numeric(), SMOTEENN(smote=SMOTE(k_neighbors=3))
    expected = in_memory(table, SMOTEENN(smote=SMOTE(k_neighbors=3, random_state=7)))
    assert_same(resampled(tmp_path, table, sampler, random_state=7), expected)
    assert sampler.smote.random_state is None
    assert not hasattr(sampler, "provenance_")


@pytest.mark.parametrize(
    "sampler", [BorderlineSMOTE(kind="borderline-2", random_state=0), SMOTEENN(random_state=0)], ids=repr
)
def test_provenance_columns(tmp_path, sampler):
    table, expected = numeric(), TableSampler(sampler)
    expected.fit_resample(table.drop(["label"]), table["label"])
    output = resampled(tmp_path, table, sampler, provenance=True, memory_limit=TIGHT)
    for name in ("source", "neighbor", "step", "is_synthetic"):
        np.testing.assert_array_equal(output[f"resample_{name}"], getattr(expected.provenance_, name))


def test_provenance_is_shuffled_with_its_rows(tmp_path):
    table = claims()
    output = resampled(
        tmp_path, table, SMOTE(), passthrough="id", provenance=True, shuffle=True, random_state=0
    )
    assert output["id"] == table["id"].take(output["resample_source"])


def test_summary(tmp_path):
    path, roles = saved(tmp_path, claims()), {"passthrough": ["ID"], "categorical": ["Zip"]}
    summary = resample_file(path, tmp_path / "out.csv", target="LABEL", sampler=SMOTE(), **roles)
    counts = pd.read_parquet(path)["label"].value_counts()
    assert summary.counts_before == counts.to_dict()
    assert summary.counts_after == dict.fromkeys(counts.index, counts.max())
    assert summary.rows_after == len(pd.read_csv(summary.destination))
    roles = {
        "id": "passthrough",
        "label": "target",
        "filed": "number",
        "zip": "category",
        "urgent": "category",
    }
    assert {name: summary.columns[name].role for name in roles} == roles
    assert ["age", "number", "int16"] in [line.split() for line in str(summary).splitlines()]


def test_the_summary_names_a_path_that_can_be_opened(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    saved(tmp_path, numeric(100)).rename("~old.parquet")
    summary = resample_file("~old.parquet", "~/out.csv", target="label", sampler=SMOTE())
    assert summary.destination == tmp_path / "out.csv"


@pytest.mark.parametrize("sampler", [SMOTENC(["ZIP"]), SMOTEENN(smote=SMOTENC(["ZIP"]))], ids=repr)
def test_smotenc_names_its_categories_as_the_options_do(tmp_path, sampler):
    rows = [f"{row / 2},{['1.10', '1.1', 'none'][row % 3]},{row // 30}" for row in range(40)]
    (tmp_path / "in.csv").write_text("\n".join(["x,zip,label", *rows]))
    summary = resample_file(tmp_path / "in.csv", tmp_path / "out.csv", target="label", sampler=sampler)
    assert summary.columns["zip"] == ("category", "text")


def test_a_stored_pandas_index_is_no_feature(tmp_path):
    frame = numeric().to_pandas().set_index(np.arange(1500) * 7 % 1501)
    frame.to_parquet(tmp_path / "in.parquet")
    resample_file(tmp_path / "in.parquet", tmp_path / "out.parquet", target="label", sampler=TomekLinks())
    kept = TableSampler(TomekLinks())
    kept.fit_resample(frame.drop(columns="label"), frame["label"])
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), frame.iloc[kept.sample_indices_])


@pytest.mark.parametrize(("passthrough", "role"), [((), "category"), ("zip", "passthrough")])
def test_a_pandas_category_of_numbers_gets_no_new_levels(tmp_path, passthrough, role):
    frame = numeric(300).to_pandas().assign(zip=pd.Categorical([10, 200, 3000] * 100))
    frame.astype({"label": "category"}).to_parquet(path := tmp_path / "in.parquet")
    summary = resample_file(
        path, tmp_path / "out.parquet", target="label", sampler=SMOTE(random_state=0), passthrough=passthrough
    )
    assert summary.columns["zip"].role == role
    assert set(pd.read_parquet(summary.destination)["zip"]) == {10, 200, 3000}


def test_random_samplers_copy_columns_of_any_kind(tmp_path):
    table = numeric(200).append_column("tags", [[[row, np.inf] for row in range(200)]])
    output = resampled(tmp_path, table, RandomUnderSampler(random_state=0), provenance=True)
    assert output["tags"].to_pylist() == table["tags"].take(output["resample_source"]).to_pylist()


def test_csv_cells_keep_their_text(tmp_path):
    lines = ["id;price;paid;fraud", "007;1,50;no;no", "008;?;yes;no", "009;3,25;no;no", "010;9,50;no;no"]
    lines += ["011;7,50;yes;yes", "012;8,50;yes;yes"]
    (tmp_path / "in.csv").write_text("\n".join(lines))
    sampler = SMOTE(k_neighbors=1, random_state=0)
    resample_file(
        tmp_path / "in.csv", tmp_path / "out.csv", target="fraud", sampler=sampler, passthrough="id"
    )
    written = (tmp_path / "out.csv").read_text().splitlines()
    assert written[:7] == lines
    assert len(written) == 9
    for identifier, price, *words in (line.split(";") for line in written[7:]):
        assert identifier in ("011", "012") and words == ["yes", "yes"]
        assert "," in price and 7.5 < float(price.replace(",", ".")) < 8.5
