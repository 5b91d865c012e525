"""Codes, ids and dates that are written as numbers are never invented, on any route."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest

from resample_fast import distributed
from resample_fast.batch import resample_file
from resample_fast.cli import main
from resample_fast.over_sampling import SMOTE, RandomOverSampler
from resample_fast.tables import TableSampler
from tests.sample_data import overlapping, real_path

N = 400
X, y = overlapping(N, weights=(0.8, 0.2))
rng = np.random.default_rng(0)
CODES = rng.choice([3, 70, 900], N)
MOMENTS = pd.Timestamp("2023-11-20") + pd.to_timedelta(rng.integers(120 * 86400, size=N), "s")


def resampled(name, values, **options):
    sampler = TableSampler(SMOTE(random_state=0), **options)
    return sampler, sampler.fit_resample(pd.DataFrame({"x": X[:, 0], name: values}), y)[0][name]


@pytest.mark.parametrize(
    "name", ["admission_type_id", "zip", "Postcode", "productCode", "ICD code", "StoreID", "account_no"]
)
@pytest.mark.parametrize("values", [CODES, np.where(X[:, 1] > 1, np.nan, CODES)], ids=["int", "gappy"])
def test_integers_named_like_a_code_are_categories(name, values):
    sampler, out = resampled(name, values)
    assert set(out.dropna()) == {3, 70, 900}
    assert (sampler.categorical_columns_, sampler.inferred_columns_) == ([name], {name: "named like a code"})


@pytest.mark.parametrize(
    ("name", "values"),
    [
        *((name, CODES) for name in ("age", "paid", "valid", "number_inpatient", "lines_of_code", "n_zip")),
        ("fnlwgt", rng.choice(1_000_000, N, replace=False)),
        ("risk_code", X[:, 1]),
    ],
)
def test_counts_and_amounts_stay_numbers(name, values):
    sampler, out = resampled(name, values)
    assert name in sampler.numeric_columns_ and not sampler.inferred_columns_
    assert not set(out) <= set(values)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("customer_id", rng.integers(10**9, size=N)),
        ("row", np.arange(N)),
        ("Unnamed: 0", rng.choice(N + 100, N, replace=False)),  # a counter after a split
        ("note", [f"note {row}" for row in range(N)]),
    ],
)
def test_ids_pass_through(name, values):
    sampler, out = resampled(name, values)
    assert out.tolist() == np.asarray(values)[sampler.provenance_.source].tolist()
    assert sampler.passthrough_columns_ == list(sampler.inferred_columns_) == [name]


def test_ids_alone_are_categories():
    out, _ = TableSampler(SMOTE()).fit_resample(pd.DataFrame({"id": 7 * np.arange(N)}), y)
    assert set(out["id"]) == set(7 * np.arange(N))


@pytest.mark.parametrize("layout", ["%Y%m", "%Y%m%d", "%Y%m%d%H%M%S"])
@pytest.mark.parametrize("dtype", ["int64", "float64", "Int64", "int64[pyarrow]"])
def test_dates_written_as_numbers_stay_real_dates(layout, dtype):
    written = pd.Series(MOMENTS.strftime(layout).astype(int)).astype(dtype)
    sampler, out = resampled("day", written)
    dates, made = pd.to_datetime(out.astype(int).astype(str), format=layout).to_numpy(), sampler.provenance_
    parents = np.sort([dates[made.source], dates[np.where(made.is_synthetic, made.neighbor, made.source)]], 0)
    assert ((parents[0] <= dates) & (dates <= parents[1])).all()
    pd.testing.assert_series_equal(out[:N], written, check_names=False)
    assert sampler.inferred_columns_["day"].startswith("dates as YYYYMM")


@pytest.mark.parametrize("sampler", [SMOTE(random_state=0), RandomOverSampler(shrinkage=1, random_state=0)])
def test_a_marker_among_such_dates_is_copied_and_never_blended(sampler):
    days = np.where(X[:, 1] > 1, 0, MOMENTS.strftime("%Y%m%d").astype(int))
    out = (
        TableSampler(sampler).fit_resample(pl.DataFrame({"x": X[:, 0], "day": days}), y)[0]["day"].to_numpy()
    )
    assert (out[:N] == days).all() and 0 in out[N:]
    assert pd.to_datetime(out[out != 0].astype(str), format="%Y%m%d").year.isin([2023, 2024]).all()


def test_a_column_can_be_forced_to_be_a_number():
    sampler, out = resampled("zip", CODES, numeric=["zip"])
    assert out.nunique() > 3 and not sampler.inferred_columns_
    with pytest.raises(ValueError, match="'zip' is listed in both numeric and passthrough"):
        resampled("zip", CODES, numeric=["zip"], passthrough=["zip"])
    with pytest.raises(ValueError, match="'zip' is listed in numeric, but holds text"):
        resampled("zip", CODES.astype(str), numeric=["zip"])


def test_files_and_dask_decide_alike(tmp_path):
    days = np.where(X[:, 1] > 1, 0, MOMENTS.strftime("%Y%m%d").astype(int))
    frame = pd.DataFrame({"row": np.arange(N), "x": X[:, 0], "shop_id": CODES, "day": days})
    expected = TableSampler(SMOTE(random_state=0)).fit_resample(frame, y)[0]
    assert set(expected["shop_id"]) == {3, 70, 900}
    lazy = distributed.fit_resample(TableSampler(SMOTE(random_state=0)), dd.from_pandas(frame, 3), y)[0]
    pd.testing.assert_frame_equal(lazy.compute(), expected, check_exact=True)
    frame.assign(label=y).to_csv(tmp_path / "in.csv", index=False)
    resample_file(
        tmp_path / "in.csv", tmp_path / "out.parquet", target="label", sampler=SMOTE(random_state=0)
    )
    written = pd.read_parquet(tmp_path / "out.parquet").drop(columns="label")
    pd.testing.assert_frame_equal(written, expected, check_exact=True)


@pytest.mark.parametrize(("flags", "levels_only"), [([], True), (["--numeric", "area"], False)])
def test_leading_zeros_make_a_category_and_the_summary_says_so(tmp_path, capsys, flags, levels_only):
    areas = [f"{code:05}" for code in CODES]
    pd.DataFrame({"x": X[:, 0], "area": areas, "label": y}).to_csv(tmp_path / "in.csv", index=False)
    assert (
        main(["resample", str(tmp_path / "in.csv"), str(tmp_path / "out.csv"), "--target=label", *flags]) == 0
    )
    assert (set(pd.read_csv(tmp_path / "out.csv", dtype=str)["area"]) == set(areas)) == levels_only
    assert (
        "category    integers with leading zeros (leading zeros)" in capsys.readouterr().out
    ) == levels_only


def test_no_new_patient_gets_a_code_that_neither_parent_has():
    table = pd.read_parquet(real_path("diabetes_130.parquet")).head(3000)
    sampler = TableSampler(SMOTE(random_state=0))
    out, made = sampler.fit_resample(table.iloc[:, :-1], table.iloc[:, -1])[0], sampler.provenance_
    for name in ("admission_type_id", "discharge_disposition_id", "admission_source_id"):
        given = table[name].to_numpy()
        assert ((out[name] == given[made.source]) | (out[name] == given[made.neighbor])).all()
    assert {"time_in_hospital", "num_medications", "number_inpatient"} <= set(sampler.numeric_columns_)
