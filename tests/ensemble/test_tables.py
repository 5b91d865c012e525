"""Ensembles on tables with text, categories, dates and missing values, and as scikit-learn's own classes."""

import datetime
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from resample_fast.ensemble import BalanceCascade, StumpBoostClassifier
from resample_fast.over_sampling import SMOTE
from resample_fast.preprocessing import TableEncoder
from resample_fast.tables import TableSampler
from tests.ensemble.test_classifiers import (
    BAGGING,
    CASCADE,
    EASY,
    FOREST,
    SELF_PACED,
    X,
    Y,
    each,
    every_model,
    fitted,
)
from tests.sample_data import overlapping

pytestmark = pytest.mark.filterwarnings("error:X (has|does not have valid) feature names")
ROWS = range(len(Y))
COLUMNS = {
    "size": [None if row % 9 == 0 else X[row, 0] for row in ROWS],
    "town": [None if row % 13 == 0 else "acb"[Y[row] * 2 or row % 2] for row in ROWS],
    "code": [f"c{row}" for row in ROWS],
    "visits": [row % 4 for row in ROWS],
}
DATES = {"seen": [datetime.datetime(2024, 1, 1 + row % 20) for row in ROWS]}
TABLE, NAMES = pd.DataFrame(COLUMNS), np.array(["common", "rare"])[Y]


@every_model
def test_default_members_take_any_librarys_table(model):
    tables = [make(COLUMNS | DATES) for make in (pd.DataFrame, pl.DataFrame, pa.table)]
    tables.append(tables[0].astype({"town": "category"}))
    expected = fitted(model, tables[0]).predict_proba(tables[0])
    assert (expected.argmax(axis=1) == Y).mean() > 0.9
    for table in tables[1:]:
        assert_array_equal(pickle.loads(pickle.dumps(fitted(model, table))).predict_proba(table), expected)


@every_model
def test_a_table_is_encoded_once(model, monkeypatch):
    calls, encoded = [], TableEncoder._encoded
    monkeypatch.setattr(TableEncoder, "_encoded", lambda *args: (calls.append(1), encoded(*args))[1])
    fitted(model, TABLE).predict(TABLE.assign(town="new"))
    assert len(calls) == 2


@each(FOREST, BAGGING)
def test_a_warm_start_keeps_the_numbers_of_the_levels(model):
    model = fitted(model, TABLE, warm_start=True)
    before = model.encoder_.transform(TABLE)
    model.set_params(n_estimators=6).fit(TABLE.replace({"town": {"a": "z"}}), Y)
    assert_array_equal(model.encoder_.transform(TABLE), before)


def test_the_forests_other_methods_take_the_table():
    forest = fitted(FOREST, TABLE, bootstrap=True, oob_score=True, n_estimators=20)
    assert forest.apply(TABLE).shape == (300, 20) and forest.decision_path(TABLE)[0].shape[0] == 300
    assert forest.oob_score_ > 0.9 and forest.feature_importances_.argmax() == 1


@each(BAGGING, EASY, CASCADE, SELF_PACED)
@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame])
def test_histogram_boosting_gets_text_as_categories(model, make):
    boosting = HistGradientBoostingClassifier(max_iter=3, max_bins=20, min_samples_leaf=5)
    model = fitted(model, make(COLUMNS), estimator=boosting)
    last = model.estimators_[0]
    assert getattr(last, "steps", [(0, last)])[-1][1].is_categorical_.tolist() == [False, True, True, False]
    assert (model.predict(make(COLUMNS)) == Y).mean() > 0.9


def test_a_pipeline_finds_its_columns_by_name_in_a_frame_of_numbers():
    frame = pd.DataFrame(X).add_prefix("c")
    member = make_pipeline(make_column_transformer((StandardScaler(), ["c0", "c1"])), LogisticRegression())
    expected = fitted(BAGGING, X[:, :2], estimator=make_pipeline(StandardScaler(), LogisticRegression()))
    assert_allclose(
        fitted(BAGGING, frame, estimator=member).predict_proba(frame), expected.predict_proba(X[:, :2])
    )


