from collections import Counter

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from resample_fast.base import FunctionSampler
from resample_fast.combine import SMOTEENN
from resample_fast.evaluation import compare_samplers
from resample_fast.over_sampling import ADASYN, SMOTE, BorderlineSMOTE, RandomOverSampler
from resample_fast.plotting import (
    ClassCountsDisplay,
    ComparisonCurvesDisplay,
    GainsDisplay,
    ResamplingDisplay,
    SampleKindsDisplay,
    SourcesDisplay,
)
from resample_fast.tables import TableSampler
from resample_fast.under_sampling import RandomUnderSampler
from tests.sample_data import overlapping

X, y = overlapping(300)


@pytest.fixture
def ax():
    figure = Figure()
    yield figure.subplots()
    figure.draw_without_rendering()


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_class_counts(ax):
    display = ClassCountsDisplay.from_labels(["$a^$", "$a^$", "_b"], ["_b"] * 3, ax=ax)
    assert (display.ax_, display.figure_) == (ax, ax.figure)
    assert [bar.get_width() for bar in ax.patches] == [2, 1, 0, 3]


def test_changes_are_marked(ax):
    sampler = SMOTEENN(random_state=0)
    display = ResamplingDisplay.from_sampler(sampler, X[:, :2], y, estimator=LogisticRegression(), ax=ax)
    assert not hasattr(sampler, "provenance_")
    X_out, _ = sampler.fit_resample(X[:, :2], y)
    is_new = sampler.provenance_.is_synthetic
    np.testing.assert_array_equal(display.points[display.fates == "synthetic"], X_out[is_new])
    assert Counter(display.fates)["removed"] == len(X) - (~is_new).sum() > 0
    assert f"1, synthetic ({is_new.sum()})" in legend(ax)
    assert type(ax.collections[-1]).__name__ == "QuadContourSet"


def test_rows_of_a_sampler_without_provenance_are_matched(ax):
    sampler = FunctionSampler(
        func=lambda X, y: (np.vstack([X[5:], X[[9]], X[:2] + 1]), np.r_[y[5:], y[9], y[:2]])
    )
    fates = Counter(ResamplingDisplay.from_sampler(sampler, X, y, ax=ax).fates.tolist())
    assert fates == {"original": 295, "removed": 5, "repeated": 1, "synthetic": 2}


@pytest.mark.parametrize(("view", "count"), [("before", 300), ("after", 2 * int(sum(y == 0)))])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix, np.ndarray.tolist])
def test_many_columns_are_projected(ax, view, count, container):
    display = ResamplingDisplay.from_sampler(RandomOverSampler(), container(X), y, view=view, ax=ax)
    assert display.points.shape == (count, 2)
    assert ax.get_xlabel().startswith("Principal component 1")


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_mixed_tables(ax, library):
    table = pytest.importorskip(library).DataFrame(
        {"age": [None, *X[1:, 0].tolist()], "town": ["a", "b", "c"] * 100}
    )
    assert len(ResamplingDisplay.from_sampler(TableSampler(SMOTE()), table, y, ax=ax).points) == 2 * sum(
        y == 0
    )
    assert sum(SampleKindsDisplay.from_data(table, y, ax=ax).kinds != "other classes") == y.sum()


def test_kinds_are_borderline_smotes(ax):
    (sampler := BorderlineSMOTE()).fit_resample(X, y)
    np.testing.assert_array_equal(
        SampleKindsDisplay.from_data(X, y, ax=ax).kinds[y == 1], sampler.sample_kinds_[1]
    )


@pytest.mark.parametrize(("step", "stands_out"), [(1, True), (5, False)])
def test_removed_rows_stand_out_only_where_they_are_few(ax, step, stands_out):
    ResamplingDisplay.from_indices(np.arange(20, 300, step), X, y, ax=ax)
    kept, removed = ax.collections[:2]
    assert (removed.get_zorder() > kept.get_zorder()) == stands_out


def test_a_subset_is_drawn_from_its_row_numbers(ax):
    display = ResamplingDisplay.from_indices([7, 2, 2], X[:, :2], y, ax=ax)
    assert Counter(display.fates.tolist()) == {"original": 2, "repeated": 1, "removed": 298}
    np.testing.assert_array_equal(display.points[display.fates == "original"], X[[2, 7], :2])


@pytest.mark.parametrize("indices", [[300], [-1], [0.5], [[0, 1]], y == 1])
def test_only_row_numbers_make_a_subset(ax, indices):
    with pytest.raises(ValueError, match="row numbers from 0 to 299"):
        ResamplingDisplay.from_indices(indices, X, y, ax=ax)


def test_rings_show_adasyns_weights(ax):
    (sampler := ADASYN(random_state=0)).fit_resample(X, y)
    counts = SourcesDisplay.from_sampler(sampler, X, y, ax=ax).counts
    np.testing.assert_array_equal(
        counts[y == 1], np.rint(sampler.weights_[1] * sampler.sampling_strategy_[1])
    )
    assert not counts[y == 0].any()
    areas = ax.collections[-1].get_sizes()
    np.testing.assert_allclose(areas / areas.max(), counts[counts > 0] / counts.max())
    assert legend(ax)[-1] == f"starts {counts.max()} new rows"


@pytest.mark.parametrize(
    ("sampler", "added"), [(RandomOverSampler(), sum(y == 0) - sum(y == 1)), (RandomUnderSampler(), 0)]
)
def test_only_extra_copies_count_as_new_rows(ax, sampler, added):
    counts = SourcesDisplay.from_sampler(sampler, X, y, ax=ax).counts
    assert (counts.sum(), counts.min()) == (added, 0)


@pytest.fixture(scope="module")
def comparison():
    return compare_samplers(X, y, {"_under": RandomUnderSampler(), "fails": SMOTE(k_neighbors=299)}, cv=3)


@pytest.mark.parametrize("kind", ["precision_recall", "roc", "calibration", "corrected_calibration"])
def test_curves(ax, comparison, kind):
    ComparisonCurvesDisplay.from_comparison(comparison, kind, ax=ax)
    assert legend(ax)[:-1] == ["No sampling", "_under"]
    np.testing.assert_array_equal(ax.lines[1].get_ydata(), getattr(comparison["_under"], kind).y)


def test_gains(ax, comparison):
    GainsDisplay.from_comparison(comparison, ax=ax)
    assert tuple(ax.lines[0].get_xdata()) == comparison.gains["_under"][1:3]


def test_bad_input_is_named(ax, comparison):
    with pytest.raises(ValueError, match="at least two columns"):
        ResamplingDisplay.from_sampler(SMOTE(), X[:, :1], y, ax=ax)
    with pytest.raises(ValueError, match="no provenance_"):
        SourcesDisplay.from_sampler(FunctionSampler(func=lambda X, y: (X + 1, y)), X, y, ax=ax)
    with pytest.raises(ValueError, match="label=7"):
        SampleKindsDisplay.from_data(X, y, label=7, ax=ax)
    with pytest.raises(ValueError, match="no 'SMOTE'"):
        ComparisonCurvesDisplay.from_comparison(comparison, names=["SMOTE"], ax=ax)
