"""ProWSyn, Geometric SMOTE and MGS against their definitions, and arrays of windows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn.base import clone

from resample_fast.combine import SMOTEENN
from resample_fast.over_sampling import ADASYN, MGS, SMOTE, SVMSMOTE, BorderlineSMOTE, GeometricSMOTE, ProWSyn
from tests.sample_data import overlapping, two

seeds = pytest.mark.parametrize("seed", range(4))


def shifted(seed):
    random, y = np.random.RandomState(seed), np.arange(200) >= 140
    return random.randn(200, 3) + 2.5 * y[:, None], y.astype(int)


@seeds
def test_prowsyn(seed):
    X, y = shifted(seed)
    left, levels = list(range(140, 200)), {}
    for level in (1, 2, 3):
        near = {left[place] for row in cdist(X[:140], X[left]) for place in np.argsort(row)[:2]}
        levels |= dict.fromkeys(near, level)
        left = [row for row in left if row not in near]
    levels = np.array([levels.get(row, 4) for row in range(140, 200)])
    sampler = ProWSyn(sampling_strategy={1: 20_060}, n_neighbors=2, n_levels=4, theta=0.7, random_state=seed)
    sampler.fit_resample(X, y)
    assert_array_equal(sampler.levels_[1], levels)
    starts, ends = (rows[200:] - 140 for rows in (sampler.provenance_.source, sampler.provenance_.neighbor))
    assert (levels[starts] == levels[ends]).all() and (starts != ends).all()
    weights = np.exp(-0.7 * (levels - 1))
    for rows in (starts, ends):
        assert stats.chisquare(np.bincount(rows), 20_000 * weights / weights.sum()).pvalue > 0.001
    assert stats.kstest(sampler.provenance_.step[200:], "uniform").pvalue > 0.001


@seeds
@pytest.mark.parametrize("selection", ["combined", "minority", "majority"])
@pytest.mark.parametrize(("cut", "flat"), [(1, 0), (0.3, 0.4), (-0.6, 1), (0, 0)])
def test_geometric_smote(seed, selection, cut, flat):
    (X, y), random, made = shifted(seed), np.random.RandomState(seed), []
    picks = random.randint(60 * 5, size=80)
    inner = np.random.default_rng(random.randint(2**31 - 1))
    for pick, share, normal in zip(picks, inner.random(80), inner.standard_normal((80, 3)), strict=True):
        centre = X[140 + pick // 5]
        own = X[140 + np.argsort(cdist([centre], X[140:])[0])[1 + pick % 5]]
        other = X[cdist([centre], X[:140]).argmin()]
        nearer = min(own, other, key=lambda row, centre=centre: np.linalg.norm(row - centre))
        toward = {"minority": own, "majority": other, "combined": nearer}[selection] - centre
        axis, point = toward / np.linalg.norm(toward), share ** (1 / 3) * normal / np.linalg.norm(normal)
        if (cut > 0 and point @ axis < cut - 1) or (cut < 0 and point @ axis > cut + 1):
            point = point - 2 * (point @ axis) * axis
        along = (point @ axis) * axis
        made.append(centre + np.linalg.norm(toward) * (along + (1 - flat) * (point - along)))
    sampler = GeometricSMOTE(
        truncation_factor=cut, deformation_factor=flat, selection_strategy=selection, random_state=seed
    )
    assert_allclose(sampler.fit_resample(X, y)[0][200:], made)


@pytest.mark.usefixtures("both_routes")
@pytest.mark.parametrize(("k", "spread"), [(None, 1.0), (6, 0.25)])
def test_mgs_has_each_neighbourhoods_mean_and_covariance(k, spread):
    X, y = two(20, 8, 3)
    sampler = MGS(sampling_strategy={1: 80_000}, k_neighbors=k, spread=spread, random_state=0)
    made = sampler.fit_resample(X, y)[0][28:]
    for row in range(20, 28):
        near = X[20 + np.argsort(cdist(X[[row]], X[20:])[0])[: 1 + (k or 2)]]
        own, covariance = made[sampler.provenance_.source[28:] == row], spread * np.cov(near.T, bias=True)
        assert len(own) == pytest.approx(10_000, rel=0.05)
        assert_allclose(own.mean(axis=0), near.mean(axis=0), atol=0.04 * covariance.max() ** 0.5)
        assert_allclose(np.cov(own.T), covariance, atol=0.05 * covariance.max())


@pytest.mark.parametrize(
    "kind", [SMOTE, BorderlineSMOTE, SVMSMOTE, ADASYN, ProWSyn, GeometricSMOTE, MGS, SMOTEENN]
)
def test_windows_keep_their_shape(kind):
    (X, y), sampler = overlapping(200, 12), kind(random_state=0)
    windows = np.asfortranarray(X.reshape(200, 2, 3, 2))
    assert_array_equal(
        sampler.fit_resample(windows, y)[0], clone(sampler).fit_resample(X, y)[0].reshape(-1, 2, 3, 2)
    )
    assert sampler.fit(windows, y).n_features_in_ == 12
