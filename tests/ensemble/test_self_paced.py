"""The self-paced ensemble against its definition."""

import math

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import average_precision_score
from sklearn.tree import DecisionTreeClassifier

from resample_fast.ensemble import SelfPacedEnsembleClassifier
from resample_fast.ensemble._self_paced import draw_by_hardness
from tests.sample_data import overlapping


def naive_bins(hardness, k):
    low, high = min(hardness), max(hardness)
    return np.array([min(int((h - low) / ((high - low) / k or 1)), k - 1) for h in hardness])


def naive_quotas(hardness, count, k, pace):
    bins = naive_bins(hardness, k)
    weights = {one: 1 / (hardness[bins == one].mean() + pace) for one in sorted(set(bins))}
    quotas = {one: math.floor(count * weight / sum(weights.values())) for one, weight in weights.items()}
    for one in sorted(quotas, key=lambda one: -sum(bins == one))[: count - sum(quotas.values())]:
        quotas[one] += 1
    return [quotas.get(one, 0) for one in range(k)]


@pytest.mark.usefixtures("both_routes")
@pytest.mark.parametrize("weights", [(0.9, 0.1), (0.6, 0.3, 0.1)])
def test_each_draw_has_the_quotas_of_the_definition(weights):
    X, y = overlapping(600, weights=weights)
    model = SelfPacedEnsembleClassifier(n_estimators=7, k_bins=4, random_state=0).fit(X, y)
    fewest = np.bincount(y).min()
    for number, rows in list(enumerate(model.estimators_samples_))[1:]:
        assert np.bincount(y[rows]).tolist() == [fewest] * len(weights)
        so_far = sum(tree.predict_proba(X) for tree in model.estimators_[:number]) / number
        for label in range(len(weights) - 1):
            hardness = 1 - so_far[y == label, label]
            drawn = naive_bins(hardness, 4)[
                np.searchsorted(np.flatnonzero(y == label), rows[y[rows] == label])
            ]
            expected = naive_quotas(hardness, fewest, 4, math.tan(math.pi / 2 * number / 6))
            assert np.bincount(drawn, minlength=4).tolist() == expected


@pytest.mark.parametrize("seed", range(20))
def test_without_replacement_a_small_bin_passes_its_quota_on(seed):
    random = np.random.RandomState(seed)
    hardness, count = random.beta(0.2, 3, 200).round(seed % 3), random.randint(1, 200)
    places = draw_by_hardness(hardness, count, 5, 10.0, False, random)
    assert len(set(places)) == len(places) == count


def test_any_member_and_any_thread_count_give_the_same_draws():
    class OwnTree(DecisionTreeClassifier):
        pass

    X, y = overlapping(600)
    usual = SelfPacedEnsembleClassifier(n_estimators=5, random_state=0, n_jobs=3).fit(X, y)
    other = SelfPacedEnsembleClassifier(OwnTree(), 5, random_state=0, n_jobs=1).fit(X, y)
    assert_array_equal(usual.estimators_samples_, other.estimators_samples_)
    assert_array_equal(usual.predict_proba(X), other.predict_proba(X))


def test_it_ranks_better_than_its_first_member():
    X, y = overlapping(3000)
    one, many = (
        SelfPacedEnsembleClassifier(n_estimators=n, random_state=0).fit(X[::2], y[::2]) for n in (1, 30)
    )
    first, all_of_them = (
        average_precision_score(y[1::2], m.predict_proba(X[1::2])[:, 1]) for m in (one, many)
    )
    assert all_of_them > first + 0.1
