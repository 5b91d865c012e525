"""Other libraries' classifiers as members, on real tables."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

from resample_fast.ensemble import (
    BalancedBaggingClassifier,
    BalancedRandomForestClassifier,
    EasyEnsembleClassifier,
    SelfPacedEnsembleClassifier,
)
from tests.ensemble.test_tables import COLUMNS, DATES, TABLE, Y
from tests.sample_data import real_path


def lightgbm():
    return pytest.importorskip("lightgbm").LGBMClassifier(
        n_estimators=10, min_child_samples=5, verbose=-1, n_jobs=1
    )


@pytest.mark.parametrize(
    "make", [pd.DataFrame, pl.DataFrame, lambda table: pd.DataFrame(table).astype({"town": "category"})]
)
def test_lightgbm_gets_categories(make):
    table = make(COLUMNS | DATES)
    model = BalancedBaggingClassifier(lightgbm(), 2, random_state=0).fit(table, Y)
    assert model.estimators_[0][-1].booster_.pandas_categorical[0] == ["a", "b", "c"]
    assert (model.predict(table) == Y).mean() > 0.9


@pytest.mark.parametrize("kind", [BalancedBaggingClassifier, SelfPacedEnsembleClassifier])
def test_catboost_gets_the_text_itself(kind):
    member = pytest.importorskip("catboost").CatBoostClassifier(
        10, cat_features=("town", "code"), verbose=0, allow_writing_files=False, thread_count=1
    )
    table = TABLE.fillna({"town": "unknown"})
    assert (kind(member, 2, random_state=0).fit(table, Y).predict(table) == Y).mean() > 0.9


@pytest.mark.parametrize(
    "make",
    [
        lambda: BalancedBaggingClassifier(lightgbm(), 2, random_state=0),
        lambda: EasyEnsembleClassifier(2, HistGradientBoostingClassifier(max_iter=10), random_state=0),
        lambda: BalancedRandomForestClassifier(20, min_samples_leaf=10, random_state=0),
    ],
    ids=["bagged LightGBM", "EasyEnsemble", "forest"],
)
def test_diabetes_as_it_is_read(make):
    found = []
    for read in (pd.read_parquet, pl.read_parquet):
        table = read(real_path("diabetes_130.parquet"))
        X, y = table[list(table.columns[:-1])], np.asarray(table[table.columns[-1]] == "<30")
        found.append(make().fit(X[:40_000], y[:40_000]).predict_proba(X[40_000:60_000])[:, 1])
    np.testing.assert_array_equal(*found)
    assert roc_auc_score(y[40_000:60_000], found[0]) > 0.58
