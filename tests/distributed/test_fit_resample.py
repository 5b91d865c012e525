import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.neighbors import NearestNeighbors

from resample_fast.combine import SMOTEENN, SMOTETomek
from resample_fast.distributed import _labels, fit_resample
from resample_fast.multilabel import MLROS, MLSMOTE, MLSOL
from resample_fast.neighbors._voters import Voters
from resample_fast.over_sampling import (
    ADASYN,
    MGS,
    SMOTE,
    SMOTENC,
    BorderlineSMOTE,
    GeometricSMOTE,
    ProWSyn,
    RandomOverSampler,
)
from resample_fast.regression import SMOGN, SMOTER, WERCS, RelevanceOverSampler
from resample_fast.tables import TableSampler
from resample_fast.under_sampling import (
    AllKNN,
    ClusterCentroids,
    EditedNearestNeighbours,
    NearMiss,
    RandomUnderSampler,
    RepeatedEditedNearestNeighbours,
    TomekLinks,
)
from tests.sample_data import overlapping

SAMPLERS = [
    RandomOverSampler(random_state=0),
    RandomOverSampler(random_state=0, shrinkage=0.5),
    RandomUnderSampler(random_state=0),
    SMOTE(random_state=0),
    BorderlineSMOTE(random_state=0),
    BorderlineSMOTE(random_state=0, kind="borderline-2"),
    ADASYN(random_state=0),
    NearMiss(version=1),
    NearMiss(version=2),
    NearMiss(version=3, n_neighbors_ver3=10),
    TomekLinks(),
    EditedNearestNeighbours(),
    RepeatedEditedNearestNeighbours(),
    AllKNN(),
    SMOTEENN(random_state=0),
    SMOTETomek(random_state=0),
]


def assert_same_arrays(sampler, X, y, chunks=(170, 4)):
    expected = clone(sampler).fit_resample(X, y)
    lazy = fit_resample(clone(sampler), da.from_array(X, chunks), da.from_array(y, 250))
    assert lazy[0].chunks[0] == lazy[1].chunks[0]
    for promised, actual, wanted in zip(lazy, da.compute(*lazy), expected, strict=True):
        assert (promised.shape, promised.dtype) == (wanted.shape, wanted.dtype)
        np.testing.assert_array_equal(actual, wanted, strict=True)


def assert_same_frames(sampler, table):
    frame = dd.from_pandas(table, npartitions=4, sort=False)
    X, y = frame.drop(columns="label"), frame["label"]
    X_wanted, y_wanted = clone(sampler).fit_resample(X.compute(), y.compute())
    X_out, y_out = fit_resample(clone(sampler), X, y)
    assert X_out.npartitions == y_out.npartitions
    assert X_out.dtypes.astype(str).tolist() == X_wanted.dtypes.astype(str).tolist()
    pd.testing.assert_frame_equal(X_out.compute(), X_wanted, check_exact=True)
    pd.testing.assert_series_equal(y_out.compute(), y_wanted)


def numbers_table():
    X, y = overlapping()
    table = pd.DataFrame(X, columns=list("abcdef"), index=np.arange(len(X))[::-1] * 3)
    table["b"], table["c"] = (table["b"] * 10).astype(int), table["c"].astype(np.float32)
    return table.assign(label=np.array(["no", "yes"])[y])


def mixed_table():
    table, random = numbers_table(), np.random.RandomState(0)
    rows = len(table)
    table.iloc[400::7, 0] = np.nan  # only in the later partitions
    return table.assign(
        town=np.sort(random.choice(list("uvwxyz"), rows)),
        grade=pd.Categorical(random.choice(["low", "high", None], rows)),
        count=pd.array(np.where(random.rand(rows) < 0.1, None, random.randint(9, size=rows)), "Int64"),
        day=pd.Timestamp("2020-01-01") + pd.to_timedelta(random.randint(99, size=rows), "D"),
        id=[f"row {i}" for i in range(rows)],
    )


@pytest.mark.parametrize("sampler", SAMPLERS, ids=repr)
def test_arrays_give_the_in_memory_rows(client, sampler):
    assert_same_arrays(sampler, *overlapping(weights=(0.7, 0.2, 0.1), dtype=np.float32))


