"""Same seed, same rows as imbalanced-learn, bit for bit."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors

from tests.sample_data import overlapping, real

pytestmark = [pytest.mark.filterwarnings("ignore::UserWarning"), pytest.mark.usefixtures("both_routes")]
ENN, RENN = "EditedNearestNeighbours", "RepeatedEditedNearestNeighbours"
OVER = [
    ("RandomOverSampler", {}),
    ("RandomOverSampler", {"shrinkage": 0.7}),
    ("SMOTE", {}),
    ("SMOTE", {"k_neighbors": NearestNeighbors(n_neighbors=4, p=1)}),
    ("BorderlineSMOTE", {}),
    ("BorderlineSMOTE", {"kind": "borderline-2"}),
    ("BorderlineSMOTE", {"kind": "borderline-2", "m_neighbors": 3}),
    ("ADASYN", {}),
    ("SVMSMOTE", {}),
    ("KMeansSMOTE", {"cluster_balance_threshold": 0.05}),
    ("SMOTEENN", {}),
    ("SMOTETomek", {}),
]
UNDER = [
    ("RandomUnderSampler", {}),
    ("RandomUnderSampler", {"replacement": True}),
    *(("NearMiss", {"version": version}) for version in (1, 2, 3)),
    ("NearMiss", {"version": 2, "n_neighbors": NearestNeighbors(n_neighbors=2, p=1)}),
    ("InstanceHardnessThreshold", {"estimator": LogisticRegression()}),
    ("InstanceHardnessThreshold", {"estimator": RandomForestClassifier(3)}),
    ("TomekLinks", {}),
    (ENN, {}),
    (ENN, {"kind_sel": "mode", "n_neighbors": 4}),
    (ENN, {"n_neighbors": NearestNeighbors(n_neighbors=4, p=1)}),
    (RENN, {}),
    (RENN, {"kind_sel": "mode", "n_neighbors": NearestNeighbors(n_neighbors=4, p=1)}),
    ("AllKNN", {}),
    ("OneSidedSelection", {"n_seeds_S": 30}),
    ("OneSidedSelection", {"n_neighbors": KNeighborsClassifier(3, weights="distance"), "n_seeds_S": 9}),
]
BINARY, MULTICLASS = (0.85, 0.15), (0.25, 0.65, 0.1)


def find(package, name):
    modules = (pytest.importorskip(f"{package}.{m}") for m in ("over_sampling", "under_sampling", "combine"))
    return next(getattr(module, name) for module in modules if hasattr(module, name))


def both(name, params, X, y, seed=lambda: 0):
    samplers = [find(package, name)(**params) for package in ("resample_fast", "imblearn")]
    for sampler in samplers:
        if "random_state" in sampler.get_params():
            sampler.set_params(random_state=seed())
    outputs = [sampler.fit_resample(X, y) for sampler in samplers]
    assert samplers[0].sampling_strategy_ == samplers[1].sampling_strategy_
    return outputs


def assert_same(name, params, X, y, seed=lambda: 0):
    for ours, theirs in zip(*both(name, params, X, y, seed), strict=True):
        assert type(ours) is type(theirs)
        if isinstance(ours, pd.DataFrame):
            pd.testing.assert_frame_equal(ours, theirs, check_exact=True)
        elif sparse.issparse(ours):
            assert_array_equal(ours.toarray(), theirs.toarray(), strict=True)
        else:
            assert_array_equal(ours, theirs, strict=True)


@pytest.mark.parametrize(("name", "params"), OVER + UNDER, ids=str)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("weights", [BINARY, MULTICLASS])
def test_arrays(name, params, dtype, weights):
    assert_same(name, params, *overlapping(weights=weights, dtype=dtype))


@pytest.mark.parametrize(("name", "params"), OVER + UNDER[:2], ids=str)
def test_a_shared_generator_goes_on(name, params):
    assert_same(name, params, *overlapping(weights=MULTICLASS), seed=lambda: np.random.RandomState(3))


@pytest.mark.parametrize(("name", "params"), OVER + UNDER[:3], ids=str)
@pytest.mark.parametrize("dtypes", [["f8"] * 6, ["f4"] * 6, ["f4", "f8"] * 3])
def test_frames(name, params, dtypes):
    X, y = overlapping()
    frame = pd.DataFrame(X, index=np.arange(len(X))[::-1]).astype(dict(enumerate(dtypes))).add_prefix("c")
    assert_same(name, params, frame, pd.Series(y, index=frame.index, name="label"))


@pytest.mark.parametrize(
    "name", ["SMOTE", "ADASYN", "BorderlineSMOTE", "NearMiss", ENN, "TomekLinks", "SMOTEENN"]
)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_sparse(name, dtype):
    X, y = overlapping(columns=30, dtype=dtype)
    assert_same(name, {}, sparse.csr_matrix(X * (np.abs(X) > 0.7)), y)


@pytest.mark.parametrize(("name", "params"), [u for u in UNDER if u[0] not in (RENN, "AllKNN")], ids=str)
@pytest.mark.parametrize("strategy", ["all", "majority", "not majority"])
def test_named_strategies_of_under_samplers(name, params, strategy):
    assert_same(name, {**params, "sampling_strategy": strategy}, *overlapping(300, weights=MULTICLASS))


@pytest.mark.parametrize(
    ("name", "strategy", "weights"),
    [
        *(("SMOTE", named, MULTICLASS) for named in ("all", "minority", "not minority", "not majority")),
        ("SMOTE", 0.6, BINARY),
        ("SMOTE", {2: 100, 0: 400}, MULTICLASS),
        ("SMOTE", lambda y: {2: len(y)}, MULTICLASS),
        ("SMOTE", {1: 300_000}, BINARY),  # several chunks of draws
        ("ADASYN", {1: 300_000}, BINARY),
        ("NearMiss", 0.6, BINARY),
        ("RandomUnderSampler", {1: 10, 0: 0}, MULTICLASS),
        (ENN, [2, 0], MULTICLASS),
    ],
)
def test_other_strategies(name, strategy, weights):
    assert_same(name, {"sampling_strategy": strategy}, *overlapping(weights=weights))


def test_float16():
    X, y = overlapping(200, dtype=np.float16)
    assert_same("SMOTE", {}, X, y)


def test_centroids():
    # k-means sums on several threads, so even two of its own runs may differ in the last bits.
    ours, theirs = both("ClusterCentroids", {}, *overlapping(weights=MULTICLASS))
    assert_allclose(ours[0], theirs[0], rtol=1e-10)
    # Large clusters, since the two rows of a pair tie as nearest to its centre.
    assert_same("ClusterCentroids", {"voting": "hard", "sampling_strategy": {0: 9}}, *overlapping())


def mixed(weights, dtype=np.float64):
    X, y = overlapping(weights=weights, dtype=dtype)
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(X[:, :4]).add_prefix("n")
    frame.insert(1, "colour", pd.Categorical(rng.choice(list("zbca"), len(y)), categories=list("cazb")))
    frame["size"] = pd.Categorical(rng.choice([30, 4, 100], len(y)))
    return frame, y


@pytest.mark.parametrize("weights", [BINARY, MULTICLASS])
@pytest.mark.parametrize("seed", [lambda: 0, lambda: np.random.RandomState(0)])
def test_smotenc(weights, seed):
    frame, y = mixed(weights)
    assert_same("SMOTENC", {"categorical_features": "auto"}, frame, y, seed)
    assert_same("SMOTENC", {"categorical_features": "auto"}, *mixed(weights, np.float32), seed)
    assert_same("SMOTENC", {"categorical_features": [5, 1]}, frame.to_numpy(), y, seed)
    numbers = frame.drop(columns="colour").to_numpy(float)
    assert_same("SMOTENC", {"categorical_features": [4]}, numbers, y, seed)
    assert_same("SMOTENC", {"categorical_features": [4]}, sparse.csr_matrix(numbers), y, seed)


def test_smotenc_inside_a_combination():
    frame, y = mixed(BINARY)
    X = frame.drop(columns="colour").to_numpy(float)
    ours, theirs = (
        find(package, "SMOTEENN")(smote=find(package, "SMOTENC")([4], random_state=0)).fit_resample(X, y)[0]
        for package in ("resample_fast", "imblearn")
    )
    assert_array_equal(ours, theirs)


@pytest.mark.parametrize("weights", [BINARY, MULTICLASS])
def test_smoten(weights):
    rng = np.random.default_rng(0)
    y = rng.choice(len(weights), 900, p=weights)
    assert_same("SMOTEN", {}, rng.choice(np.array(list("abcdefg"), object), (900, 14)), y)


@pytest.mark.parametrize(("name", "params"), [OVER[i] for i in (0, 2, 4, 5, 7)], ids=str)
def test_abalone(name, params):
    assert_same(name, params, *real("zenodo/x27data"))


@pytest.mark.parametrize("name", ["SMOTE", "BorderlineSMOTE", "ADASYN"])
def test_us_crime_differs_only_across_near_ties(name):
    ours, theirs = both(name, {}, *real("zenodo/x10data"))
    assert (ours[0] != theirs[0]).any(axis=1).mean() < 0.005
