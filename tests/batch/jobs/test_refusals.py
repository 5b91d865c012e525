"""A job that cannot be done says why, and leaves nothing behind."""

import numpy as np
import pyarrow as pa
import pyarrow.feather
import pytest
from sklearn.neighbors import NearestNeighbors

from resample_fast.batch import resample_file
from resample_fast.batch._files.parquet_source import ParquetSource
from resample_fast.combine import SMOTEENN
from resample_fast.over_sampling import SMOTE, SVMSMOTE
from resample_fast.tables import TableSampler
from resample_fast.under_sampling import AllKNN, EditedNearestNeighbours
from tests.batch.tables import TIGHT, claims, numeric, resampled, saved


def refused(folder, table, error, match, sampler=None, **options):
    with pytest.raises(error, match=match):
        resampled(folder, table, sampler or SMOTE(), **options)
    assert [path.name for path in folder.iterdir()] == ["in.parquet"]


def with_labels(labels):
    return pa.table({"x": np.linspace(0, 1, len(labels)), "label": labels})


@pytest.mark.parametrize(
    ("sampler", "limit", "match"),
    [
        (SVMSMOTE(), TIGHT, "SVMSMOTE holds all 1,500 rows in memory.*works out of core"),
        (SMOTE(k_neighbors=NearestNeighbors()), TIGHT, "SMOTE holds all 1,500 rows in memory"),
        (AllKNN(), TIGHT, "AllKNN holds all 1,500 rows in memory"),
        (SMOTEENN(enn=AllKNN()), TIGHT, "SMOTEENN holds all 1,500 rows in memory"),
        (EditedNearestNeighbours(), 12_000, "Keeping track of 1,500 rows.*raise it"),
        (SMOTE(), "1kB", "Even the smallest job"),
    ],
)
def test_a_small_limit_is_refused_before_any_row_is_read(tmp_path, monkeypatch, sampler, limit, match):
    monkeypatch.setattr(ParquetSource, "_read_segment", None)
    refused(tmp_path, numeric(), MemoryError, match, sampler, memory_limit=limit)


def test_too_many_categories_name_their_column(tmp_path):
    refused(
        tmp_path, claims(), MemoryError, "list 'id' in passthrough", memory_limit=250_000, categorical="id"
    )


def test_a_label_that_reads_as_missing_is_shown(tmp_path):
    (tmp_path / "in.csv").write_text("x,region\n1,EU\n2,NA\n")
    with pytest.raises(ValueError, match=r"line 3: .* is missing \('NA' means that\)"):
        resample_file(tmp_path / "in.csv", tmp_path / "out.csv", target="region", sampler=SMOTE())


def test_infinity_late_in_the_file(tmp_path):
    table = numeric().append_column("odd", [np.r_[np.zeros(1499), np.inf]])
    refused(tmp_path, table, ValueError, "column 'odd' has 1 values that are infinity")


def test_every_bad_column_is_named_at_once(tmp_path):
    odd = np.r_[np.zeros(1499), np.inf]
    table = numeric().append_column("odd", [odd]).append_column("odder", [-odd])
    refused(tmp_path, table, ValueError, "column 'odd' has 1 values .* column 'odder' has 1 values")


def test_every_nested_column_is_named_at_once(tmp_path):
    table = numeric().append_column("tags", [[[1]] * 1500]).append_column("more", [[[2]] * 1500])
    refused(tmp_path, table, (TypeError, ValueError), "'tags'.*'more'")


def test_a_compressed_feather_batch_that_is_too_large(tmp_path):
    pa.feather.write_feather(numeric(), tmp_path / "in.feather", compression="zstd")
    with pytest.raises(MemoryError, match=r"in\.feather.*memory limit"):
        resample_file(
            tmp_path / "in.feather",
            tmp_path / "out.csv",
            target="label",
            sampler=SMOTE(),
            memory_limit=12_000,
        )


def test_no_features(tmp_path):
    refused(tmp_path, numeric().select(["label"]), ValueError, "no column but the target")


@pytest.mark.parametrize(
    ("options", "match"),
    [
        ({"memory_limit": "lots"}, "a size such as 800MB"),
        ({"sampler": TableSampler(SMOTE())}, "without a TableSampler"),
        ({"sampler": SMOTE(k_neighbors=0)}, "'k_neighbors' parameter"),
        ({"header": "false"}, "'header' parameter"),
        ({"day_first": "yes"}, "'day_first' parameter"),
        ({"provenance": "no"}, "'provenance' parameter"),
        ({"passthrough": ["absent"]}, "has no column 'absent'"),
        ({"passthrough": ["x0"], "categorical": ["x0"]}, "listed in both"),
    ],
)
def test_bad_arguments(tmp_path, options, match):
    refused(tmp_path, numeric(), ValueError, match, **options)


def test_a_failed_job_leaves_the_old_output(tmp_path):
    (tmp_path / "out.parquet").write_text("precious")
    with pytest.raises(ValueError, match="k_neighbors"):
        resampled(tmp_path, numeric(), SMOTE(k_neighbors=900))
    assert (tmp_path / "out.parquet").read_text() == "precious"


def test_the_input_is_never_the_output(tmp_path):
    path = saved(tmp_path, numeric())
    with pytest.raises(ValueError, match="is the input"):
        resample_file(path, path, target="label", sampler=SMOTE(), overwrite=True)
