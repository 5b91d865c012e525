"""Plans, their random streams, and the interpolation kernels."""

import pickle
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from resample_fast._core.seeds import generator_for
from resample_fast._data.row_sources import DenseRows, PlannedRows
from resample_fast._data.targets import ClassTarget
from resample_fast._plan.evaluate import evaluate
from resample_fast._plan.operations import Interpolate, Recipe
from resample_fast._plan.parts import AllBut
from resample_fast._plan.plan import Plan
from resample_fast._plan.streams import Stream, fractions, integers, shuffle
from resample_fast._write.column_groups import ColumnGroup
from resample_fast._write.columns import build_columns
from resample_fast._write.dense import build_rows, write_dense
from resample_fast.base._inspect import make_plan
from resample_fast.combine import SMOTEENN
from resample_fast.over_sampling import ADASYN, BorderlineSMOTE, RandomOverSampler
from tests.sample_data import overlapping

pytestmark = pytest.mark.usefixtures("both_routes")


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int64, np.uint64])
def test_integers_round_and_saturate(dtype):
    limits = np.iinfo(dtype)
    X = np.array([limits.min, limits.min + 5, limits.max - 9, limits.max - 2, limits.max], dtype)[:, None]
    source, neighbor = np.array([0, 1, 2, 3, 3, 1, 0, 4]), np.array([1, 0, 3, 2, 2, 4, 4, 0])
    step = np.array([0.35, 0.35, 0.99, -0.2, -0.5, -0.5, 1.0, 1.0])
    exact = [
        int(X[a, 0]) + Fraction(t) * (int(X[b, 0]) - int(X[a, 0]))
        for a, b, t in zip(source, neighbor, step, strict=True)
    ]
    expected = [min(max(round(value), limits.min), limits.max) for value in exact]
    rows, columns = np.empty((8, 1), dtype), np.empty((1, 8), dtype)
    recipe = Recipe(source, (Interpolate(neighbor, step),))
    build_rows(X, recipe, rows, 1)
    build_columns(ColumnGroup.of(X.T, [0]), recipe, columns, slice(0, 8), False)
    assert rows[:, 0].tolist() == columns[0].tolist() == evaluate(X, recipe, 1)[:, 0].tolist() == expected


@pytest.mark.parametrize("hold", [True, False])
def test_streams_equal_one_draw(hold):
    ours, plain = np.random.RandomState(0), np.random.RandomState(0)
    streams = [
        Stream.drawn(ours, 100, draw, hold, chunk_size=16) for draw in (partial(integers, 7), fractions)
    ]
    for stream, expected in zip(streams, (plain.randint(0, 7, 100), plain.uniform(size=100)), strict=True):
        for positions in (slice(0, 100), slice(15, 17), slice(32, 48), np.array([99, 0, 17, 17, 3])):
            assert_array_equal(stream[positions], expected[positions])
            assert_array_equal(pickle.loads(pickle.dumps(stream))[positions], expected[positions])
    assert ours.rand() == plain.rand()


@pytest.mark.parametrize("seed", range(20))
def test_keeping_all_but(seed):
    rng = np.random.default_rng(seed)
    dropped = rng.integers(30, size=rng.integers(25))
    plan, expected = Plan([AllBut(30, np.unique(dropped))]), np.setdiff1d(np.arange(30), dropped)
    assert_array_equal(np.concatenate([batch.recipe().source for batch in plan.batches(4)]), expected)
    assert_array_equal(plan.select(np.arange(len(plan))[::-1]).sources(), expected[::-1])


@pytest.mark.parametrize(
    "sampler",
    [ADASYN(), BorderlineSMOTE(kind="borderline-2"), RandomOverSampler(shrinkage=1), SMOTEENN()],
    ids=repr,
)
def test_a_plan_is_the_same_in_blocks_and_read_in_any_order(sampler):
    X, y = overlapping(weights=(0.7, 0.2, 0.1))
    expected = sampler.set_params(random_state=0).fit_resample(X, y)[0]
    rows = DenseRows(X)
    rows.block_rows = 170
    plan = make_plan(sampler, rows, ClassTarget(y))
    assert_array_equal(write_dense(X, plan, 2), expected)
    order = np.random.default_rng(0).permutation(len(plan))[:200]
    assert_array_equal(PlannedRows(rows, plan).take(order), expected[order])


@pytest.mark.parametrize("size", [0, 1, 2, 2049, 2050, 4096, 4097, 300_000])
def test_faster_draws_are_numpys(size):
    ours, plain = np.random.RandomState(size), np.random.RandomState(size)
    for high in (1, 2, 5, 4096, 4097, 2**32 - 1, 2**32 + 5):
        assert_array_equal(integers(high, ours, slice(0, size)), plain.randint(0, high, size, np.int64))
    assert_array_equal(shuffle(ours, np.arange(size)), plain.permutation(size))
    assert ours.rand() == plain.rand()


def test_a_reused_generator_starts_afresh_and_shares_nothing():
    generator_for(1).randn(3)  # leaves a spare normal behind
    first, second, plain = generator_for(5), generator_for(5), np.random.RandomState(5).randn(9)
    assert_array_equal(first.randn(9), plain)
    assert_array_equal(second.randn(9), plain)


def test_a_short_stream_keeps_its_values():
    stream = Stream.drawn(np.random.RandomState(0), 50, fractions, hold=False)
    stream.forget()
    assert_array_equal(pickle.loads(pickle.dumps(stream))[slice(0, 50)], np.random.RandomState(0).rand(50))
