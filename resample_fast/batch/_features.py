"""Measures a file's columns a batch at a time, to get the feature space that `TableSampler` would."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from resample_fast._core.threads import run_tasks, slices
from resample_fast._core.types import Array, ColumnList
from resample_fast._data.checks import checked_numbers
from resample_fast._data.columns import Column
from resample_fast._data.containers import read
from resample_fast._data.feature_space import ColumnStatistics, FeatureSpace
from resample_fast._data.packed_dates import as_dates
from resample_fast._data.roles import ListedColumns, Role, assign_roles, places_of
from resample_fast._data.row_sources import ColumnRows
from resample_fast._data.statistics import PIECE, Spread, median, present
from resample_fast.batch._budget import Budget
from resample_fast.batch._files import Source
from resample_fast.batch._files.errors import quoted
from resample_fast.batch._head import Head
from resample_fast.batch._levels import Levels

# A level's hash table entry and its Python object, while the levels are being sorted.
_BYTES_PER_LEVEL = 200
_COLUMNS_AT_ONCE = 32  # each is copied to be measured


class FileFeatures:
    """A file's feature columns. They get their roles at once, and their ``space`` from `measure`.

    Attributes
    ----------
    names : list of str
        The file's columns with the target last. The space counts places in this list.
    numbers, categories : list of str
        The columns that make up the space.
    """

    space: FeatureSpace

    def __init__(
        self,
        source: Source,
        samplers_categories: ColumnList,
        listed: ListedColumns,
        budget: Budget,
        threads: int,
    ) -> None:
        assert source.target is not None
        self._source, self._threads = source, threads
        features = [name for name in source.schema.names if name != source.target]
        self.names = [*features, source.target]
        head = Head(source, features, set(listed.passthrough), budget.share(1 / 4))
        decisions = assign_roles(
            head, features, source.num_rows, listed, samplers_categories, source.code_columns
        )
        self.decisions = dict(zip(features, decisions, strict=True))
        self.numbers = [features[place] for place in places_of(decisions, Role.NUMBER)]
        self.categories = [features[place] for place in places_of(decisions, Role.CATEGORY)]
        self._levels = {name: Levels(source.schema.field(name)) for name in self.categories}
        first = source.values(source.take([0], self.numbers))
        self._dtypes = {name: column.numbers.values.dtype for name, column in self._read(first)}

    def _read(self, values: pa.Table | pa.RecordBatch) -> list[tuple[str, Column]]:
        named = zip(values.schema.names, read(values).columns(), strict=True)
        return [(name, as_dates(column, self.decisions[name].date_unit)) for name, column in named]

    def measure(
        self,
        batches: Iterable[pa.RecordBatch],
        scale: bool,
        budget: Budget,
        reread: Callable[[list[str]], Iterable[pa.RecordBatch]],
    ) -> Budget:
        """Build the space, and return what is left of ``budget`` beside the categories' levels."""
        spreads, left = {name: Spread() for name in self.numbers}, budget
        column_bytes = 8 * min(PIECE, self._source.num_rows)
        budget.require(column_bytes, "Measuring a column")
        # Each pass takes as many columns as fit.
        at_once = max(1, budget.share(1 / 2) // column_bytes)
        first, *later = [self.numbers[some] for some in slices(len(self.numbers), at_once)] or [[]]

        def noting_levels() -> Iterator[pa.RecordBatch]:
            nonlocal left
            for cells in batches:
                categories = self._source.values(cells.select(self.categories))
                for name, levels in self._levels.items():
                    levels.add(categories[name])
                left = self._beside_levels(budget)
                yield cells

        faults = self._add_spreads(spreads, first, noting_levels())
        for names in later:
            faults |= self._add_spreads(spreads, names, reread(names))
        if faults:
            raise ValueError(" ".join(faults[name] for name in self.numbers if name in faults))
        incomplete = {name: one.count for name, one in spreads.items() if one.count < self._source.num_rows}
        fills = dict(self._medians(incomplete, left, reread))
        found = {
            **{
                name: ColumnStatistics(self._dtypes[name], one.deviation, fills.get(name))
                for name, one in spreads.items()
            },
            **{name: ColumnStatistics(levels.code_dtype) for name, levels in self._levels.items()},
        }
        statistics = {place: found[name] for place, name in enumerate(self.names) if name in found}
        self.space = FeatureSpace.from_statistics(list(self.decisions.values()), statistics, scale)
        return left

    def _add_spreads(
        self, spreads: dict[str, Spread], names: list[str], batches: Iterable[pa.RecordBatch]
    ) -> dict[str, str]:
        """Returns what is wrong with each column that cannot be measured."""
        faults: dict[str, str] = {}

        def add(named: tuple[str, Column]) -> None:
            try:
                spreads[named[0]].add(present(checked_numbers(named[1], allow_missing=True)))
            except ValueError as error:
                faults.setdefault(named[0], str(error))

        for piece in _pieces(self._source.values(cells.select(names)) for cells in batches):
            for some in slices(len(names), _COLUMNS_AT_ONCE):
                run_tasks(add, self._read(piece.select(names[some])), self._threads)
            del piece  # free it before the next is read
        return faults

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

    def _medians(
        self, counts: dict[str, int], budget: Budget, reread: Callable[[list[str]], Iterable[pa.RecordBatch]]
    ) -> Iterator[tuple[str, float]]:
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
                for name, column in self._read(values):
                    found = present(column.numbers)
                    kept[name][ends[name] : ends[name] + len(found)] = found
                    ends[name] += len(found)
            for name in ends:
                yield name, median(kept.pop(name))

    def is_number(self, name: str) -> bool:
        return name in self._dtypes

    def columns(self, cells: pa.Table | pa.RecordBatch) -> list[Column]:
        """By place in ``names``: the numbers as typed values, and the rest as the cells that they are."""
        values = self._source.values(cells.select(self.numbers))
        mixed = {name: (values if name in self._dtypes else cells).column(name) for name in self.names}
        return read(pa.table(mixed)).columns()

    @property
    def unscaled_dtype(self) -> np.dtype:
        """The narrowest type that holds `unscaled` rows exactly."""
        narrow = replace(self.space, scales=None, fills={}).dtype
        return np.dtype(narrow if narrow == np.float32 or not self.space.fills else np.float64)

    def unscaled(self, cells: pa.RecordBatch) -> Array:
        """These rows in the space, but with their numbers not yet divided by ``space.scales``."""
        categories = self._source.values(cells.select(self.categories))
        codes = [self._levels[name].codes(categories.column(name)) for name in self.categories]
        rows = ColumnRows(self.columns(cells), codes, replace(self.space, scales=None), self._threads)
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
