"""What the over-samplers offer beyond imbalanced-learn."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from resample_fast.over_sampling import ADASYN, SMOTE, BorderlineSMOTE, KMeansSMOTE
from tests import naive
from tests.sample_data import overlapping, two

X, y = overlapping(weights=(0.7, 0.2, 0.1))


def other_class_count(label, k):
    members = np.flatnonzero(y == label)
    return (y[naive.ranked(naive.distances(X, X), members, np.arange(len(y)), k)] != label).sum(axis=1)


def test_sample_kinds():
    sampler = BorderlineSMOTE()
    sampler.fit_resample(X, y)
    assert list(sampler.sample_kinds_) == [1, 2]
    for label, kinds in sampler.sample_kinds_.items():
        count = other_class_count(label, 10)
        assert_array_equal(kinds, np.select([count == 10, count >= 5], ["noise", "danger"], "safe"))
        assert_array_equal(sampler.in_danger_indices[label], np.flatnonzero(y == label)[kinds == "danger"])


def test_adasyn_weights():
    sampler = ADASYN()
    sampler.fit_resample(X, y)
    assert_allclose(sampler.weights_[2], other_class_count(2, 5) / other_class_count(2, 5).sum())


@pytest.mark.parametrize(("cls", "name"), [(SMOTE, "k_neighbors"), (ADASYN, "n_neighbors")])
def test_auto_k(cls, name):
    small = two(30, 4, 1)
    with pytest.raises(ValueError, match=f"class 'fraud' has 4 rows, so {name} can be at most 3"):
        cls().fit_resample(small[0], np.array(["fine", "fraud"])[small[1]])
    for data, k in ((small, 3), ((X, y), 5)):
        outputs = [cls(random_state=0, **{name: value}).fit_resample(*data)[0] for value in ("auto", k)]
        assert_array_equal(*outputs)
    with pytest.raises(ValueError, match="class 1 has 1 row"):
        cls(**{name: "auto"}).fit_resample(*two(30, 1, 1))


def test_an_output_too_large_for_memory():
    with pytest.raises(MemoryError, match=r"rows need .* GB, and .* GB are free"):
        SMOTE(sampling_strategy={1: 10**13}).fit_resample(X, y)


def test_kmeans_smote_offers_a_threshold_that_works():
    with pytest.raises(RuntimeError, match="best share of one is") as caught:
        KMeansSMOTE(cluster_balance_threshold=0.99, random_state=0).fit_resample(*two(300, 30, 0.5))
    threshold = float(re.search(r"cluster_balance_threshold=([\d.]+)", str(caught.value))[1])
    assert (
        len(
            KMeansSMOTE(cluster_balance_threshold=threshold, random_state=0).fit_resample(*two(300, 30, 0.5))[
                1
            ]
        )
        >= 600
    )
