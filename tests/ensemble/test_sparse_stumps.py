import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.ensemble import AdaBoostClassifier

from resample_fast.ensemble import StumpBoostClassifier
from tests.sample_data import overlapping


@pytest.mark.parametrize("weights", [(0.7, 0.3), (0.5, 0.3, 0.2)])
@pytest.mark.parametrize("kind", ["both signs", "counts"])
def test_the_model_is_scikit_learns(kind, weights):
    X, y = overlapping(400, weights=weights)
    mostly_zero = np.where(abs(X) > 0.8, X, 0) if kind == "both signs" else X.clip(min=0).round()
    rows = sparse.csr_matrix(np.column_stack([mostly_zero, np.zeros(400), X[:, 0] + 9]))
    found, expected = (
        model(n_estimators=20, random_state=0).fit(rows, y)
        for model in (StumpBoostClassifier, AdaBoostClassifier)
    )
    assert any(isinstance(stump["origin"], dict) for stump in found._stumps)
    for ours, theirs in zip(found.estimators_, expected.estimators_, strict=True):
        for field in ("feature", "threshold", "n_node_samples"):
            assert_array_equal(getattr(ours.tree_, field), getattr(theirs.tree_, field))
    assert_allclose(found.predict_proba(rows), expected.predict_proba(rows))
