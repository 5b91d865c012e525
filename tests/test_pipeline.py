import pickle
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import config_context
from sklearn import pipeline as sklearn_pipeline
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError, UnsetMetadataPassedError
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import StandardScaler

from resample_fast.ensemble import BalancedRandomForestClassifier
from resample_fast.over_sampling import SMOTE, RandomOverSampler
from resample_fast.pipeline import Pipeline, make_pipeline
from resample_fast.under_sampling import RandomUnderSampler, TomekLinks
from tests.sample_data import overlapping

X, y = overlapping(200)
WEIGHTS = np.linspace(1, 2, len(y))


class Recorder(ClassifierMixin, BaseEstimator):
    def fit(self, X, y, sample_weight=None, X_val=None, extra=None):
        self.X_, self.y_, self.weights_, self.X_val_, self.extra_ = X, y, sample_weight, X_val, extra
        return self


class Head(BaseEstimator):
    """A sampler that keeps no record of its rows."""

    calls = 0

    def __init__(self, n=150):
        self.n = n

    def fit_resample(self, X, y, cost=None):
        Head.calls += 1
        self.cost_ = cost
        return X[: self.n], y[: self.n]


@pytest.fixture
def routing():
    with config_context(enable_metadata_routing=True):
        yield


@pytest.mark.parametrize("method", ["predict", "predict_proba", "predict_log_proba", "decision_function"])
def test_resamples_when_fitting_and_not_when_predicting(method):
    scaled = StandardScaler().fit_transform(X)
    by_hand = LogisticRegression().fit(*SMOTE(random_state=0).fit_resample(scaled, y))
    model = make_pipeline(StandardScaler(), SMOTE(random_state=0), LogisticRegression()).fit(X, y)
    assert_array_equal(getattr(model, method)(X), getattr(by_hand, method)(scaled))
    assert model.score(X, y, sample_weight=WEIGHTS) == by_hand.score(scaled, y, WEIGHTS)


def test_offers_only_the_methods_of_its_last_step():
    methods = {"predict", "transform", "fit_transform", "fit_resample", "fit_predict"}

    def offered(*steps):
        return {method for method in methods if hasattr(make_pipeline(*steps), method)}

    assert offered(SMOTE(), LogisticRegression()) == {"predict"}
    assert offered(SMOTE(), PCA()) == {"transform", "fit_transform"}
    assert offered(PCA(), SMOTE()) == {"fit_resample"}


def test_unfitted_pipeline_refuses_to_predict():
    with pytest.raises(NotFittedError):
        make_pipeline(SMOTE(), LogisticRegression()).predict(X)


def test_fit_resample_returns_labels_after_a_skipped_last_step():
    _, labels = make_pipeline(SMOTE(random_state=0), "passthrough").fit_resample(X, y)
    assert_array_equal(labels, SMOTE(random_state=0).fit_resample(X, y)[1])


def test_transform_and_its_inverse_skip_samplers():
    model = make_pipeline(StandardScaler(), SMOTE(random_state=0), PCA())
    assert len(model.fit_transform(X, y)) > len(X)
    assert_allclose(model.inverse_transform(model.transform(X)), X)


@pytest.mark.parametrize("container", ["array", "list", "pandas", "polars", "pyarrow", "sparse"])
def test_fit_parameters_follow_their_rows_through_several_samplers(container):
    column = X[:, 0]
    given = {
        "array": lambda: column,
        "list": column.tolist,
        "pandas": lambda: pytest.importorskip("pandas").Series(column, index=np.arange(len(y))[::-1]),
        "polars": lambda: pytest.importorskip("polars").Series(column),
        "pyarrow": lambda: pytest.importorskip("pyarrow").array(column),
        "sparse": lambda: sparse.coo_matrix(column[:, None]),
    }[container]()
    samplers = RandomOverSampler(sampling_strategy=0.5, random_state=0), RandomUnderSampler(random_state=0)
    last = make_pipeline(*samplers, Recorder()).fit(X, y, recorder__extra=given)[-1]
    received = last.extra_.toarray().ravel() if container == "sparse" else np.asarray(last.extra_)
    assert_array_equal(received, last.X_[:, 0])


