import pickle

import numpy as np
import pytest
import sklearn.neighbors
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.utils.estimator_checks import parametrize_with_checks

from resample_fast.neighbors import NearestNeighbors
from tests.sample_data import overlapping

X, y = overlapping()
QUERIES = np.random.default_rng(0).normal(size=(40, X.shape[1]))


@parametrize_with_checks([NearestNeighbors()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("fitted_as", [np.asarray, sparse.csr_array, np.float32])
@pytest.mark.parametrize("asked_as", [np.asfortranarray, sparse.csc_matrix, lambda _: None])
def test_same_as_scikit_learn(fitted_as, asked_as):
    ours, theirs = (
        cls(n_neighbors=4).fit(fitted_as(X)) for cls in (NearestNeighbors, sklearn.neighbors.NearestNeighbors)
    )
    queries = asked_as(QUERIES)
    distances, indices = theirs.kneighbors(None if queries is None else QUERIES)
    assert_array_equal(ours.kneighbors(queries, return_distance=False), indices)
    assert_allclose(ours.kneighbors(queries)[0], distances, rtol=1e-5)


@pytest.mark.parametrize("mode", ["connectivity", "distance"])
def test_graph(mode):
    ours, theirs = (cls().fit(X) for cls in (NearestNeighbors, sklearn.neighbors.NearestNeighbors))
    assert_allclose(
        ours.kneighbors_graph(QUERIES, 3, mode).toarray(), theirs.kneighbors_graph(QUERIES, 3, mode).toarray()
    )


def test_precomputed_and_pickled():
    expected = NearestNeighbors().fit(X).kneighbors(return_distance=False)
    distances = np.linalg.norm(X[:, None] - X, axis=2)
    assert_array_equal(NearestNeighbors(metric="precomputed").fit(distances).kneighbors()[1], expected)
    assert_array_equal(pickle.loads(pickle.dumps(NearestNeighbors().fit(X))).kneighbors()[1], expected)


def test_too_many_neighbors():
    with pytest.raises(ValueError, match="3 rows were fitted, so n_neighbors must be from 1 to 2"):
        NearestNeighbors(3).fit(X[:3]).kneighbors()


@pytest.mark.parametrize(
    ("sampler", "params", "name", "k"),
    [
        ("over_sampling.SMOTE", {"random_state": 0}, "k_neighbors", 6),
        ("over_sampling.ADASYN", {"random_state": 0}, "n_neighbors", 6),
        ("under_sampling.EditedNearestNeighbours", {}, "n_neighbors", 4),
        ("under_sampling.NearMiss", {"version": 2}, "n_neighbors", 3),
    ],
)
def test_inside_imbalanced_learn(sampler, params, name, k):
    module, _, title = sampler.partition(".")
    cls = getattr(pytest.importorskip(f"imblearn.{module}"), title)
    with_ours = cls(**params, **{name: NearestNeighbors(k)})
    assert_array_equal(with_ours.fit_resample(X, y)[0], cls(**params).fit_resample(X, y)[0])
