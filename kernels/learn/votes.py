"""What the labels of a row's neighbours say: danger, noise or safe, ADASYN's weights, and votes."""

from resample_fast.kernels.jit import inline, kernel
from resample_fast.kernels.search.lists import finish, offer
from resample_fast.kernels.values import DANGER, NOISE, SAFE, Array, NeighborLists


@inline
def _count(labels: Array, row: int, label: int) -> int:
    count = 0
    for rank in range(labels.shape[1]):
        count += labels[row, rank] == label
    return count


@inline
def _commonest(labels: Array, row: int) -> int:
    """The place of the commonest label in a row; of the lowest, on a tie."""
    best, most = 0, _count(labels, row, labels[row, 0])
    for rank in range(1, labels.shape[1]):
        if 2 * most > labels.shape[1]:
            break
        count = _count(labels, row, labels[row, rank])
        if count > most or (count == most and labels[row, rank] < labels[row, best]):
            best, most = rank, count
    return best


@kernel
def label_kinds(neighbor_labels: Array, label: int, kinds: Array) -> None:
    """Noise if every neighbour is of another class, danger if at least half are, and otherwise safe."""
    size = neighbor_labels.shape[1]
    for row in range(len(kinds)):
        others = size - _count(neighbor_labels, row, label)
        kinds[row] = NOISE if others == size else DANGER if 2 * others >= size else SAFE


@kernel
def other_class_shares(neighbor_labels: Array, label: int, shares: Array) -> None:
    """ADASYN's weights before they are normalised."""
    size = neighbor_labels.shape[1]
    for row in range(len(shares)):
        shares[row] = (size - _count(neighbor_labels, row, label)) / size


@kernel
def commonest_places(labels: Array, places: Array) -> None:
    for row in range(len(places)):
        places[row] = _commonest(labels, row)


@kernel
def condense(
    rows: Array, between: Array, lists: NeighborLists, codes: Array, label: int, votes: Array, kept: Array
) -> None:
    """Hart's rule over ``rows`` in order: keep each that its list outvotes, and offer it to those after.

    ``lists`` hold their nearest among the rows kept earlier, and ``between`` their mutual distances.
    """
    for i in range(len(rows)):
        finish(lists, i)
        for rank in range(votes.shape[1]):
            votes[0, rank] = codes[lists.rows[i, rank]]
        kept[i] = votes[0, _commonest(votes, 0)] != label
        if kept[i]:
            for later in range(i + 1, len(rows)):
                offer(lists, later, between[i, later], rows[i])


@kernel
def first_drawn(shuffled: Array, owners: Array, winners: Array) -> None:
    """For each owner, the first of its entries in ``shuffled``."""
    for at in range(len(shuffled) - 1, -1, -1):
        winners[owners[shuffled[at]]] = shuffled[at]
