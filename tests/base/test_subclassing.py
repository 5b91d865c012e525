"""Subclasses that override `_fit_resample` or a check, as with imbalanced-learn."""

from unittest import mock

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from resample_fast import under_sampling
from resample_fast._data import targets
from resample_fast.base import _sampler
from resample_fast.combine import SMOTETomek
from resample_fast.over_sampling import SMOTE
from resample_fast.tables import TableSampler
from resample_fast.under_sampling import TomekLinks
from resample_fast.under_sampling.base import BaseUnderSampler
from tests.sample_data import overlapping

X, y = overlapping(weights=(0.7, 0.2, 0.1))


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


def test_a_subclass_of_near_miss_gets_each_class_in_turn():
    class KeepsTwo(under_sampling.NearMiss):
        def keep_rows(self, data, group):
            return super().keep_rows(data, group)[:2]

    X, y = np.random.RandomState(0).randn(60, 2), np.repeat([0, 1, 2], [30, 20, 10])
    whole = under_sampling.NearMiss().fit_resample(X, y)[0]
    assert np.array_equal(KeepsTwo().fit_resample(X, y)[0], whole[np.r_[0:2, 10:12, 20:30]])
