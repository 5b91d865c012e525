"""What all the ensemble classifiers share, and where they improve on imbalanced-learn's."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import clone
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score
from sklearn.model_selection import cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from resample_fast.ensemble import (
    BalanceCascadeClassifier,
    BalancedBaggingClassifier,
    BalancedRandomForestClassifier,
    EasyEnsembleClassifier,
    RUSBoostClassifier,
    SelfPacedEnsembleClassifier,
)
from resample_fast.exceptions import ResamplingWarning
from resample_fast.over_sampling import SMOTE
from resample_fast.tables import TableSampler
from resample_fast.under_sampling import NearMiss
from tests.sample_data import overlapping, two

X, Y = overlapping(300)
FEW_STUMPS = AdaBoostClassifier(n_estimators=10)
FOREST = BalancedRandomForestClassifier(n_estimators=4, random_state=0)
BAGGING = BalancedBaggingClassifier(n_estimators=4, random_state=0)
EASY = EasyEnsembleClassifier(4, FEW_STUMPS, random_state=0)
RUSBOOST = RUSBoostClassifier(DecisionTreeClassifier(max_depth=2), n_estimators=4, random_state=0)
CASCADE = BalanceCascadeClassifier(4, FEW_STUMPS, random_state=0)
SELF_PACED = SelfPacedEnsembleClassifier(n_estimators=4, random_state=0)


def each(*models):
    return pytest.mark.parametrize("model", models, ids=lambda model: type(model).__name__)


every_model = each(FOREST, BAGGING, EASY, RUSBOOST, CASCADE, SELF_PACED)


def fitted(model, X=X, y=Y, sample_weight=None, **params):
    return clone(model).set_params(**params).fit(X, y, sample_weight)


class Recorder(DecisionTreeClassifier):
    def fit(self, X, y, sample_weight=None):
        self.seen_ = X, y, sample_weight
        return super().fit(X, y, sample_weight)


@every_model
def test_check_estimator(model):
    reason = "repeating a row changes the random draws, and weighing it does not"
    expected = {f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        results = check_estimator(model, expected_failed_checks=expected, on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


@every_model
def test_frames_and_any_labels(model):
    frame, names = pd.DataFrame(X).add_prefix("c"), np.array(["common", "rare"])
    restored = pickle.loads(pickle.dumps(fitted(model, frame, pd.Series(names[Y]))))
    assert list(restored.feature_names_in_) == list(frame.columns)
    assert_array_equal(restored.predict(frame), names[fitted(model).predict(X)])


@every_model
def test_weights_are_routed(model):
    weights = np.random.RandomState(0).rand(len(Y))
    with config_context(enable_metadata_routing=True):
        model = clone(model).set_fit_request(sample_weight=True).set_score_request(sample_weight=False)
        found = cross_validate(
            model, X, Y, cv=2, params={"sample_weight": weights}, return_estimator=True, return_indices=True
        )
        routed = found["estimator"][0].predict_proba(X)
    rows = found["indices"]["train"][0]
    assert_allclose(routed, fitted(model, X[rows], Y[rows], weights[rows]).predict_proba(X))


@each(FOREST, BAGGING, EASY)
def test_threads_change_nothing(model):
    one, three = (fitted(model, n_jobs=n_jobs).set_params(n_jobs=1) for n_jobs in (1, 3))
    assert_array_equal(one.predict_proba(X), three.predict_proba(X))


def test_processes_change_nothing():
    one, two = (fitted(BAGGING, estimator=LogisticRegression(), n_jobs=n_jobs) for n_jobs in (1, 2))
    assert_allclose(one.predict_proba(X), two.predict_proba(X))


@each(FOREST, BAGGING, EASY)
def test_warm_start_equals_one_fit(model):
    warm = fitted(model, n_estimators=2, warm_start=True).set_params(n_estimators=4).fit(X, Y)
    assert_array_equal(warm.predict_proba(X), fitted(model).predict_proba(X))
    assert_array_equal(warm.estimators_samples_, fitted(model).estimators_samples_)
    with pytest.warns(UserWarning, match="without increasing n_estimators"):
        warm.fit(X, Y)
    with pytest.raises(ValueError, match="needs the fitted classes"):
        warm.set_params(n_estimators=5).fit(X, Y + 1)
    with pytest.raises(ValueError, match="the 4 members already"):
        warm.set_params(n_estimators=3).fit(X, Y)


@each(FOREST, RUSBOOST)
def test_samplers_replay_their_draws(model):
    model = fitted(model, y=Y + 5, sampling_strategy={5: 30, 6: 20})
    before = model.predict_proba(X)
    for sampler, pipeline in zip(model.samplers_, model.pipelines_, strict=True):
        assert_array_equal(clone(sampler).fit_resample(X, Y + 5)[0], X[sampler.sample_indices_])
        pipeline.set_params(randomundersampler__sampling_strategy={5: 9}).fit(-X, Y + 5)
        assert len(pipeline[0].sample_indices_) == 9 + Y.sum()
    assert_array_equal(model.predict_proba(X), before)


@each(BAGGING, EASY, CASCADE)
def test_weights_follow_their_rows(model):
    for member in fitted(model, sample_weight=np.exp(X[:, 0]), estimator=Recorder()).estimators_:
        rows, labels, weights = (member if model is CASCADE else member[-1]).seen_
        assert_allclose(weights, np.exp(rows[:, 0]))
        assert labels.mean() == 0.5


def test_weights_follow_any_sampler():
    for member in fitted(BAGGING, sample_weight=Y + 1, estimator=Recorder(), sampler=SMOTE()).estimators_:
        _, labels, weights = member[-1].seen_
        assert_array_equal(weights, labels + 1)
        assert labels.mean() == 0.5


def test_bags_never_lose_the_minority():
    X, y = two(60, 1, 3)
    model = fitted(BAGGING, X, y, n_estimators=20)
    assert all(60 in rows for rows in model.estimators_samples_)
    assert model.predict(X)[60] == 1


@pytest.mark.parametrize("sampler", [None, NearMiss()], ids=repr)
def test_class_sizes_are_capped_by_the_bag(sampler):
    sizes = {0: 60, 1: Y.sum()}
    model = fitted(BAGGING, estimator=Recorder(), sampler=sampler, sampling_strategy=sizes, n_estimators=10)
    for member, bag in zip(model.estimators_, model.estimators_samples_, strict=True):
        assert np.bincount(member[-1].seen_[1]).tolist() == [60, min(Y.sum(), Y[bag].sum())]


def test_class_sizes_reach_an_over_sampler():
    model = fitted(BAGGING, y=Y + 5, estimator=Recorder(), sampler=SMOTE(), sampling_strategy={6: 100})
    assert [member[-1].seen_[1].sum() for member in model.estimators_] == [100] * 4


def test_a_bag_may_hold_more_rows_than_an_over_sampler_is_asked_for():
    sizes = {0: len(Y) - Y.sum(), 1: 100}
    model = fitted(BAGGING, estimator=Recorder(), sampler=SMOTE(), sampling_strategy=sizes, n_estimators=10)
    for member, bag in zip(model.estimators_, model.estimators_samples_, strict=True):
        assert np.bincount(member[-1].seen_[1]).tolist() == [max(sizes[0], (Y[bag] == 0).sum()), 100]


def test_an_overridden_strategy_warns():
    with pytest.warns(UserWarning, match="sampling_strategy=0.5 is ignored, as TableSampler"):
        fitted(BAGGING, sampler=TableSampler(SMOTE()), sampling_strategy=0.5)
    with pytest.warns(UserWarning, match="ensemble's sampling_strategy=0.8 applies"):
        fitted(BAGGING, sampler=SMOTE(sampling_strategy=0.5), sampling_strategy=0.8)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "options",
    [
        {"sampler": SMOTE(sampling_strategy={1: 100})},
        {"sampler": TableSampler(SMOTE(sampling_strategy={1: 100}))},
        {"sampler": SMOTE(), "sampling_strategy": lambda y: {1: 100}},
    ],
)
def test_a_strategy_names_the_callers_labels_wherever_it_is_set(options):
    model = fitted(BAGGING, y=2 - Y, estimator=Recorder(), **options)  # label 1 has position 0
    assert [np.sum(member[-1].seen_[1] == 0) for member in model.estimators_] == [100] * 4


class FrameRecorder(Recorder):
    def predict(self, X):
        assert list(X.dtypes) == list(self.seen_[0].dtypes)
        return super().predict(X)

    def predict_proba(self, X):
        assert list(X.dtypes) == list(self.seen_[0].dtypes)
        return super().predict_proba(X)


def with_a_category():
    frame = pd.DataFrame(X).add_prefix("c")
    return frame.assign(shop=pd.Categorical(np.arange(len(Y)) % 3 * 10), row=np.arange(len(Y)))


@each(BAGGING, EASY, RUSBOOST, CASCADE, SELF_PACED)
def test_members_get_a_frames_own_rows_and_dtypes(model):
    frame = with_a_category()
    model = fitted(model, frame, estimator=FrameRecorder(max_depth=3))
    for member in model.estimators_:
        seen = getattr(member, "steps", [(None, member)])[-1][1].seen_[0]
        pd.testing.assert_frame_equal(seen, frame.iloc[seen["row"]].reset_index(drop=True))
    as_numbers = fitted(model, frame.to_numpy(float), estimator=Recorder(max_depth=3))
    assert_allclose(model.predict_proba(frame), as_numbers.predict_proba(frame.to_numpy(float)))


@pytest.mark.filterwarnings("ignore:Some inputs do not have OOB")
def test_a_bag_of_a_frames_columns_may_repeat_one():
    frame, options = with_a_category(), {"bootstrap_features": True, "oob_score": True}
    model = fitted(BAGGING, frame, estimator=FrameRecorder(), **options)
    as_numbers = fitted(BAGGING, frame.to_numpy(float), estimator=Recorder(), **options)
    assert_allclose(model.predict_proba(frame), as_numbers.predict_proba(frame.to_numpy(float)))
    assert model.oob_score_ == as_numbers.oob_score_


def test_an_over_sampler_in_a_bag_invents_no_level():
    model = fitted(BAGGING, with_a_category(), estimator=Recorder(), sampler=SMOTE())
    assert set(model.estimators_[0][-1].seen_[0]["shop"]) == {0, 10, 20}


@each(FOREST, BAGGING, EASY, RUSBOOST, clone(BAGGING).set_params(sampler=NearMiss(n_neighbors=1)))
def test_a_tiny_class_is_named_once(model):
    y = np.r_[np.arange(4999) % 25, 77]
    X = y[:, None] + np.random.RandomState(0).randn(len(y), 3)
    with warnings.catch_warnings(record=True, action="always") as caught:
        fitted(model, X, y, **({"bootstrap": False} if hasattr(model, "sampler") else {}))
    (message,) = [str(each.message) for each in caught if "Boosting stopped" not in str(each.message)]
    assert "class 77" in message and "sampling_strategy" in message


@pytest.mark.parametrize("seed", range(12))
def test_rusboost_draws_a_useless_round_again_and_says_when_it_stops(seed):
    X, y = np.random.RandomState(seed).randn(1040, 5), np.repeat([0, 1], [1000, 40])
    with pytest.warns(ResamplingWarning, match=r"Boosting stopped after \d+ of 50 rounds"):
        model = RUSBoostClassifier(random_state=seed).fit(X + 0.5 * y[:, None], y)
    assert (model.estimator_errors_[: len(model.estimators_)] < 0.5).all()


@pytest.mark.parametrize("y", [Y, np.arange(len(Y)) % 3 * Y], ids=["binary", "multiclass"])
def test_we_predict_what_scikit_learns_classes_would_from_our_members(y):
    boosted, bagged = (
        fitted(RUSBOOST, y=y),
        fitted(BAGGING, y=y, estimator=LogisticRegression(), max_features=4),
    )
    assert_allclose(
        boosted.decision_function(X), AdaBoostClassifier.decision_function(boosted, X), atol=1e-15
    )
    for method in ("predict_proba", "predict_log_proba", "decision_function"):
        assert_allclose(getattr(bagged, method)(X), getattr(BaggingClassifier, method)(bagged, X))


def test_out_of_bag_rows_are_unseen():
    """On noise, only a tree that has seen a row can recognise it."""
    X, y = two(900, 300, 0)
    model = fitted(FOREST, X, y, n_estimators=60, bootstrap=True, oob_score=recall_score)
    assert model.oob_score_ < 0.55


def test_out_of_bag_scores_rows_that_no_draw_holds():
    X, y = two(2000, 20, 10)
    model = fitted(FOREST, X, 1 - y, n_estimators=30, bootstrap=True, oob_score=True)
    assert model.oob_score_ == 1
    assert not hasattr(model.set_params(oob_score=False).fit(X, y), "oob_score_")


def test_rows_without_an_out_of_bag_vote_are_left_out():
    X, y = two(100, 20, 10)
    with pytest.warns(UserWarning, match="do not have OOB scores"):
        model = fitted(BAGGING, X, y, n_estimators=1, oob_score=True)
    assert model.oob_score_ == 1
    unscored = np.flatnonzero(np.isnan(model.oob_decision_function_[:, 0]))
    assert_array_equal(unscored, np.unique(model.estimators_samples_[0]))


def test_bootstrap_skips_rows_of_no_weight():
    weights = np.arange(len(Y)) % 2
    assert weights[fitted(FOREST, sample_weight=weights, bootstrap=True).estimators_samples_].all()


def test_algorithm_only_warns():
    with pytest.warns(FutureWarning, match="SAMME always applies"):
        model = fitted(RUSBOOST, algorithm="SAMME.R")
    assert_array_equal(model.predict_proba(X), fitted(RUSBOOST).predict_proba(X))


@pytest.mark.parametrize(
    ("model", "arguments", "message"),
    [
        (FOREST, {"max_depth": 0}, "'max_depth' parameter of BalancedRandomForestClassifier"),
        (FOREST, {"oob_score": True}, "needs bootstrap=True"),
        (FOREST, {"sampling_strategy": {0: 0}}, "draws no row of class 0"),
        (FOREST, {"X": X * 1e300}, "too large"),
        (FOREST, {"y": np.zeros(len(Y))}, "1 class"),
        (FOREST, {"sample_weight": [1, 2]}, "X has 300 rows"),
        (FOREST, {"sample_weight": -np.ones(len(Y))}, "must not be negative"),
        (BAGGING, {"oob_score": True, "warm_start": True}, "needs warm_start=False"),
        (BAGGING, {"max_features": 7}, "max_features is 7, but X has only 6"),
        (BAGGING, {"max_samples": 1}, "Raise max_samples"),
        (BAGGING, {"y": np.array(["a", "b"])[Y], "sampling_strategy": {"fraud": 5}}, "fraud"),
        (
            EASY,
            {"estimator": KNeighborsClassifier(), "sample_weight": Y + 1},
            "doesn't support sample_weight",
        ),
        (RUSBOOST, {"estimator": KNeighborsClassifier()}, "doesn't support sample_weight"),
        (RUSBOOST, {"X": np.ones((8, 2)), "y": np.arange(8) % 2}, "no better than chance"),
        (CASCADE, {"y": np.arange(len(Y)) % 3}, "Only binary"),
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_errors_name_the_cause(model, arguments, message):
    with pytest.raises(ValueError, match=message):
        fitted(model, **arguments)
