"""A file job gives the rows of the in-memory call, whatever the memory limit."""

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from resample_fast import combine
from resample_fast import over_sampling as over
from resample_fast import under_sampling as under
from resample_fast._data.containers import read
from resample_fast._data.feature_space import FeatureSpace
from resample_fast._data.roles import Decision, ListedColumns, Role
from resample_fast._data.statistics import PIECE, measure_table
from resample_fast.batch import resample_file
from resample_fast.batch._budget import Budget
from resample_fast.batch._features import FileFeatures
from resample_fast.batch._files import open_source
from resample_fast.neighbors import NearestNeighbors
from tests.batch.tables import ROOMY, TIGHT, assert_same, claims, in_memory, numeric, resampled, saved
from tests.sample_data import real_path

OUT_OF_CORE = [
    over.RandomOverSampler(random_state=0),
    over.RandomOverSampler(random_state=0, shrinkage=0.5),
    over.SMOTE(random_state=0),
    over.BorderlineSMOTE(random_state=0),
    over.BorderlineSMOTE(random_state=0, kind="borderline-2"),
    over.ADASYN(random_state=0),
    under.RandomUnderSampler(random_state=0),
    under.RandomUnderSampler(random_state=0, replacement=True),
    under.NearMiss(),
    under.NearMiss(version=2),
    under.NearMiss(version=3),
    under.TomekLinks(),
    under.EditedNearestNeighbours(),
    combine.SMOTEENN(random_state=0),
    combine.SMOTETomek(random_state=0),
]
IN_MEMORY = [
    over.SMOTENC("auto", random_state=0),
    over.SVMSMOTE(random_state=0),
    under.AllKNN(),
    under.OneSidedSelection(random_state=0),
    under.ClusterCentroids(random_state=0),
]
ROLES = {"passthrough": ["id"], "categorical": ["zip"]}


@pytest.mark.parametrize("sampler", OUT_OF_CORE, ids=repr)
@pytest.mark.parametrize("limit", [ROOMY, TIGHT])
def test_mixed_table(tmp_path, sampler, limit):
    table = claims()
    output = resampled(tmp_path, table, sampler, memory_limit=limit, **ROLES)
    assert_same(output, in_memory(table, sampler, **ROLES))


