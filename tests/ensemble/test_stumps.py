"""The presorted booster fits scikit-learn's AdaBoost model."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_matrix
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier

from resample_fast.ensemble._stump_boost import StumpBoostClassifier, accelerated
from tests.sample_data import overlapping, two

X, Y = overlapping(200, weights=(0.5, 0.5))
CASES = {
    "two classes": (X, Y),
    "four classes": overlapping(200, weights=(0.4, 0.3, 0.2, 0.1)),
    "string labels": (X, np.array(["no", "yes"])[Y]),
    "few levels": (X.round().astype(np.int8), Y),
    "tied columns": (np.hstack([X > 0, X <= 0]), Y),
    "nearly equal values": (X * 1e-6, Y),
    "adjacent floats": (X + 2**22, Y),
    "separable": two(20, 20, 30),
    "no cut helps": (np.ones((9, 2)), np.arange(9) % 2),
}


def both(X, y, sample_weight=None, **params):
    boosters = StumpBoostClassifier, AdaBoostClassifier
    return [
        booster(n_estimators=25, random_state=3, **params).fit(X, y, sample_weight) for booster in boosters
    ]


@pytest.mark.parametrize("case", CASES)
def test_same_model(case):
    X, y = CASES[case]
    ours, theirs = both(X, y)
    assert_array_equal(ours.estimator_weights_, theirs.estimator_weights_)
    assert_array_equal(ours.estimator_errors_, theirs.estimator_errors_)
    assert_array_equal(ours.decision_function(X), theirs.decision_function(X))
    assert_array_equal(ours.predict(X), theirs.predict(X))
    for our_tree, their_tree in zip(ours.estimators_, theirs.estimators_, strict=True):
        assert our_tree.get_params() == their_tree.get_params()
        for field in (
            "feature",
            "threshold",
            "n_node_samples",
            "value",
            "impurity",
            "weighted_n_node_samples",
        ):
            assert_allclose(getattr(our_tree.tree_, field), getattr(their_tree.tree_, field), atol=1e-12)


@pytest.mark.filterwarnings("ignore:divide by zero")
@pytest.mark.parametrize("lowest", [0, 1])
def test_weights(lowest):
    ours, theirs = both(X, Y, np.arange(len(Y)) % 4 + lowest, learning_rate=0.5)
    assert_array_equal(ours.predict_proba(X), theirs.predict_proba(X))


def test_clear_winners_need_no_tree():
    model = StumpBoostClassifier(random_state=0).fit(X, Y)
    model.predict(X)
    assert sum(isinstance(stump["origin"], dict) for stump in model._stumps) > 45
    assert "estimators_" not in vars(model)


def test_refit_pickle_and_sparse_prediction():
    model = StumpBoostClassifier(n_estimators=5)
    assert not hasattr(model, "estimators_")
    assert len(model.fit(X, Y).estimators_) == 5
    model = pickle.loads(pickle.dumps(model.set_params(n_estimators=3).fit(X, Y)))
    assert len(model.estimators_) == 3
    assert_array_equal(model.decision_function(csr_matrix(X)), model.decision_function(X))


def test_only_default_stumps_are_replaced():
    deeper = AdaBoostClassifier(DecisionTreeClassifier(max_depth=2))
    assert accelerated(deeper) is deeper
    replaced = accelerated(AdaBoostClassifier(n_estimators=7))
    assert (type(replaced), replaced.n_estimators) == (StumpBoostClassifier, 7)


def test_overflow_stops_boosting():
    with pytest.warns(UserWarning, match="Lower learning_rate"):
        model = StumpBoostClassifier(learning_rate=1e4).fit(X, Y)
    assert len(model.estimators_) == 1
