"""Any scorer gives what it would on the fitted model."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer, make_scorer, roc_curve
from sklearn.model_selection import FixedThresholdClassifier, StratifiedKFold, cross_val_score

from resample_fast.evaluation import compare_samplers
from tests.sample_data import overlapping

X, y = overlapping(1500)
NAMES, FOLDS = np.array(["usual", "fraud"])[y], list(StratifiedKFold(3).split(X, y))


def baseline(labels, scoring, features=X):
    return compare_samplers(features, labels, [], LogisticRegression(), FOLDS, scoring=scoring).baseline


def recall_at_5_percent(truth, scores):
    false_rate, true_rate, _ = roc_curve(truth, scores)
    return true_rate[false_rate <= 0.05].max()


def cost(truth, predicted):
    return 20 * np.sum((truth == "fraud") & (predicted != "fraud")) + np.sum(
        (truth != "fraud") & (predicted == "fraud")
    )


@pytest.mark.parametrize(
    "scoring",
    [
        "roc_auc",
        "neg_log_loss",
        "neg_brier_score",
        make_scorer(recall_at_5_percent, response_method="predict_proba"),
    ],
)
def test_scorers_without_a_threshold(scoring):
    expected = cross_val_score(LogisticRegression(), X, y, cv=FOLDS, scoring=scoring)
    assert_allclose(baseline(y, scoring).scores["score"], expected)


def test_a_name_scores_the_rare_class_whatever_its_label():
    assert_allclose(baseline(NAMES, "f1").scores["score"], baseline(y, "f1").scores["tuned_f1"])


@pytest.mark.parametrize(
    "scoring", [make_scorer(cost, greater_is_better=False), "balanced_accuracy"], ids=["cost", "name"]
)
def test_the_threshold_is_tuned_for_the_scorer(scoring):
    found = baseline(NAMES, scoring)
    assert found.threshold < baseline(NAMES, "f1").threshold
    for (train, test), threshold, score in zip(
        FOLDS, found.scores["threshold"], found.scores["score"], strict=True
    ):
        model = FixedThresholdClassifier(LogisticRegression(), threshold=threshold, pos_label="fraud")
        assert score == pytest.approx(
            get_scorer(scoring)(model.fit(X[train], NAMES[train]), X[test], NAMES[test])
        )


def test_a_function_gets_the_test_rows():
    found = baseline(y, lambda model, rows, truth: rows[:, 0] @ model.predict_proba(rows)[:, 1])
    train, test = FOLDS[0]
    expected = X[test, 0] @ LogisticRegression().fit(X[train], y[train]).predict_proba(X[test])[:, 1]
    assert found.scores["score"][0] == pytest.approx(expected)


@pytest.mark.parametrize("scoring", ["roc_auc_ovr", "neg_log_loss"])
def test_scorers_of_several_classes(scoring):
    features, labels = overlapping(1500, weights=(0.6, 0.15, 0.25))
    expected = cross_val_score(LogisticRegression(), features, labels, cv=FOLDS, scoring=scoring)
    assert_allclose(baseline(labels, scoring, features).scores["score"], expected)
