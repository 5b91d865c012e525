"""Inner folds keep apart what the outer ones do."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import f1_score
from sklearn.model_selection import (
    GroupKFold,
    GroupShuffleSplit,
    LeaveOneGroupOut,
    TimeSeriesSplit,
    TunedThresholdClassifierCV,
)

from resample_fast.evaluation import compare_samplers
from resample_fast.evaluation._fitting import TrainingSets
from resample_fast.evaluation._folds import make_folds
from resample_fast.pipeline import make_pipeline
from resample_fast.under_sampling import RandomUnderSampler

ROWS = np.arange(600)
y, GROUPS = (ROWS % 7 == 0).astype(int), np.random.default_rng(0).permutation(ROWS // 20)
BY_GROUP = [GroupKFold(2), GroupKFold(3), GroupKFold(12), GroupShuffleSplit(4, test_size=0.3, random_state=0)]


def folds_of(cv, groups=None, n_repeats=1):
    return make_folds(ROWS, y, groups, 1, cv, n_repeats, 0)


def listed(splitter):
    return list(splitter.split(ROWS, y, GROUPS))


@pytest.mark.parametrize(
    ("cv", "groups", "n_repeats"),
    [
        *((count, GROUPS, repeats) for count in (2, 5) for repeats in (1, 3)),
        *((splitter, GROUPS, 1) for splitter in BY_GROUP),
        *((listed(splitter), None, 1) for splitter in BY_GROUP[1:]),
    ],
)
def test_no_group_is_on_both_sides_of_any_split(cv, groups, n_repeats):
    for outer, inner in folds_of(cv, groups, n_repeats):
        assert inner
        for train, test in (outer, *inner):
            assert not set(GROUPS[train]) & set(GROUPS[test])
        assert {row for split in inner for row in np.concatenate(split)} <= set(outer.train)


@pytest.mark.parametrize("count", [3, 12])
def test_time_runs_forward_with_its_gap(count):
    splitter = TimeSeriesSplit(count, gap=5)
    from_splitter, from_list = folds_of(splitter), folds_of(listed(splitter))
    assert all(inner for _, inner in from_splitter[-2:] + from_list[1:])
    assert not from_list[0].inner
    for outer, inner in from_splitter + from_list:
        assert all(train.max() + 5 < test.min() <= test.max() <= outer.train.max() for train, test in inner)


def test_a_fold_that_cannot_be_tuned_is_left_out_of_tuned_scores():
    X = (y + np.random.default_rng(0).normal(size=600))[:, None]
    baseline = compare_samplers(X, y, [], cv=listed(TimeSeriesSplit(4))).baseline
    assert np.isnan(baseline.scores["tuned_f1"]).tolist() == [True, False, False, False]
    assert baseline.summary("tuned_f1")[0] == pytest.approx(baseline.scores["tuned_f1"][1:].mean())


def test_many_folds_need_few_more_fits():
    groups = ROWS // 20
    assert len(TrainingSets(folds_of(LeaveOneGroupOut(), groups)).splits) == 30 + 10


def test_repeats_draw_other_folds():
    tests = [tuple(fold.outer.test) for fold in folds_of(3, GROUPS, 2)]
    assert len(set(tests)) == 6


def test_tuned_scores_on_patients_agree_with_a_nested_cross_validation():
    random, patients = np.random.default_rng(0), np.arange(600).repeat(8)
    is_ill = random.random(600) < 0.1
    X = (random.normal(size=(600, 8)) + 0.45 * is_ill[:, None])[patients] + random.normal(0, 0.1, (4800, 8))
    labels, sampler = is_ill[patients].astype(int), RandomUnderSampler(random_state=0)
    forest, outer = RandomForestClassifier(25, random_state=0), list(GroupKFold(5).split(X, labels, patients))
    expected = []
    for train, test in outer:
        inner = list(GroupKFold(4).split(train, groups=patients[train]))
        tuned = TunedThresholdClassifierCV(make_pipeline(sampler, forest), scoring="f1", cv=inner)
        expected.append(f1_score(labels[test], tuned.fit(X[train], labels[train]).predict(X[test])))
    found = compare_samplers(X, labels, [sampler], forest, outer, n_jobs=1)["RandomUnderSampler"]
    assert found.summary("tuned_f1")[0] == pytest.approx(np.mean(expected), abs=0.03)