@pytest.mark.parametrize("sampler", SAMPLERS, ids=repr)
def test_ties_and_sorted_labels_on_the_local_scheduler(sampler):
    X, y = overlapping(columns=4)
    order = np.argsort(y)
    assert_same_arrays(sampler, X[order].round().astype(np.int16), y[order])


@pytest.mark.parametrize(
    "sampler", [TomekLinks(), EditedNearestNeighbours(sampling_strategy="all")], ids=repr
)
def test_searches_that_stop_early_give_the_same_rows(monkeypatch, sampler):
    monkeypatch.setattr(Voters, "_probe", lambda *_: True)
    X, y = overlapping()
    assert_same_arrays(sampler, X.round(), y)


@pytest.mark.parametrize(
    "sampler", [SMOTETomek(random_state=0), RandomUnderSampler(random_state=0)], ids=repr
)
def test_frames_give_the_in_memory_rows(client, sampler):
    assert_same_frames(sampler, numbers_table())


@pytest.mark.parametrize(
    "kind", [ProWSyn, GeometricSMOTE, MGS, RelevanceOverSampler, WERCS, SMOTER, SMOGN, MLROS, MLSMOTE, MLSOL]
)
def test_the_variants_and_other_targets(kind):
    X, classes = overlapping()
    targets = {"classes": classes, "numbers": np.exp(X[:, 0]), "multilabel": X[:, :4] > [-1, 0, 1, 2.5]}
    assert_same_arrays(kind(random_state=0), X, targets[kind.target_kind])


