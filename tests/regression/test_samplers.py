"""Relevance, and the samplers for a numeric target, against their definitions."""

import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.interpolate import CubicHermiteSpline
from scipy.spatial.distance import cdist
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score

from resample_fast.metrics import make_sera_scorer, squared_error_relevance_area
from resample_fast.over_sampling import SMOTE
from resample_fast.pipeline import make_pipeline
from resample_fast.regression import SMOGN, SMOTER, WERCS, RelevanceOverSampler, box_plot_points, relevance
from resample_fast.regression._medians import MedianDistances
from resample_fast.tables import TableSampler

seeds = pytest.mark.parametrize("seed", range(4))
EVERY = [RelevanceOverSampler, WERCS, SMOTER, SMOGN]


def skewed(seed, rows=600, columns=4):
    random = np.random.RandomState(seed)
    X = random.randn(rows, columns)
    return X, X[:, 0] + random.standard_t(3, rows)


def naive_bins(y):
    is_rare = relevance(y) >= 0.5
    return [(rare, np.sort(list(run))) for rare, run in itertools.groupby(np.argsort(y), is_rare.__getitem__)]


@seeds
def test_relevance_is_the_hermite_curve_through_the_box_plot(seed):
    y = skewed(seed)[1]
    first, median, third = np.percentile(y, [25, 50, 75])
    inside = y[(y >= first - 1.5 * (third - first)) & (y <= third + 1.5 * (third - first))]
    curve = CubicHermiteSpline([inside.min(), median, inside.max()], [1, 0, 1], [0, 0, 0])
    assert_allclose(relevance(y), curve(y.clip(inside.min(), inside.max())), atol=1e-12)


def test_an_end_without_outliers_is_not_relevant():
    y = np.exp(np.linspace(0, 8, 100))
    assert not relevance(y)[:50].any() and relevance(y)[-1] == 1
    assert box_plot_points([0] * 20 + [3, 9]).tolist() == [[0, 0], [3, 1]]


def test_sera_is_the_area_under_the_errors():
    X, y = skewed(0)
    levels = np.linspace(0, 1, 20_001)
    errors = [np.square(y - X[:, 0])[is_above].sum() for is_above in relevance(y) >= levels[:, None]]
    assert squared_error_relevance_area(y, X[:, 0]) == pytest.approx(np.trapezoid(errors, levels), rel=1e-3)


@pytest.mark.parametrize("kind", EVERY)
def test_in_a_cross_validated_pipeline(kind):
    X, y = skewed(0)
    model = make_pipeline(kind(random_state=0), LinearRegression())
    assert (cross_val_score(model, X, y, scoring=make_sera_scorer(box_plot_points(y))) < 0).all()


@seeds
def test_relevance_over_sampler(seed):
    (X, y), random = skewed(seed), np.random.RandomState(seed)
    largest = max(len(rows) for _, rows in naive_bins(y))
    copies = [random.choice(rows, largest - len(rows)) for is_rare, rows in naive_bins(y) if is_rare]
    assert_array_equal(RelevanceOverSampler(random_state=seed).fit_resample(X, y)[1], y[np.r_[:600, *copies]])


def test_wercs_draws_as_weighted_choices_do():
    (X, y), random = skewed(0, rows=40), np.random.RandomState(0)
    y[:3] *= 10
    weights, found, expected = relevance(y), np.zeros(40), np.zeros(40)
    for seed in range(600):
        sampler = WERCS(over=0.25, under=0.5, random_state=seed)
        assert len(sampler.fit_resample(X, y)[1]) == 30
        found += np.bincount(sampler.provenance_.source, minlength=40)
        expected += 1 + np.bincount(random.choice(40, 10, p=weights / weights.sum()), minlength=40)
        expected[random.choice(40, 20, replace=False, p=(1 - weights) / (1 - weights).sum())] -= 1
    assert_allclose(found / 600, expected / 600, atol=0.17)
    assert np.corrcoef(found, expected)[0, 1] > 0.99


def naive_draws(X, y, seed, k=5):
    """For each bin that grows: its rows, their distances, and each new row's seed and neighbour."""
    random, share = np.random.RandomState(seed), round(len(y) / len(naive_bins(y)))
    for _, rows in naive_bins(y):
        if len(rows) > share:
            random.permutation(rows)
            continue
        distances = cdist(X[rows], X[rows])
        starts, ranks = np.divmod(random.randint(len(rows) * k, size=share - len(rows)), k)
        yield rows, distances, starts, np.argsort(distances, axis=1)[starts, ranks + 1], random


