import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

from resample_fast.calibration import correct_probabilities
from resample_fast.under_sampling import RandomUnderSampler
from tests.sample_data import two


def test_restores_the_probabilities_of_a_model_fitted_on_every_row():
    X, y = two(9000, 1000, 1)
    X_kept, y_kept = RandomUnderSampler(random_state=0).fit_resample(X, y)
    inflated = LogisticRegression().fit(X_kept, y_kept).predict_proba(X)
    expected = LogisticRegression().fit(X, y).predict_proba(X)
    corrected = correct_probabilities(inflated, y, y_kept)
    assert np.abs(corrected - expected).mean() < 0.01 < 0.2 < np.abs(inflated - expected).mean()
    assert_allclose(correct_probabilities(inflated[:, 1], y, y_kept), corrected[:, 1])


def test_columns_are_in_sorted_label_order():
    corrected = correct_probabilities([[1 / 3] * 3], {"c": 0.7, "a": 0.1, "b": 0.2}, ["b", "c", "a"])
    assert_allclose(corrected, [[0.1, 0.2, 0.7]])


@pytest.mark.parametrize(
    ("probabilities", "resampled", "message"),
    [
        ([0.5], [0, 2], r"labels \[2\]"),
        ([[0.2, 0.3, 0.5]], [0, 1], "each of the 2 classes"),
        ([1.5], [0, 1], "from 0 to 1"),
        ([np.nan], [0, 1], "from 0 to 1"),
        ([0.5], {0: -1, 1: 1}, "not negative"),
    ],
)
def test_bad_input_is_named(probabilities, resampled, message):
    with pytest.raises(ValueError, match=message):
        correct_probabilities(probabilities, [0, 0, 1], resampled)
