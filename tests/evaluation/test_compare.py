import datetime
import pickle
import runpy
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import auc
from sklearn.model_selection import KFold, StratifiedKFold, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from resample_fast.combine import SMOTETomek
from resample_fast.datasets import fetch_datasets
from resample_fast.ensemble import EasyEnsemble
from resample_fast.evaluation import compare_samplers
from resample_fast.evaluation._candidates import make_candidates
from resample_fast.evaluation._models import class_scores
from resample_fast.over_sampling import SMOTE
from resample_fast.pipeline import make_pipeline
from resample_fast.under_sampling import TomekLinks
from tests.sample_data import overlapping, real_path

X, y = overlapping(300)
FOLDS = list(StratifiedKFold(3).split(X, y))


def mixed_columns():
    return {
        "number": [None if row % 11 == 0 else value for row, value in enumerate(X[:, 0].tolist())],
        "count": (X[:, 1] * 10).astype(int).tolist(),
        "text": [None if row % 13 == 0 else "ab"[label] for row, label in enumerate(y)],
        "id": [2**60 + row for row in range(len(y))],
        "flag": (X[:, 2] > 0).tolist(),
        "when": [datetime.datetime(2020, 1, 1) + datetime.timedelta(hours=hours) for hours in X[:, 3]],
    }


def errors(comparison):
    return {name: result.error for name, result in comparison.items() if result.error}


def test_scores_are_those_of_a_cross_validated_pipeline():
    sampler, classifier = SMOTE(random_state=0), LogisticRegression()
    comparison = compare_samplers(X, y, [sampler], classifier, FOLDS)
    names = ["roc_auc", "average_precision", "precision", "recall", "f1"]
    for name, model in {"No sampling": classifier, "SMOTE": make_pipeline(sampler, classifier)}.items():
        expected = cross_validate(model, X, y, cv=FOLDS, scoring=names)
        for score in names:
            assert_allclose(comparison[name].scores[score], expected[f"test_{score}"])
    smote = comparison["SMOTE"]
    assert auc(smote.roc.x, smote.roc.y) == pytest.approx(smote.summary("roc_auc")[0], abs=0.05)
    assert (smote.precision_recall.x[-1], smote.precision_recall.y[-1]) == pytest.approx((1, y.mean()))
    assert smote.summary("threshold") > comparison.baseline.summary("threshold")
    assert not hasattr(sampler, "sampling_strategy_")


def areas(*args, **options):
    comparison = compare_samplers(*args, **{"samplers": [SMOTE(random_state=0)], "cv": FOLDS, **options})
    assert errors(comparison) == {}
    return [result.scores["roc_auc"] for result in comparison.values()]


def test_the_transformers_of_a_sampling_pipeline_reach_the_test_rows():
    steps, shifted = (StandardScaler(), SMOTE(random_state=0)), X * 100 + 500
    comparison = compare_samplers(shifted, y, [make_pipeline(*steps)], LogisticRegression(), FOLDS)
    expected = cross_validate(make_pipeline(*steps, LogisticRegression()), shifted, y, cv=FOLDS, scoring="f1")
    assert_allclose(comparison["Pipeline"].scores["f1"], expected["test_score"])


@pytest.mark.parametrize("sparse_threshold", [0, 1])
def test_a_sampling_pipeline_may_encode_the_table(sparse_threshold):
    frame = pytest.importorskip("pandas").DataFrame(mixed_columns())
    encoder = make_column_transformer((OneHotEncoder(), ["text"]), sparse_threshold=sparse_threshold)
    assert areas(frame, y, samplers=[make_pipeline(encoder, SMOTE(random_state=0))])[1].mean() > 0.95


