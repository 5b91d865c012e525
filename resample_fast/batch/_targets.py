"""A file's target: classes, numbers or several labels. It is held in memory for the whole job."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from resample_fast._core.types import Array, Estimator, Label
from resample_fast._data.labels import Labels
from resample_fast._data.targets import MultilabelTarget, NumericTarget, Target
from resample_fast._plan.parts import Part
from resample_fast._plan.plan import Batch, Plan
from resample_fast._plan.row_sets import as_index
from resample_fast.batch._budget import Budget
from resample_fast.batch._files import FileError, Source
from resample_fast.batch._files.errors import quoted
from resample_fast.batch._holdout import present_values
from resample_fast.batch._levels import Levels, require_present

_BYTES_WHILE_READING_A_NUMBER = 100
# Samplers count each label of a row among its neighbours, in a few sparse matrices.
_BYTES_PER_LABEL_OF_A_ROW = 160
# As keys, 0 and 1 also stand for the bools, floats and decimals that equal them.
_IS_SET = dict.fromkeys([0, "0", "false", "no"], False) | dict.fromkeys([1, "1", "true", "yes"], True)


class Counts(NamedTuple):
    rows: int
    by_label: dict[Label, int]


class FileTarget(Target):
    """One class for each row, and the base of the other kinds."""

    held_bytes = 0  # beyond the byte for each row's group

    @property
    def strata(self) -> Labels:
        """The groups that each give their share of a holdout."""
        return self.labels

    def written(self, cells: pa.Table, part: Part) -> pa.Table:
        """The cells with their own y. They come with their source's."""
        return cells

    def input_counts(self) -> Counts:
        return self._named(len(self.labels), self.labels.counts)

    def counts(self, plan: Plan) -> Counts:
        """Of a plan's rows. They go by the batch, as they may not fit in memory."""
        nothing = np.zeros(len(self._names), np.int64)
        return self._named(len(plan), sum(map(self._counts_in, plan.batches()), nothing))

    def _named(self, rows: int, counts: Array) -> Counts:
        return Counts(rows, dict(zip(self._names, counts.tolist(), strict=True)))

    @property
    def _names(self) -> list[Label]:
        return self.labels.classes.tolist()

    def _counts_in(self, batch: Batch) -> Array:
        codes, row, classes = self.labels.codes, batch.part.label_row, len(self.labels.classes)
        if row is None:
            return np.bincount(codes[as_index(batch.recipe().source)], minlength=classes)
        return np.bincount(codes[[row]], minlength=classes) * (batch.span.stop - batch.span.start)


class FileNumbers(NumericTarget, FileTarget):
    """Its groups are named by their range of values, as the summary shows them."""

    def __init__(self, source: Source, name: str, sampler: Estimator, budget: Budget) -> None:
        budget.require(_BYTES_WHILE_READING_A_NUMBER * source.num_rows, "Reading a numeric target")
        self._source, self._name, self.held_bytes = source, name, 8 * source.num_rows
        values = pa.concat_arrays([some for _, some in present_values(source, name, "value")])
        super().__init__(values, sampler._grouping())
        groups = (self.values()[self.labels.codes == code] for code in range(len(self.labels.classes)))
        ranges = [f"{own.min():g} to {own.max():g}" for own in groups]
        self.labels = Labels(np.array(ranges), self.labels.codes)

    def written(self, cells: pa.Table, part: Part) -> pa.Table:
        if not part.is_synthetic:
            return cells
        return _replaced(cells, {self._name: self._source.cells(self._name, self.write(Plan([part])))})


class FileLabelSets(MultilabelTarget, FileTarget):
    """A column of 0 and 1 for each label. ``batches`` are the cells of those columns."""

    def __init__(
        self,
        source: Source,
        names: Sequence[str],
        batches: Iterable[pa.RecordBatch],
        sampler: Estimator,
        budget: Budget,
    ) -> None:
        self._columns, pieces, start = {name: _LabelColumn(source, name) for name in names}, [], 0
        for cells in batches:
            is_set = np.column_stack([column.read(cells, start) for column in self._columns.values()])
            pieces.append(sparse.csr_matrix(is_set))
            start += len(cells)
            self.held_bytes += _BYTES_PER_LABEL_OF_A_ROW * pieces[-1].nnz + 8 * len(cells)
            budget.require(self.held_bytes, f"Holding the labels of the first {start:,} rows")
        super().__init__(sparse.vstack(pieces, "csr"), sampler._grouping())

    @cached_property
    def strata(self) -> Labels:
        """Each row's rarest label, so that every label is on both sides if it can be."""
        by_label, rarest = self.label_sets.tocsc(), np.full(len(self.labels), len(self._columns))
        for label in np.argsort(-np.diff(by_label.indptr), kind="stable"):
            rarest[by_label.indices[by_label.indptr[label] : by_label.indptr[label + 1]]] = label
        return Labels(np.array([*self._columns, "no label"]), rarest)

    def written(self, cells: pa.Table, part: Part) -> pa.Table:
        if not part.is_synthetic:
            return cells
        by_label = self.label_sets_of(part.recipe(slice(0, part.count))).T.toarray()
        columns = zip(self._columns.items(), by_label, strict=True)
        return _replaced(cells, {name: column.cells(is_set) for (name, column), is_set in columns})

    def input_counts(self) -> Counts:
        return self._named(len(self.labels), self.label_sets.getnnz(axis=0))

    @property
    def _names(self) -> list[Label]:
        return list(self._columns)

    def _counts_in(self, batch: Batch) -> Array:
        return self.label_sets_of(batch.recipe()).getnnz(axis=0)


class _LabelColumn:
    """Reads one label, and writes it as the file does: 1 or True, say."""

    def __init__(self, source: Source, name: str) -> None:
        self._source, self._name, self._levels = source, name, Levels(source.schema.field(name))
        self._examples: dict[bool, pa.Array] = {}

    def read(self, cells: pa.RecordBatch, start: int) -> Array:
        values = require_present(self._source, self._name, "label", cells, start)
        places = self._levels.add(values)
        levels = self._levels.seen.to_pylist()
        meanings = [_IS_SET.get(level.lower() if isinstance(level, str) else level) for level in levels]
        if None in meanings:
            row = int(np.argmax(places == meanings.index(None)))
            raise FileError(
                f"{self._source.locate(start + row)}: the label column {quoted(self._name)} holds "
                f"{quoted(values[row].as_py())}, but may hold only 0 and 1, true and false, or yes and no"
            )
        is_set = np.array(meanings, bool)[places]
        for meaning in set(map(bool, meanings)) - self._examples.keys():
            self._examples[meaning] = cells.column(self._name).take([np.argmax(is_set == meaning)])
        return is_set

    def cells(self, is_set: Array) -> pa.Array:
        meanings, places = np.unique(is_set, return_inverse=True)
        return pa.concat_arrays([self._cell(meaning) for meaning in meanings.tolist()]).take(places)

    def _cell(self, meaning: bool) -> pa.Array:
        if meaning in self._examples:
            return self._examples[meaning]
        return pa.array([int(meaning)]).cast(self._source.cell_schema.field(self._name).type)


def _replaced(cells: pa.Table, columns: dict[str, pa.Array]) -> pa.Table:
    return pa.table([columns.get(name, cells[name]) for name in cells.column_names], schema=cells.schema)
