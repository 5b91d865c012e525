"""Our support vectors against libsvm's."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.svm import SVC

from resample_fast._core.compiling import forced
from resample_fast._learn import svm
from resample_fast.over_sampling import SVMSMOTE
from tests.sample_data import overlapping

KINDS = {
    "plain": lambda X: X,
    "float32": lambda X: X.astype(np.float32),
    "duplicates": lambda X: X[np.arange(len(X)) // 2 * 2],
    "sparse": lambda X: sparse.csr_matrix(X.clip(min=-0.5) + 0.5),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("rows", "weights"), [(60, (0.8, 0.2)), (500, (0.5, 0.3, 0.2)), (2500, (0.7, 0.3))])
def test_the_same_rows(kind, rows, weights):
    X, y = overlapping(rows, weights=weights)
    X = KINDS[kind](X)
    assert_array_equal(svm.support_vectors(X, y, 2)[0], SVC().fit(X, y).support_)


def test_a_small_cache_changes_nothing(monkeypatch):
    X, y = overlapping(800)
    monkeypatch.setattr(svm, "CACHE_BYTES", 0)
    assert_array_equal(svm.support_vectors(X, y, 1)[0], SVC().fit(X, y).support_)


@pytest.mark.usefixtures("both_routes")
def test_the_samplers_estimator_predicts():
    X, y = overlapping(500, weights=(0.6, 0.25, 0.15))
    ours = SVMSMOTE(random_state=0)
    ours.fit_resample(X, y)
    found, expected = pickle.loads(pickle.dumps(ours)).svm_estimator_, SVC().fit(X, y)
    assert_allclose(found.decision_function(X), expected.decision_function(X), atol=0.01)
    assert_array_equal(found.support_vectors_, X[found.support_])
    assert len(set(found.support_) ^ set(expected.support_)) <= 2 and found.gamma == "scale"


def test_a_shared_generator_advances_as_under_libsvm():
    X, y = overlapping(500, weights=(0.6, 0.25, 0.15))
    found = []
    for kernels in (True, False):
        with forced(kernels):
            found.append(SVMSMOTE(random_state=np.random.RandomState(0)).fit_resample(X, y)[0])
    assert_array_equal(*found)
