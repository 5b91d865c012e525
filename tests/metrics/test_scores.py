import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.metrics import balanced_accuracy_score, recall_score, roc_auc_score

from resample_fast import metrics

random = np.random.RandomState(0)
TRUE = random.choice(3, 200, p=[0.7, 0.2, 0.1])
PREDICTED = np.where(random.rand(200) < 0.6, TRUE, random.choice(3, 200))
WEIGHTS = random.rand(200)
WEIGHTS /= WEIGHTS.mean()


@pytest.fixture
def theirs():
    return pytest.importorskip("imblearn.metrics")


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
def test_specificity_is_the_recall_of_the_other_classes(weights):
    expected = [recall_score(c != TRUE, c != PREDICTED, sample_weight=weights) for c in (2, 0)]
    found = metrics.specificity_score(TRUE, PREDICTED, labels=[2, 0], average=None, sample_weight=weights)
    assert_allclose(found, expected)


@pytest.mark.parametrize("name", ["sensitivity_score", "specificity_score", "geometric_mean_score"])
@pytest.mark.parametrize("average", [None, "micro", "macro", "weighted"])
@pytest.mark.parametrize("options", [{}, {"labels": [2, 1]}, {"sample_weight": WEIGHTS}])
def test_scores_match_imbalanced_learn(theirs, name, average, options):
    ours, expected = getattr(metrics, name), getattr(theirs, name)
    arguments = {"y_true": TRUE, "y_pred": PREDICTED, "average": average, **options}
    assert_allclose(ours(**arguments), expected(**arguments))
    assert_allclose(
        metrics.make_index_balanced_accuracy(alpha=0.3)(ours)(**arguments),
        theirs.make_index_balanced_accuracy(alpha=0.3)(expected)(**arguments),
    )


@pytest.mark.parametrize(
    "options", [{}, {"digits": 4, "target_names": ["a", "b" * 20, "c"]}, {"labels": [2, 0]}]
)
def test_report_matches_imbalanced_learn(theirs, options):
    ours, expected = metrics.classification_report_imbalanced, theirs.classification_report_imbalanced
    assert ours(TRUE, PREDICTED, **options) == expected(TRUE, PREDICTED, **options)
    as_dict = ours(TRUE, PREDICTED, output_dict=True, **options)
    for key, value in expected(TRUE, PREDICTED, output_dict=True, **options).items():
        assert as_dict[key] == pytest.approx(value)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scale", [1e-3, 0.1, 7])
def test_the_scale_of_the_weights_does_not_matter(scale):
    assert metrics.specificity_score([0, 0, 1, 1], [0, 1, 1, 0], sample_weight=[scale] * 4) == pytest.approx(
        0.5
    )
    balanced = metrics.make_index_balanced_accuracy()(metrics.geometric_mean_score)
    for score in (metrics.specificity_score, metrics.geometric_mean_score, balanced):
        found = [score(TRUE, PREDICTED, average=None, sample_weight=by * WEIGHTS) for by in (scale, 1)]
        assert_allclose(*found)
    report = metrics.classification_report_imbalanced
    found = [report(TRUE, PREDICTED, sample_weight=by * WEIGHTS, output_dict=True) for by in (scale, 1)]
    assert found[0]["avg_spe"] == pytest.approx(found[1]["avg_spe"])


def test_rounding_in_the_weights_makes_no_true_negatives():
    for seed in range(10):
        weights = np.random.RandomState(seed).rand(50)
        with pytest.warns(UndefinedMetricWarning):
            assert metrics.specificity_score(np.ones(50), np.arange(50) % 2, sample_weight=weights) == 0


@pytest.mark.parametrize("label", [0, "no"])
def test_negatives_alone_that_are_all_found_have_full_specificity(label):
    assert metrics.specificity_score([label] * 3, [label] * 3) == 1


def with_rates(sensitivity, specificity, negative, positive):
    true = [positive] * 10 + [negative] * 100
    hits, rejections = round(10 * sensitivity), round(100 * specificity)
    return true, np.repeat(
        [positive, negative, negative, positive], [hits, 10 - hits, rejections, 100 - rejections]
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("labels", "options"), [((0, 1), {}), (("ok", "fraud"), {}), ((1, 0), {"pos_label": 0}), ((-1, 1), {})]
)
def test_the_positive_class_dominates_the_index_balanced_accuracy(labels, options):
    balanced = metrics.make_index_balanced_accuracy(alpha=0.1)(metrics.geometric_mean_score)
    assert balanced(*with_rates(0.9, 0.5, *labels), **options) == pytest.approx(1.04 * 0.45)
    assert balanced(*with_rates(0.5, 0.9, *labels), **options) == pytest.approx(0.96 * 0.45)


def test_a_score_without_an_average_stays_one_number():
    balanced = metrics.make_index_balanced_accuracy(alpha=0.1, squared=False)(balanced_accuracy_score)
    assert balanced(*with_rates(0.9, 0.5, 0, 1)) == pytest.approx(1.04 * 0.7)
    assert np.ndim(balanced(TRUE, PREDICTED)) == 0


def test_geometric_mean_of_recalls_and_its_correction():
    true, predicted = ["a", "a", "b", "c"], ["a", "b", "b", "a"]
    assert metrics.geometric_mean_score(true, predicted) == 0
    assert metrics.geometric_mean_score(true, predicted, correction=0.25) == pytest.approx(0.5)


def test_an_undefined_rate_is_zero_and_warns():
    with pytest.warns(UndefinedMetricWarning, match="Specificity"):
        assert metrics.specificity_score([1, 1], [1, 0]) == 0


def test_ordinal_error_allows_predicting_a_class_that_never_occurs():
    assert metrics.macro_averaged_mean_absolute_error([1, 1, 3], [1, 2, 3]) == 0.25
    assert metrics.macro_averaged_mean_absolute_error([1, 1, 3], [1, 2, 3], sample_weight=[1, 3, 1]) == 0.375


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: metrics.sensitivity_score(TRUE, PREDICTED), "multiclass"),
        (lambda: metrics.sensitivity_score(["a", "b"], ["a", "b"]), "pos_label=1"),
        (lambda: metrics.sensitivity_score([0, 1], [0, 1], average="mean"), "'average'"),
        (lambda: metrics.geometric_mean_score(np.eye(3), np.eye(3)), "Multilabel"),
        (lambda: metrics.geometric_mean_score([0, 1], [0, 1, 1]), "inconsistent"),
        (lambda: metrics.geometric_mean_score([0, 1], [0, 1], correction=-1), "'correction'"),
        (lambda: metrics.classification_report_imbalanced(TRUE, TRUE, target_names=["a"]), "1 names"),
        (lambda: metrics.macro_averaged_mean_absolute_error([0, 1], [0.2, 0.7]), "continuous"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_index_balanced_accuracy_refuses_a_score_of_probabilities():
    with pytest.raises(AttributeError, match="roc_auc_score must score predicted labels"):
        metrics.make_index_balanced_accuracy()(roc_auc_score)([0, 1], [0.1, 0.9])
