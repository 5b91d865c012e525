"""Neighbours by angle, against scikit-learn, and the same on every route."""

import dask.array as da
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import neighbors
from sklearn.base import clone

from resample_fast import combine, distributed
from resample_fast import over_sampling as over
from resample_fast import under_sampling as under
from resample_fast._data.row_sources import DenseRows
from resample_fast.cli import main
from resample_fast.kernels.values import Metric
from resample_fast.neighbors import NearestNeighbors
from resample_fast.neighbors._search import Search
from tests.batch.jobs.conftest import miniature  # noqa: F401
from tests.batch.tables import TIGHT, resampled
from tests.sample_data import HARD_CASES, overlapping

pytestmark = pytest.mark.usefixtures("both_routes")
X, y = overlapping(600, 6, weights=(0.7, 0.2, 0.1))
X = X * np.random.default_rng(0).lognormal(size=(len(X), 1))  # so that the two metrics disagree


def theirs(k):
    return neighbors.NearestNeighbors(n_neighbors=k, metric="cosine")


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix, lambda X: X.astype(np.float32)])
def test_scikit_learns_neighbours_and_distances(container):
    points, queries = container(X[100:]), container(X[:100])
    ours, expected = NearestNeighbors(metric="cosine").fit(points), theirs(5).fit(points.astype(float))
    for asked in (None, queries):
        distances, rows = ours.kneighbors(asked)
        wanted = expected.kneighbors(None if asked is None else asked.astype(float))
        assert_array_equal(rows, wanted[1])
        assert_allclose(distances, wanted[0], atol=1e-14)


@pytest.mark.parametrize("case", HARD_CASES)
def test_dense_sparse_and_blocks_agree_to_the_bit(case):
    rows = HARD_CASES[case](np.random.default_rng(0), 500, 11)
    dense = NearestNeighbors(metric="cosine").fit(rows).kneighbors()
    assert_array_equal(dense, NearestNeighbors(metric="cosine").fit(sparse.csr_matrix(rows)).kneighbors())
    source = DenseRows(rows)
    source.block_rows = 170
    assert_array_equal(dense[1], Search(source, metric="cosine").nearest(range(500), range(500), 5).rows)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
def test_rows_of_zeros_are_at_right_angles_and_tiny_rows_keep_their_direction(container):
    rows = container(np.array([[0, 0], [1e-250, 0], [1e150, 0], [0, 0], [-3, 0]]))
    distances, places = NearestNeighbors(4, metric="cosine").fit(rows).kneighbors()
    assert places[:2].tolist() == [[3, 1, 2, 4], [2, 0, 3, 4]]
    assert distances[:2].tolist() == [[0, 1, 1, 1], [0, 1, 1, 2]]


@pytest.mark.parametrize("levels", [3, 400])
def test_categories_count_as_one_hot_columns_in_any_block(levels):
    codes = np.sort(np.random.default_rng(0).integers(levels, size=(len(X), 2)), axis=0)
    source = DenseRows(np.hstack([X, codes]), Metric(6, 0.7))
    whole = Search(source, metric="cosine").nearest(source.everything, source.everything, 5)
    assert_array_equal(whole.rows, theirs(5).fit(source.matrix(source.everything)).kneighbors()[1])
    source.block_rows = 170
    assert_array_equal(
        whole, Search(source, metric="cosine").nearest(source.everything, source.everything, 5)
    )


@pytest.mark.parametrize(
    ("sampler", "objects"),
    [
        (over.SMOTE(), {"k_neighbors": 6}),
        (over.ADASYN(), {"n_neighbors": 6}),
        (over.BorderlineSMOTE(), {"k_neighbors": 6, "m_neighbors": 11}),
        (over.SVMSMOTE(), {"k_neighbors": 6, "m_neighbors": 11}),
        (over.KMeansSMOTE(cluster_balance_threshold=0.01), {"k_neighbors": 3}),
        (over.SMOTENC([6]), {"k_neighbors": 6}),
        (under.NearMiss(), {"n_neighbors": 3}),
        (under.NearMiss(version=2), {"n_neighbors": 3}),
        (under.NearMiss(version=3), {"n_neighbors": 3, "n_neighbors_ver3": 3}),
        (under.EditedNearestNeighbours(), {"n_neighbors": 4}),
        (under.RepeatedEditedNearestNeighbours(), {"n_neighbors": 4}),
        (under.AllKNN(), {"n_neighbors": 4}),
        (under.NeighbourhoodCleaningRule(), {"n_neighbors": 4}),
    ],
    ids=lambda value: type(value).__name__,
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_sampler_gives_the_rows_of_scikit_learns_cosine_object(sampler, objects):
    sampler = clone(sampler).set_params(**{"random_state": 0} if hasattr(sampler, "random_state") else {})
    table = np.column_stack([X, np.arange(len(X)) % 3])
    expected = clone(sampler).set_params(**{name: theirs(k) for name, k in objects.items()})
    rows = clone(sampler).set_params(metric="cosine").fit_resample(table, y)[0]
    assert_array_equal(rows, expected.fit_resample(table, y)[0])
    assert not np.array_equal(rows, sampler.fit_resample(table, y)[0])


@pytest.mark.parametrize("kind", [under.TomekLinks, under.CondensedNearestNeighbour, under.OneSidedSelection])
def test_a_selector_keeps_what_it_would_keep_of_unit_rows(kind):
    options = {} if kind is under.TomekLinks else {"random_state": 0}
    ours, on_units = kind(metric="cosine", **options), kind(**options)
    ours.fit_resample(X, y)
    on_units.fit_resample(X / np.linalg.norm(X, axis=1, keepdims=True), y)
    assert_array_equal(ours.sample_indices_, on_units.sample_indices_)


def test_smoten_counts_the_columns_that_differ():
    rows = [[0, 0, 0], [0, 0, 1], [1, 1, 1], [1, 1, 2]] + [[2, 2, 2]] * 30
    sampler = over.SMOTEN(k_neighbors=1, metric="cosine", random_state=0)
    made = sampler.fit_resample(np.array(rows), [1] * 4 + [0] * 30)[0][34:]
    assert {*map(tuple, made.tolist())} == {(0, 0, 0), (1, 1, 1)}


def test_files_dask_and_the_command_line(tmp_path):
    sampler = combine.SMOTEENN(metric="cosine", random_state=0)
    expected = clone(sampler).fit_resample(X, y)[0]
    assert not np.array_equal(expected, combine.SMOTEENN(random_state=0).fit_resample(X, y)[0])
    assert_array_equal(
        distributed.fit_resample(clone(sampler), da.from_array(X, 170), y)[0].compute(), expected
    )
    table = pa.table({**{f"c{j}": column for j, column in enumerate(X.T)}, "label": y})
    written = resampled(tmp_path, table, sampler, scale=False, memory_limit=TIGHT)
    assert_array_equal(np.column_stack(written.columns[:-1]), expected)
    pq.write_table(table, source := tmp_path / "cosine.parquet")
    flags = ["--target=label", "--method=smote-enn", "--metric=cosine", "--no-scale"]
    assert main(["resample", str(source), str(tmp_path / "by angle.parquet"), *flags]) == 0
    assert pq.read_table(tmp_path / "by angle.parquet").equals(written)


def test_an_object_with_another_metric_is_refused():
    with pytest.raises(ValueError, match="has its own metric"):
        over.SMOTE(k_neighbors=neighbors.NearestNeighbors(), metric="cosine").fit_resample(X, y)
