"""Programs and pickles that name imblearn, on this package. Each runs in a process of its own."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from tests.sample_data import overlapping

HELPER = "from imblearn.over_sampling import SMOTE\ndef home(): return SMOTE.__module__.split('.')[0]"
SCRIPT = """
import sys, imblearn, imblearn.metrics.pairwise, imblearn.over_sampling._smote.base, helper
from imblearn.combine import *
from joblib import Parallel, delayed
import resample_fast

if __name__ == "__main__":
    assert imblearn.combine.SMOTEENN is SMOTEENN is resample_fast.combine.SMOTEENN
    assert resample_fast.over_sampling._smote.__name__ == "resample_fast.over_sampling._smote"
    resample_fast.install_as_imblearn()
    try:
        import imblearn.absent
    except ModuleNotFoundError:
        print(*sys.argv[1:], imblearn.__version__, *Parallel(2)(delayed(helper.home)() for _ in "ab"))
    sys.exit(3)
"""
LATE = """
import os, resample_fast
from joblib import Parallel, delayed
Parallel(2)(delayed(os.getpid)() for _ in "ab")
resample_fast.install_as_imblearn()
import helper
print(*Parallel(2)(delayed(helper.home)() for _ in "ab"))
"""
LOAD = """
import pickle, sys, numpy as np
from sklearn.base import clone
X, y, models = pickle.load(open(sys.argv[1], "rb"))
for model, probabilities, bags in models:
    assert type(model).__module__.startswith("resample_fast"), model
    np.testing.assert_allclose(model.predict_proba(X), probabilities, atol=1e-12)
    if bags is not None:
        np.testing.assert_array_equal(np.sort(model.estimators_samples_), np.sort(bags))
    fresh = clone(model).fit(X[:250], y[:250])
    np.testing.assert_array_equal(model.fit(X[:250], y[:250]).predict_proba(X), fresh.predict_proba(X))
    if hasattr(model, "steps") and hasattr(model[0], "sample_indices_"):
        np.testing.assert_array_equal(model[0].sample_indices_, fresh[0].sample_indices_)
print(len(models))
"""


def python(folder, *arguments):
    return subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True)


def test_a_script_and_its_workers(tmp_path):
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "helper.py").write_text(HELPER)
    (tmp_path / "own" / "script.py").write_text(SCRIPT)
    done = python(tmp_path, "-m", "resample_fast", "own/script.py", "-m", "--flag")
    assert (done.stdout, done.returncode) == ("-m --flag 0.14.2 resample_fast resample_fast\n", 3), (
        done.stderr
    )


def test_workers_that_were_started_earlier(tmp_path):
    (tmp_path / "helper.py").write_text(HELPER)
    done = python(tmp_path, "-c", LATE)
    assert done.stdout == "resample_fast resample_fast\n", done.stderr


def test_it_refuses_once_another_imblearn_is_imported(tmp_path):
    (tmp_path / "imblearn.py").touch()
    done = python(tmp_path, "-c", "import imblearn, resample_fast; resample_fast.install_as_imblearn()")
    assert "RuntimeError: imbalanced-learn is imported already" in done.stderr


@pytest.mark.filterwarnings("ignore")
def test_imbalanced_learns_pickles_load_predict_and_refit(tmp_path):
    peer = pytest.importorskip("imblearn")
    from imblearn.utils.testing import all_estimators

    X, y = overlapping(300, weights=(0.7, 0.3))
    X[:, 0] = X[:, 0] > 0
    special = {
        "SMOTENC": {"categorical_features": [0]},
        "KMeansSMOTE": {"cluster_balance_threshold": 0.1, "k_neighbors": 1},
    }
    models = []
    for name, kind in all_estimators():
        if name in ("Pipeline", "ValueDifferenceMetric"):
            continue
        model = kind(**special.get(name, {}))
        model.set_params(
            **{
                key: value
                for key, value in {"random_state": 0, "n_estimators": 3}.items()
                if key in model.get_params()
            }
        )
        if hasattr(model, "fit_resample"):
            model = peer.pipeline.make_pipeline(model, LogisticRegression())
        bags = model.fit(X, y).estimators_samples_ if name == "BalancedBaggingClassifier" else None
        models.append((model, model.fit(X, y).predict_proba(X), bags))
    (tmp_path / "models").write_bytes(pickle.dumps((X, np.asarray(y), models)))
    (tmp_path / "load.py").write_text(LOAD)
    done = python(tmp_path, "-m", "resample_fast", "load.py", "models")
    assert done.stdout == "26\n", done.stderr
