"""The pieces give what their definitions say, and let no bad row number reach a kernel."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from resample_fast import extend
from tests.sample_data import overlapping

X, y = overlapping(200, 4)
DATA = extend.Dataset.of(X, y)
RARE = DATA.minority


def test_neighbours_are_the_nearest():
    distances = cdist(X, X)
    np.fill_diagonal(distances, np.inf)
    for found, allowed in [
        (DATA.neighbors(RARE.rows, 3), y >= 0),
        (DATA.same_class_neighbors(RARE, 3), y == 1),
        (DATA.other_class_neighbors(RARE, 3), y == 0),
        (DATA.neighbors(RARE.rows, 3, among=[9, 5, 5, 7, 1]), np.isin(range(200), [1, 5, 7, 9])),
    ]:
        wanted = np.where(allowed, distances, np.inf)[RARE.rows]
        assert_array_equal(found.rows, wanted.argsort(axis=1)[:, :3])
        assert_allclose(found.distances, np.sort(wanted)[:, :3])
    assert_array_equal(DATA.neighbors([4], 1, include_self=True).rows, [[4]])
    assert_allclose(DATA.farthest_distances([0], 2, RARE.rows), np.sort(cdist(X[:1], X[y == 1]))[:, -2:])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: extend.keep(DATA, [200]), "rows must be row numbers from 0 to 199"),
        (lambda: extend.keep(DATA, y == 1), "not values of type bool"),
        (lambda: extend.drop(DATA, [-1]), "from 0 to 199"),
        (lambda: extend.repeat(DATA, [], 3), "no seed"),
        (lambda: extend.repeat(DATA, [1], -3), "'count'"),
        (lambda: extend.smote(DATA, [1], [[200]], 3), "neighbors must be row numbers"),
        (lambda: extend.smote(DATA, [1, 2], [[3]], 3), r"shape \(2, 1\)"),
        (lambda: extend.smote(DATA, [1], np.empty((1, 0), int), 3), r"shape \(1, 1\)"),
        (lambda: extend.smote(DATA, [1, 2], [[3], [4]], 3, quotas=[1, 1]), "add up to 3"),
        (lambda: extend.interpolate(DATA, [1, 2], [3], [0.5, 0.5]), "neighbors must have the shape"),
        (lambda: extend.interpolate(DATA, [1], [3], [np.nan]), "steps must be finite"),
        (lambda: extend.weighted_sum(DATA, [[1, 2]], [[1.0]]), "weights must have the shape"),
        (lambda: extend.from_values(DATA, [1], [[0.0]]), r"shape \(1, 4\)"),
        (lambda: extend.add_noise(DATA, extend.keep(DATA), [1, 2]), "spread must have the shape"),
        (lambda: extend.take_categories(DATA, extend.keep(DATA), [[0]]), "donors must have the shape"),
        (lambda: extend.draw_seeds(DATA, [1, 2], 3, weights=[0, 0]), "not all zero"),
        (lambda: DATA.neighbors([0], 200), "k can be at most 199"),
        (lambda: DATA.neighbors([0], 2, among=[0, 1]), "k can be at most 1"),
        (lambda: DATA.neighbors([0], 0), "no neighbour"),
        (lambda: DATA.neighbors([[0]], 1), "in 1 dimensions"),
        (lambda: DATA.same_class_neighbors(RARE, RARE.size), "class 1 has"),
        (lambda: DATA.values([999]), "from 0 to 199"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_rows_must_come_from_the_pieces():
    class Naive(extend.BaseOverSampler):
        def make_rows(self, data, group):
            return data.values(group.rows)

    with pytest.raises(TypeError, match=r"must return rows from resample_fast\.extend"):
        Naive().fit_resample(X, y)
    with pytest.raises(NotImplementedError, match="must implement keep_rows or _fit_resample"):
        extend.BaseUnderSampler().fit_resample(X, y)


def test_parts_of_no_rows_are_fine():
    class Nothing(extend.Sampler):
        def plan(self, data):
            none = np.empty((0, 2), int)
            return [
                extend.keep(data, [3]),
                extend.smote(data, [], none, 0),
                extend.weighted_sum(data, none, none),
            ]

    assert_array_equal(Nothing().fit_resample(X, y)[0], X[[3]])


def test_a_subset_numbers_its_rows_afresh():
    data = extend.Dataset.of([[0.0], [9.0], [1.0], [7.0]], ["a", "b", "a", "b"])
    some = data.subset([3, 0, 1])
    assert some.neighbors([0, 1, 2], 1).rows.ravel().tolist() == [2, 0, 0]
    assert some.labels().tolist() == data.labels([3, 0, 1]).tolist() == ["b", "a", "b"]
    with pytest.raises(ValueError, match="rows"):
        data.subset([4])
