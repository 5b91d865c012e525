"""Each query's best k rows so far, ordered by (distance, row number).

Between kernels a list is sorted, best first, so searches of separate blocks merge by simply running
one after another on the same lists.
"""

from typing import NamedTuple

from .jit import Array, inline

# Longer lists are kept as heaps, rooted at their last place, while a kernel works on them.
_LONGEST_SORTED = 48


class Shortlists(NamedTuple):
    distances: Array
    rows: Array


@inline
def precedes(distance: float, row: int, other_distance: float, other_row: int) -> bool:
    return (distance < other_distance) | ((distance == other_distance) & (row < other_row))


@inline
def _sift(lists: Shortlists, query: int, size: int, distance: float, row: int) -> None:
    """Put an entry in place of the root of the heap in the last ``size`` places."""
    distances, rows = lists
    root = distances.shape[1] - 1
    at, lowest = root, root - size + 1
    while 2 * at - root > lowest:
        child = 2 * at - root - 1
        other = max(child - 1, lowest)
        if precedes(distances[query, child], rows[query, child], distances[query, other], rows[query, other]):
            child = other
        if not precedes(distance, row, distances[query, child], rows[query, child]):
            break
        distances[query, at], rows[query, at] = distances[query, child], rows[query, child]
        at = child
    distances[query, at], rows[query, at] = distance, row


@inline
def offer(lists: Shortlists, query: int, distance: float, row: int) -> bool:
    """Admit a row if it beats the list's last, and say whether it did."""
    distances, rows = lists
    at = distances.shape[1] - 1
    if not precedes(distance, row, distances[query, at], rows[query, at]):
        return False
    if at >= _LONGEST_SORTED:
        _sift(lists, query, at + 1, distance, row)
        return True
    while at > 0 and precedes(distance, row, distances[query, at - 1], rows[query, at - 1]):
        distances[query, at], rows[query, at] = distances[query, at - 1], rows[query, at - 1]
        at -= 1
    distances[query, at], rows[query, at] = distance, row
    return True


@inline
def finish(lists: Shortlists, query: int) -> None:
    """Sort a list after its last `offer`."""
    distances, rows = lists
    root = distances.shape[1] - 1
    if root < _LONGEST_SORTED:
        return
    for leaf in range(root):
        distance, row = distances[query, leaf], rows[query, leaf]
        distances[query, leaf], rows[query, leaf] = distances[query, root], rows[query, root]
        _sift(lists, query, root - leaf, distance, row)
    for left in range((root + 1) // 2):
        right = root - left
        distances[query, left], distances[query, right] = distances[query, right], distances[query, left]
        rows[query, left], rows[query, right] = rows[query, right], rows[query, left]
