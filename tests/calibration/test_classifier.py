import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from resample_fast import ensemble
from resample_fast.calibration import PriorCorrectedClassifier, correct_probabilities
from resample_fast.over_sampling import SMOTE, RandomOverSampler
from resample_fast.pipeline import make_pipeline
from resample_fast.under_sampling import NearMiss, RandomUnderSampler
from tests.sample_data import overlapping, real, two

X, y = overlapping(2000, weights=(0.92, 0.08))
FOREST, LINEAR = RandomForestClassifier(10, random_state=0), LogisticRegression(max_iter=1000)
UNDER = RandomUnderSampler(random_state=0)


def mean_over_true_rate(model, X, y):
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    return cross_val_predict(model, X, y, cv=folds, method="predict_proba")[:, 1].mean() / np.mean(y == 1)


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(UNDER, LINEAR),
        make_pipeline(NearMiss(), LINEAR),
        make_pipeline(SMOTE(random_state=0), FOREST),
        make_pipeline(RandomOverSampler(random_state=0), FOREST),
        ensemble.BalancedRandomForestClassifier(10, random_state=0),
        ensemble.EasyEnsembleClassifier(2, random_state=0),
    ],
    ids=lambda model: repr(model)[:70],
)
def test_the_mean_probability_is_the_true_rate(model):
    assert mean_over_true_rate(PriorCorrectedClassifier(model), X, y) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("sampler", [UNDER, SMOTE(random_state=0)], ids=repr)
def test_on_mammography(sampler):
    model = PriorCorrectedClassifier(make_pipeline(StandardScaler(), sampler, LINEAR))
    assert mean_over_true_rate(model, *real("zenodo/x25data")) == pytest.approx(1, abs=0.15)


def test_bayes_rule_applies_only_where_it_holds():
    features, labels = two(9000, 1000, 1)
    model = PriorCorrectedClassifier(make_pipeline(UNDER, LINEAR)).fit(features, labels)
    assert (model.method_, model.calibrator_) == ("prior", None)
    expected = correct_probabilities(model.estimator_.predict_proba(features), labels, [0, 1])
    assert_allclose(model.predict_proba(features), expected)
    assert PriorCorrectedClassifier(make_pipeline(NearMiss(), LINEAR)).fit(X, y).method_ != "prior"


@pytest.mark.parametrize(
    ("model", "share"),
    [
        (
            make_pipeline(SMOTE(sampling_strategy=0.25), RandomUnderSampler(sampling_strategy=0.5), LINEAR),
            1 / 3,
        ),
        (make_pipeline(make_pipeline(StandardScaler(), UNDER), LINEAR), 1 / 2),
        (LogisticRegression(class_weight="balanced"), 1 / 2),
        (LINEAR, y.mean()),
        (ensemble.BalancedRandomForestClassifier(3, sampling_strategy=0.25), 1 / 5),
        (ensemble.BalancedBaggingClassifier(n_estimators=3, sampler=SMOTE(sampling_strategy=0.5)), 1 / 3),
        (make_pipeline(StandardScaler(), ensemble.EasyEnsembleClassifier(2)), 1 / 2),
        (ensemble.BalanceCascadeClassifier(2), 1 / 2),
        (ensemble.RUSBoostClassifier(n_estimators=1, random_state=0), 1 / 2),
    ],
)
def test_it_learns_the_shares_after_sampling(model, share):
    corrected = PriorCorrectedClassifier(model, method="prior").fit(X, np.array(["a", "b"])[y])
    assert corrected.class_prior_[1] == pytest.approx(y.mean())
    assert corrected.sampled_prior_[1] == pytest.approx(share, abs=0.002)


def test_groups_are_held_out_together():
    groups = np.arange(len(y)) // 10
    model = PriorCorrectedClassifier(make_pipeline(UNDER, LINEAR), method="sigmoid").fit(X, y, groups=groups)
    assert all(not set(groups[train]) & set(groups[test]) for train, test in model.calibrator_.cv)


def test_several_classes_fit_parameters_and_pickles():
    features, labels = overlapping(1500, weights=(0.8, 0.12, 0.08))
    model = PriorCorrectedClassifier(make_pipeline(SMOTE(random_state=0), LINEAR))
    model.fit(features, labels, logisticregression__sample_weight=np.full(1500, 2.0))
    probabilities = pickle.loads(pickle.dumps(model)).predict_proba(features)
    assert_allclose(probabilities, model.predict_proba(features))
    assert_allclose(probabilities.mean(axis=0), np.bincount(labels) / 1500, rtol=0.15)


def test_a_class_of_one_row_is_named():
    with pytest.raises(ValueError, match="Class 2 has 1 sample"):
        PriorCorrectedClassifier(LINEAR).fit(X, np.r_[2, y[1:]])


@parametrize_with_checks([PriorCorrectedClassifier(LogisticRegression(), method="prior")])
def test_scikit_learns_checks(estimator, check):
    check(estimator)