@seeds
def test_smoter(seed):
    X, y = skewed(seed)
    both, made = np.column_stack([X, y]), []
    for rows, _, starts, ends, random in naive_draws(X, y, seed):
        first, second = both[rows[starts]], both[rows[ends]]
        made.append(first + random.rand(len(starts), 1) * (second - first))
    sampler = SMOTER(random_state=seed)
    X_out, y_out = sampler.fit_resample(X, y)
    assert_allclose(np.column_stack([X_out, y_out])[sampler.provenance_.is_synthetic], np.vstack(made))
    assert np.bincount(np.searchsorted(sampler.bin_edges_, y_out, "right")).tolist() == [200] * 3
    assert len(SMOTER(undersample=False).fit_resample(X, y)[1]) == 600 + len(np.vstack(made))


@pytest.mark.usefixtures("both_routes")
@pytest.mark.parametrize(("seed", "rows", "unit"), [(0, 600, 1), (1, 3000, 1), (2, 3000, 0.003)])
def test_smogn(seed, rows, unit):
    X, y = skewed(seed, rows, columns=8)
    X, made = X * unit, []
    both = np.column_stack([X, y])
    for own, distances, starts, ends, random in naive_draws(X, y, seed):
        reach = np.median(np.sort(distances)[:, 1:], axis=1)[starts] / 2
        is_near = distances[starts, ends] < reach
        noise = np.random.default_rng(random.randint(2**31 - 1)).standard_normal((sum(~is_near), 9))
        first, second = both[own[starts[is_near]]], both[own[ends[is_near]]]
        made.append(first + random.rand(len(first), 1) * (second - first))
        spreads = both[own].std(axis=0) * np.minimum(0.02, reach[~is_near, None])
        made.append(both[own[starts[~is_near]]] + noise * spreads)
    assert all(map(len, made))
    sampler = SMOGN(random_state=seed)
    found = np.column_stack(sampler.fit_resample(X, y))
    assert_allclose(found[sampler.provenance_.is_synthetic], np.vstack(made), atol=1e-12)


@pytest.mark.usefixtures("both_routes")
@pytest.mark.parametrize("count", [400, 1101])
@pytest.mark.parametrize("kind", ["plain", "ties", "offset", "outliers", "sparse"])
def test_medians_are_exact_at_the_very_edge(kind, count):
    random = np.random.RandomState(0)
    points = random.randn(count, 5)
    points = {
        "ties": points.round(),
        "offset": points + 1e9,
        "outliers": np.where(points > 2.5, 1e8, points),
    }.get(kind, points)
    medians = np.median(np.sort(cdist(points, points))[:, 1:], axis=1)
    finder = MedianDistances(sparse.csr_matrix(points) if kind == "sparse" else points, 2)
    for factors in ([0, 0.9, 1.1], [1 - 1e-9], [1 + 1e-9]):
        assert_array_equal(
            finder.exceed(np.arange(count), medians[:, None] * factors),
            np.tile(np.less(factors, 1), (count, 1)),
        )


def test_with_categories_y_is_weighted_by_the_whole_distance():
    X, y = skewed(0)
    table = pd.DataFrame({"a": X[:, 0], "kind": [f"k{row % 200}" for row in range(600)]})
    sampler = TableSampler(SMOTER(random_state=0), categorical=["kind"])
    y_out, made = sampler.fit_resample(table, y)[1], sampler.provenance_
    differs = made.is_synthetic & (made.source % 200 != made.neighbor % 200) & (made.step < 0.5)
    shares = ((y_out - y[made.source])[differs]) / (y[made.neighbor] - y[made.source])[differs]
    assert len(shares) > 20 and (shares > 0).all() and (shares < made.step[differs]).all()


@pytest.mark.parametrize("kind", EVERY)
def test_integer_targets_stay_integers(kind):
    X, y = skewed(0)
    assert kind(random_state=0).fit_resample(X, pd.Series((y * 9).astype("int16")))[1].dtype == "int16"


@pytest.mark.parametrize("kind", EVERY)
def test_a_target_without_rare_values_is_refused(kind):
    with pytest.raises(ValueError, match=r"no rare values.*control_points"):
        kind().fit_resample(np.eye(20), np.arange(20.0))
    with pytest.raises(ValueError, match="no rare values"):
        kind(control_points=[(50, 0), (60, 1)]).fit_resample(np.eye(20), np.arange(20.0))
    with pytest.raises(ValueError, match="two or more pairs"):
        kind(control_points=[(5, 0), (5, 1)]).fit_resample(np.eye(20), np.arange(20.0))


@pytest.mark.parametrize("decimals", [0, 3])
def test_a_class_sampler_names_these(decimals):
    X, y = skewed(0)
    with pytest.raises(ValueError, match="RelevanceOverSampler, WERCS, SMOTER or SMOGN"):
        SMOTE().fit_resample(X, (3 * y).round(decimals))
