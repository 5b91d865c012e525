"""SMOTEENN and SMOTETomek."""

import pytest
from numpy.testing import assert_array_equal

from resample_fast.combine import SMOTEENN, SMOTETomek
from resample_fast.over_sampling import ADASYN, RandomOverSampler
from resample_fast.under_sampling import EditedNearestNeighbours, TomekLinks
from tests.sample_data import overlapping

X, y = overlapping(weights=(0.7, 0.2, 0.1))


@pytest.mark.parametrize("smote", [ADASYN(), RandomOverSampler(), "imbalanced-learn's"], ids=repr)
@pytest.mark.parametrize(("cls", "cleaner"), [(SMOTEENN, EditedNearestNeighbours), (SMOTETomek, TomekLinks)])
def test_a_combination_is_its_two_steps(smote, cls, cleaner):
    if isinstance(smote, str):
        smote = pytest.importorskip("imblearn.over_sampling").SMOTE()
    expected = cleaner(sampling_strategy="all").fit_resample(
        *smote.set_params(random_state=0).fit_resample(X, y)
    )
    assert_array_equal(cls(smote=smote).fit_resample(X, y)[0], expected[0])
