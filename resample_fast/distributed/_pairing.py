"""Gives each row of X its own label, though Dask may have put the rows in another order than y's.

``from_pandas`` sorts a frame by its index, and a merge or a shuffle orders it anew each time. Dask has no
public way to ask about that, so this reads the steps behind a collection.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import dask
import dask.array as da

# Dask's expressions that move rows, by the name of a base class.
_SHUFFLES = {
    *("ShuffleBase", "BaseSetIndexSortValues", "Merge", "JoinRecursive"),
    *("GroupByBase", "DropDuplicates", "Sample"),
}
_WAY_OUT = (
    "Keep y as a column of the Dask frame and pass both as selections from it, or build the frame with "
    "from_pandas(..., sort=False). Before you turn its columns into arrays, persist() it."
)


class _Moves(NamedTuple):
    """The steps that may have moved a collection's rows, by Dask's names for them."""

    shuffles: frozenset[str] = frozenset()
    sorts: frozenset[str] = frozenset()  # by from_pandas, of a frame whose index was out of order
    hidden: frozenset[str] = frozenset()  # persisted frames in index order, which may have been sorted


def _moves(collection: Any) -> _Moves:
    if not hasattr(collection, "divisions"):
        return _Moves()
    shuffles, sorts, hidden = set(), set(), set()
    for step in collection.expr.walk():
        kinds = {kind.__name__ for kind in type(step).__mro__}
        if kinds & _SHUFFLES:
            shuffles.add(step._name)
        elif "FromPandas" in kinds and step.sort and not step.operand("frame").index.is_monotonic_increasing:
            sorts.add(step._name)
        elif "FromGraph" in kinds and step.known_divisions:
            hidden.add(step._name)
    return _Moves(frozenset(shuffles), frozenset(sorts), frozenset(hidden))


def _is_array_from_pandas(collection: Any) -> bool:
    is_array = isinstance(collection, da.Array)
    return is_array and any("frompandas" in dask.utils.key_split(key) for key in collection.dask)


class Pairing(NamedTuple):
    """How the labels are matched with the rows. It is found before X and y are persisted."""

    by_index: bool = False
    has_fixed_order: bool = True

    @classmethod
    def of(cls, X: Any, y: Any) -> "Pairing":
        ours, theirs, y_is_lazy = _moves(X), _moves(y), dask.is_dask_collection(y)
        y_is_held_series = hasattr(y, "iloc") and not y_is_lazy
        if y_is_held_series and not y.index.is_monotonic_increasing and _is_array_from_pandas(X):
            raise _cannot_tell()
        if ours == theirs:
            return cls()
        shuffled, is_sorted = ours.shuffles | theirs.shuffles, ours.sorts | theirs.sorts
        if hasattr(X, "divisions") and (y_is_held_series or hasattr(y, "divisions")):
            if ours.sorts and y_is_held_series and y.index.is_monotonic_increasing:
                raise _cannot_tell()  # y's index is not the one that X had: it may have been reset
            return cls(by_index=True, has_fixed_order=not shuffled)
        # One of the two has no index. That will do for an array made of the other's own frame.
        is_from_that_frame = _is_array_from_pandas(X) or _is_array_from_pandas(y)
        if y_is_lazy and not shuffled and (is_from_that_frame or not is_sorted):
            return cls()
        raise _cannot_tell()

    def in_order(self, y: Any, find_index: Callable[[], Any]) -> Any:
        """y, which is in memory by now, in the order of X's rows."""
        if not self.by_index:
            return y
        index = find_index()
        if self.has_fixed_order and index.equals(y.index):
            return y
        if not (index.is_unique and y.index.is_unique) or ((places := y.index.get_indexer(index)) < 0).any():
            raise _cannot_tell()
        return y.iloc[places]


def _cannot_tell() -> ValueError:
    return ValueError(
        "Dask may have sorted or shuffled the rows of X or y, and no shared index says which label belongs "
        f"to which row. {_WAY_OUT}"
    )
