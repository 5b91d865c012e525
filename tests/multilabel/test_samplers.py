"""The multilabel samplers against plain loops that follow their definitions."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from scipy.spatial.distance import cdist
from sklearn.tree import DecisionTreeClassifier

from resample_fast.exceptions import ResamplingWarning
from resample_fast.multilabel import MLROS, MLSMOTE, MLSOL, imbalance_ratios, mean_imbalance_ratio
from resample_fast.over_sampling import SMOTE
from resample_fast.pipeline import make_pipeline
from resample_fast.tables import TableSampler

seeds = pytest.mark.parametrize("seed", range(6))


def labelled(seed):
    """Labels that follow X with noise: one on most rows, some rare ones, and one on none."""
    random = np.random.RandomState(seed)
    X = random.randn(150, 4)
    scores = X @ random.randn(4, 7) + random.randn(150, 7)
    return X, (
        scores
        > [np.quantile(s, q) for s, q in zip(scores.T, [0.3, 0.6, 0.7, 0.9, 0.93, 0.98, 1], strict=True)]
    ).astype(int)


def nearest(X, k):
    return np.argsort(cdist(X, X), axis=1, kind="stable")[:, 1 : k + 1]


def rare_labels(Y):
    ratios = {label: Y.sum(axis=0).max() / count for label, count in enumerate(Y.sum(axis=0)) if count}
    mean = np.mean(list(ratios.values()))
    return [label for label in ratios if ratios[label] > mean], mean


def assert_between(new, first, second):
    steps = (new - first) / (second - first)
    assert steps.min() >= 0 and steps.max() <= 1 and (np.ptp(steps, axis=1) > 0).all()
    return steps


def test_ratios():
    Y = np.array([[1, 0, 0], [1, 1, 0], [1, 0, 0], [1, 1, 0]])
    for given in (Y, sparse.csc_array(Y), pd.DataFrame(Y == 1)):
        assert_array_equal(imbalance_ratios(given), [1, 2, np.nan])
        assert mean_imbalance_ratio(given) == 1.5


@seeds
@pytest.mark.parametrize("ratio", [0.05, 3])
def test_mlros(seed, ratio):
    X, Y = labelled(seed)
    (waiting, mean), random, rows = rare_labels(Y), np.random.RandomState(seed), list(range(150))
    while waiting and len(rows) < 150 + round(150 * ratio):
        label = waiting.pop(0)
        rows.append(np.flatnonzero(Y[:, label])[int(random.rand() * Y[:, label].sum())])
        if Y[rows].sum(axis=0).max() / Y[rows, label].sum() > mean:
            waiting.append(label)
    X_out, Y_out = MLROS(ratio=ratio, random_state=seed).fit_resample(X, Y)
    assert_array_equal(np.hstack([X_out, Y_out]), np.hstack([X, Y])[rows])


@seeds
@pytest.mark.parametrize(
    ("rule", "naive"),
    [
        ("ranking", lambda v: v.mean(axis=0) > 0.5),
        ("union", lambda v: v.any(axis=0)),
        ("intersection", lambda v: v.all(axis=0)),
    ],
)
def test_mlsmote(seed, rule, naive):
    X, Y = labelled(seed)
    X_out, Y_out = MLSMOTE(labels=rule, random_state=seed).fit_resample(X, Y)
    random, end = np.random.RandomState(seed), 150
    for label in rare_labels(Y)[0]:
        bag = np.flatnonzero(Y[:, label])
        neighbors, new = bag[nearest(X[bag], min(5, len(bag) - 1))], slice(end, end := end + len(bag))
        partners = neighbors[range(len(bag)), random.randint(neighbors.shape[1], size=len(bag))]
        random.randint(2**64, size=len(bag), dtype=np.uint64)
        assert_between(X_out[new], X[bag], X[partners])
        assert_array_equal(
            Y_out[new], [naive(Y[[row, *near]]) for row, near in zip(bag, neighbors, strict=True)]
        )
    assert end == len(X_out) > 150


def naive_mlsol(X, Y, k):
    neighbors, rarer = nearest(X, k), (Y.mean(axis=0) <= 0.5).astype(int)
    weights, kinds = np.zeros(len(X)), {}
    for label in range(Y.shape[1]):
        rows = np.flatnonzero(Y[:, label] == rarer[label])
        shares = {row: np.sum(Y[neighbors[row], label] != Y[row, label]) / k for row in rows}
        total = sum(share for share in shares.values() if share < 1)
        for row, share in shares.items():
            weights[row] += share / total if 0 < share < 1 else 0
            kinds[row, label] = (
                "safe" if share < 0.3 else "borderline" if share < 0.7 else "rare" if share < 1 else "outlier"
            )
    while promoted := [
        (row, label)
        for (row, label), kind in kinds.items()
        if kind == "rare"
        and any(kinds.get((near, label)) in ("safe", "borderline") for near in neighbors[row])
    ]:
        kinds.update(dict.fromkeys(promoted, "borderline"))
    return neighbors, rarer, weights, kinds


@seeds
@pytest.mark.parametrize("k", [5, 10])
def test_mlsol(seed, k):
    X, Y = labelled(seed)
    neighbors, rarer, weights, kinds = naive_mlsol(X, Y, k)
    sampler = MLSOL(ratio=2, k_neighbors=k, random_state=seed)
    X_new, Y_new = (out[150:] for out in sampler.fit_resample(X, Y))
    assert_allclose(sampler.weights_, weights)
    random = np.random.RandomState(seed)
    starts = random.choice(150, 300, p=weights / weights.sum())
    partners = neighbors[starts, random.randint(k, size=300)]
    assert stats.kstest(assert_between(X_new, X[starts], X[partners]).ravel(), "uniform").pvalue > 0.001
    reach = {"safe": 0.5, "borderline": 0.75, "rare": 2, "outlier": -1}
    for new, labels, *parents in zip(X_new, Y_new, starts, partners, strict=True):
        for label, found in enumerate(labels):
            holders = [row for row in parents if Y[row, label] == rarer[label]]
            gets_rarer = len(holders) == 2
            if len(holders) == 1:
                share = np.linalg.norm(new - X[holders[0]]) / np.linalg.norm(new - X[parents], axis=1).sum()
                gets_rarer = share <= reach[kinds[holders[0], label]]
            assert (found == rarer[label]) == gets_rarer


def test_mlsol_says_so_if_it_finds_no_seed():
    Y = np.repeat(np.eye(2, dtype=int), 10, axis=0)
    with pytest.warns(ResamplingWarning, match="adds no row"):
        assert len(MLSOL().fit_resample(Y, Y)[0]) == 20


@pytest.mark.parametrize("kind", [MLROS, MLSMOTE, MLSOL])
def test_in_a_pipeline_on_a_mixed_table(kind):
    X, Y = labelled(0)
    table = pd.DataFrame(
        {
            "a": np.where(X[:, 0] > 1, np.nan, X[:, 0]),
            "b": X[:, 1],
            "town": np.array(list("xyz"))[np.arange(150) % 3],
        }
    )
    out, labels = TableSampler(kind(random_state=0)).fit_resample(table, sparse.csr_matrix(Y))
    assert out.dtypes.equals(table.dtypes) and len(out) == labels.shape[0] > 150
    assert set(out["town"]) == set("xyz")
    model = make_pipeline(kind(random_state=0), DecisionTreeClassifier())
    assert model.fit(X, Y, decisiontreeclassifier__sample_weight=np.ones(150)).predict(X).shape == Y.shape


def test_the_wrong_target_is_named():
    X, Y = labelled(0)
    with pytest.raises(ValueError, match="MLROS, MLSMOTE or MLSOL"):
        SMOTE().fit_resample(X, Y)
    for labels, cause in [(Y[:, 0], "a column of 0 and 1"), (2 * Y, "but it has 2"), (0 * Y, "No row")]:
        with pytest.raises(ValueError, match=cause):
            MLSMOTE().fit_resample(X, labels)
