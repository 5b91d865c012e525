import pickle

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

from resample_fast.ensemble import BalancedBaggingClassifier, BalancedRandomForestClassifier
from resample_fast.exceptions import ResamplingWarning
from resample_fast.over_sampling import ADASYN, SMOTE, RandomOverSampler
from resample_fast.pipeline import make_pipeline
from resample_fast.strategies import at_least, at_most
from resample_fast.under_sampling import NearMiss, RandomUnderSampler
from tests.sample_data import two

y = np.repeat(list("abcd"), [100, 40, 20, 8])
X = np.random.default_rng(0).normal(size=(len(y), 2))


def counts(labels):
    return np.unique(labels, return_counts=True)[1].tolist()


@pytest.mark.parametrize(
    ("sampler", "expected"),
    [
        (SMOTE(sampling_strategy=at_least(30)), [100, 40, 30, 30]),
        (RandomOverSampler(sampling_strategy=at_least(0.29)), [100, 40, 29, 29]),
        (SMOTE(sampling_strategy=at_least(8)), [100, 40, 20, 8]),
        (SMOTE(sampling_strategy=at_least(1.0)), [100] * 4),
        (RandomUnderSampler(sampling_strategy=at_most(30)), [30, 30, 20, 8]),
        (NearMiss(sampling_strategy=at_most(0.5)), [50, 40, 20, 8]),
        (RandomUnderSampler(sampling_strategy=at_most(500)), [100, 40, 20, 8]),
    ],
    ids=repr,
)
def test_only_classes_beyond_the_limit_change(sampler, expected):
    assert counts(pickle.loads(pickle.dumps(sampler)).fit_resample(X, y)[1]) == expected


def test_in_ensembles():
    forest = BalancedRandomForestClassifier(2, sampling_strategy=at_most(30)).fit(X, y)
    assert counts(y[forest.estimators_samples_[0]]) == [30, 30, 20, 8]
    member = BalancedBaggingClassifier(sampling_strategy=at_most(30)).fit(X, y).estimators_[0]
    assert set(member["sampler"].sampling_strategy_.values()) == {30}


@pytest.mark.parametrize("sampler", [SMOTE(k_neighbors=25), ADASYN(n_neighbors=25)], ids=repr)
def test_every_class_that_is_too_small_is_named(sampler):
    with pytest.raises(ValueError, match="2 have under 26 rows: class 'c' has 20, class 'd' has 8"):
        sampler.set_params(sampling_strategy=at_least(50)).fit_resample(X, y)


def test_a_wrong_limit_is_refused():
    with pytest.raises(ValueError, match=r"at_most\(5\) is for under-sampling"):
        SMOTE(sampling_strategy=at_most(5)).fit_resample(X, y)
    for size in (0, 1.5, "5"):
        with pytest.raises(ValueError, match="'size' parameter"):
            at_least(size)


@pytest.mark.parametrize("kind", [SMOTE, ADASYN, RandomOverSampler, RandomUnderSampler, NearMiss])
def test_a_ratio_that_is_met_changes_nothing(kind):
    features, labels = two(100, 50, 1)
    with pytest.warns(ResamplingWarning, match="no more balance"):
        np.testing.assert_array_equal(kind(sampling_strategy=0.2).fit_resample(features, labels)[0], features)


@pytest.mark.filterwarnings("ignore:sampling_strategy=0.2")
def test_a_grid_search_over_ratios_scores_them_all():
    search = GridSearchCV(
        make_pipeline(SMOTE(), LogisticRegression()), {"smote__sampling_strategy": [0.2, 1.0]}
    )
    assert np.isfinite(search.fit(*two(100, 50, 1)).cv_results_["mean_test_score"]).all()
