"""Our mini-batch fit against scikit-learn's."""

import numpy as np
from numpy.testing import assert_array_equal
from sklearn.cluster import MiniBatchKMeans

from resample_fast._learn.minibatch import fit_clusters


def test_mini_batches_are_scikit_learns():
    X, ours, theirs = (
        np.random.RandomState(0).randn(3000, 4),
        np.random.RandomState(1),
        np.random.RandomState(1),
    )
    model = MiniBatchKMeans(random_state=ours)
    assert_array_equal(fit_clusters(model, X), MiniBatchKMeans(random_state=theirs).fit_predict(X))
    assert model.random_state is ours and ours.rand() == theirs.rand()
