"""TableSampler, and the column types that it must carry through."""

import datetime
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from resample_fast import FunctionSampler, combine
from resample_fast import over_sampling as over
from resample_fast import under_sampling as under
from resample_fast.tables import TableSampler
from tests.sample_data import overlapping, real_path

N = 300
NUMBERS, y = overlapping(N, weights=(0.8, 0.2))
PASSED = ["id", "note"]


def claims():
    rng = np.random.default_rng(0)

    def gappy(values, dtype):
        return pd.Series(values).astype(dtype).mask(rng.random(N) < 0.1)

    days = rng.integers(0, 900, N)
    return pd.DataFrame(
        {
            "id": 2**53 + 1 + np.arange(N),
            "amount": gappy(NUMBERS[:, 0] * 1e4, "float32"),
            "age": gappy(np.rint(NUMBERS[:, 1] * 10 + 50), "Int16"),
            "visits": rng.integers(0, 9, N, np.uint8),
            "filed": gappy(pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"), "M8[ms]"),
            "paid": gappy(pd.to_datetime(days * 86400, unit="s", utc=True), "datetime64[ns, Europe/Paris]"),
            "wait": gappy(pd.to_timedelta(rng.integers(0, 99, N), "h"), "m8[us]"),
            "day": [
                None if d % 9 == 0 else datetime.date(2020, 1, 1) + datetime.timedelta(int(d)) for d in days
            ],
            "price": [None if d % 7 == 0 else Decimal(int(d)).scaleb(-2) for d in days],
            "region": gappy(
                np.where(y == 1, rng.choice(["n", "s"], N), rng.choice(list("nsew"), N)), "category"
            ),
            "channel": gappy(rng.choice(["web", "post"], N), "string"),
            "urgent": rng.random(N) < 0.3,
            "repeat": gappy(rng.random(N) < 0.5, "boolean"),
            "empty": np.nan,
            "note": [f"note {i}" for i in range(N)],
        }
    )


def as_arrow(table):
    if isinstance(table, pd.DataFrame):
        return pa.Table.from_pandas(table, preserve_index=False)
    return table.to_arrow() if isinstance(table, pl.DataFrame) else table


def cells(table):
    return as_arrow(table).to_pylist()


FORMS = {
    "pandas": lambda frame: frame,
    "arrow-backed": lambda frame: as_arrow(frame).to_pandas(types_mapper=pd.ArrowDtype),
    "arrow": as_arrow,
    "record batch": lambda frame: as_arrow(frame).combine_chunks().to_batches()[0],
    "polars": lambda frame: pl.from_arrow(as_arrow(frame)),
}
SAMPLERS = [
    over.SMOTE(random_state=0),
    over.SMOTENC("auto", random_state=0),
    over.ADASYN(random_state=0),
    over.BorderlineSMOTE(kind="borderline-2", random_state=0),
    over.SVMSMOTE(random_state=0),
    over.KMeansSMOTE(cluster_balance_threshold=0.05, kmeans_estimator=2, random_state=0),
    over.RandomOverSampler(shrinkage=0.5, random_state=0),
    under.ClusterCentroids(random_state=0),
    under.NearMiss(version=2),
    under.TomekLinks(),
    under.CondensedNearestNeighbour(random_state=0),
    combine.SMOTEENN(random_state=0),
]


@pytest.mark.parametrize("sampler", SAMPLERS, ids=lambda s: type(s).__name__)
@pytest.mark.parametrize("form", FORMS)
def test_a_claims_table(sampler, form):
    given, wrapped = FORMS[form](claims()), TableSampler(sampler, passthrough=PASSED)
    out, labels = wrapped.fit_resample(given, y)
    assert type(out) is type(given)
    assert as_arrow(out).schema.types == as_arrow(given).schema.types
    if isinstance(given, pd.DataFrame):
        pd.testing.assert_series_equal(out.dtypes, given.dtypes)

    rows, new, where = cells(given), cells(out), wrapped.provenance_
    voted = wrapped.categorical_columns_ if isinstance(sampler, over.SMOTENC) else []
    for row, label, source, neighbor in zip(new, labels, where.source, where.neighbor, strict=True):
        if neighbor < 0:
            assert row == rows[source]
            continue
        assert [row[name] for name in PASSED] == [rows[source][name] for name in PASSED]
        assert label == 0 or row["region"] in ("n", "s", None)
        for name, value in row.items():
            parents = [rows[source][name], rows[neighbor][name]]
            if name in voted:
                continue
            if value is None or None in parents or name in wrapped.categorical_columns_:
                assert value in parents
            elif neighbor != source and not isinstance(sampler, over.SVMSMOTE) and name not in PASSED:
                assert min(parents) <= value <= max(parents)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_equal_results(form):
    sampler = TableSampler(combine.SMOTEENN(random_state=0), passthrough=PASSED)
    assert cells(sampler.fit_resample(FORMS[form](claims()), y)[0]) == cells(
        sampler.fit_resample(claims(), y)[0]
    )


def test_the_space_is_scaled_filled_and_one_hot():
    frame = claims()[["amount", "age", "region"]]
    numbers = frame[["amount", "age"]].astype(float)
    scaled = numbers.fillna(numbers.median()) / numbers.std(ddof=0)
    space = np.hstack([scaled, pd.get_dummies(frame["region"], dummy_na=True) * 0.5**0.5])
    plain, wrapped = under.NearMiss(), TableSampler(under.NearMiss())
    plain.fit_resample(space, y), wrapped.fit_resample(frame, y)
    assert_array_equal(wrapped.sample_indices_, plain.sample_indices_)


def test_units_do_not_matter_unless_scaling_is_off():
    units, smote = 10.0 ** np.arange(6), over.SMOTE(random_state=0)
    scaled = TableSampler(smote)
    assert_allclose(scaled.fit_resample(NUMBERS * units, y)[0], scaled.fit_resample(NUMBERS, y)[0] * units)
    unscaled = TableSampler(smote, scale=False).fit_resample(NUMBERS * units, y)[0]
    assert_array_equal(unscaled, smote.fit_resample(NUMBERS * units, y)[0])


def test_a_listed_number_is_a_category():
    frame = pd.DataFrame({"x": NUMBERS[:, 0], "zip": np.arange(N) % 3 * 1000})
    out, _ = TableSampler(over.SMOTE(), categorical=["zip"]).fit_resample(frame, y)
    assert set(out["zip"]) == {0, 1000, 2000}


@pytest.mark.parametrize(
    ("sampler", "change", "error", "message"),
    [
        (TableSampler(over.SMOTE(), passthrough=["ids"]), {}, ValueError, "passthrough names 'ids'"),
        (TableSampler(over.SMOTE(), passthrough=["age"]), {}, ValueError, "Every column is in passthrough"),
        (TableSampler(over.SMOTE()), {"tags": [["a"]] * N}, ValueError, "'tags'.*list it in passthrough"),
        (TableSampler(over.SMOTE()), {"far": np.inf}, ValueError, "'far' has 300 values that are infinity"),
        (TableSampler(FunctionSampler()), {}, TypeError, "FunctionSampler does not say where its rows"),
    ],
)
def test_refusals(sampler, change, error, message):
    with pytest.raises(error, match=message):
        sampler.fit_resample(claims()[["age"]].assign(**change), y)


@pytest.mark.parametrize("sampler", [TableSampler(over.SMOTE()), over.SMOTENC("auto")], ids=repr)
def test_memory_does_not_grow_with_the_levels(sampler):
    def peak_beyond_the_output(levels):
        rng = np.random.default_rng(0)
        frame = pd.DataFrame(rng.normal(size=(150_000, 10))).add_prefix("x")
        frame["c"] = pd.Categorical(rng.integers(levels, size=len(frame)))
        labels = rng.random(len(frame)) < 0.05
        tracemalloc.start()
        try:
            out = clone(sampler).fit_resample(frame, labels)[0]
            return tracemalloc.get_traced_memory()[1] - out.memory_usage().sum()
        finally:
            tracemalloc.stop()

    peak_beyond_the_output(10)  # may compile
    assert peak_beyond_the_output(100_000) <= peak_beyond_the_output(10)


def test_adult_in_pandas_and_polars():
    path, sampler = real_path("adult.parquet"), TableSampler(combine.SMOTEENN(random_state=0))
    frames = pd.read_parquet(path).head(4000), pl.read_parquet(path).head(4000)
    target = frames[0].columns[-1]
    outputs = [
        sampler.fit_resample(X, frame[target])[0]
        for X, frame in zip((frames[0].drop(columns=target), frames[1].drop(target)), frames, strict=True)
    ]
    assert cells(outputs[0]) == cells(outputs[1])


@pytest.mark.parametrize(
    "sampler",
    [
        TableSampler(combine.SMOTETomek(smote=over.SMOTENC(["zip"]))),
        TableSampler(over.SMOTENC(["zip"]), categorical=["flag"]),
        TableSampler(over.SMOTEN(), passthrough=["x"]),
    ],
)
def test_a_categorical_samplers_own_columns_count(sampler):
    frame = pd.DataFrame({"x": NUMBERS[:, 0], "zip": np.arange(N) % 3 * 1000, "flag": 1})
    assert set(sampler.fit_resample(frame, y)[0]["zip"]) == {0, 1000, 2000}


def test_an_int_that_names_a_column_means_that_column():
    sampler = TableSampler(over.SMOTE(), passthrough=[1, 5]).fit(pd.DataFrame(NUMBERS).drop(columns=0), y)
    assert sampler.passthrough_columns_ == [1, 5]


def test_a_foreign_sampler_that_changes_rows_is_refused():
    theirs = pytest.importorskip("imblearn.over_sampling")
    with pytest.raises(TypeError, match="does not say where its rows come from"):
        TableSampler(theirs.RandomOverSampler(shrinkage=1)).fit_resample(NUMBERS, y)


@pytest.mark.parametrize(
    ("value", "kind"),
    [
        (Decimal("19.99"), pa.decimal128(38, 18)),
        (Decimal(10**20 - 1), pa.decimal128(20, 0)),
        (Decimal("1.5"), pa.decimal256(9, 2)),
        (datetime.date(2020, 1, 1), pa.date64()),
        ("a", pa.string_view()),
        (b"a", pa.large_binary()),
        (b"ab", pa.binary(2)),
    ],
)
def test_a_constant_column_of_a_rarer_type_stays_constant(value, kind):
    table = pa.table({"x": NUMBERS[:, 0], "c": pa.array([value] * N, kind)})
    out, labels = TableSampler(over.SMOTE()).fit_resample(table, y)
    assert out.schema == table.schema
    assert out["c"].to_pylist() == [value] * len(labels)