def test_a_synthetic_row_takes_the_weight_of_its_source():
    model = make_pipeline(SMOTE(random_state=0), Recorder()).fit(X, y, recorder__sample_weight=WEIGHTS)
    assert_array_equal(model[-1].weights_, model[0].provenance_.take(WEIGHTS))
    assert_array_equal(model[-1].weights_[: len(y)], WEIGHTS)


def test_other_parameters_and_validation_sets_are_left_alone():
    model = make_pipeline(SMOTE(), Recorder()).fit(X, y, recorder__X_val=X, recorder__extra=[1, 2])
    assert model[-1].X_val_ is X
    assert model[-1].extra_ == [1, 2]


def test_weights_cannot_follow_a_sampler_that_keeps_no_record():
    with pytest.raises(ValueError, match=r"'sample_weight' has one value per row, but Head"):
        make_pipeline(Head(), Recorder()).fit(X, y, recorder__sample_weight=WEIGHTS)
    unmoved = make_pipeline(Head(len(y)), Recorder()).fit(X, y, recorder__sample_weight=WEIGHTS)
    assert_array_equal(unmoved[-1].weights_, WEIGHTS)


class Chosen(BaseEstimator):
    def __init__(self, rows, declared=None):
        self.rows, self.declared = rows, declared

    def fit_resample(self, X, y):
        self.sample_indices_ = self.rows if self.declared is None else self.declared
        return X[self.rows], y[self.rows]


@pytest.mark.parametrize("rows", [np.arange(-50, 0, dtype=np.int8), X[:, 0] > 0, np.ones(len(y), bool)])
@pytest.mark.parametrize("container", ["numpy", "pandas", "pyarrow"])
def test_sample_indices_are_read_as_numpy_reads_them(rows, container):
    module = pytest.importorskip(container)
    given = module.DataFrame({"w": WEIGHTS}) if container == "pandas" else module.array(WEIGHTS)
    last = make_pipeline(Chosen(rows), Recorder()).fit(X, y, recorder__extra=given)[-1]
    assert_array_equal(np.ravel(last.extra_), WEIGHTS[rows])


class WithoutOutliers(RandomUnderSampler):
    def _fit_resample(self, X, y):
        return super()._fit_resample(X[X[:, 0] < 1], y[X[:, 0] < 1])


@pytest.mark.parametrize(
    "sampler",
    [WithoutOutliers(random_state=0), Chosen([0, 1], [0, len(y)]), Chosen([0, 1], [0, -len(y) - 1])],
    ids=["of other rows", "too high", "too low"],
)
def test_weights_do_not_follow_wrong_sample_indices(sampler):
    with pytest.raises(ValueError, match="sample_indices_ that match the labels"):
        make_pipeline(sampler, Recorder()).fit(X, y, recorder__sample_weight=WEIGHTS)


def test_a_sampler_receives_its_own_parameters():
    model = make_pipeline(TomekLinks(), Head(), Recorder()).fit(X, y, head__cost=WEIGHTS)
    assert_array_equal(model["head"].cost_, WEIGHTS[model[0].sample_indices_])


@pytest.mark.parametrize("cut", [slice(0, 2), slice(0, 3), slice(1, 3), slice(1, 4)])
@pytest.mark.parametrize("cached", [False, True])
def test_nesting_changes_nothing(cut, cached, tmp_path):
    def steps():
        return [StandardScaler(), SMOTE(random_state=0), PCA(3), LogisticRegression()]

    flat = make_pipeline(*steps()).fit(X, y, logisticregression__sample_weight=WEIGHTS)
    parts = steps()
    parts[cut] = [make_pipeline(*parts[cut])]
    key = ("pipeline__" if cut.stop == 4 else "") + "logisticregression__sample_weight"
    nested = make_pipeline(*parts, memory=str(tmp_path) if cached else None).fit(X, y, **{key: WEIGHTS})
    assert_array_equal(nested.predict_proba(X), flat.predict_proba(X))


