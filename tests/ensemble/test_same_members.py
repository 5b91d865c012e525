"""The same seed gives imbalanced-learn's members."""

import inspect

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_matrix
from sklearn.base import clone
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import LogisticRegression, Perceptron
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

from resample_fast import ensemble, over_sampling
from tests.sample_data import overlapping, real

peer = pytest.importorskip("imblearn.ensemble")

FOREST, BAGGING = "BalancedRandomForestClassifier", "BalancedBaggingClassifier"
EASY, RUSBOOST = "EasyEnsembleClassifier", "RUSBoostClassifier"
NAMES = [FOREST, BAGGING, EASY, RUSBOOST]
FEW_STUMPS = AdaBoostClassifier(n_estimators=8)


def both(name, X, y, fit_params=None, **params):
    params = {"n_estimators": 4, "random_state": 7, **params}
    return [
        clone(getattr(module, name)(**params)).fit(X, y, **fit_params or {}) for module in (ensemble, peer)
    ]


def assert_same_predictions(ours, theirs, X):
    assert_array_equal(ours.classes_, theirs.classes_)
    if len(ours.estimators_) > len(theirs.estimators_):
        # imbalanced-learn's RUSBoost stopped at a useless round, where ours drew again and went on.
        assert isinstance(ours, ensemble.RUSBoostClassifier)
        stages = list(ours.staged_predict_proba(X))
        assert_allclose(stages[len(theirs.estimators_) - 1], theirs.predict_proba(X), atol=1e-12)
        return
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-12)


@pytest.mark.parametrize("name", NAMES)
def test_signature_and_fitted_attributes(name):
    ours, theirs = both(name, *overlapping(200), n_estimators=1)
    signatures = [inspect.signature(type(model)).parameters.values() for model in (ours, theirs)]
    assert [(p.name, p.kind, p.default) for p in signatures[0]] == [
        (p.name, p.kind, p.default) for p in signatures[1]
    ]
    fitted = [attribute for attribute in vars(theirs) if attribute.endswith("_")]
    assert [attribute for attribute in fitted if not hasattr(ours, attribute)] == []


@pytest.mark.parametrize("weights", [(0.85, 0.15), (0.15, 0.6, 0.25)])
@pytest.mark.parametrize(
    ("name", "params"),
    [
        (FOREST, {}),
        (FOREST, {"bootstrap": True, "replacement": False, "sampling_strategy": "auto"}),
        (FOREST, {"bootstrap": True, "max_samples": 0.1, "class_weight": "balanced_subsample"}),
        (FOREST, {"class_weight": "balanced", "criterion": "entropy", "min_samples_leaf": 3}),
        (FOREST, {"class_weight": {"a": 3}, "max_depth": 3, "sampling_strategy": {"a": 30, "b": 40}}),
        (BAGGING, {}),
        (BAGGING, {"max_samples": 0.5, "max_features": 3, "bootstrap": False}),
        (BAGGING, {"bootstrap_features": True, "replacement": True, "sampling_strategy": {"a": 30}}),
        (BAGGING, {"estimator": LogisticRegression()}),
        (BAGGING, {"estimator": Perceptron()}),
        (EASY, {"n_estimators": 2}),
        (EASY, {"estimator": FEW_STUMPS, "replacement": True, "sampling_strategy": "all"}),
        (RUSBOOST, {"n_estimators": 20}),
        (RUSBOOST, {"estimator": DecisionTreeClassifier(max_depth=3), "learning_rate": 0.3}),
        (RUSBOOST, {"estimator": LogisticRegression(C=1e3), "replacement": True}),
    ],
)
def test_same_predictions(name, params, weights):
    X, y = overlapping(weights=weights)
    assert_same_predictions(*both(name, X, np.array(["a", "b", "c"])[y], **params), X)


@pytest.mark.parametrize("name", NAMES)
def test_sparse_input(name):
    X, y = overlapping(300)
    X = csr_matrix(np.maximum(X, 0))
    assert_same_predictions(*both(name, X, y, **({"estimator": FEW_STUMPS} if name == EASY else {})), X)


@pytest.mark.parametrize("name", [FOREST, BAGGING])
def test_missing_values(name):
    X, y = overlapping()
    X[np.random.RandomState(0).rand(*X.shape) < 0.08] = np.nan
    assert_same_predictions(*both(name, X, y), X)


@pytest.mark.parametrize("name", [FOREST, RUSBOOST])
def test_weights_and_draws(name):
    X, y = overlapping()
    ours, theirs = both(name, X, y, {"sample_weight": np.random.RandomState(0).rand(len(y))})
    assert_same_predictions(ours, theirs, X)
    for our_sampler, their_sampler in zip(
        ours.samplers_[: len(theirs.samplers_)], theirs.samplers_, strict=True
    ):
        assert_array_equal(our_sampler.sample_indices_, their_sampler.sample_indices_)
        assert our_sampler.sampling_strategy_ == their_sampler.sampling_strategy_


def test_bags_and_out_of_bag_estimate():
    ours, theirs = both(BAGGING, *overlapping(200), n_estimators=20, max_features=4, oob_score=True)
    assert_array_equal(ours.estimators_samples_, theirs.estimators_samples_)
    assert_allclose(ours.oob_decision_function_, theirs.oob_decision_function_)
    assert ours.oob_score_ == theirs.oob_score_


def test_bagging_with_smote():
    X, y = overlapping()
    their_smote = pytest.importorskip("imblearn.over_sampling").SMOTE()
    theirs = peer.BalancedBaggingClassifier(sampler=their_smote, bootstrap=False, random_state=0).fit(X, y)
    for smote in (over_sampling.SMOTE(), their_smote):
        ours = ensemble.BalancedBaggingClassifier(sampler=smote, bootstrap=False, random_state=0).fit(X, y)
        assert_same_predictions(ours, theirs, X)


def halves(number):
    X, y = real(f"zenodo/x{number}data")
    return train_test_split(X, y, test_size=0.5, stratify=y, random_state=0)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("number", [1, 3, 10, 15, 17, 20, 24, 25, 27])
def test_same_scores_on_real_data(number, name):
    X, X_test, y, _ = halves(number)
    assert_same_predictions(*both(name, X, y, n_estimators=2 if name == EASY else 10), X_test)


@pytest.mark.parametrize("number", [1, 3, 10, 20, 24, 25])
def test_cascade_ranks_about_as_well_as_easy_ensemble(number):
    X, X_test, y, y_test = halves(number)
    cascade, easy = (
        roc_auc_score(y_test, model(random_state=0).fit(X, y).decision_function(X_test))
        for model in (ensemble.BalanceCascadeClassifier, ensemble.EasyEnsembleClassifier)
    )
    assert cascade > easy - 0.02
