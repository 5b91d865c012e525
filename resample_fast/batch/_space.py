"""The space that `TableSampler` builds from a whole table, built from a file a batch at a time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from .._containers import read
from .._containers.columns import Column
from .._containers.layout import ColumnRows, checked_numbers
from .._containers.roles import HEAD_ROWS, ListedColumns, assign_roles
from .._containers.table_space import PIECE, Spread, median, present, set_scales, unmeasured_layout
from .._files import Source
from .._files.errors import quoted
from .._threads import run_tasks
from ..kernels.jit import Array
from ._budget import Budget
from ._levels import Levels

# A level's hash table entry and its Python object, while the levels are being sorted.
_BYTES_PER_LEVEL = 200


class FileSpace:
    """Columns get their roles at once. Rows can be placed in the space after `measure`.

    Attributes
    ----------
    names : list of str
        The file's columns with the target last. ``layout`` counts places in this list.
    numbers, categories : list of str
        The columns that make up the space.
    """

    def __init__(self, source: Source, sampler: Any, listed: ListedColumns, threads: int) -> None:
        assert source.target is not None
        self._source, self._threads = source, threads
        features = [name for name in source.schema.names if name != source.target]
        self.names = [*features, source.target]
        head = source.values(source.take(np.arange(min(HEAD_ROWS, source.num_rows)), features))
        columns = read(head).columns()
        decisions = assign_roles(
            columns, features, source.num_rows, listed, sampler, source.zero_padded_columns
        )
        self.decisions = dict(zip(features, decisions, strict=True))
        self.layout = unmeasured_layout(columns, decisions)
        numbers, categories = self.layout.numbers, self.layout.categories
        self.numbers = [features[place] for place in numbers]
        self.categories = [features[place] for place in categories]
        self._levels = {name: Levels(source.schema.field(name)) for name in self.categories}
        self._dtypes = {
            column.name: column.numbers.values.dtype for column in self._read(head.select(self.numbers))
        }

    def _read(self, values: pa.Table | pa.RecordBatch) -> list[Column]:
        return [self.layout.read(column, self.names.index(column.name)) for column in read(values).columns()]

    def measure(
        self,
        batches: Iterable[pa.RecordBatch],
        scale: bool,
        budget: Budget,
        reread: Callable[[list[str]], Iterable[pa.RecordBatch]],
    ) -> Budget:
        """Find the scales, fills and levels; return what is left of ``budget`` beside the levels."""
        spreads, left = {name: Spread() for name in self.numbers}, budget
        row_bytes = sum(dtype.itemsize for dtype in self._dtypes.values())
        budget.require(min(PIECE, self._source.num_rows) * row_bytes, f"Measuring {len(spreads):,} columns")

        def spread(column: Column) -> None:
            spreads[column.name].add(present(checked_numbers(column, allow_missing=True)))

        used = self.numbers + self.categories
        for piece in _pieces(self._source.values(cells.select(used)) for cells in batches):
            run_tasks(spread, self._read(piece.select(self.numbers)), self._threads)
            for name, levels in self._levels.items():
                levels.add(piece[name])
            left = self._beside_levels(budget)
            del piece  # before the next is read
        set_scales(self.layout, [one.deviation for one in spreads.values()], scale)
        self.layout.codes = [levels.codes(levels.seen[:1]) for levels in self._levels.values()]
        gappy = {
            name: spread.count for name, spread in spreads.items() if spread.count < self._source.num_rows
        }
        self._find_fills(gappy, left, reread)
        return left

    def _beside_levels(self, budget: Budget) -> Budget:
        sizes = {
            name: 2 * levels.seen.nbytes + _BYTES_PER_LEVEL * len(levels.seen)
            for name, levels in self._levels.items()
        }
        if not sizes:
            return budget
        largest = quoted(max(sizes, key=sizes.__getitem__))
        task = f"Listing the categories of column {largest} so far"
        return budget.without(sum(sizes.values()), task, f", or list {largest} in passthrough")

    def _find_fills(
        self, counts: dict[str, int], budget: Budget, reread: Callable[[list[str]], Iterable[pa.RecordBatch]]
    ) -> None:
        """An exact median needs a column's every value, so each pass takes as many columns as fit."""
        if not counts:
            return
        largest = max(count * self._dtypes[name].itemsize for name, count in counts.items())
        budget.require(largest, "The median of a column with missing values")
        names, at_once = list(counts), max(1, budget.share(1 / 2) // max(1, largest))
        for start in range(0, len(names), at_once):
            kept = {
                name: np.empty(counts[name], self._dtypes[name]) for name in names[start : start + at_once]
            }
            ends = dict.fromkeys(kept, 0)
            for values in map(self._source.values, reread(list(kept))):
                for column in self._read(values):
                    name, found = column.name, present(column.numbers)
                    kept[name][ends[name] : ends[name] + len(found)] = found
                    ends[name] += len(found)
            for name in ends:
                self.layout.fills[self.names.index(name)] = median(kept.pop(name))

    def columns(self, cells: pa.Table | pa.RecordBatch) -> list[Column]:
        """By place in ``names``: the numbers as typed values, and the rest as the cells that they are."""
        values = self._source.values(cells.select(self.numbers))
        mixed = {name: (values if name in self._dtypes else cells).column(name) for name in self.names}
        return read(pa.table(mixed)).columns()

    @property
    def unscaled_dtype(self) -> np.dtype:
        """The narrowest type that holds `unscaled` rows exactly."""
        narrow = replace(self.layout, scales=None, fills={}).space_dtype
        return np.dtype(narrow if narrow == np.float32 or not self.layout.fills else np.float64)

    def unscaled(self, cells: pa.RecordBatch) -> Array:
        """These rows in the space, but with their numbers not yet divided by ``layout.scales``."""
        categories = self._source.values(cells.select(self.categories))
        codes = [self._levels[name].codes(categories.column(name)) for name in self.categories]
        rows = ColumnRows(self.columns(cells), replace(self.layout, scales=None, codes=codes), self._threads)
        return rows.take(rows.everything).astype(self.unscaled_dtype, copy=False)


def _pieces(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """The same rows, `PIECE` at a time."""
    waiting: list[pa.RecordBatch] = []
    count = 0
    for batch in batches:
        while count + len(batch) >= PIECE:
            yield pa.Table.from_batches([*waiting, batch[: PIECE - count]])
            waiting, count, batch = [], 0, batch[PIECE - count :]
        if len(batch):
            waiting.append(batch)
            count += len(batch)
    if waiting:
        yield pa.Table.from_batches(waiting)
