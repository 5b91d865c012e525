"""A plan says where each output row comes from. Samplers make plans; only writers touch the data."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from resample_fast._core.spill import empty_list, release_pages
from resample_fast._core.threads import slices
from resample_fast._core.types import Array
from resample_fast._plan.operations import Recipe
from resample_fast._plan.parts import Explicit, Part, Selection, copies_of
from resample_fast._plan.row_sets import RowSet, as_array, as_index
from resample_fast._plan.streams import CHUNK


class Batch(NamedTuple):
    """The output rows ``span``, which are ``part``'s rows at ``positions``."""

    span: slice
    part: Part
    positions: slice

    def recipe(self) -> Recipe:
        release_pages()
        return self.part.recipe(self.positions)


class Plan:
    """The output, as parts laid end to end."""

    def __init__(self, parts: Iterable[Part]) -> None:
        self.parts = [part for part in parts if part.count]
        self._starts = [0, *accumulate(part.count for part in self.parts)]

    @classmethod
    def keeping(cls, *row_sets: RowSet) -> "Plan":
        return cls(map(copies_of, row_sets))

    def __len__(self) -> int:
        return self._starts[-1]

    @property
    def is_synthetic(self) -> bool:
        return any(part.is_synthetic for part in self.parts)

    @property
    def widens(self) -> bool:
        return any(part.widens for part in self.parts)

    @property
    def uses_temporaries(self) -> bool:
        return any(part.uses_temporaries for part in self.parts)

    def starts_with_all(self, n_rows: int) -> bool:
        """Whether the first part is every input row, in order."""
        first = self.parts[0] if self.parts else None
        rows = first.whole.source if isinstance(first, Explicit) and not first.is_synthetic else None
        return isinstance(rows, range) and rows == range(n_rows)

    def batches(self, size: int = CHUNK) -> list[Batch]:
        return [
            Batch(slice(start + some.start, start + some.stop), part, some)
            for start, part in zip(self._starts, self.parts, strict=False)
            for some in slices(part.count, size)
        ]

    def _runs(self, rows: Array) -> Iterator[tuple[Part, Array]]:
        """Each run of these output rows that lies in one part: that part, and their positions in it."""
        owners = np.searchsorted(self._starts, rows, "right") - 1
        edges = [0, *(np.flatnonzero(np.diff(owners)) + 1), len(rows)] if len(rows) else []
        for start, stop in pairwise(edges):
            yield self.parts[owners[start]], rows[start:stop] - self._starts[owners[start]]

    def select(self, rows: Array) -> "Plan":
        """The plan of just these output rows, in this order."""
        return Plan(Selection(*run) for run in self._runs(rows))

    def then(self, selection: "Plan") -> "Plan":
        """This plan followed by one that only chooses among its output rows."""
        positions = empty_list(len(selection), np.int32 if len(self) < 2**31 else np.int64)
        parts, end = [], 0
        for batch in selection.batches(4 * CHUNK):
            for base, chosen in self._runs(as_array(batch.recipe().source)):
                start, end = end, end + len(chosen)
                positions[start:end] = chosen
                parts.append(Selection(base, positions[start:end]))
        return Plan(parts)

    def sources(self) -> Array:
        """Each output row's source row."""
        sources = np.empty(len(self), np.int64)
        for batch in self.batches():
            sources[batch.span] = as_array(batch.recipe().source)
        return sources

    def labels(self, values: Array) -> Array:
        """Each output row's entry of ``values``, which is the same throughout a class."""
        out = np.empty((len(self), *values.shape[1:]), values.dtype)
        for batch in self.batches():
            known = batch.part.label_row
            out[batch.span] = values[
                as_index(batch.recipe().source) if known is None else slice(known, known + 1)
            ]
        return out

    def forget(self) -> None:
        for part in self.parts:
            part.forget()
