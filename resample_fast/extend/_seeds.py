"""Choosing the seeds: the rows from which new rows start."""

import numpy as np
from numpy.typing import ArrayLike

from resample_fast._core.types import Array
from resample_fast.extend._dataset import Dataset, Group
from resample_fast.kernels.values import DANGER, NOISE, SAFE
from resample_fast.neighbors._votes import label_kinds, other_class_shares

_KIND_NAMES = np.array([name for _, name in sorted({SAFE: "safe", DANGER: "danger", NOISE: "noise"}.items())])


def draw_seeds(data: Dataset, rows: ArrayLike, count: int, weights: ArrayLike | None = None) -> Array:
    """Draw ``count`` of the rows with replacement, in proportion to any ``weights``.

    Examples
    --------
    >>> draw_seeds(Dataset.of([[0], [1], [2]], [0, 1, 1]), [1, 2], 3, weights=[0, 5])
    array([2, 2, 2])
    """
    rows = data._checked(rows)
    chances = None if weights is None else _shares(weights, len(rows))
    seeds: Array = data.generator.choice(rows, count, p=chances)
    return seeds


def share_out(count: int, weights: ArrayLike) -> Array:
    """Divide ``count`` into whole quotas in proportion to ``weights``, by the largest remainder method.

    Examples
    --------
    >>> share_out(10, [1, 1, 1])
    array([4, 3, 3])
    """
    shares = _shares(weights, np.size(weights)) * count
    quotas: Array = np.floor(shares).astype(np.int64)
    quotas[np.argsort(quotas - shares, kind="stable")[: count - quotas.sum()]] += 1
    return quotas


def _shares(weights: ArrayLike, size: int) -> Array:
    values = np.asarray(weights, float)
    if values.shape != (size,) or not ((values >= 0).all() and 0 < values.sum() < np.inf):
        raise ValueError(f"weights must be {size} finite numbers, none negative and not all zero.")
    # Shares that add up to 1 already keep their last bits, which can decide a tie.
    return values if abs(values.sum() - 1) < 1e-12 else values / float(values.sum())


def other_class_share(data: Dataset, group: Group, neighbors: ArrayLike) -> Array:
    """For each row of ``neighbors``, the share that is not of this class. ADASYN weighs seeds by it.

    Examples
    --------
    >>> data = Dataset.of([[0], [1], [2], [3]], [0, 0, 0, 1])
    >>> other_class_share(data, data.group(0), data.neighbors([0, 2], k=2).rows)
    array([0. , 0.5])
    """
    codes = data.codes[data._checked(neighbors, "neighbors", 2)]
    return other_class_shares(codes, group.code)


def border_kinds(data: Dataset, group: Group, neighbors: ArrayLike) -> Array:
    """For each row of ``neighbors``: "noise" if none is of this class, "danger" if at most half, or "safe".

    Examples
    --------
    >>> data = Dataset.of([[0], [1], [2], [3]], [0, 0, 0, 1])
    >>> border_kinds(data, data.group(0), data.neighbors([0, 2], k=2).rows).tolist()
    ['safe', 'danger']
    """
    codes = data.codes[data._checked(neighbors, "neighbors", 2)]
    return _KIND_NAMES[label_kinds(codes, group.code)]
