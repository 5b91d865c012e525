"""Lets several samplers that are given the same rows share their searches."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from weakref import WeakKeyDictionary

import joblib
import numpy as np

from resample_fast._core.types import Array
from resample_fast._data.row_sources import RowSource
from resample_fast._plan.row_sets import RowSet, as_array

# Arrays with a row for each query, and a column for each neighbour.
Answer = tuple[Array, ...]


class _Answers:
    def __init__(self) -> None:
        self._digests: WeakKeyDictionary[RowSource, str] = WeakKeyDictionary()
        self._known: dict[Hashable, list[tuple[Array, Answer]]] = {}

    def to(self, source: RowSource, question: Hashable) -> list[tuple[Array, Answer]]:
        """The queries that were asked so far, each time with their answer."""
        if source not in self._digests:
            self._digests[source] = joblib.hash((source.take(source.everything), source.metric), "sha1")
        return self._known.setdefault((self._digests[source], question), [])


_answers: ContextVar[_Answers | None] = ContextVar("answers", default=None)


@contextmanager
def sharing_searches() -> Iterator[None]:
    token = _answers.set(_Answers())
    try:
        yield
    finally:
        _answers.reset(token)


def shared(
    source: RowSource, question: Callable[[], Hashable], queries: RowSet, k: int, search: Callable[[], Answer]
) -> Answer:
    """What ``search`` finds, or the same cut from an earlier answer for these queries or more.

    Lists are ordered by distance and then by row, so a shorter one is the start of a longer one.
    """
    answers = _answers.get()
    if answers is None or not source.in_memory or not len(queries):
        return search()
    earlier, wanted = answers.to(source, question()), as_array(queries)
    for asked, answer in earlier:
        places = np.searchsorted(asked, wanted).clip(max=len(asked) - 1)
        if answer[0].shape[1] >= k and np.array_equal(asked[places], wanted):
            return tuple(table[places, :k] for table in answer)
    answer, order = search(), np.argsort(wanted, kind="stable")
    earlier.append((wanted[order], tuple(table[order] for table in answer)))
    return answer
