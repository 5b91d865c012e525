"""Frames and sparse matrices given straight to a sampler."""

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from resample_fast import FunctionSampler
from resample_fast.combine import SMOTEENN, SMOTETomek
from resample_fast.over_sampling import SMOTE, SMOTEN, SMOTENC, RandomOverSampler
from resample_fast.under_sampling import RandomUnderSampler, TomekLinks
from tests.sample_data import two

X, y = two(60, 20, 1)


class Claims(pd.DataFrame):
    _metadata = ["insurer"]

    @property
    def _constructor(self):
        return Claims


@pytest.mark.parametrize("sampler", [SMOTE(), TomekLinks(), RandomOverSampler()], ids=repr)
@pytest.mark.parametrize("second", [float, "Int64", object, pd.SparseDtype(float, np.nan), "category"])
def test_subclass_labels_and_dtypes(sampler, second):
    frame = Claims({"a": X[:, 0], "b": pd.Series(np.rint(X[:, 1])).astype(second)})
    frame.columns, frame.insurer = pd.Index([7, 7], name="twice"), "ours"
    out, _ = sampler.fit_resample(frame, y)
    assert type(out) is Claims
    assert out.insurer == "ours"
    copies = ~sampler.provenance_.is_synthetic
    expected = frame.iloc[sampler.provenance_.source[copies]]
    pd.testing.assert_frame_equal(out[copies].reset_index(drop=True), expected.reset_index(drop=True))


def test_only_random_under_sampling_keeps_the_index():
    frame = pd.DataFrame(X, index=[f"r{i}" for i in range(80)])
    sampler = RandomUnderSampler()
    out, labels = sampler.fit_resample(frame, pd.Series(y))
    assert list(out.index) == list(labels.index) == list(frame.index[sampler.sample_indices_])
    assert isinstance(TomekLinks().fit_resample(frame, y)[0].index, pd.RangeIndex)


def test_the_output_is_writable_and_shares_nothing():
    for frame in (pd.DataFrame(X), pd.DataFrame({"a": X[:, 0], "b": np.arange(80)})):
        before = frame.copy()
        out, _ = SMOTE(sampling_strategy={}).fit_resample(frame, y)
        out.iloc[0, 0] = 99.0
        pd.testing.assert_frame_equal(frame, before)


def test_a_vast_sparse_matrix_is_never_densified():
    wide = sparse.csr_array((X.ravel(), np.tile([5, 9_999_999], 80), np.arange(81) * 2), (80, 10_000_000))
    out, _ = SMOTEENN(random_state=0).fit_resample(wide, y)
    assert_array_equal(out.data.reshape(-1, 2), SMOTEENN(random_state=0).fit_resample(X, y)[0])


def test_unsorted_and_repeated_sparse_entries_are_left_as_they_are():
    columns = np.tile([1, 0, 1], 80)
    values = np.column_stack([X[:, 1] / 2, X[:, 0], X[:, 1] / 2]).ravel()
    given = sparse.csr_matrix((values, columns.copy(), np.arange(81) * 3))
    assert_array_equal(
        SMOTE(random_state=0).fit_resample(given, y)[0].toarray(), SMOTE(random_state=0).fit_resample(X, y)[0]
    )
    assert_array_equal(given.indices, columns)


@pytest.mark.parametrize("library", [pd, pl])
def test_strings_and_missing_levels(library):
    towns = [["a", "b", None][i % 3] for i in range(80)]
    frame = library.DataFrame({"x": X[:, 0], "town": towns})
    for sampler, given in (
        (SMOTENC("auto"), frame),
        (SMOTEN(), frame[["town"]]),
        (SMOTEENN(smote=SMOTENC("auto")), frame),
    ):
        out, _ = sampler.fit_resample(given, y)
        assert type(out) is type(given)
        assert {town if isinstance(town, str) else None for town in out["town"].to_list()} <= {"a", "b", None}
        assert sampler.provenance_.is_synthetic.any()


def test_masked_values_are_missing():
    with pytest.raises(ValueError, match="column 0 has 1 missing"):
        SMOTE().fit_resample(np.ma.masked_equal(X, X[3, 0]), y)


def test_a_lazy_frame_is_refused():
    with pytest.raises(TypeError, match="collect it first"):
        SMOTE().fit_resample(pl.DataFrame(X).lazy(), y)


class ThroughSuper(SMOTE):
    def _fit_resample(self, X, y):
        return super()._fit_resample(X, y)


