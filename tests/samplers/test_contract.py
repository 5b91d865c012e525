"""What every sampler promises."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import check_estimator

from resample_fast import FunctionSampler, combine
from resample_fast import over_sampling as over
from resample_fast import under_sampling as under
from resample_fast.over_sampling.base import BaseOverSampler
from resample_fast.tables import TableSampler
from resample_fast.under_sampling.base import BaseCleaningSampler, BaseUnderSampler
from tests.data import overlapping

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SETTINGS = {
    "ClusterCentroids": {"voting": "soft"},
    "KMeansSMOTE": {"cluster_balance_threshold": 0.05, "kmeans_estimator": 2},
    "InstanceHardnessThreshold": {"estimator": LogisticRegression()},
    "SMOTENC": {"categorical_features": [-1]},
}


def seeded(sampler):
    return sampler.set_params(random_state=0) if "random_state" in sampler.get_params() else sampler


NAMED = [
    seeded(getattr(m, name)(**SETTINGS.get(name, {}))) for m in (over, under, combine) for name in m.__all__
]
SAMPLERS = [
    *NAMED,
    over.RandomOverSampler(shrinkage=1, random_state=0),
    TableSampler(over.ADASYN(random_state=0)),
]
X, y = overlapping(240, 5, weights=(0.3, 0.55, 0.15))
X[:, -1] = np.round(X[:, -1])
COLUMNS = list("abcde")


def name_of(sampler):
    return type(sampler).__name__


@pytest.fixture(params=SAMPLERS, ids=name_of)
def sampler(request):
    return clone(request.param)


@pytest.mark.parametrize("sampler", [*SAMPLERS, FunctionSampler()], ids=name_of)
def test_scikit_learn_conventions(sampler):
    results = check_estimator(sampler, on_fail=None, on_skip=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@pytest.mark.parametrize("sampler", [*NAMED, FunctionSampler(), SAMPLERS[-1]], ids=name_of)
def test_imbalanced_learn_checks(sampler, monkeypatch):
    imblearn_checks = pytest.importorskip("imblearn.utils.estimator_checks")
    # Some of the checks assert nothing unless they recognise the base class.
    for base in (BaseOverSampler, BaseUnderSampler, BaseCleaningSampler):
        monkeypatch.setattr(imblearn_checks, base.__name__, base)
    # That check's X is one column of text, and SMOTENC needs a number beside it.
    impossible = {"check_samplers_string"} if isinstance(sampler, over.SMOTENC) else set()
    np.random.seed(0)
    for estimator, check in imblearn_checks.estimator_checks_generator(sampler):
        if check.func.__name__ not in impossible:
            check(estimator)


def numbers(table):
    if isinstance(table, pa.Table):
        table = table.to_pandas()
    return table.toarray() if sparse.issparse(table) else np.array(table, float)


CONTAINERS = {
    "list": np.ndarray.tolist,
    "fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "big-endian": lambda X: X.astype(">f8"),
    "csr_array": sparse.csr_array,
    "csc_matrix": sparse.csc_matrix,
    "coo_matrix": sparse.coo_matrix,
    "pandas": lambda X: pd.DataFrame(X, columns=COLUMNS),
    "pandas view": lambda X: pd.DataFrame(X, columns=COLUMNS, copy=False),
    "nullable": lambda X: pd.DataFrame(X, columns=COLUMNS).astype("Float64"),
    "arrow-backed": lambda X: pd.DataFrame(X, columns=COLUMNS).astype("double[pyarrow]"),
    "polars": lambda X: pl.DataFrame(X, schema=COLUMNS),
    "arrow": lambda X: pa.table(dict(zip(COLUMNS, X.T, strict=True))),
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_any_container_gives_the_same_rows(sampler, container):
    given = CONTAINERS[container](X)
    if sparse.issparse(given) and isinstance(sampler, TableSampler):
        with pytest.raises(TypeError, match="not sparse matrices"):
            sampler.fit_resample(given, y)
        return
    out, labels = sampler.fit_resample(given, y)
    expected, expected_labels = clone(sampler).fit_resample(X, y)
    assert type(out) is type(given)
    assert_allclose(numbers(out), expected, rtol=1e-9, atol=1e-12)
    assert_array_equal(labels, expected_labels)
    assert_array_equal(numbers(given), X)
    if isinstance(given, pd.DataFrame):
        pd.testing.assert_series_equal(out.dtypes, given.dtypes)
    elif isinstance(given, pl.DataFrame | pa.Table):
        assert out.schema == given.schema


NAMES = np.array(["ant", "bee", "cat"])
LABELS = {
    "negative": lambda y: y * 7 - 7,
    "huge": lambda y: y.astype(np.uint64) << np.uint64(60),
    "float": lambda y: y.astype(np.float32),
    "text": lambda y: NAMES[y],
    "list": lambda y: NAMES[y].tolist(),
    "object ints": lambda y: y.astype(object),
    "dates": lambda y: y.astype("M8[D]"),
    "one-hot": lambda y: np.eye(3, dtype=np.int8)[y],
    "one-hot frame": lambda y: pd.get_dummies(NAMES[y]),
    "pandas text": lambda y: pd.Series(NAMES[y], name="label"),
    "pandas category": lambda y: pd.Series(pd.Categorical(NAMES[y], ["cat", "unused", "ant", "bee"])),
    "pandas nullable": lambda y: pd.Series(y, dtype="Int8"),
    "polars": lambda y: pl.Series("label", NAMES[y], pl.Categorical),
    "arrow": lambda y: pa.array(NAMES[y]),
}


@pytest.mark.parametrize("kind", LABELS)
def test_any_labels_give_the_same_rows(sampler, kind):
    expected, expected_labels = clone(sampler).fit_resample(X, y)
    out, labels = sampler.fit_resample(X, LABELS[kind](y))
    wanted = LABELS[kind](expected_labels)
    assert_allclose(out, expected, rtol=1e-9)
    assert type(labels) is type(wanted)
    assert getattr(labels, "dtype", None) == getattr(wanted, "dtype", None)
    assert np.asarray(labels).tolist() == np.asarray(wanted).tolist()


@pytest.mark.parametrize("dtype", [np.float32, np.int16, np.uint8, bool])
def test_dtype_and_original_rows_are_kept(sampler, dtype):
    given = (X > 0 if dtype is bool else (X - X.min()) * 20).astype(dtype)
    given.flags.writeable = False
    out, _ = sampler.fit_resample(given, y)
    smoothed_floats = getattr(sampler, "shrinkage", None) and dtype is np.float32
    assert out.dtype == (np.float64 if smoothed_floats else dtype)
    copies = ~sampler.provenance_.is_synthetic
    assert_array_equal(out[copies], given[sampler.provenance_.source[copies]])


def test_provenance_rebuilds_the_output(sampler):
    out, labels = sampler.fit_resample(X, y)
    for provenance in (pickle.loads(pickle.dumps(sampler)).provenance_, sampler.provenance_):
        source, neighbor, step = provenance.source, provenance.neighbor, provenance.step[:, None]
        assert_array_equal(provenance.take(y), labels)
        assert_array_equal(neighbor >= 0, provenance.is_synthetic)
        lines = neighbor != source
        assert_allclose(
            out[lines, :-1], (X[source] + step * (X[neighbor] - X[source]))[lines, :-1], atol=1e-12
        )
    if hasattr(sampler, "sample_indices_"):
        assert_array_equal(sampler.sample_indices_, source)


def test_threads_and_refits_change_nothing(sampler):
    expected = sampler.fit_resample(X, y)[0]
    sampler.fit_resample(X[::2], y[::2])
    if "n_jobs" in sampler.get_params():
        sampler.set_params(n_jobs=5)
    assert_allclose(sampler.fit_resample(X, y)[0], expected, rtol=1e-9)


def test_progress_only_when_asked(sampler, capsys):
    sampler.fit_resample(X, y)
    assert capsys.readouterr() == ("", "")
    if "verbose" in sampler.get_params():
        sampler.set_params(verbose=True).fit_resample(X, y)
        assert "%|" in capsys.readouterr().err


def test_bad_input_names_its_cause(sampler):
    cases = [
        (X, np.zeros(len(y)), "more than 1 class"),
        (X, y[:-1], "X has 240 rows and y has 239"),
        (X, np.where(np.arange(len(y)) == 7, np.nan, y), "1 missing labels.*row 7"),
        (X, X[:, 0], "continuous"),
        (X[:, 0], y, "Expected 2D array"),
        (X[:0], y[:0], "0 sample"),
    ]
    if not sampler.__sklearn_tags__().input_tags.allow_nan:
        spoiled = pd.DataFrame(X, columns=COLUMNS)
        cases += [
            (
                spoiled.assign(b=spoiled.b.where(spoiled.index >= 12)),
                y,
                "column 'b' has 12 missing.*TableSampler",
            ),
            (np.where(X[1, 2] == X, np.inf, X), y, "column 2 has 1 values that are infinity"),
            (spoiled.assign(c="text"), y, "column 'c' holds text values"),
            (spoiled.assign(c=pd.Timestamp(0)), y, "column 'c' holds date.*TableSampler"),
        ]
    for bad_X, bad_y, message in cases:
        with pytest.raises(ValueError, match=message):
            sampler.fit_resample(bad_X, bad_y)


def test_bad_parameters_are_named(sampler):
    for name in sampler.get_params(deep=False):
        with pytest.raises(ValueError, match=f"The '{name}' parameter of {name_of(sampler)} must be"):
            clone(sampler).set_params(**{name: object()}).fit_resample(X, y)
