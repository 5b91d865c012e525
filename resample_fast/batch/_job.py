"""The passes through a file, and the memory that each may use."""

from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from sklearn.utils import check_random_state
from tqdm.auto import tqdm

from .._containers.roles import ListedColumns
from .._containers.table_space import PIECE
from .._draws import CHUNK
from .._files import FileError, Source
from .._labels import Labels
from .._plan import Keep, Part, Plan
from .._rows import DenseRows, RowSource, UnreadRows
from .._threads import thread_count
from ..base import make_plan
from ._budget import Budget, fit_reader
from ._demands import Demands
from ._excerpt import Excerpt
from ._file_rows import FileRows
from ._levels import read_labels
from ._output import output_rows
from ._shuffle import Shuffler
from ._space import FileSpace
from ._summary import ColumnSummary

Emit = Callable[[pa.Table, Part], None]


class Job:
    """One sampler on one file, within a budget."""

    def __init__(
        self,
        source: Source,
        sampler: Any,
        listed: ListedColumns,
        budget: Budget,
        progress: bool,
    ) -> None:
        self._source, self._sampler, self._progress = source, sampler, progress
        transit = fit_reader(source, budget)
        self._budget = budget.without(transit, "Reading and writing this file")
        self._writing_bytes = max(0, transit - max(source.buffer_bytes, transit // 2))
        self._threads = thread_count(getattr(sampler, "n_jobs", None))
        numeric, categorical, passed = (
            {*map(source.find_column, names)} - {source.target} for names in listed
        )
        self._passed = passed | ({*source.index_columns} - numeric - {source.target})
        categorical |= {*source.categorical_columns} - numeric - self._passed - {source.target}
        if len(source.schema) < 2:
            raise FileError(f"{source.path} has no column but the target: there is nothing to resample")
        self._demands = Demands(sampler, len(source.schema) - len(self._passed) - 1)
        self._demands.check(self._budget, source.num_rows)
        # Whole pieces need no copy to be measured, and whole chunks of random numbers are drawn only once.
        source.batch_rows = min(source.batch_rows, PIECE)
        self.batch_rows = min(2 * source.batch_rows, CHUNK)
        self._space = None
        if self._demands.reads_features:
            listed = ListedColumns(sorted(numeric), sorted(categorical), sorted(self._passed))
            self._space = FileSpace(source, sampler, listed, self._threads)

    def describe(self, name: str) -> ColumnSummary:
        read_as = self._source.describe(name)
        if name == self._source.target:
            return ColumnSummary("target", read_as)
        if self._space is None:
            return ColumnSummary("passthrough" if name in self._passed else "copied", read_as)
        role, reason, _ = self._space.decisions[name]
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
        pa.default_memory_pool().release_unused()  # so that NumPy can have it

    def read_labels(self) -> Labels:
        """Also sets aside the memory that the sampler needs for these classes."""
        assert self._source.target is not None
        with closing(self._read("Reading labels", [self._source.target])) as batches:
            labels = read_labels(self._source, batches)
        self._budget = self._demands.reserve(self._budget, labels)
        return labels

    def shuffler(self, schema: pa.Schema, seed: Any) -> Shuffler:
        generator = np.random.default_rng(check_random_state(seed).randint(2**31, size=4))
        return Shuffler(schema, generator, self._budget.share(1 / 2))

    def run(self, labels: Labels, scale: bool, scheduler: str | None, emit: Emit, early: bool) -> Plan:
        """Emit every output row. With ``early``, some may be emitted before the plan is made."""
        source, grown = self._source, self._demands.grown_classes(labels)
        early = early and self._demands.starts_with_input
        # In memory, the parents are held as they were read, in one piece, and as numbers.
        with Excerpt(source.cell_schema, source.num_rows, self._budget.share(1 / 16)) as held:
            for code in grown:
                held.want(labels.rows(code))
            with closing(self._read("Reading")) as everything:
                batches = held.keeping(everything)
                batches = _copying(batches, emit) if early else batches
                if self._space is not None:
                    reread = partial(self._read, "Finding medians")
                    self._budget = self._space.measure(batches, scale, self._budget, reread)
                elif grown or early:
                    for _ in batches:
                        pass
            plan = self._plan(labels, held, scheduler)
            rest = Plan(plan.parts[1:]) if early else plan
            memory = self._budget.share(1 / 8)
            read = partial(self._read, None)
            rows = output_rows(rest.batches(self.batch_rows), source, read, self._space, held, memory)
            with self.bar("Writing", len(rest)) as advance, closing(rows):
                for cells, part in rows:
                    emit(cells, part)
                    advance(len(cells))
        return plan

    def _plan(self, labels: Labels, held: Excerpt, scheduler: str | None) -> Plan:
        if self._space is None:
            unread = UnreadRows(len(labels), 0)
            unread.block_rows = CHUNK  # so that the plan does not hold its random numbers
            return make_plan(self._sampler, unread, labels)
        # Nothing is written during a search, which frees the writer's part of the transit.
        block_rows = max(
            1, (self._budget.share(1 / 2) + self._writing_bytes) // self._demands.block_row_bytes
        )
        read, memory = partial(self._read, "Reading features"), self._budget.share(3 / 8)
        with ExitStack() as stack:
            rows: RowSource = stack.enter_context(
                FileRows(self._space, read, len(labels), held, memory, block_rows, self._threads)
            )
            if not self._demands.out_of_core:
                rows = DenseRows(rows.take(rows.everything), rows.metric)
            if scheduler is not None:
                from ..distributed import on_cluster

                rows = stack.enter_context(on_cluster(rows, scheduler))
            return make_plan(self._sampler, rows, labels)


def _copying(batches: Iterator[pa.RecordBatch], emit: Emit) -> Iterator[pa.RecordBatch]:
    """Writing the input's rows while they are measured spares a pass, and keeps two cores busy."""
    start = 0
    for cells in batches:
        emit(pa.table(cells), Keep(range(start, start + len(cells))))
        start += len(cells)
        yield cells
