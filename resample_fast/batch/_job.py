"""The passes through a file, and the memory that each may use."""

import warnings
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial

import numpy as np
import pyarrow as pa
from tqdm.auto import tqdm

from resample_fast._core.threads import thread_count
from resample_fast._core.types import Array, ColumnList, Estimator
from resample_fast._data.labels import find_rows
from resample_fast._data.roles import ListedColumns
from resample_fast._data.row_sources import DenseRows, RowSource, UnreadRows
from resample_fast._data.targets import Target
from resample_fast._plan.parts import Part, copies_of
from resample_fast._plan.plan import Plan
from resample_fast._plan.streams import CHUNK
from resample_fast.base._inspect import can_plan, make_plan, needs_of, target_kind_of
from resample_fast.batch._budget import Budget, fit_reader
from resample_fast.batch._features import FileFeatures
from resample_fast.batch._file_rows import FileRows
from resample_fast.batch._files import FileError, Source
from resample_fast.batch._files.errors import quoted
from resample_fast.batch._files.subset import Subset
from resample_fast.batch._files.writer import Write
from resample_fast.batch._holdout import Holdout
from resample_fast.batch._levels import read_file_labels
from resample_fast.batch._memory_model import MemoryModel
from resample_fast.batch._output import output_rows
from resample_fast.batch._row_cache import RowCache
from resample_fast.batch._shuffle import Shuffler
from resample_fast.batch._summary import ColumnSummary
from resample_fast.batch._targets import Counts, FileLabelSets, FileNumbers, FileTarget
from resample_fast.exceptions import ResamplingWarning

Emit = Callable[[pa.Table, Part], None]


def reads_features(sampler: Estimator) -> bool:
    return not can_plan(sampler) or sampler.needs.reads_features


