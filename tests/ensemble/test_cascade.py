import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.multiclass import OutputCodeClassifier
from sklearn.naive_bayes import GaussianNB

from resample_fast.ensemble import BalanceCascadeClassifier
from tests.sample_data import two


@pytest.mark.parametrize("rare", [0, 1])
def test_rounds_follow_the_paper(rare):
    X, y = two(800, 50, 1)
    y = y if rare else 1 - y
    model = BalanceCascadeClassifier(5, LogisticRegression(), random_state=0).fit(X, y)
    assert model.pool_sizes_.tolist() == [800, 400, 200, 100, 50]
    pool = np.flatnonzero(y != rare)
    for learner, rows, threshold in zip(
        model.estimators_, model.estimators_samples_, model.thresholds_, strict=True
    ):
        assert_array_equal(rows[y[rows] == rare], np.flatnonzero(y == rare))
        assert len(np.intersect1d(rows, pool)) == 50
        false_positive = learner.decision_function(X[pool]) * (1 if rare else -1) > threshold
        assert false_positive.mean() == 0.5
        pool = pool[false_positive]


@pytest.mark.parametrize("estimator", [None, DummyClassifier()])
@pytest.mark.parametrize(
    ("sizes", "rounds", "pools"),
    [
        ((90, 10), 3, [90, 30, 10]),
        ((90, 10), 1, [90]),
        ((10, 10), 3, [10, 10, 10]),
        ((4, 1), 5, [4, 3, 2, 1, 1]),
    ],
)
def test_tied_scores_keep_the_schedule(estimator, sizes, rounds, pools):
    model = BalanceCascadeClassifier(rounds, estimator, random_state=0).fit(*two(*sizes, 20))
    assert model.pool_sizes_.tolist() == pools


@pytest.mark.parametrize("labels", [("common", "rare"), ("usual", "rare")])
@pytest.mark.parametrize(
    "estimator",
    [None, GaussianNB(), OutputCodeClassifier(LogisticRegression(), code_size=8)],
    ids=["decision_function", "predict_proba", "predict"],
)
def test_predictions_agree_and_find_the_minority(estimator, labels):
    X, y = two(500, 40, 2.5)
    y = np.array(labels)[y]
    model = BalanceCascadeClassifier(4, estimator, random_state=0).fit(X, y)
    predicted, probabilities = model.predict(X), model.predict_proba(X)
    assert balanced_accuracy_score(y, predicted) > 0.9
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_array_equal(predicted, model.classes_[probabilities.argmax(axis=1)])
    assert_array_equal(predicted == model.classes_[1], model.decision_function(X) > 0)


def test_stops_when_the_rows_left_equal_the_minority():
    X, y = np.repeat([0, 1], [48, 16])[:, None], np.repeat([0, 1], [56, 8])
    model = BalanceCascadeClassifier(2, random_state=0).fit(X, y)
    assert model.pool_sizes_.tolist() == [56]
    assert model.predict([[0], [1]]).tolist() == [0, 1]
