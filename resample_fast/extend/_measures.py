"""Questions about rows that are already chosen or made."""

import numpy as np
from numpy.typing import ArrayLike

from resample_fast._core.matrices import as_dense
from resample_fast._core.types import Array
from resample_fast._plan.parts import Explicit, Part
from resample_fast._plan.plan import Plan
from resample_fast.extend._dataset import Dataset
from resample_fast.neighbors._votes import commonest_places

_VALUES_AT_ONCE = 1 << 21


def vote_on_categories(data: Dataset, voters: ArrayLike) -> Array:
    """Donors for `take_categories`: in each row of ``voters``, one that has each category's commonest level.

    Examples
    --------
    >>> vote_on_categories(Dataset.of([[0], [1], [2]], [0, 1, 1]), [[0, 1, 2]]).shape
    (1, 0)
    """
    voters = data._checked(voters, "voters", 2)
    donors = np.empty((len(voters), data.n_categories), np.int64)
    if donors.size:
        distinct, places = np.unique(voters, return_inverse=True)
        codes = as_dense(data.values(distinct)[:, data.n_numbers :]).astype(np.int64)
        for column, levels in enumerate(codes.T):
            winners = commonest_places(levels[places.reshape(voters.shape)])
            donors[:, column] = voters[np.arange(len(voters)), winners]
    return donors


def distances_from(data: Dataset, part: Part, rows: ArrayLike) -> Array:
    """The Euclidean distance from each row of ``part`` to each input row in its row of ``rows``.

    Examples
    --------
    >>> from resample_fast.extend import interpolate
    >>> data = Dataset.of([[0.0], [1.0], [5.0]], [0, 1, 1])
    >>> distances_from(data, interpolate(data, [1], [2], [0.25]), [[1, 2]])
    array([[1., 3.]])
    """
    rows, source, numbers = data._checked(rows, "rows", 2), data._source, data.n_numbers
    squares = np.empty(rows.shape)
    for batch in Plan([part]).batches(max(1, int(4 * _VALUES_AT_ONCE / max(4, source.row_bytes)))):
        parents, recipe = batch.recipe().compacted()
        made = source.subset(parents).after(Plan([Explicit(recipe)]), threads=1)
        new = made.take(made.everything).astype(np.float64)
        for column, others in enumerate(rows[batch.span].T):
            gaps = new - source.take(others)
            squared = np.square(gaps) if isinstance(gaps, np.ndarray) else gaps.power(2)
            differing = (squared[:, numbers:] > 0).sum(axis=1)
            squares[batch.span, column] = np.ravel(
                squared[:, :numbers].sum(axis=1) + source.metric.penalty * differing
            )
    return np.sqrt(squares)
