"""Our k-means against scikit-learn's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.cluster import KMeans, MiniBatchKMeans, kmeans_plusplus

from resample_fast._learn.kmeans import fit_kmeans
from resample_fast._learn.minibatch import fit_clusters
from resample_fast._learn.seeding import choose_seeds

pytestmark = pytest.mark.usefixtures("both_routes")
KINDS = {
    "plain": lambda X: X,
    "tiny": lambda X: X * 1e-60,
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
    found, expected = (
        fit_kmeans(KMeans(9 + 20 * seed, random_state=seed), X, 2),
        KMeans(9 + 20 * seed, random_state=seed).fit(X),
    )
    assert_allclose(found.cluster_centers_, expected.cluster_centers_, rtol=1e-7)
    assert_array_equal(found.labels_, expected.labels_)
    assert_array_equal(found.predict(X), expected.predict(X))
    assert (found.n_iter_, found.inertia_) == (expected.n_iter_, pytest.approx(expected.inertia_))
    assert found.get_params() == expected.get_params()


def test_seeds_from_several_blocks_and_a_shared_generator():
    X, ours, theirs = (
        np.random.RandomState(0).randn(9000, 30),
        np.random.RandomState(1),
        np.random.RandomState(1),
    )
    assert_array_equal(choose_seeds(X, 60, ours), kmeans_plusplus(X, 60, random_state=theirs)[1])
    assert ours.rand() == theirs.rand()


def test_the_centres_repeat_at_any_thread_count():
    X = np.random.RandomState(0).randn(3000, 8).round(1)
    one, five = (fit_kmeans(KMeans(40, random_state=0), X, threads).cluster_centers_ for threads in (1, 5))
    assert_array_equal(one, five)


def test_more_centres_than_distinct_rows():
    X = np.arange(4.0).repeat(5)[:, None]
    with pytest.warns(UserWarning, match="distinct clusters"):
        assert set(fit_kmeans(KMeans(6, random_state=0), X, 1).cluster_centers_.ravel()) == {0, 1, 2, 3}


def test_mini_batches_are_scikit_learns():
    X, ours, theirs = (
        np.random.RandomState(0).randn(3000, 4),
        np.random.RandomState(1),
        np.random.RandomState(1),
    )
    model = MiniBatchKMeans(random_state=ours)
    assert_array_equal(fit_clusters(model, X), MiniBatchKMeans(random_state=theirs).fit_predict(X))
    assert model.random_state is ours and ours.rand() == theirs.rand()
