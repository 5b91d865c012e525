"""Inputs on which imbalanced-learn is wrong, with the right results."""

from types import MappingProxyType

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.linear_model import LogisticRegression

from resample_fast import under_sampling as under
from resample_fast.combine import SMOTEENN, SMOTETomek
from resample_fast.exceptions import ResamplingWarning
from resample_fast.over_sampling import ADASYN, SMOTE, SMOTENC, SVMSMOTE, BorderlineSMOTE, RandomOverSampler
from tests.sample_data import overlapping, two


def removed(sampler, x, y):
    sampler.fit_resample(np.array(x, float).reshape(len(y), -1), y)
    return sorted(set(range(len(y))) - set(sampler.sample_indices_))


def sizes(sampler, X, y):
    return np.bincount(sampler.fit_resample(X, y)[1]).tolist()


def test_unsigned_differences_do_not_wrap():
    X = np.array([200] * 100 + list(range(10, 16)), np.uint8)[:, None]
    new = SMOTE(random_state=0).fit_resample(X, [0] * 100 + [1] * 6)[0][106:]
    assert new.dtype == np.uint8
    assert set(new.ravel()) == set(range(10, 16))


@pytest.mark.parametrize("dtype", [int, bool])
@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame])
def test_integers_round_to_nearest(dtype, container):
    X = container(np.array([0] * 4001 + [1], dtype)[:, None])
    new = np.asarray(SMOTE(k_neighbors=1, random_state=0).fit_resample(X, [0] * 4000 + [1, 1])[0])[4002:]
    assert new.dtype == dtype
    assert 0.47 < new.mean() < 0.53


@pytest.mark.parametrize("sampler", [SMOTE(), RandomOverSampler(), SMOTEENN(), under.NearMiss()], ids=repr)
def test_large_ids_survive(sampler):
    X, y = two(40, 10, 9)
    out, _ = sampler.fit_resample(pd.DataFrame({"id": 2**53 + 1, "x": X[:, 0]}), y)
    assert set(out["id"]) == {2**53 + 1}


def test_tomek_with_an_offset():
    x, y = np.array([0, 1, 3, 7, 12]) + 1.7e9, [0, 1, 0, 0, 1]
    assert removed(under.TomekLinks(), x, y) == [0]
    assert removed(under.TomekLinks(), np.column_stack([x, np.zeros((5, 20))]), y) == [0]


def test_a_duplicate_is_a_neighbour_and_a_row_is_not_its_own():
    assert removed(under.TomekLinks(), [0, 0, 10, 11, 13, 30], [0, 1, 0, 0, 0, 1]) == [0]
    assert 1 in removed(under.EditedNearestNeighbours(), [0, 0, 5, 6, 7, 8, 9, 50], [1, 0, 0, 0, 0, 0, 0, 1])


def test_condensed_does_not_mix_up_row_numbers():
    sampler = under.CondensedNearestNeighbour(random_state=0)
    assert removed(sampler, [0, 1, -20, 30, -21, -2], [1, 1, 0, 0, 0, 0]) == [4]


def test_minority_rows_do_not_vote_for_themselves():
    x, y = [0, 1, 3, 4, 5, 6, 7.5, 9], [1, 1, 0, 0, 0, 0, 0, 0]
    assert removed(under.NeighbourhoodCleaningRule(), x, y) == [2, 3]


def test_indices_of_a_repeated_edit_that_removes_nothing():
    y = np.array([0, 1] * 10 + [0])
    X = (y * 100 + np.arange(21.0))[:, None]
    sampler = under.RepeatedEditedNearestNeighbours()
    assert_array_equal(sampler.fit_resample(X, y)[0], X[sampler.sample_indices_])


def test_the_protected_class_stays_protected():
    assert sizes(under.AllKNN(allow_minority=True), *two(116, 84, 0.5))[1] == 84


def test_one_rule_for_the_minority():
    X = np.random.RandomState(0).randn(70, 2)
    y = np.repeat([2, 1, 0], [10, 10, 50])
    X[:, 0] += 3 * y
    out = sizes(under.OneSidedSelection(random_state=0), X, y)
    assert out[1] == 10
    assert out[2] > 0


@pytest.mark.parametrize("names", [[-1, 1], [1, 2], ["no", "yes"]])
def test_hardness_with_any_labels(names):
    X, y = overlapping(200)
    sampler = under.InstanceHardnessThreshold(estimator=LogisticRegression(), random_state=0)
    assert_array_equal(sampler.fit_resample(X, np.array(names)[y])[0], sampler.fit_resample(X, y)[0])


def test_smotenc_beside_a_small_integer_column():
    X = pd.DataFrame({"n": [1, 2, 3] * 20, "c": list("abc") * 16 + ["a"] * 12})
    out, _ = SMOTENC(["c"], random_state=0).fit_resample(X, [0] * 48 + [1] * 12)
    assert set(out["c"][60:]) == {"a"}


def test_smote_on_a_category_of_integers():
    X, y = two(60, 20, 1)
    frame = pd.DataFrame({"x": X[:, 0], "c": pd.Categorical(np.arange(80) % 3 * 2)})
    out, _ = SMOTE(random_state=0).fit_resample(frame, y)
    assert out["c"].dtype == frame["c"].dtype
    assert not out["c"].isna().any()


def test_svmsmote_fills_the_class():
    assert sizes(SVMSMOTE(random_state=0), *two(100, 30, 10)) == [100, 100]


@pytest.mark.parametrize(("majority", "gap", "grown"), [(110, 1, 110), (130, 0.5, 130), (130, 1, 122)])
def test_adasyn_rounds_per_row_only_when_that_comes_close(majority, gap, grown):
    assert sizes(ADASYN(random_state=0), *two(majority, 100, gap)) == [majority, grown]


def test_a_ratio_means_its_decimal_value():
    assert sizes(SMOTE(sampling_strategy=0.29), *two(100, 10, 1)) == [100, 29]
    assert sizes(under.RandomUnderSampler(sampling_strategy=0.07), *two(200, 7, 1)) == [100, 7]


@pytest.mark.parametrize("sampler", [RandomOverSampler(), under.RandomUnderSampler()], ids=repr)
def test_random_samplers(sampler):
    with pytest.raises(ValueError, match="X has 10 rows and y has 6"):
        sampler.fit_resample(np.zeros((10, 2)), [0, 0, 0, 0, 1, 1])
    images = np.arange(6 * 4).reshape(6, 2, 2)
    assert_array_equal(sampler.fit_resample(images, [0, 0, 0, 0, 1, 1])[0], images[sampler.sample_indices_])


def test_two_column_one_hot():
    X, y = two(30, 10, 1)
    assert SMOTE().fit_resample(X, np.eye(2, dtype=int)[y])[1].sum(axis=0).tolist() == [30, 30]


def test_any_mapping_is_a_strategy():
    assert sizes(SMOTE(sampling_strategy=MappingProxyType({1: 20})), *two(30, 10, 1)) == [30, 20]


def test_warnings():
    with pytest.warns(ResamplingWarning, match=r"sampling_strategy=0.5 is ignored.*'auto', applies"):
        SMOTETomek(smote=SMOTE(), sampling_strategy=0.5).fit_resample(*two(60, 10, 1))
    with pytest.warns(ResamplingWarning, match="class 1 has no row in danger.*use SMOTE"):
        assert sizes(BorderlineSMOTE(), *two(60, 20, 50)) == [60, 20]
    with pytest.warns(ResamplingWarning, match="removed every row of class 1: leave that class out"):
        assert sizes(under.EditedNearestNeighbours(sampling_strategy="all"), *two(60, 2, 0))[1:] == []
