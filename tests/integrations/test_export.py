"""Our models in ONNX, PMML, SHAP and MLflow."""

import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.ensemble import RandomForestClassifier
from sklearn.preprocessing import StandardScaler

from resample_fast.over_sampling import SMOTE
from resample_fast.pipeline import make_pipeline
from tests.ensemble.test_classifiers import BAGGING, FOREST, SELF_PACED, X, Y, each, fitted

ROWS = X.astype(np.float32)
AUTOLOGGED = """
import mlflow, sys
from sklearn.linear_model import LogisticRegression
from resample_fast import ensemble
from resample_fast.calibration import PriorCorrectedClassifier
from resample_fast.evaluation import compare_samplers
from resample_fast.over_sampling import SMOTE, SVMSMOTE
from resample_fast.pipeline import make_pipeline
from sklearn.datasets import make_classification

mlflow.set_tracking_uri(sys.argv[1])
mlflow.sklearn.autolog(log_models=False, log_datasets=False, log_post_training_metrics=False, silent=True)
X, y = make_classification(200, weights=[0.8], random_state=0)
for name in ensemble.__all__:
    if name.endswith("Classifier") and name != "StumpBoostClassifier":
        getattr(ensemble, name)(n_estimators=3, random_state=0).fit(X, y).to_sklearn()
ensemble.BalancedBaggingClassifier(LogisticRegression(), sampler=SMOTE()).fit(X, y)
ensemble.BalanceCascade().fit_resample(X, y)
SVMSMOTE().fit_resample(X, y)
PriorCorrectedClassifier(LogisticRegression()).fit(X, y)
compare_samplers(X, y, [SMOTE()])
print(len(mlflow.search_runs()))
make_pipeline(SMOTE(), LogisticRegression()).fit(X, y)
print(len(mlflow.search_runs()))
"""


def through_onnx(model):
    skl2onnx, runtime = map(pytest.importorskip, ["skl2onnx", "onnxruntime"])
    runtime.disable_telemetry_events()
    graph = skl2onnx.to_onnx(model.to_sklearn(), ROWS[:1], options={"zipmap": False})
    session = runtime.InferenceSession(graph.SerializeToString(), providers=["CPUExecutionProvider"])
    return session.run(["probabilities"], {"X": ROWS})[0]


def test_a_smote_and_forest_pipeline_in_onnx():
    model = make_pipeline(StandardScaler(), SMOTE(random_state=0), RandomForestClassifier(10, random_state=0))
    assert_allclose(through_onnx(model.fit(ROWS, Y)), model.predict_proba(ROWS), atol=1e-5)


@each(FOREST, BAGGING, SELF_PACED)
def test_ensembles_of_trees_in_onnx(model):
    model = fitted(model, ROWS)
    assert_allclose(through_onnx(model), model.predict_proba(ROWS), atol=1e-5)


@each(FOREST, SELF_PACED)
def test_shap_values_add_up_to_the_probability(model):
    model = fitted(model)
    explainer = pytest.importorskip("shap").TreeExplainer(model.to_sklearn())
    assert_allclose(
        explainer.shap_values(X[:20]).sum(axis=1) + explainer.expected_value,
        model.predict_proba(X[:20]),
        atol=1e-9,
    )


@pytest.mark.skipif(shutil.which("java") is None, reason="the converter needs Java")
def test_the_forest_in_pmml(tmp_path, capsys):
    model = fitted(FOREST, pd.DataFrame(X).add_prefix("c")).to_sklearn()
    try:
        pytest.importorskip("sklearn2pmml").sklearn2pmml(model, str(tmp_path / "forest.pmml"))
    except RuntimeError:
        if "Scikit-Learn version" in capsys.readouterr().out:
            pytest.skip("the converter refuses any scikit-learn that is newer than itself")
        raise
    assert (tmp_path / "forest.pmml").read_text().count("<TreeModel") == 4


def test_autologging_opens_no_run_for_a_member(tmp_path, monkeypatch):
    pytest.importorskip("mlflow")
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    command = [sys.executable, "-c", AUTOLOGGED, (tmp_path / "runs").as_uri()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.split() == ["0", "1"], done.stderr
