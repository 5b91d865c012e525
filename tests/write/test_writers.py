"""Every fast writer gives what the NumPy evaluator defines, for every operation and type."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from resample_fast._data.containers import read
from resample_fast._data.feature_space import FeatureSpace
from resample_fast._data.table_writer import write_columns
from resample_fast._plan.evaluate import evaluate
from resample_fast._plan.operations import (
    AddNoise,
    Interpolate,
    Recipe,
    SetValues,
    TakeCategories,
    WeightedSum,
)
from resample_fast._plan.parts import Explicit
from resample_fast._plan.plan import Plan
from resample_fast._write.column_groups import group_columns
from resample_fast._write.columns import write_groups
from resample_fast._write.dense import write_dense
from resample_fast._write.sparse import write_sparse

pytestmark = pytest.mark.usefixtures("both_routes")

N, NUMBERS, CATEGORIES = 50, 3, 2
DTYPES = ["float64", "float32", "float16", "longdouble", "int64", "uint64", "int16", "uint8", "bool"]


def operations(rng):
    def rows(*shape):
        return rng.integers(N, size=(N, *shape))

    line, noise = Interpolate(rows(), rng.uniform(-1, 2, N)), AddNoise(rng.normal(size=(N, NUMBERS)))
    return {
        "copy": (),
        "interpolate": (line,),
        "interpolate, shortened": (Interpolate(rows(), rng.random(N), rng.random(N)),),
        "weighted sum": (WeightedSum(rows(4), rng.normal(size=(N, 4))),),
        "set values": (SetValues(rng.normal(size=(N, NUMBERS)) * 99),),
        "noise": (noise,),
        "interpolate and add noise": (line, noise),
        "interpolate with donors": (line, TakeCategories(rows(CATEGORIES))),
        "donors": (TakeCategories(rows(CATEGORIES)),),
    }


def case(name, dtype, seed):
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    shape = N, NUMBERS + CATEGORIES
    if dtype.kind in "iu":  # up to the type's limits, or close together
        X = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype) // dtype.type(
            1 + 99 * (seed % 2)
        )
    else:
        X = (rng.normal(size=shape) * 1000).astype(dtype)
    X[rng.random(shape) < 0.3] = 0
    return X, Recipe(rng.integers(N, size=N), operations(rng)[name])


def by_columns(X, plan):
    space = FeatureSpace(range(NUMBERS), range(NUMBERS, X.shape[1]), X.dtype)
    return np.column_stack(write_columns(read(X).columns(), space, plan, 2))


WRITERS = {
    "rows": lambda X, plan: write_dense(X, plan, 2, NUMBERS),
    "column-major rows": lambda X, plan: write_dense(np.asfortranarray(X), plan, 2, NUMBERS),
    "columns": by_columns,
    "groups": lambda X, plan: write_groups(group_columns(list(X.T[:NUMBERS])), plan, 2)[0].T,
    "sparse": lambda X, plan: write_sparse(
        sparse.csr_matrix(X), plan, 2, range(NUMBERS, X.shape[1])
    ).toarray(),
}


@pytest.mark.parametrize("name", operations(np.random.default_rng(0)))
@pytest.mark.parametrize(
    ("writer", "dtype"),
    [(w, dtype) for w in WRITERS for dtype in DTYPES if (w, dtype) != ("sparse", "float16")],
)
def test_a_writer_equals_the_evaluator(writer, dtype, name):
    for seed in range(2):
        X, recipe = case(name, dtype, seed)
        out = WRITERS[writer](X, Plan([Explicit(recipe)]))
        assert out.dtype == X.dtype
        assert_array_equal(out, evaluate(X, recipe, NUMBERS)[:, : out.shape[1]])


@pytest.mark.parametrize("dtype", DTYPES[:-1])
@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ((Interpolate(np.array([1]), np.array([0.5])), AddNoise(np.array([[100.0]]))), [105, 7]),
        ((Interpolate(np.array([2]), np.array([0.5])),), [15, 7]),
        ((Interpolate(np.array([1]), np.array([1.0])),), [10, 8]),
        (
            (WeightedSum(np.array([[0, 1, 2]]), np.array([[0.25, 0.25, 0.5]])), AddNoise(np.array([[0.5]]))),
            [18, 9],
        ),
        ((SetValues(np.array([[4.0]])), TakeCategories(np.array([[2]]))), [4, 9]),
    ],
)
def test_the_evaluator_by_hand(dtype, steps, expected):
    X = np.array([[0, 7], [10, 8], [30, 9]], dtype)
    assert evaluate(X, Recipe(np.array([0]), steps), 1).tolist() == [expected]


@pytest.mark.parametrize("shrinks", [False, True])
def test_every_half_is_interpolated_as_the_evaluator_does(shrinks):
    rng, halves = np.random.default_rng(0), np.arange(2**16, dtype=np.uint16).view(np.float16)
    X = halves[np.isfinite(halves)].reshape(-1, 8)
    source = np.arange(len(X)).repeat(4)
    near = (source + rng.integers(-300, 300, len(source))).clip(0, len(X) - 1)
    neighbor = np.where(rng.random(len(source)) < 0.5, near, rng.permutation(source))
    steps = rng.uniform(-0.5, 1.5, len(source)).round(2)
    recipe = Recipe(source, (Interpolate(neighbor, steps, rng.random(len(source)) if shrinks else None),))
    assert write_dense(X, Plan([Explicit(recipe)]), 1).tobytes() == evaluate(X, recipe, 8).tobytes()