def test_cache_spares_the_sampler_and_still_aligns_weights(tmp_path):
    def fit(weights):
        inner = make_pipeline(StandardScaler(), Head(len(y)))
        model = make_pipeline(inner, RandomUnderSampler(random_state=0), Recorder(), memory=str(tmp_path))
        return model.fit(X, y, recorder__sample_weight=weights)

    first, calls = fit(WEIGHTS), Head.calls
    second = fit(2 * WEIGHTS)
    assert Head.calls == calls
    assert_array_equal(second[-1].weights_, 2 * first[-1].weights_)


def test_set_output_and_names_reach_through_nested_samplers():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame(X, columns=list("abcdef"))
    model = make_pipeline(make_pipeline(StandardScaler(), SMOTE()), Recorder()).set_output(transform="pandas")
    assert list(model.fit(frame, y)[-1].X_.columns) == list("abcdef")
    assert list(model[:-1].get_feature_names_out()) == list("abcdef")


def test_grid_search_tunes_a_sampler_with_routed_weights(routing):
    model = make_pipeline(SMOTE(random_state=0), LogisticRegression().set_fit_request(sample_weight=True))
    scorer = get_scorer("roc_auc").set_score_request(sample_weight=True)
    search = GridSearchCV(model, {"smote__k_neighbors": [2, 4]}, scoring=scorer, cv=2)
    best = pickle.loads(pickle.dumps(search.fit(X, y, sample_weight=WEIGHTS).best_estimator_))
    resampled = (sampler := clone(best[0])).fit_resample(X, y)
    assert_array_equal(
        best[-1].coef_, LogisticRegression().fit(*resampled, sampler.provenance_.take(WEIGHTS)).coef_
    )


def test_routing_reaches_into_nested_pipelines(routing):
    scaler = StandardScaler().set_fit_request(sample_weight="w")
    inner = make_pipeline(RandomUnderSampler(random_state=0), scaler)
    model = make_pipeline(inner, Recorder().set_fit_request(sample_weight="w")).fit(X, y, w=WEIGHTS)
    rows = inner[0].sample_indices_
    assert_allclose(scaler.mean_, np.average(X[rows], weights=WEIGHTS[rows], axis=0))
    assert_array_equal(model[-1].weights_, WEIGHTS[rows])


def test_routing_refuses_metadata_that_nobody_asked_for(routing):
    with pytest.raises(UnsetMetadataPassedError):
        make_pipeline(SMOTE(), Recorder()).fit(X, y, sample_weight=WEIGHTS)


def test_transform_input_is_transformed_and_never_resampled(routing):
    last = Recorder().set_fit_request(extra=True)
    model = make_pipeline(StandardScaler(), SMOTE(), last, transform_input=["extra"]).fit(X, y, extra=X + 1)
    assert_array_equal(last.extra_, model[0].transform(X + 1))


