import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.linear_model import LogisticRegression

from resample_fast.model_selection import InstanceHardnessCV
from tests.sample_data import overlapping

X, y = overlapping(200)


def test_folds_partition_the_rows_and_share_each_class():
    tests = [test for _, test in InstanceHardnessCV(LogisticRegression(), n_splits=4).split(X, y)]
    assert_array_equal(np.sort(np.concatenate(tests)), np.arange(len(y)))
    assert np.ptp([y[test].sum() for test in tests]) <= 1


@pytest.mark.parametrize("pos_label", [None, "common"])
def test_same_folds_as_imbalanced_learn(pos_label):
    theirs = pytest.importorskip("imblearn.model_selection").InstanceHardnessCV
    labels = np.array(["common", "rare"])[y]
    splits = (
        cv(LogisticRegression(), pos_label=pos_label).split(X, labels) for cv in (InstanceHardnessCV, theirs)
    )
    for ours, expected in zip(*splits, strict=True):
        assert_array_equal(np.concatenate(ours), np.concatenate(expected))


@pytest.mark.parametrize(
    ("options", "labels", "message"),
    [
        ({"pos_label": 5}, y, "pos_label=5"),
        ({"n_splits": 1}, y, "n_splits"),
        ({}, np.arange(200) % 3, "binary"),
    ],
)
def test_bad_input_is_named(options, labels, message):
    with pytest.raises(ValueError, match=message):
        next(InstanceHardnessCV(LogisticRegression(), **options).split(X, labels))
