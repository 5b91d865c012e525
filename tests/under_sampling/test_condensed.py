"""The samplers that keep what a nearest-neighbour classifier needs."""

from numpy.testing import assert_array_equal
from sklearn.neighbors import KNeighborsClassifier

from resample_fast.under_sampling import CondensedNearestNeighbour
from tests.sample_data import overlapping, two

X, y = overlapping(weights=(0.7, 0.2, 0.1))


def test_condensing_with_a_classifier():
    small = two(120, 30, 1)
    outputs = [
        CondensedNearestNeighbour(n_neighbors=k, random_state=0).fit_resample(*small)[0]
        for k in (3, KNeighborsClassifier(3))
    ]
    assert_array_equal(*outputs)
