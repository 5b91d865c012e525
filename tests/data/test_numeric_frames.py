"""Frames of plain numbers take a quicker route, which must give what the column-by-column route gives."""

import copy
import pickle
from unittest import mock

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone

from resample_fast._core import threads
from resample_fast._data.containers import pandas as pandas_data
from resample_fast._data.containers import read
from resample_fast._data.containers.frames import FrameData
from resample_fast._data.row_sources import GroupRows
from resample_fast._write.column_groups import ColumnGroup
from resample_fast.combine import SMOTETomek
from resample_fast.over_sampling import SMOTE, BorderlineSMOTE, RandomOverSampler
from resample_fast.under_sampling import ClusterCentroids, RandomUnderSampler, TomekLinks

pytestmark = pytest.mark.usefixtures("both_routes")

ROWS = 1500
RNG = np.random.default_rng(0)
y = RNG.choice(3, ROWS, p=[0.8, 0.15, 0.05])
TYPES = {"floats": "ddd", "singles": "fff", "mixed": "dlf?Bd", "both long integers": "lqd", "integers": "ll"}
SAMPLERS = [
    SMOTE(random_state=0),
    BorderlineSMOTE(kind="borderline-2", random_state=0),
    RandomOverSampler(random_state=0),
    RandomOverSampler(shrinkage=0.5, random_state=0),
    RandomUnderSampler(random_state=0),
    ClusterCentroids(voting="soft", random_state=0, sampling_strategy={0: 20}),
    TomekLinks(),
    SMOTETomek(random_state=0),
]


def columns_of(letters):
    values = np.random.default_rng(1).integers(0, 200, (len(letters), ROWS)) * 1.1
    return {f"c{j}": values[j] > 99 if t == "?" else values[j].astype(t) for j, t in enumerate(letters)}


def strided(columns):
    return pd.DataFrame({name: column.repeat(2) for name, column in columns.items()}, copy=False)[::2]


FRAMES = {
    "pandas": pd.DataFrame,
    "pandas, a block for each column": lambda columns: pd.DataFrame(columns, copy=False),
    "pandas, strided": strided,
    "polars in chunks": lambda columns: pl.DataFrame(columns)[:700].vstack(pl.DataFrame(columns)[700:]),
    "arrow at an offset": lambda columns: pa.table({n: np.r_[c[:3], c] for n, c in columns.items()})[3:],
    "record batch": pa.record_batch,
}


def cells(frame):
    return [np.asarray(frame[name]) for name in read(frame).names]


@pytest.fixture(autouse=True)
def as_if_large(monkeypatch):
    monkeypatch.setattr(threads, "VALUES_PER_WAKE", 100)
    monkeypatch.setattr(pandas_data, "ROWS_FOR_PANDAS_VIEW", 100)


@pytest.mark.parametrize("types", TYPES)
@pytest.mark.parametrize("container", FRAMES)
def test_the_same_as_column_by_column(container, types):
    frame = FRAMES[container](columns_of(TYPES[types]))
    assert isinstance(read(frame).numeric_rows(1), GroupRows)
    for sampler in SAMPLERS:
        out, labels = clone(sampler).fit_resample(frame, y)
        with mock.patch.object(FrameData, "_groups", []):
            expected, expected_labels = clone(sampler).fit_resample(frame, y)
        assert type(out) is type(frame)
        assert_array_equal(labels, expected_labels)
        for ours, plain, given in zip(cells(out), cells(expected), cells(frame), strict=True):
            assert ours.dtype == given.dtype
            assert_array_equal(ours, plain)


@pytest.mark.parametrize("sampler", SAMPLERS, ids=repr)
def test_the_same_as_an_array_in_either_order(sampler):
    X = np.column_stack(list(columns_of("d" * 40).values()))
    expected = clone(sampler).fit_resample(X, y)[0]
    by_column = np.asfortranarray(X)
    for given in (
        by_column,
        pd.DataFrame(by_column, copy=False),
        pd.DataFrame(X, copy=False),
        pl.DataFrame(X),
    ):
        assert_array_equal(np.asarray(clone(sampler).fit_resample(given, y)[0]), expected)


@pytest.mark.parametrize("library", [pl.DataFrame, pa.table])
def test_a_null_is_not_taken_for_a_number(library):
    frame = library({"x": np.arange(ROWS) / 2, "count": [None, *range(1, ROWS)]})
    with pytest.raises(ValueError, match="column 'count' has 1 missing"):
        SMOTE().fit_resample(frame, y)
    out = RandomOverSampler().fit_resample(frame, y)[0]
    assert out[:ROWS].equals(frame)
    assert out.schema == frame.schema


@pytest.mark.parametrize("container", FRAMES)
def test_a_bad_value_is_named_wherever_it_is(container):
    columns = columns_of("dlfd")
    columns["c2"][-1] = np.inf
    with pytest.raises(ValueError, match="column 'c2' has 1 values that are infinity"):
        SMOTE().fit_resample(FRAMES[container](columns), y)


@pytest.mark.parametrize(
    "wrap", [lambda v: pl.Series("label", v), pa.array, lambda v: pa.chunked_array([v[:9], v[9:]])]
)
@pytest.mark.parametrize("labels", [y, y > 0, y.astype("f"), np.array(["a", "b", "c"])[y]], ids=list("ibfU"))
def test_labels_come_back_as_they_came(wrap, labels):
    X, given = np.arange(ROWS)[:, None], wrap(labels)
    out = SMOTE(random_state=0).fit_resample(X, given)[1]
    assert type(out) is type(given)
    assert out[:ROWS].equals(given)
    assert_array_equal(np.asarray(out), SMOTE(random_state=0).fit_resample(X, labels)[1])
    assert len(given) == ROWS


def test_unaligned_columns_are_copied():
    column = np.zeros(8 * 10 + 1, np.uint8)[1:].view(float)
    column[:] = np.arange(10)
    for columns in ([column], column[None]):
        group = ColumnGroup.of(columns, [0])
        assert group.addresses[0] % 8 == 0
        assert group.take(np.array([9, 2])).tolist() == [[9], [2]]


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda rows: pickle.loads(pickle.dumps(rows))])
def test_a_copy_reads_its_own_columns(duplicate):
    for columns in ([np.arange(5.0)], np.arange(5.0)[None]):
        group = duplicate(ColumnGroup.of(columns, [0]))
        columns[0][:] = -1
        assert group.take(np.array([4, 2])).tolist() == [[4], [2]]
