"""Our k-means against scikit-learn's."""

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.cluster import KMeans, kmeans_plusplus
from threadpoolctl import threadpool_limits

from resample_fast._core.compiling import forced
from resample_fast._learn.kmeans import _means, fit_kmeans
from resample_fast._learn.seeding import choose_seeds

pytestmark = pytest.mark.usefixtures("both_routes")
# Two outliers can tie exactly as seeds. scikit-learn 1.10, which imbalanced-learn does not allow, adds their
# sums in a new order and may pick the other. There, only the rounds after the seeding can be compared.
SEEDS_AS_FOR_IMBALANCED_LEARN = int(sklearn.__version__.split(".")[1]) < 10
KINDS = {
    "plain": lambda X: X,
    "tiny": lambda X: X * 1e-60,
    "huge": lambda X: X * 1e60,
    "float32": lambda X: X.astype(np.float32),
    "whole": lambda X: np.rint(3 * X).astype(int),
    "far apart": lambda X: X + 1e4 * (X[:, :1] > 0),
    "offset": lambda X: X + 1e6,
    "outliers": lambda X: np.where(X > 3, 1e4 * X, X),
    "sparse": lambda X: sparse.csr_matrix(
        np.hstack([X, X**2, X**3, np.zeros((len(X), 60))]) * (X[:, :1] != 0)
    ),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", KINDS)
def test_the_model_is_scikit_learns(kind, seed):
    X = KINDS[kind](np.random.RandomState(seed).randn(700, 5))
    found = fit_kmeans(KMeans(9 + 20 * seed, random_state=seed), X, 2)
    with threadpool_limits(1):  # On several threads, scikit-learn adds up a centre's rows in another order.
        expected = KMeans(9 + 20 * seed, random_state=seed)
        if kind == "outliers" and not SEEDS_AS_FOR_IMBALANCED_LEARN:
            seeds = choose_seeds(X - X.mean(axis=0), expected.n_clusters, np.random.RandomState(seed), 1)
            expected.set_params(init=X[seeds])
        expected.fit(X).set_params(init="k-means++")
    assert_allclose(found.cluster_centers_, expected.cluster_centers_, rtol=1e-7)
    assert_array_equal(found.labels_, expected.labels_)
    assert_array_equal(found.predict(X), expected.predict(X))
    assert (found.n_iter_, found.inertia_) == (expected.n_iter_, pytest.approx(expected.inertia_, 1e-5))
    assert_array_equal(found.get_feature_names_out(), expected.get_feature_names_out())
    assert found.get_params() == expected.get_params()


def test_seeds_from_several_blocks_and_a_shared_generator():
    X, ours, theirs = (
        np.random.RandomState(0).randn(9000, 30),
        np.random.RandomState(1),
        np.random.RandomState(1),
    )
    assert_array_equal(choose_seeds(X, 60, ours, 3), kmeans_plusplus(X, 60, random_state=theirs)[1])
    assert ours.rand() == theirs.rand()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_centres_repeat_at_any_thread_count_and_on_either_route(dtype):
    X = np.random.RandomState(0).randn(12_000, 40).round().astype(dtype)
    one = fit_kmeans(KMeans(60, max_iter=8, random_state=0), X, 1)
    with forced(True):
        five = fit_kmeans(KMeans(60, max_iter=8, random_state=0), X, 5)
    assert_array_equal(one.cluster_centers_, five.cluster_centers_)


def test_more_centres_than_distinct_rows():
    X = np.arange(4.0).repeat(5)[:, None]
    with pytest.warns(UserWarning, match="distinct clusters"):
        assert set(fit_kmeans(KMeans(6, random_state=0), X, 1).cluster_centers_.ravel()) == {0, 1, 2, 3}


def test_a_round_after_a_cluster_ran_empty():
    X = np.array([[0.0], [1.0], [2.0], [10.0]])
    members = sparse.csc_matrix((np.ones(4), [0, 0, 0, 0], np.arange(5)), (2, 4))
    assert _means(X, members, np.array([[1.0], [50.0]])).tolist() == [[1.0], [10.0]]


def test_one_centre_is_the_mean():
    assert fit_kmeans(KMeans(1), np.array([[1.0], [2.0], [6.0]]), 1).cluster_centers_.tolist() == [[3.0]]


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_float32_whose_squares_leave_its_range(scale):
    X = (np.array([[0], [1], [10], [11]]) * scale).astype(np.float32)
    centres = fit_kmeans(KMeans(2, random_state=0), X, 1).cluster_centers_
    assert centres.dtype == np.float32
    assert_allclose(np.sort(centres.ravel()), np.array([0.5, 10.5]) * scale, rtol=1e-6)


def test_rows_too_small_to_tell_apart_give_their_mean():
    with pytest.warns(UserWarning, match="distinct clusters"):
        centres = fit_kmeans(KMeans(2, random_state=0), np.array([[1e-200], [3e-200]]), 1).cluster_centers_
    assert_allclose(centres, 2e-200)


def test_it_stops_though_empty_clusters_keep_moving():
    X = np.random.RandomState(0).randint(1, 6, (2000, 3)).astype(float)
    with pytest.warns(UserWarning, match="distinct clusters"):
        model = fit_kmeans(KMeans(300, random_state=0), X, 1)
    assert model.n_iter_ < 10 and model.inertia_ < 1e-20
