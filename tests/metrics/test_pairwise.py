import numpy as np
import pytest
from numpy.testing import assert_allclose

from resample_fast.metrics.pairwise import ValueDifferenceMetric

random = np.random.RandomState(0)
X, y = random.randint(4, size=(60, 3)), random.choice(["a", "b", "c"], 60)


@pytest.mark.parametrize(("k", "r"), [(1, 2), (2, 1), (3, 3)])
def test_matches_the_definition(k, r):
    def shares(column, code):
        return np.array([np.mean(y[X[:, column] == code] == label) for label in "abc"])

    def distance(a, b):
        return sum(np.linalg.norm(shares(c, a[c]) - shares(c, b[c]), k) ** r for c in range(3))

    metric = ValueDifferenceMetric(k=k, r=r).fit(X, y)
    assert_allclose(metric.pairwise(X[:5], X[3:9]), [[distance(a, b) for b in X[3:9]] for a in X[:5]])
    assert_allclose(metric.pairwise(X[:5]), metric.pairwise(X[:5], X[:5]))


def test_a_category_without_rows_has_no_class_shares():
    assert not ValueDifferenceMetric(n_categories=[5, 4, 4]).fit(X, y).proba_per_class_[0][4].any()


@pytest.mark.parametrize(
    ("row", "message"),
    [([0, 9, 0], "Column 1 holds the code 9"), ([0, -1, 0], "Negative"), ([0, 0], "2 columns")],
)
def test_bad_rows_are_named(row, message):
    with pytest.raises(ValueError, match=message):
        ValueDifferenceMetric().fit(X, y).pairwise([row])
