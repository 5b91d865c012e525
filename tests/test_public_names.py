"""Our public names beside imbalanced-learn's."""

import importlib
import inspect
import pkgutil

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.preprocessing import OneHotEncoder

import resample_fast
from resample_fast.base import BaseSampler, SamplerMixin
from resample_fast.over_sampling import SMOTEN, SMOTENC
from resample_fast.utils.testing import all_estimators

LEFT_OUT = {
    # They serve imbalanced-learn's own code and tests. `parametrize_with_checks` runs our checks.
    *(
        "utils.deprecation",
        "utils.estimator_checks.check_*",
        "utils.estimator_checks.sample_dataset_generator",
    ),
    *("utils.Substitution(args)", "utils.Substitution(kwargs)"),
    "keras.BalancedBatchGenerator.use_sequence_api",  # a flag for Keras 2
    # One only raises, and the others are loop variables that stayed in a class body.
    *(
        "ensemble.BalancedBaggingClassifier.base_estimator_",
        "ensemble.EasyEnsembleClassifier.base_estimator_",
    ),
    *("ensemble.EasyEnsembleClassifier.excluded_params", "ensemble.EasyEnsembleClassifier.param"),
}


def lacking(peer):
    modules = (module.name for module in pkgutil.walk_packages(peer.__path__, "imblearn."))
    for module in ["imblearn", *(name for name in modules if "._" not in name and ".tests" not in name)]:
        try:
            ours = importlib.import_module(module.replace("imblearn", "resample_fast"))
        except ImportError:
            yield module
            continue
        theirs = importlib.import_module(module)
        own = [name for name, value in vars(theirs).items() if getattr(value, "__module__", "") == module]
        for name in getattr(theirs, "__all__", [name for name in own if name[0] != "_"]):
            if not hasattr(ours, name):
                is_a_check = module.endswith("checks") and name.startswith("check_")
                yield f"{module}.{'check_*' if is_a_check else name}"
            elif callable(wanted := getattr(theirs, name)):
                found = getattr(ours, name)
                members = [one for one in dir(wanted) if inspect.isclass(wanted) and one[0] != "_"]
                yield from (f"{module}.{name}.{one}" for one in members if not hasattr(found, one))
                absent = set(inspect.signature(wanted).parameters) - set(inspect.signature(found).parameters)
                yield from (f"{module}.{name}({one})" for one in absent)


def test_only_these_names_are_left_out():
    peer = pytest.importorskip("imblearn")
    assert {name.removeprefix("imblearn.") for name in lacking(peer)} == LEFT_OUT
    from imblearn.utils import testing

    for kind in (None, "sampler"):
        assert set(dict(testing.all_estimators(kind))) < set(dict(all_estimators(kind)))


def test_all_estimators():
    assert all(hasattr(kind, "fit_resample") for _, kind in all_estimators(["sampler"]))
    with pytest.raises(ValueError, match="type_filter"):
        all_estimators("classifier")


@pytest.mark.parametrize("github", [False, True])
def test_show_versions(capsys, github):
    resample_fast.show_versions(github)
    printed = capsys.readouterr().out
    assert np.__version__ in printed and ("<details>" in printed) == github


def test_the_mixin_alone_makes_a_sampler():
    class KeepFirst(SamplerMixin, BaseEstimator):
        _sampling_type, sampling_strategy = "under-sampling", "auto"

        def _fit_resample(self, X, y, extra=0):
            rows = [*range(self.sampling_strategy_[0] + extra), 3]
            return X[rows], y[rows]

    frame, y = pd.DataFrame({"a": [1.0, 2, 3, 4]}), [0, 0, 0, 1]
    assert KeepFirst().fit(frame, y).feature_names_in_.tolist() == ["a"]
    assert KeepFirst().fit_resample(frame, y, extra=1)[0]["a"].tolist() == [1, 2, 4]


def test_a_subclass_chooses_its_sparse_formats():
    X, y = sparse.csr_matrix(np.eye(2)), [0, 1]
    assert BaseSampler()._check_X_y(X, y, accept_sparse=["csc"])[0].format == "csc"
    with pytest.raises(TypeError, match="dense data is required"):
        BaseSampler()._check_X_y(X, y, accept_sparse=False)


@pytest.mark.parametrize(
    ("sampler", "names"),
    [
        (SMOTENC("auto"), ["town"]),
        (SMOTENC([1], categorical_encoder=OneHotEncoder()), ["town"]),
        (SMOTEN(), ["age", "town"]),
    ],
)
def test_the_categorical_encoder_knows_its_columns(sampler, names):
    sampler.fit_resample(pd.DataFrame({"age": np.arange(20.0), "town": list("ab") * 10}), np.arange(20) < 7)
    assert sampler.categorical_encoder_.feature_names_in_.tolist() == names