def test_a_sampler_that_compares_rows_sees_the_table_itself():
    model = fitted(BAGGING, TABLE, sampler=TableSampler(SMOTE()))
    assert "town" in model.estimators_[0]["sampler"].categorical_columns_
    assert_allclose(model.to_sklearn().predict_proba(TABLE), model.predict_proba(TABLE))
    with pytest.raises(ValueError, match="TableSampler"):
        fitted(BAGGING, TABLE, sampler=SMOTE())


def test_the_cascade_splits_a_table():
    assert [len(rows) for rows in BalanceCascade(n_max_subset=2).split(TABLE, Y)] == [2 * Y.sum()] * 2


@pytest.mark.usefixtures("both_routes")
@each(FOREST, BAGGING, SELF_PACED, clone(BAGGING).set_params(max_features=0.5, max_samples=12))
@pytest.mark.parametrize("kind", ["dense", "missing", "sparse"])
def test_probabilities_are_scikit_learns_bit_for_bit(model, kind):
    features, labels = overlapping(1100, weights=(0.7, 0.2, 0.1))
    if kind != "dense":
        features = (
            np.where(features > 1, np.nan, features)
            if kind == "missing"
            else sparse.csr_matrix(features.clip(0))
        )
    model = fitted(model, features, labels)
    for rows in (features, features[:1], features[::-3]):
        assert_array_equal(model.predict_proba(rows), model.to_sklearn().predict_proba(rows))


def test_a_value_at_a_threshold_goes_where_scikit_learn_sends_it():
    forest = fitted(FOREST, X[:, :1])
    edges = np.concatenate([tree.tree_.threshold for tree in forest.estimators_]).astype(np.float32)
    rows = np.r_[edges, np.nextafter(edges, np.float32(9)), np.nextafter(edges, np.float32(-9))][:, None]
    assert_array_equal(forest.predict_proba(rows), forest.to_sklearn().predict_proba(rows))


def test_predictions_follow_a_change_of_the_trees():
    forest = fitted(FOREST)
    forest.predict_proba(X)
    del forest.estimators_[1:]
    assert_array_equal(forest.predict_proba(X), forest.estimators_[0].predict_proba(X))


def assert_exports(model, features):
    plain = pickle.dumps(model.to_sklearn())
    assert b"resample_fast" not in plain
    assert_array_equal(pickle.loads(plain).predict(features), model.predict(features))
    if hasattr(pickle.loads(plain), "predict_proba"):
        assert_allclose(
            pickle.loads(plain).predict_proba(features), model.predict_proba(features), atol=1e-12
        )


@every_model
@pytest.mark.parametrize(
    "features", [X, pd.DataFrame(X).add_prefix("c"), TABLE], ids=["array", "frame", "table"]
)
def test_to_sklearn(model, features):
    assert_exports(fitted(model, features, NAMES), features)


@each(BAGGING, EASY, SELF_PACED)
@pytest.mark.parametrize("member", [LogisticRegression(), RidgeClassifier()], ids=repr)
@pytest.mark.parametrize("features", [X, pd.DataFrame(X).add_prefix("c")], ids=["array", "frame"])
def test_to_sklearn_with_other_members(model, member, features):
    assert_exports(fitted(model, features, NAMES, estimator=member), features)


def test_boosted_stumps_to_sklearn():
    assert_exports(StumpBoostClassifier(n_estimators=5).fit(X, NAMES), X)


def test_what_scikit_learn_has_no_equivalent_of_is_refused():
    with pytest.raises(TypeError, match="for dates"):
        fitted(FOREST, pd.DataFrame(COLUMNS | DATES)).to_sklearn()
    with pytest.raises(TypeError, match="unless its learners are AdaBoost"):
        fitted(CASCADE, estimator=LogisticRegression()).to_sklearn()