def test_no_task_joins_text_labels(monkeypatch):
    longest, coded = [], _labels._coded
    monkeypatch.setattr(_labels, "_coded", lambda y: (longest.append(len(y)), coded(y))[1])
    table = numbers_table()
    assert_same_frames(SMOTE(random_state=0), table)
    assert max(longest) == -(-len(table) // 4)


def test_a_table_gives_the_in_memory_rows(client):
    assert_same_frames(TableSampler(SMOTEENN(random_state=0), passthrough=["id"]), mixed_table())


@pytest.mark.parametrize(
    "sampler",
    [
        TableSampler(ADASYN(random_state=0), passthrough=["id"], categorical=["b"], scale=False),
        TableSampler(NearMiss(), passthrough=["id"]),
        TableSampler(RandomUnderSampler(random_state=0), passthrough=["id"]),
        RandomOverSampler(random_state=0),
    ],
    ids=repr,
)
@pytest.mark.filterwarnings("ignore::resample_fast.exceptions.ResamplingWarning")
def test_tables_on_the_local_scheduler(sampler):
    assert_same_frames(sampler, mixed_table())


REORDERED = {
    "merged": lambda frame: frame.merge(dd.from_pandas(pd.DataFrame({"b": range(-99, 99)}), 3), on="b"),
    "sorted": lambda frame: frame.sort_values("b"),
    "drawn": lambda frame: frame.map_partitions(lambda piece: piece.sample(frac=1)),
}


@pytest.mark.parametrize("how", REORDERED)
@pytest.mark.parametrize("on_workers", [False, True])
def test_rows_keep_their_labels_in_a_frame_without_a_fixed_order(request, tmp_path, how, on_workers):
    if on_workers:
        request.getfixturevalue("client")
    table = numbers_table().reset_index(drop=True)
    dd.from_pandas(table.assign(is_yes=1.0 * (table["label"] == "yes")), 8).to_parquet(tmp_path)
    frame = REORDERED[how](dd.read_parquet(tmp_path))
    X, y = fit_resample(SMOTE(random_state=0), frame.drop(columns="label"), frame["label"])
    np.testing.assert_array_equal(X["is_yes"].compute(), y.compute() == "yes")


def test_partitions_may_have_different_categories():
    table = mixed_table()
    X = dd.from_pandas(table[["a", "town"]], npartitions=4, sort=False).astype({"town": "category"})
    sampler = TableSampler(SMOTE(random_state=0))
    wanted, _ = clone(sampler).fit_resample(X.compute(), table["label"])
    actual = fit_resample(sampler, X, table["label"])[0].compute()
    pd.testing.assert_frame_equal(actual, wanted, check_exact=True, check_categorical=False)


def test_chunks_may_be_empty_or_of_unknown_size():
    X, y = overlapping()
    kept = (np.arange(len(X)) >= 200) & (X[:, 0] > -1)
    lazy, _ = fit_resample(
        SMOTE(random_state=0), da.from_array(X, (100, 6))[da.from_array(kept, 100)], y[kept]
    )
    np.testing.assert_array_equal(lazy, SMOTE(random_state=0).fit_resample(X[kept], y[kept])[0])


def test_images_and_one_hot_labels():
    X, y = overlapping(weights=(0.7, 0.2, 0.1))
    sampler, images, one_hot = RandomOverSampler(random_state=0), X.reshape(-1, 2, 3), np.eye(3, dtype=int)[y]
    assert_same_arrays(sampler, images, one_hot, (170, 1, 3))


@pytest.mark.filterwarnings("ignore::resample_fast.exceptions.ResamplingWarning")
def test_an_output_may_be_empty():
    X, y = np.arange(4.0)[:, None] ** 2, np.array([0, 1, 0, 1])
    assert_same_arrays(EditedNearestNeighbours(sampling_strategy="all"), X, y, 2)


def test_the_sampler_is_fitted():
    table = numbers_table()
    X, y = table.drop(columns="label"), table["label"]
    remote, local = SMOTE(random_state=0), SMOTE(random_state=0)
    fit_resample(remote, dd.from_pandas(X, npartitions=3, sort=False), y)
    local.fit_resample(X, y)
    assert remote.sampling_strategy_ == local.sampling_strategy_
    assert remote.feature_names_in_.tolist() == list("abcdef")
    np.testing.assert_array_equal(remote.provenance_.neighbor, local.provenance_.neighbor)


class Overriding(SMOTE):
    def _fit_resample(self, X, y):
        return X, y


@pytest.mark.parametrize(
    ("sampler", "message"),
    [
        (ClusterCentroids(), "ClusterCentroids needs all of X in memory"),
        (SMOTEENN(smote=SMOTENC([0])), "SMOTENC needs all of X in memory"),
        (TableSampler(ClusterCentroids()), "ClusterCentroids needs all of X in memory"),
        (SMOTE(k_neighbors=NearestNeighbors()), "k_neighbors is a neighbours object"),
        (Overriding(), "Overriding has its own code"),
    ],
)
def test_samplers_that_would_gather_x_are_refused(sampler, message):
    X, y = overlapping()
    with pytest.raises(TypeError, match=message):
        fit_resample(sampler, da.from_array(X), y)


def test_bad_input_is_named():
    X, y = overlapping()
    lazy = da.from_array(X, 200)
    with pytest.raises(TypeError, match="not ndarray"):
        fit_resample(SMOTE(), X, y)
    with pytest.raises(TypeError, match="must be NumPy arrays"):
        fit_resample(SMOTE(), lazy.map_blocks(sparse.csr_matrix), y)
    with pytest.raises(ValueError, match="rows and columns"):
        fit_resample(SMOTE(), lazy[:, 0], y)
    with pytest.raises(ValueError, match="1-D Series"):
        fit_resample(SMOTE(), dd.from_dask_array(lazy[:, 0]), y)
    with pytest.raises(ValueError, match="no rows"):
        fit_resample(SMOTE(), lazy[:0], y[:0])
    with pytest.raises(ValueError, match="X has 600 rows and y has 599"):
        fit_resample(SMOTE(), lazy, y[1:])
    with pytest.raises(ValueError, match="y is None"):
        fit_resample(SMOTE(), lazy, None)


def test_a_bad_value_on_a_worker_is_named(client):
    X, y = overlapping()
    X[555, 2] = np.nan
    with pytest.raises(ValueError, match="column 2 has 1 missing values"):
        fit_resample(SMOTE(), da.from_array(X, 200), y)