@pytest.mark.parametrize("sampler", [ThroughSuper(), FunctionSampler(func=lambda X, y: (X[::-1], y[::-1]))])
@pytest.mark.parametrize("convert", [pd.DataFrame.copy, pl.from_pandas])
def test_original_cells_survive_a_users_code(sampler, convert):
    frame = pd.DataFrame(
        {
            "x": X[:, 0],
            "id": 2**53 + np.arange(80),
            "count": pd.array(np.arange(80) % 5, "Int64"),
            "level": pd.Categorical(["0475", "0500"] * 40),
        }
    )
    out = sampler.fit_resample(convert(frame), y)[0]
    for name in frame:
        expected = frame[name].to_list()
        assert out[name].to_list()[:80] == (expected if len(out) > 80 else expected[::-1])
    assert set(out["level"]) == {"0475", "0500"}


def test_a_subclass_keeps_its_parents_indices():
    class Subclass(RandomUnderSampler):
        def _fit_resample(self, X, y):
            return super()._fit_resample(X, y)

    sampler, frame = Subclass(), pd.DataFrame(X, index=np.arange(80) * 2)
    out, labels = sampler.fit_resample(frame, pd.Series(y))
    assert list(out.index) == list(labels.index) == list(sampler.sample_indices_ * 2)
    assert_array_equal(sampler.provenance_.source, sampler.sample_indices_)


@pytest.mark.parametrize("sampler", [SMOTE(), TomekLinks(), RandomOverSampler()], ids=repr)
@pytest.mark.parametrize("big", [2**53 + 1, 2**64 + 1])
def test_large_integers_in_lists(sampler, big):
    assert {row[0] for row in sampler.fit_resample([[big, x] for x in X[:, 0].tolist()], y)[0]} == {big}


def test_an_array_of_dates_is_not_turned_into_floats():
    with pytest.raises(ValueError, match=r"column 0 holds date.*TableSampler"):
        TomekLinks().fit_resample(np.arange(80).astype("M8[D]")[:, None], y)


@pytest.mark.parametrize("names", [["", "column_0"], ["column_1", ""], ["a", "*"], ["*", "^a.*$"]])
@pytest.mark.parametrize("sampler", [SMOTE(), TomekLinks(), SMOTENC([1])], ids=repr)
def test_names_that_mean_something_to_polars(sampler, names):
    second = ["p", "q"] * 40 if isinstance(sampler, SMOTENC) else X[:, 1]
    frame = pl.DataFrame(dict(zip(names, [X[:, 0], second], strict=True)))
    assert sampler.fit_resample(frame, y)[0].schema == frame.schema


class Checked(pd.DataFrame):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        assert list(self.columns) == ["a", "*"]

    @property
    def _constructor(self):
        return Checked


class PolarsClaims(pl.DataFrame):
    pass


@pytest.mark.parametrize("subclass", [Checked, PolarsClaims])
@pytest.mark.parametrize("sampler", [SMOTE(), TomekLinks(), SMOTETomek(), FunctionSampler()], ids=repr)
def test_a_subclass_of_mixed_numbers_comes_back(sampler, subclass):
    out, labels = sampler.fit_resample(subclass({"a": X[:, 0], "*": np.arange(80)}), y)
    assert type(out) is subclass
    assert out.shape == (len(labels), 2)


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_narwhals_frame_is_read_as_the_frame_that_it_wraps(library):
    frame = library({"x": X[:, 0], "id": 2**53 + np.arange(80)})
    labels = nw.from_native(pl.Series(y), series_only=True)
    out, labels = SMOTE().fit_resample(nw.from_native(frame), labels)
    assert out[:80].equals(frame)
    assert isinstance(labels, pl.Series)


@pytest.mark.parametrize("convert", [pl.DataFrame.clone, pl.DataFrame.to_arrow])
def test_times_of_day_in_nanoseconds(convert):
    frame = convert(pl.DataFrame({"x": X[:, 0], "at": pl.Series([1, 2, None, 5001] * 20).cast(pl.Time)}))
    out = SMOTENC([1]).fit_resample(frame, y)[0]
    assert set(pl.DataFrame(out)["at"].to_physical()) == {1, 2, None, 5001}


def test_labels_without_a_column_are_refused():
    with pytest.raises(ValueError, match="one label for each row"):
        SMOTE().fit_resample(X, pd.DataFrame(index=range(80)))