class FileJob:
    """One sampler on one file, within a budget."""

    def __init__(
        self,
        source: Source,
        sampler: Estimator,
        targets: list[str],
        listed: ListedColumns,
        budget: Budget,
        progress: bool,
    ) -> None:
        self._source, self._sampler, self._progress = source, sampler, progress
        transit = fit_reader(source, budget)
        self._budget = budget.without(transit, "Reading and writing this file")
        self._writing_bytes = max(0, transit - max(source.buffer_bytes, transit // 2))
        self._threads = thread_count(getattr(sampler, "n_jobs", None))
        self._targets = [source.find_column(name) for name in targets]
        if len(set(self._targets)) < len(targets):
            raise ValueError(f"target names a column twice: {quoted(self._targets)}")
        numeric, categorical, passed = (
            {source.find_column(str(name)) for name in names} - {*self._targets} for names in listed
        )
        self._is_target_listed = source.target in {
            source.find_column(str(name)) for name in listed.categorical
        }
        # A new row's further labels are copied like any passthrough column, and then written over.
        self._passed = (passed | {*self._targets} | ({*source.index_columns} - numeric)) - {source.target}
        categorical |= {*source.categorical_columns} - numeric - self._passed - {source.target}
        if len(source.schema) == len(self._targets):
            raise FileError(f"{source.path} has no column but the target: there is nothing to resample")
        self._listed = ListedColumns(sorted(numeric), sorted(categorical), sorted(self._passed))
        self._model = MemoryModel(sampler, len(source.schema) - len(self._passed) - 1)
        self._model.check(self._budget, source.num_rows)
        self._features: FileFeatures | None = None

    def _own_categories(self) -> ColumnList:
        """The sampler's own list of categories, with each name as the file spells it."""
        listed = needs_of(self._sampler).categories
        if isinstance(listed, str):
            return listed
        return [self._source.find_column(key) if isinstance(key, str) else key for key in listed]

    def describe(self, name: str) -> ColumnSummary:
        read_as = self._source.describe(name)
        if name in self._targets:
            return ColumnSummary("target", read_as)
        if self._features is None:
            return ColumnSummary("passthrough" if name in self._passed else "copied", read_as)
        role, reason, _ = self._features.decisions[name]
        return ColumnSummary(role.value, f"{read_as} ({reason})" if reason else read_as)

    @contextmanager
    def bar(self, title: str | None, total: int) -> Generator[Callable[[int], object], None, None]:
        shown = self._progress and title is not None
        with tqdm(
            desc=title, total=total, unit="row", unit_scale=True, leave=False, disable=not shown
        ) as bar:
            yield bar.update

    def _read(
        self, title: str | None, columns: list[str] | None = None
    ) -> Generator[pa.RecordBatch, None, None]:
        """One pass through the file."""
        with self.bar(title, self._source.num_rows) as advance:
            for cells in self._source.batches(columns):
                yield cells
                advance(len(cells))
        pa.default_memory_pool().release_unused()  # return Arrow's free memory, so that NumPy can use it

    def _target(self) -> FileTarget:
        source, names, kind = self._source, self._targets, target_kind_of(self._sampler)
        if kind == "numbers":
            return FileNumbers(source, names[0], self._sampler, self._budget)
        with closing(self._read("Reading labels", names)) as batches:
            if kind == "multilabel":
                return FileLabelSets(source, names, batches, self._sampler, self._budget)
            return FileTarget(read_file_labels(source, batches, self._is_target_listed))

    def hold_out(self, holdout: Holdout, generator: np.random.Generator, write: Write) -> Counts:
        """Write some rows away, and count them. The job then knows only the others."""
        whole, target = self._source, self._target()
        held = holdout.choose(whole, target.strata, generator, self._budget)
        size = len(held) / 8 + 4 * np.count_nonzero(held)
        self._budget = self._budget.without(size, "Keeping track of the holdout")
        counts, in_all = target.counts(Plan.keeping(find_rows(held, np.asarray))), target.input_counts()
        in_training = {label: count - counts.by_label[label] for label, count in in_all.by_label.items()}
        for side, own in (("held-out", counts.by_label), ("training", in_training)):
            if absent := [label for label, count in own.items() if in_all.by_label[label] and not count]:
                message = f"The {side} rows have none of the classes {quoted(absent)}."
                warnings.warn(message, ResamplingWarning, stacklevel=3)
        self._source = Subset(whole, held)
        for cells in self._read("Holding out"):
            write(cells)
        self._source = Subset(whole, ~held)
        return counts

    def in_input(self, rows: Array) -> Array:
        """The numbers that the job's rows have in the input."""
        return self._source.in_whole(rows) if isinstance(self._source, Subset) else rows

    def prepare(self) -> FileTarget:
        """Give the columns their roles, read the labels, and set aside the memory that the sampler needs."""
        if reads_features(self._sampler):
            self._features = FileFeatures(
                self._source, self._own_categories(), self._listed, self._budget, self._threads
            )
        target = self._target()
        self._budget = self._budget.without(target.held_bytes, "Holding the target")
        self._budget = self._model.reserve(self._budget, target.labels)
        return target

    def shuffler(self, schema: pa.Schema, generator: np.random.Generator) -> Shuffler:
        return Shuffler(schema, generator, self._budget.share(1 / 2))

    def run(self, target: Target, scale: bool, scheduler: str | None, emit: Emit, early: bool) -> Plan:
        """Emit every output row. With ``early``, some may be emitted before the plan is made."""
        source, labels = self._source, target.labels
        grown = self._model.grown_classes(labels)
        early = early and can_plan(self._sampler) and self._sampler._starts_with_input()
        # In memory, the parents are held as they were read, in one piece, and as numbers.
        with RowCache(source.cell_schema, source.num_rows, self._budget.share(1 / 16)) as held:
            for code in grown:
                held.want(labels.rows(code))
            with closing(self._read("Reading")) as everything:
                batches = held.keeping(everything)
                batches = _copying(batches, emit) if early else batches
                if self._features is not None:
                    reread = partial(self._read, "Measuring columns")
                    self._budget = self._features.measure(batches, scale, self._budget, reread)
                elif grown or early:
                    for _ in batches:
                        pass
            plan = self._plan(target, held, scheduler)
            rest = Plan(plan.parts[1:]) if early else plan
            memory = self._budget.share(1 / 8)
            read = partial(self._read, None)
            rows = output_rows(rest.batches(), source, read, self._features, held, memory)
            with self.bar("Writing", len(rest)) as advance, closing(rows):
                for cells, part in rows:
                    emit(cells, part)
                    advance(len(cells))
        return plan

    def _plan(self, target: Target, held: RowCache, scheduler: str | None) -> Plan:
        if self._features is None:
            # In blocks, so that the plan does not hold its random numbers.
            return make_plan(self._sampler, UnreadRows(len(target.labels), 0, CHUNK), target)
        # Nothing is written during a search, so the memory that was set aside for writing is free.
        block_rows = max(1, (self._budget.share(1 / 2) + self._writing_bytes) // self._model.block_row_bytes)
        read, memory = partial(self._read, "Reading features"), self._budget.share(3 / 8)
        with ExitStack() as stack:
            rows: RowSource = stack.enter_context(
                FileRows(self._features, read, len(target.labels), held, memory, block_rows, self._threads)
            )
            if not self._model.out_of_core:
                rows = DenseRows(rows.take(rows.everything), rows.metric)
            if scheduler is not None:
                from resample_fast.distributed._shipped import on_cluster

                rows = stack.enter_context(on_cluster(rows, scheduler))
            return make_plan(self._sampler, rows, target)


def _copying(batches: Iterator[pa.RecordBatch], emit: Emit) -> Iterator[pa.RecordBatch]:
    """Writing the input's rows while they are measured spares a pass, and keeps two cores busy."""
    start = 0
    for cells in batches:
        emit(pa.table(cells), copies_of(range(start, start + len(cells))))
        start += len(cells)
        yield cells
