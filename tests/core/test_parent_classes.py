"""Our estimators take neither defaults nor private behaviour from scikit-learn's classes."""

import ast
import importlib
import inspect
import pkgutil
import textwrap

import numpy as np
import pytest
from sklearn import pipeline
from sklearn.base import BaseEstimator
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import LogisticRegression

import resample_fast
from resample_fast.ensemble import EasyEnsembleClassifier
from resample_fast.over_sampling import SMOTE
from resample_fast.pipeline import Pipeline
from tests.sample_data import two

for module in pkgutil.iter_modules(resample_fast.__path__):
    if not module.name.startswith("_"):
        importlib.import_module(f"resample_fast.{module.name}")


def descendants(cls):
    return {cls}.union(*map(descendants, cls.__subclasses__()))


OURS = sorted((c for c in descendants(BaseEstimator) if c.__module__.startswith("resample_fast")), key=repr)
# For subclasses that were written for imbalanced-learn, and so use scikit-learn's private rules themselves.
ALLOWED = {"_parameter_constraints", "_validate_params"}
every_estimator = pytest.mark.parametrize("cls", OURS, ids=lambda cls: cls.__name__)


def names_used(cls):
    nodes = list(ast.walk(ast.parse(textwrap.dedent(inspect.getsource(cls)))))
    return {node.attr for node in nodes if isinstance(node, ast.Attribute)} | {
        node.name for node in nodes if isinstance(node, ast.FunctionDef)
    }


@every_estimator
def test_the_signature_is_our_own(cls):
    is_internal = cls.__name__.startswith(("_", "Base", "Versioned"))
    assert is_internal or cls.__init__.__module__.startswith("resample_fast")


@every_estimator
def test_no_private_name_of_a_parent_is_used(cls):
    parents = [parent for parent in cls.__mro__ if parent.__module__.startswith("sklearn")]
    private = {
        n for parent in parents for n in names_used(parent) if n.startswith("_") and not n.endswith("__")
    }
    assert names_used(cls) & private <= ALLOWED


def test_a_nested_pipeline_with_scikit_learn_1_10s_default_fits():
    X, y = two(80, 20, 2)
    inner = pipeline.Pipeline([("smote", SMOTE(random_state=0))], transform_input=("X_val",))
    nested, flat = (
        Pipeline([step, ("model", LogisticRegression())]).fit(X, y)
        for step in (("inner", inner), *inner.steps)
    )
    assert nested.transform_input is None
    np.testing.assert_array_equal(nested.predict_proba(X), flat.predict_proba(X))


def test_a_setting_that_our_boosting_lacks_leaves_it_to_scikit_learn(monkeypatch):
    given, get_params = AdaBoostClassifier(n_estimators=2), AdaBoostClassifier.get_params
    monkeypatch.setattr(given, "get_params", lambda deep=True: get_params(given, deep) | {"newer": 1})
    assert EasyEnsembleClassifier(estimator=given)._classifier() is given
