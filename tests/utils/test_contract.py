"""What every sampler promises."""

import contextlib
from unittest import SkipTest

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import check_estimator

from resample_fast import FunctionSampler, combine, multilabel, regression
from resample_fast import over_sampling as over
from resample_fast import under_sampling as under
from resample_fast.over_sampling.base import BaseOverSampler
from resample_fast.tables import TableSampler
from resample_fast.under_sampling.base import BaseCleaningSampler, BaseUnderSampler
from resample_fast.utils.estimator_checks import estimator_checks_generator, parametrize_with_checks
from tests.sample_data import overlapping

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SETTINGS = {
    "ClusterCentroids": {"voting": "soft"},
    "KMeansSMOTE": {"cluster_balance_threshold": 0.05, "kmeans_estimator": 2},
    "InstanceHardnessThreshold": {"estimator": LogisticRegression()},
    "SMOTENC": {"categorical_features": [-1]},
}


def seeded(sampler):
    return sampler.set_params(random_state=0) if "random_state" in sampler.get_params() else sampler


NAMED = [
    seeded(getattr(m, name)(**SETTINGS.get(name, {}))) for m in (over, under, combine) for name in m.__all__
]
SAMPLERS = [
    *NAMED,
    over.RandomOverSampler(shrinkage=1, random_state=0),
    TableSampler(over.ADASYN(random_state=0)),
]
X, y = overlapping(240, 5, weights=(0.3, 0.55, 0.15))
X[:, -1] = np.round(X[:, -1])


def name_of(sampler):
    return type(sampler).__name__


@pytest.fixture(params=SAMPLERS, ids=name_of)
def sampler(request):
    return clone(request.param)


@pytest.mark.parametrize("sampler", [*SAMPLERS, FunctionSampler()], ids=name_of)
def test_scikit_learn_conventions(sampler):
    results = check_estimator(sampler, on_fail=None, on_skip=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@pytest.mark.parametrize("sampler", [*NAMED, FunctionSampler(), SAMPLERS[-1]], ids=name_of)
def test_imbalanced_learn_checks(sampler, monkeypatch):
    imblearn_checks = pytest.importorskip("imblearn.utils.estimator_checks")
    # Some of the checks assert nothing unless they recognise the base class.
    for base in (BaseOverSampler, BaseUnderSampler, BaseCleaningSampler):
        monkeypatch.setattr(imblearn_checks, base.__name__, base)
    # That check's X is one column of text, and SMOTENC needs a number beside it.
    impossible = {"check_samplers_string"} if isinstance(sampler, over.SMOTENC) else set()
    np.random.seed(0)
    for estimator, check in imblearn_checks.estimator_checks_generator(sampler):
        if check.func.__name__ not in impossible:
            check(estimator)


@parametrize_with_checks(
    [
        *SAMPLERS,
        *(getattr(m, name)() for m in (multilabel, regression) for name in m.__all__ if name[0].isupper()),
    ]
)
def test_the_contract(estimator, check):
    check(estimator)


class Unseeded(BaseOverSampler):
    def _fit_resample(self, X, y):
        print("resampling")
        X[0] = 0
        return X + np.random.default_rng().random(), y


def test_the_checks_catch_a_sampler_that_breaks_them():
    failed, excused = set(), {"check_labels": "known"}
    for sampler, check in estimator_checks_generator(Unseeded(), expected_failed_checks=excused, mark="skip"):
        try:
            with contextlib.suppress(SkipTest):
                check(sampler)
        except (AssertionError, ValueError, NotImplementedError):
            failed.add(check.func.__name__)
    assert failed == {"check_containers", "check_dtypes", "check_refits_and_threads", "check_silence"}


def test_a_table_sampler_refuses_sparse_input():
    with pytest.raises(TypeError, match="not sparse matrices"):
        TableSampler(over.SMOTE()).fit_resample(sparse.csr_array(X), y)


@pytest.mark.parametrize("sampler", [s for s in SAMPLERS if "verbose" in s.get_params()], ids=name_of)
def test_progress_when_asked(sampler, capsys):
    clone(sampler).set_params(verbose=True).fit_resample(X, y)
    assert "%|" in capsys.readouterr().err


def test_bad_parameters_are_named(sampler):
    for name in sampler.get_params(deep=False):
        with pytest.raises(ValueError, match=f"The '{name}' parameter of {name_of(sampler)} must be"):
            clone(sampler).set_params(**{name: object()}).fit_resample(X, y)