@pytest.mark.parametrize("fill", [None, 0.0, np.nan], ids=["objects", "sparse", "sparse in NaN"])
@pytest.mark.parametrize("mixed", [False, True])
def test_numbers_of_any_pandas_type_are_not_taken_for_categories(fill, mixed):
    pd = pytest.importorskip("pandas")
    frame, dtype = pd.DataFrame(X).add_prefix("c"), object if fill is None else pd.SparseDtype(float, fill)
    more = {"text": ["a", "b"] * 150} if mixed else {}
    assert_allclose(areas(frame.astype(dtype).assign(**more), y), areas(frame.assign(**more), y), atol=0.01)


def test_every_library_gives_the_same_scores():
    pd, pl, pa = map(pytest.importorskip, ["pandas", "polars", "pyarrow"])
    columns = {name: values for name, values in mixed_columns().items() if name != "id"}
    expected = areas(pd.DataFrame(columns), y)
    for make in (pl.DataFrame, pa.record_batch):
        assert_allclose(areas(make(columns), y), expected)


@pytest.mark.parametrize("spell", [lambda rows: rows - len(y), lambda rows: np.isin(range(len(y)), rows)])
def test_folds_as_negative_numbers_or_masks(spell):
    assert_array_equal(areas(X, y, cv=[tuple(map(spell, fold)) for fold in FOLDS]), areas(X, y))


def test_rows_whose_probabilities_round_to_one_are_still_ranked():
    class Overconfident(LogisticRegression):
        def predict_proba(self, X):
            return super().predict_proba(X).round()

    expected = cross_validate(LogisticRegression(), X, y, cv=FOLDS, scoring="average_precision")["test_score"]
    for labels in (y, 1 - y):
        found = compare_samplers(X, labels, [], Overconfident(), FOLDS).baseline.scores
        assert_allclose([found["score"], found["average_precision"]], [expected, expected])


def test_labels_held_as_objects():
    assert_array_equal(areas(X, y.astype(object)), areas(X, y))


def test_test_rows_reach_neither_the_sampler_nor_the_threshold():
    seen = []

    class Spy(BaseEstimator):
        def fit_resample(self, X, y):
            seen.extend(X[:, 0])
            return X, y

    train, test = FOLDS[0]
    shuffled = y.copy()
    shuffled[test] = np.random.RandomState(0).permutation(y[test])
    first, second = (compare_samplers(X, labels, [Spy()], cv=FOLDS)["Spy"] for labels in (y, shuffled))
    for tuned in ("threshold", "corrected_mean_probability"):
        assert first.scores[tuned][0] == second.scores[tuned][0]
    seen.clear()
    compare_samplers(X, y, [Spy()], cv=[(train, test), (train, test)])
    assert set(seen) == set(X[train, 0])


@pytest.mark.filterwarnings("ignore:NearMiss-3's pool")
def test_default_samplers_all_run_on_several_classes():
    features, labels = overlapping(300, weights=(0.6, 0.15, 0.25))
    comparison = compare_samplers(features, np.array(["a", "rare", "z"])[labels], cv=2)
    assert (len(comparison), comparison.pos_label, errors(comparison)) == (15, "rare", {})
    assert {"Class weights", "Random over-sampling", "Random under-sampling", "SMOTE to 1:2"} < set(
        comparison
    )
    assert comparison["EasyEnsemble"].summary("roc_auc")[0] > 0.6


def test_classifiers_and_class_weights_are_candidates():
    forest, weighted = RandomForestClassifier(5, random_state=0), LogisticRegression(class_weight="balanced")
    comparison = compare_samplers(X, y, {"forest": forest}, LogisticRegression(), FOLDS)
    defaults = compare_samplers(X, y, None, LogisticRegression(), FOLDS)
    for result, model in [(comparison["forest"], forest), (defaults["Class weights"], weighted)]:
        expected = cross_validate(model, X, y, cv=FOLDS, scoring=["average_precision", "neg_brier_score"])
        assert_allclose(result.scores["score"], expected["test_average_precision"])
        assert_allclose(result.scores["brier"], -expected["test_neg_brier_score"])