@pytest.mark.parametrize("sampler", OUT_OF_CORE, ids=repr)
@pytest.mark.parametrize("scale", [True, False])
def test_file_sorted_by_label(tmp_path, sampler, scale):
    table = numeric().sort_by([("label", "descending")])
    output = resampled(tmp_path, table, sampler, memory_limit=TIGHT // 2, scale=scale)
    assert_same(output, in_memory(table, sampler, scale=scale))


@pytest.mark.parametrize("sampler", IN_MEMORY, ids=repr)
def test_other_methods_run_in_memory(tmp_path, sampler):
    table = claims(400)
    assert_same(resampled(tmp_path, table, sampler, **ROLES), in_memory(table, sampler, **ROLES))


class Renamed(over.SMOTE):
    pass


@pytest.mark.parametrize(
    "sampler", [Renamed(random_state=0), under.EditedNearestNeighbours(n_neighbors=NearestNeighbors(4))]
)
def test_a_plain_subclass_and_our_neighbours_object_work_out_of_core(tmp_path, sampler):
    assert_same(resampled(tmp_path, numeric(), sampler, memory_limit=TIGHT), in_memory(numeric(), sampler))


def test_smoten_on_categories_alone(tmp_path):
    table, sampler = claims(400).select(["town", "label", "zip"]), over.SMOTEN(random_state=0)
    assert_same(resampled(tmp_path, table, sampler), in_memory(table, sampler))


def test_smotenc_names_its_own_categories(tmp_path):
    table, sampler = claims(400).drop(["id"]), over.SMOTENC(["zip"], random_state=0)
    assert_same(resampled(tmp_path, table, sampler), in_memory(table, sampler))


def test_many_classes_and_a_growing_majority(tmp_path):
    table = numeric().drop(["label"]).append_column("label", [np.arange(1500) % 30 * (np.arange(1500) < 900)])
    for sampler in (over.SMOTE(sampling_strategy={0: 900}, random_state=0), under.TomekLinks()):
        assert_same(resampled(tmp_path, table, sampler, memory_limit=TIGHT), in_memory(table, sampler))


def test_statistics_of_several_pieces_have_the_same_bits(tmp_path):
    draw, rows = np.random.RandomState(0), 2 * PIECE + 77
    features = {
        "offset": 1.7e9 + draw.randn(rows),
        "gappy": pa.array(draw.randint(1000, size=rows), mask=draw.rand(rows) < 0.3),
        "empty": pa.nulls(rows, pa.float32()),
    }
    pq.write_table(pa.table({**features, "label": np.arange(rows) % 2}), tmp_path / "in.parquet", 50_001)
    source = open_source(tmp_path / "in.parquet", target="label")
    space = FileFeatures(source, (), ListedColumns(), Budget(10**6, 0), threads=2)
    space.measure(source.batches(), True, Budget(20 * PIECE, 0), source.batches)
    decisions = [Decision(Role.NUMBER)] * 3
    statistics = measure_table(read(pa.table(features)).columns(), decisions, 1)
    assert space.space == FeatureSpace.from_statistics(decisions, statistics, scale=True)


@pytest.mark.parametrize("sampler", [OUT_OF_CORE[2], OUT_OF_CORE[-2]], ids=repr)
def test_csv_gives_the_rows_of_its_values(tmp_path, sampler):
    table = claims().select(["amount", "label", "age", "filed", "zip"])
    pyarrow.csv.write_csv(table, tmp_path / "in.csv")
    options = {"target": "label", "sampler": sampler, "categorical": "zip", "memory_limit": TIGHT}
    resample_file(tmp_path / "in.csv", tmp_path / "out.csv", **options)
    table = pyarrow.csv.read_csv(tmp_path / "in.csv")
    assert_same(pyarrow.csv.read_csv(tmp_path / "out.csv"), in_memory(table, sampler, categorical=["zip"]))


def test_searches_on_a_cluster(tmp_path):
    distributed = pytest.importorskip("distributed")
    table, sampler = claims(), over.ADASYN(random_state=0)
    options = {"n_workers": 1, "processes": False, "protocol": "tcp", "host": "127.0.0.1"}
    with distributed.LocalCluster(**options, dashboard_address=None, scheduler_port=0) as cluster:
        output = resampled(tmp_path, table, sampler, scheduler=cluster.scheduler_address, **ROLES)
    assert_same(output, in_memory(table, sampler, **ROLES))


def test_real_table(tmp_path):
    table = pq.read_table(real_path("adult.parquet"))[:3000]
    table = table.rename_columns([*table.column_names[:-1], "label"]).replace_schema_metadata()
    sampler = over.BorderlineSMOTE(random_state=0)
    assert_same(resampled(tmp_path, table, sampler, memory_limit=2_000_000), in_memory(table, sampler))


@pytest.mark.parametrize(
    ("sampler", "reads_all_features"),
    [(OUT_OF_CORE[0], False), (OUT_OF_CORE[2], False), (under.TomekLinks(), True)],
    ids=repr,
)
def test_features_spill_only_for_a_search_of_all_rows(tmp_path, spills, sampler, reads_all_features):
    path = saved(tmp_path, numeric(6000, weights=(0.99, 0.01)))
    resample_file(path, tmp_path / "out.parquet", target="label", sampler=sampler, memory_limit=200_000)
    assert bool(spills) == reads_all_features


@pytest.mark.parametrize("label_type", [pa.bool_(), pa.float32(), pa.dictionary(pa.int32(), pa.string())])
def test_rarer_types(tmp_path, label_type):
    base = numeric(600)
    x = base["x0"].to_numpy()
    ticks = pa.array((1e6 + 1e5 * x).astype(np.int64), mask=np.arange(600) > 520)
    labels = base["label"].cast(pa.string()) if pa.types.is_dictionary(label_type) else base["label"]
    table = pa.table(
        {
            "moment": ticks.cast(pa.timestamp("ms", "Europe/Paris")),
            "wait": ticks.cast(pa.duration("us")),
            "clock": pa.array(np.arange(600) % 3).cast(pa.time64("us")),
            "huge": np.uint64(2**63) + np.abs(1e5 * x).astype(np.uint64),
            "price": base["x1"].cast(pa.decimal256(20, 3)),
            "blob": pa.array([b"ab", b"cd"] * 300, pa.binary(2)),
            "nothing": pa.nulls(600),
            "word": pa.array(np.where(x > 0, "up", "down"), pa.large_string()),
            "grade": np.where(x > 1, np.nan, np.sign(x)),
            "label": labels.cast(label_type),
        }
    )
    sampler = combine.SMOTETomek(random_state=0)
    output = resampled(tmp_path, table, sampler, categorical=["grade"], memory_limit=TIGHT)
    assert_same(output, in_memory(table, sampler, categorical=["grade"]))


@pytest.mark.parametrize("shuffle", [False, True])
def test_a_sampler_that_keeps_nothing_writes_an_empty_table(tmp_path, shuffle):
    sampler = under.RandomUnderSampler(sampling_strategy={0: 0, 1: 0})
    output = resampled(tmp_path, numeric(100), sampler, shuffle=shuffle)
    assert output == numeric(100)[:0]