def test_routing_needs_no_imbalanced_learn_and_spares_earlier_requests():
    script = """
import sys
import numpy as np
from sklearn import set_config
from sklearn.linear_model import LogisticRegression

set_config(enable_metadata_routing=True)
classifier = LogisticRegression().set_fit_request(sample_weight=True)

from resample_fast.base import BaseSampler
from resample_fast.pipeline import make_pipeline

class Costly(BaseSampler):
    def fit_resample(self, X, y, cost=None):
        self.cost_ = cost
        return X, y

    _fit_resample = fit_resample

model = make_pipeline(Costly().set_fit_resample_request(cost=True), classifier)
model.fit(np.eye(4), [0, 0, 1, 1], cost=7, sample_weight=np.ones(4))
print(model[0].cost_, "imblearn" in sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.split() == ["7", "False"], done.stderr


@pytest.mark.parametrize(
    ("steps", "error", "message"),
    [
        ([], ValueError, "empty"),
        ([("a", SMOTE()), ("a", Recorder())], ValueError, "'a' cannot name a step"),
        ([("a__b", Recorder())], ValueError, "'a__b' cannot name a step"),
        ([("a", SMOTE), ("b", Recorder())], TypeError, r"Pass an instance: SMOTE\(\)"),
        ([("a", Recorder()), ("b", Recorder())], TypeError, "Step 'a' must implement"),
        ([("a", SMOTE()), ("b", object())], TypeError, "Last step"),
    ],
)
def test_bad_steps_are_named(steps, error, message):
    with pytest.raises(error, match=message):
        Pipeline(steps).fit(X, y)


@pytest.mark.parametrize("key", ["sample_weight", "typo__sample_weight"])
def test_a_parameter_without_a_step_shows_the_right_spelling(key):
    with pytest.raises(ValueError, match="recorder__sample_weight"):
        make_pipeline(SMOTE(), Recorder()).fit(X, y, **{key: WEIGHTS})


def test_verbose_reports_each_step(capsys):
    make_pipeline(SMOTE(), Recorder(), verbose=True).fit(X, y)
    assert [line.split(",")[0].split()[-1] for line in capsys.readouterr().out.splitlines()] == [
        "smote",
        "recorder",
    ]


def test_a_plain_pipeline_can_be_a_step():
    plain = sklearn_pipeline.make_pipeline(StandardScaler(), PCA(2))
    assert make_pipeline(SMOTE(), plain, Recorder()).fit(X, y)[-1].X_.shape[1] == 2


def test_mixes_with_imbalanced_learn():
    theirs = pytest.importorskip("imblearn.pipeline")
    their_sampler = pytest.importorskip("imblearn.under_sampling").RandomUnderSampler(random_state=0)
    ours = make_pipeline(SMOTE(random_state=0), LogisticRegression()).fit(X, y)
    assert_array_equal(theirs.Pipeline(clone(ours).steps).fit(X, y).predict_proba(X), ours.predict_proba(X))

    nested = make_pipeline(theirs.make_pipeline(their_sampler, "passthrough"), Recorder())
    last = nested.fit(X, y, recorder__sample_weight=X[:, 0])[-1]
    assert_array_equal(last.weights_, last.X_[:, 0])


def test_our_samplers_work_in_imbalanced_learns_bagging():
    bagging = pytest.importorskip("imblearn.ensemble").BalancedBaggingClassifier
    samplers = SMOTE(), pytest.importorskip("imblearn.over_sampling").SMOTE()
    ours, theirs = (
        bagging(sampler=sampler, n_estimators=3, bootstrap=False, random_state=0).fit(X, y)
        for sampler in samplers
    )
    assert_array_equal(ours.predict_proba(X + 0.3), theirs.predict_proba(X + 0.3))


def test_a_slice_that_ends_in_a_sampler_transforms():
    features, labels = overlapping(200)
    model = make_pipeline(StandardScaler(), SMOTE(), LogisticRegression())
    assert not hasattr(model[:-1], "transform")
    head = model.fit(features, labels)[:-1]
    np.testing.assert_array_equal(head.transform(features), model[0].transform(features))
    assert not hasattr(head.fit(features, labels), "transform")


def test_to_sklearn_drops_the_samplers_at_any_depth():
    features, labels = overlapping(200)
    inner, forest = make_pipeline(StandardScaler(), SMOTE()), BalancedRandomForestClassifier(3)
    model = make_pipeline(inner, make_pipeline(SMOTE()), "passthrough", forest).fit(features, labels)
    plain = pickle.dumps(model.to_sklearn())
    assert b"resample_fast" not in plain and len(pickle.loads(plain)) == 2
    np.testing.assert_array_equal(pickle.loads(plain).predict_proba(features), model.predict_proba(features))
    with pytest.raises(TypeError, match="BalancedRandomForestClassifier within a OneVsRestClassifier"):
        make_pipeline(OneVsRestClassifier(forest)).fit(features, labels).to_sklearn()