def test_class_weights_for_a_classifier_without_that_parameter():
    candidates = make_candidates(X, y, None, GaussianNB(), 1, 0)
    assert_allclose(candidates["Class weights"].classifier.fit(X, y).estimators_[0].class_prior_, 0.5)
    assert "Class weights" not in make_candidates(X, y, None, KNeighborsClassifier(), 1, 0)


def test_correction_restores_the_rate():
    features, labels = overlapping(3000)
    smote = compare_samplers(features, labels, [SMOTE(random_state=0)])["SMOTE"]
    assert smote.summary("mean_probability")[0] > 1.5 * labels.mean()
    assert smote.summary("corrected_mean_probability")[0] == pytest.approx(labels.mean(), rel=0.1)
    assert smote.summary("corrected_brier")[0] < smote.summary("brier")[0]
    before, after = (np.abs(c.x - c.y).mean() for c in (smote.calibration, smote.corrected_calibration))
    assert after < before / 2


@pytest.mark.parametrize("estimator", [LogisticRegression(), RidgeClassifier()], ids=repr)
@pytest.mark.parametrize("rare", ["a", "z"])
def test_the_best_estimator_predicts_at_its_threshold(estimator, rare):
    labels = np.where(y == 1, rare, "m")
    comparison = compare_samplers(X, labels, [], estimator)
    model = pickle.loads(pickle.dumps(comparison.best_estimator())).fit(X, labels)
    scores = class_scores(model.estimator_, X, model.classes_)[:, list(model.classes_).index(rare)]
    assert_array_equal(model.predict(X) == rare, scores >= comparison.baseline.threshold)
    assert 0 < np.mean(model.predict(X) == rare) < 0.5


def test_every_candidate_is_ready_to_fit_on_a_mixed_table():
    frame = pytest.importorskip("pandas").DataFrame(mixed_columns()).assign(text=["a", "b", None] * 100)
    comparison = compare_samplers(
        frame, y, [SMOTE(random_state=0), EasyEnsemble(2, random_state=0)], cv=FOLDS
    )
    for result in comparison.values():
        again = cross_validate(result.estimator, frame, y, cv=FOLDS, scoring="average_precision")
        assert_allclose(again["test_score"], result.scores["score"])


def test_workers_change_nothing():
    assert_allclose(areas(X, y, n_jobs=2), areas(X, y, n_jobs=1))


def test_equal_training_sets_are_fitted_once():
    sizes = []

    class Counting(LogisticRegression):
        def fit(self, X, y):
            sizes.append(len(y))
            return super().fit(X, y)

    apart = X + 100 * y[:, None]  # so that there is no Tomek link to remove
    compare_samplers(apart, y, [TomekLinks(), SMOTE(random_state=0), SMOTETomek(random_state=0)], Counting())
    assert len(sizes) == 2 * (5 + 10)


def test_a_failing_sampler_shows_its_reason():
    comparison = compare_samplers(X, y, [SMOTE(k_neighbors=200), SMOTE(random_state=0)], cv=2)
    assert list(comparison) == ["No sampling", "SMOTE", "SMOTE (2)"]
    assert list(errors(comparison)) == ["SMOTE"]
    assert comparison["SMOTE"].error in str(comparison)


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_mixed_tables_with_missing_values(library):
    module = pytest.importorskip(library)
    make = module.table if library == "pyarrow" else module.DataFrame
    labels = make({"y": np.array(["no", "yes"])[y].tolist()})["y"]
    samplers = None if library == "pyarrow" else [SMOTE(random_state=0)]
    comparison = compare_samplers(make(mixed_columns()), labels, samplers, cv=2)
    assert errors(comparison) == {}
    assert comparison["SMOTE"].summary("roc_auc")[0] > 0.95  # the text column gives the label away


def test_a_nested_column_is_named():
    table = pytest.importorskip("pyarrow").table({"tags": [[1]] * len(y)})
    with pytest.raises(ValueError, match="'tags' holds nested values"):
        compare_samplers(table, y, [])


