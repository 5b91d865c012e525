"""What the labels of a row's neighbours say, by a kernel or by NumPy. Each row of ``labels`` is one vote."""

import numpy as np

from resample_fast._core.compiling import kernel_pays, numpy_seconds
from resample_fast._core.types import Array
from resample_fast._index.base import absorb, part_of
from resample_fast.kernels.values import DANGER, NOISE, SAFE, NeighborLists


def _kernel_pays(passes: int) -> bool:
    return kernel_pays("learn.votes", numpy_seconds(passes))


def other_class_shares(labels: Array, own: int) -> Array:
    if not _kernel_pays(3 * labels.size):
        return np.count_nonzero(labels != own, axis=1) / labels.shape[1]
    from resample_fast.kernels.learn import votes

    shares = np.empty(len(labels))
    votes.other_class_shares(labels, own, shares)
    return shares


def label_kinds(labels: Array, own: int) -> Array:
    """`SAFE`, `DANGER` or `NOISE` for each row."""
    if not _kernel_pays(3 * labels.size):
        shares = other_class_shares(labels, own)
        return np.select([shares == 1, shares >= 0.5], [NOISE, DANGER], SAFE)
    from resample_fast.kernels.learn import votes

    kinds = np.empty(len(labels), np.uint8)
    votes.label_kinds(labels, own, kinds)
    return kinds


def commonest_places(labels: Array) -> Array:
    """The first place of each row's commonest label; of the lowest, on a tie."""
    if not _kernel_pays(4 * labels.size * labels.shape[1]):
        counts = sum((labels == rank[:, None] for rank in labels.T), np.zeros(labels.shape, np.int64))
        return (counts * (int(labels.max(initial=0)) + 1) - labels.astype(np.int64)).argmax(axis=1)
    from resample_fast.kernels.learn import votes

    places = np.empty(len(labels), np.int64)
    votes.commonest_places(labels, places)
    return places


def commonest(labels: Array) -> Array:
    return labels[np.arange(len(labels)), commonest_places(labels)]


def first_drawn(shuffled: Array, owners: Array, count: int) -> Array:
    """For each of ``count`` owners, the first of its entries in ``shuffled``."""
    winners = np.empty(count, np.int64)
    if not _kernel_pays(10 * len(shuffled)):
        winners[:] = len(shuffled)
        np.minimum.at(winners, owners[shuffled], np.arange(len(shuffled)))
        return shuffled[winners]
    from resample_fast.kernels.learn import votes

    votes.first_drawn(shuffled, owners, winners)
    return winners


def condense(rows: Array, between: Array, lists: NeighborLists, codes: Array, own: int) -> Array:
    """Hart's rule over ``rows`` in order: keep each that its list outvotes, and offer it to those after.

    ``lists`` hold their nearest among the rows kept earlier, and ``between`` their distances to later ones.
    """
    kept = np.zeros(len(rows), bool)
    if _kernel_pays(100 * between.size):
        from resample_fast.kernels.learn import votes

        votes.condense(
            rows, between, lists, codes, own, np.empty((1, lists.rows.shape[1]), codes.dtype), kept
        )
        return kept
    start = 0
    while len(outvoted := np.flatnonzero(commonest(codes[lists.rows[start:]]) != own)):
        place = start + outvoted[0]
        kept[place], start = True, place + 1
        offered = between[place, start:, None]
        absorb(
            part_of(lists, slice(start, None)), NeighborLists(offered, np.full(offered.shape, rows[place]))
        )
    return kept
