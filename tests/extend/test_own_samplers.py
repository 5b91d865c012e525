"""A sampler that is made from `extend` alone is as good as ours."""

import sys

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone

from resample_fast import distributed, extend
from resample_fast.batch import resample_file
from resample_fast.cli import main
from resample_fast.combine import SMOTEENN
from resample_fast.tables import TableSampler
from resample_fast.utils.estimator_checks import parametrize_with_checks
from tests.batch.jobs.conftest import miniature  # noqa: F401
from tests.batch.tables import TIGHT, assert_same, claims, in_memory, resampled, saved
from tests.extend.own_samplers import DropIntruders, EveryOperation, SafeSMOTE
from tests.sample_data import overlapping

SAMPLERS = [SafeSMOTE(random_state=0), EveryOperation(random_state=0), DropIntruders()]
SAMPLERS.append(SMOTEENN(smote=SAMPLERS[1], enn=SAMPLERS[2]))
every_sampler = pytest.mark.parametrize("sampler", SAMPLERS, ids=lambda sampler: type(sampler).__name__)
X, y = overlapping(600, 4, weights=(0.7, 0.2, 0.1))


@parametrize_with_checks(SAMPLERS[:3])
def test_the_contract(estimator, check):
    check(estimator)


@every_sampler
def test_an_array_a_mixed_polars_table_a_file_and_dask_give_equal_rows(sampler, tmp_path):
    expected, labels = clone(sampler).fit_resample(X, y)
    assert len(expected) != len(X)
    lazy, lazy_labels = distributed.fit_resample(clone(sampler), da.from_array(X, 170), y)
    assert_array_equal(lazy.compute(), expected)
    assert_array_equal(lazy_labels.compute(), labels)

    # The text passes through and the category is constant, so the distances are those of the array.
    table = pl.DataFrame(X).with_columns(note=pl.int_range(len(X)).cast(pl.String), town=pl.lit("Ely"))
    wrapped = TableSampler(sampler, scale=False)
    mixed = wrapped.fit_resample(table, y)[0]
    assert_array_equal(mixed.drop("note", "town").to_numpy(), expected)
    assert_array_equal(mixed["note"].cast(int), wrapped.provenance_.source)

    written = resampled(
        tmp_path, table.with_columns(label=y).to_arrow(), sampler, scale=False, memory_limit=TIGHT
    )
    assert pl.from_arrow(written).equals(mixed.with_columns(label=labels))


@every_sampler
def test_a_table_of_every_type_is_the_same_on_every_route(sampler, tmp_path):
    table = claims()
    expected = in_memory(table, sampler)
    assert_same(resampled(tmp_path, table, sampler, memory_limit=2 * TIGHT), expected)
    frame = table.drop(["label", "fee", "filed", "id"]).to_pandas()
    lazy = distributed.fit_resample(
        TableSampler(sampler), dd.from_pandas(frame, 4), table["label"].to_pylist()
    )
    wanted = TableSampler(sampler).fit_resample(frame, table["label"])[0]
    pd.testing.assert_frame_equal(lazy[0].compute(), wanted, check_exact=True)


def test_the_command_line_takes_it(tmp_path):
    method, output = f"{SafeSMOTE.__module__}:SafeSMOTE", tmp_path / "out.parquet"
    command = ["resample", str(saved(tmp_path, claims())), str(output), "--target=label", "--param=k=3"]
    assert main([*command, "--method", method]) == 0
    assert_same(pq.read_table(output), in_memory(claims(), SafeSMOTE(random_state=0, k=3)))
    assert main([*command, "--overwrite", "--method", "no_such_module:Sampler"]) == 1


def test_what_it_declares_decides_where_it_runs(tmp_path):
    class Global(SafeSMOTE):
        needs = extend.Needs(at_once="all")

    with pytest.raises(TypeError, match="Global needs all of X in memory"):
        distributed.fit_resample(Global(), da.from_array(X), y)
    with pytest.raises(MemoryError, match="Global holds all 1,200 rows in memory"):
        resampled(tmp_path, claims(), Global(), memory_limit=TIGHT)


def test_an_over_sampler_with_its_own_plan_need_not_start_with_the_input(tmp_path):
    class NewRowsOnly(SafeSMOTE):
        def plan(self, data):
            return list(super().plan(data))[1:]

    sampler = NewRowsOnly(random_state=0)
    assert_same(resampled(tmp_path, claims(), sampler), in_memory(claims(), sampler))


class RareValues(SafeSMOTE):
    target_kind = "numbers"

    def group_rows(self, y):
        return y > 1


@pytest.mark.parametrize("container", [np.array, list, pd.Series, pl.Series, pa.array])
def test_a_numeric_target_is_mixed_as_the_features_are(container):
    sampler, values = RareValues(random_state=0), container(X[:, 0].tolist())
    out, target = sampler.fit_resample(X, values)
    assert type(target) is type(values)
    assert_array_equal(target, out[:, 0])
    assert np.mean(out[:, 0] > 1) == 0.5


def test_a_numeric_target_on_the_other_routes(tmp_path):
    sampler = RareValues(random_state=0)
    out, target = distributed.fit_resample(TableSampler(sampler), da.from_array(X, 200), X[:, 0])
    assert_array_equal(target.compute(), out.compute()[:, 0])
    with pytest.raises(ValueError, match="y must hold numbers"):
        sampler.fit_resample(X, np.where(y, np.nan, 1))
    with pytest.raises(ValueError, match="row 3: the value in column 'age' is missing"):
        resample_file(saved(tmp_path, claims()), tmp_path / "out.csv", target="age", sampler=sampler)


@pytest.mark.parametrize("container", [np.array, sparse.csr_matrix, pd.DataFrame])
def test_a_multilabel_target_comes_from_the_nearest_parent(container):
    class Nudged(extend.Sampler):
        target_kind = "multilabel"

        def plan(self, data):
            return [extend.interpolate(data, [0, 1], [2, 3], [0.25, 0.75])]

    labels = np.array([[1, 1], [0, 0], [1, 0], [0, 1]])
    out, found = TableSampler(Nudged()).fit_resample(X[:4], container(labels))
    assert_allclose(out[0], 0.75 * X[0] + 0.25 * X[2])
    assert type(found) is type(container(labels))
    assert_array_equal(sparse.csr_matrix(found).toarray(), labels[[0, 3]])


def test_the_command_finds_a_sampler_in_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [path for path in sys.path if path])
    (tmp_path / "beside_the_data.py").write_text("from resample_fast.over_sampling import RandomOverSampler")
    (tmp_path / "in.csv").write_text("x,y\n1,a\n2,a\n3,b\n")
    assert (
        main(["resample", "in.csv", "out.csv", "--target=y", "--method=beside_the_data:RandomOverSampler"])
        == 0
    )
    assert (tmp_path / "out.csv").read_text().count("3,b") == 2