def test_a_pipeline_receives_the_table_itself():
    frame = pytest.importorskip("pandas").DataFrame(mixed_columns())
    model = make_pipeline(make_column_transformer(("passthrough", ["count"])), LogisticRegression())
    comparison = compare_samplers(frame, y, [SMOTE(random_state=0)], model, cv=2)
    assert comparison["SMOTE"].summary("roc_auc")[0] < 0.9


@pytest.mark.parametrize(
    "features",
    [sparse.coo_matrix(X), X.tolist(), np.where(X > 2, np.nan, X)],
    ids=["sparse", "list", "missing"],
)
def test_other_containers(features):
    assert errors(compare_samplers(features, y, [SMOTE(random_state=0)], cv=2)) == {}


def test_margins_stand_in_for_probabilities_of_either_class():
    expected = cross_validate(RidgeClassifier(), X, y, cv=FOLDS, scoring="roc_auc")["test_score"]
    for label in (0, 1):
        comparison = compare_samplers(X, y, [], RidgeClassifier(), FOLDS, pos_label=label)
        assert_allclose(comparison.baseline.scores["roc_auc"], expected)


@pytest.mark.filterwarnings("ignore:The least populated class")
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y": y[1:]}, "300 rows, but y has 299"),
        ({"y": np.zeros(300)}, "two classes"),
        ({"y": [None, *y[1:]]}, "1 missing labels"),
        ({"y": np.arange(300) < 3}, "Class True has 3 rows"),
        ({"y": np.sort(y), "cv": KFold(3)}, "unevenly spread"),
        ({"X": np.full((300, 2), "a")}, "X must be numeric"),
        ({"X": X[:, 0]}, "rows and columns"),
        ({"pos_label": "a"}, "pos_label='a'"),
        ({"cv": FOLDS[:1]}, "two folds"),
        ({"estimator": SMOTE()}, "'estimator'"),
        ({"groups": y[1:]}, "one group a row"),
        ({"groups": [None, *range(299)]}, "1 missing"),
        ({"groups": np.arange(300) % 7, "cv": FOLDS}, "rows of one group"),
        ({"n_repeats": 2, "cv": FOLDS}, "n_repeats needs"),
        ({"scoring": "luck"}, "luck"),
        ({"scoring": "f1", "cv": list(StratifiedKFold(2).split(X, y))}, "needs a tuned threshold"),
        ({"samplers": [SMOTE]}, "sampler instances"),
        ({"samplers": {"No sampling": SMOTE()}}, "names the baseline"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        compare_samplers(**{"X": X, "y": y, "samplers": [], **options})


def test_the_example_repeats_the_published_figures(capsys):
    home = real_path("zenodo").parent
    crime = fetch_datasets(data_home=home, filter_data=("us_crime",), download_if_missing=False)["us_crime"]
    example = runpy.run_path(Path(__file__).parents[2] / "examples" / "published_comparison.py")
    example["print_single_split"](crime.data, crime.target)
    rows = {
        line[:22].strip(): line[22:].replace("/", "").split() for line in capsys.readouterr().out.splitlines()
    }

    def printed(name, threshold):
        start = 2 * example["THRESHOLDS"].index(threshold)
        return [float(cell) for cell in rows[name][start : start + 2]]

    assert printed("No sampling", 0.5) + printed("No sampling", 0.3) == [0.62, 0.35, 0.53, 0.53]
    assert printed("SMOTE", 0.5) + printed("SMOTE", 0.9) == [0.38, 0.75, 0.60, 0.49]
    assert printed("NearMiss-2", 0.5) + printed("NearMiss-2", 0.7) == [0.24, 0.73, 0.32, 0.59]
    assert_allclose(
        printed("EasyEnsemble", 0.5) + printed("EasyEnsemble", 0.7), [0.31, 0.84, 0.42, 0.69], atol=0.05
    )
