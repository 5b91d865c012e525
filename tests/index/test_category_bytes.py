"""The tile sees a category's code as one byte, which must never cost a neighbour."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from resample_fast._data.row_sources import DenseRows
from resample_fast.kernels.values import Metric
from resample_fast.neighbors._search import Search


@pytest.mark.parametrize("n_categories", [1, 4, 7, 1020, 1100])
@pytest.mark.parametrize("n_numbers", [0, 3])
def test_codes_that_share_a_byte(n_numbers, n_categories):
    random = np.random.RandomState(n_categories)
    codes = random.choice([0, 1, 253, 254, 255, 256, 257, 510, 70_000], (200, n_categories))
    numbers = random.randint(4, size=(200, n_numbers)).astype(float)
    distances = np.square(numbers[:, None] - numbers).sum(axis=2) + 2.0 * (codes[:, None] != codes).sum(
        axis=2
    )
    search, rows = Search(DenseRows(np.hstack([numbers, codes]), Metric(n_numbers, 2.0))), range(200)
    assert_array_equal(
        search.nearest(rows, rows, 4, include_self=True).rows, distances.argsort(kind="stable")[:, :4]
    )
    assert_array_equal(search.farthest(rows, rows, 4), np.sort(distances)[:, -4:])
