"""What the samplers offer beyond imbalanced-learn, and subclassing."""

import pickle
import re
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.neighbors import KNeighborsClassifier

from resample_fast._data import targets
from resample_fast.base import _sampler
from resample_fast.combine import SMOTEENN, SMOTETomek
from resample_fast.over_sampling import ADASYN, SMOTE, BorderlineSMOTE, KMeansSMOTE, RandomOverSampler
from resample_fast.tables import TableSampler
from resample_fast.under_sampling import CondensedNearestNeighbour, EditedNearestNeighbours, TomekLinks
from resample_fast.under_sampling.base import BaseUnderSampler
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


def test_provenance_stays_small_in_a_pickle():
    sampler = SMOTE(sampling_strategy={1: 500_000})
    sampler.fit_resample(X, y)
    steps = sampler.provenance_.step
    assert len(pickle.dumps(sampler)) < 50_000
    assert_array_equal(pickle.loads(pickle.dumps(sampler)).provenance_.step, steps)


def test_take_keeps_the_container_and_checks_the_length():
    sampler = SMOTEENN(random_state=0)
    sampler.fit_resample(X, y)
    groups = pd.Series(np.arange(len(y)), name="group", dtype="Int32")
    assert sampler.provenance_.take(groups).equals(groups[sampler.provenance_.source].reset_index(drop=True))
    with pytest.raises(ValueError, match="values has 3 rows, but the sampler was given 600"):
        sampler.provenance_.take([1, 2, 3])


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


@pytest.mark.parametrize("smote", [ADASYN(), RandomOverSampler(), "imbalanced-learn's"], ids=repr)
@pytest.mark.parametrize(("cls", "cleaner"), [(SMOTEENN, EditedNearestNeighbours), (SMOTETomek, TomekLinks)])
def test_a_combination_is_its_two_steps(smote, cls, cleaner):
    if isinstance(smote, str):
        smote = pytest.importorskip("imblearn.over_sampling").SMOTE()
    expected = cleaner(sampling_strategy="all").fit_resample(
        *smote.set_params(random_state=0).fit_resample(X, y)
    )
    assert_array_equal(cls(smote=smote).fit_resample(X, y)[0], expected[0])


def test_condensing_with_a_classifier():
    small = two(120, 30, 1)
    outputs = [
        CondensedNearestNeighbour(n_neighbors=k, random_state=0).fit_resample(*small)[0]
        for k in (3, KNeighborsClassifier(3))
    ]
    assert_array_equal(*outputs)


class KeepLast(BaseUnderSampler):
    def _fit_resample(self, X, y):
        assert isinstance(X, np.ndarray)
        kept = [np.flatnonzero(y == c)[-self.sampling_strategy_.get(c, 0) :] for c in np.unique(y)]
        self.sample_indices_ = np.concatenate(kept)
        return X[self.sample_indices_], y[self.sample_indices_]


class Doubled(SMOTE):
    def __init__(self, *, random_state=None):
        super().__init__(random_state=random_state)

    def _fit_resample(self, X, y):
        X, y = super()._fit_resample(X, y)
        return X * 2, y


def test_a_subclass_with_its_own_rows():
    frame, sampler = pd.DataFrame(X).add_prefix("c"), KeepLast()
    out, labels = sampler.fit_resample(frame, np.eye(3, dtype=int)[y])
    assert out.equals(sampler.provenance_.take(frame))
    assert labels.sum(axis=0).tolist() == [np.bincount(y).min()] * 3
    assert TableSampler(sampler).fit_resample(frame, y)[0].equals(out)


def test_an_override_always_runs():
    sampler, expected = Doubled(random_state=0), SMOTE(random_state=0).fit_resample(X, y)
    assert_array_equal(sampler.fit_resample(X, y)[0], expected[0] * 2)
    assert sampler.provenance_ is None
    cleaned = TomekLinks(sampling_strategy="all").fit_resample(*expected)[0]
    assert_array_equal(SMOTETomek(smote=sampler).fit_resample(X, y)[0], cleaned * 2)


def test_the_input_of_an_override_is_read_once():
    with (
        mock.patch.object(_sampler, "read", wraps=_sampler.read) as features,
        mock.patch.object(targets, "read", wraps=targets.read) as labels,
    ):
        KeepLast().fit_resample(pd.DataFrame(X), y)
    assert (features.call_count, labels.call_count) == (1, 1)


def test_a_parent_sees_what_an_override_changed_in_place():
    class Spoils(SMOTE):
        def _fit_resample(self, X, y):
            X[0, 0] = np.nan
            return super()._fit_resample(X, y)

    with pytest.raises(ValueError, match="column 0 has 1 missing"):
        Spoils().fit_resample(X.copy(), y)


@pytest.mark.parametrize("parent", [SMOTE, SMOTETomek, TomekLinks])
def test_a_check_of_a_subclass_always_runs(parent):
    class DropsGaps(parent):
        def _check_X_y(self, X, y):
            whole = ~np.isnan(X).any(axis=1)
            return super()._check_X_y(X[whole], y[whole])

    frame = pd.DataFrame({"x": np.where(np.arange(len(y)) % 3, X[:, 0], np.nan), "z": X[:, 1]})
    whole, options = frame["x"].notna(), {} if parent is TomekLinks else {"random_state": 0}
    sampler, plain = DropsGaps(**options), parent(**options)
    assert_array_equal(sampler.fit_resample(frame, y)[0], plain.fit_resample(frame[whole], y[whole])[0])
    assert sampler.provenance_ is None
    assert sampler.fit(frame, y).sampling_strategy_ == plain.fit(frame[whole], y[whole]).sampling_strategy_
