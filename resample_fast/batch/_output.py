"""Turns a plan into batches of cells."""

from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from functools import cached_property

import numpy as np
import pyarrow as pa

from resample_fast._core.types import Array
from resample_fast._data.columns import Column, NativeColumn
from resample_fast._data.containers.narwhals_column import as_arrow
from resample_fast._data.table_writer import write_columns
from resample_fast._plan.operations import Recipe
from resample_fast._plan.parts import Explicit, Part, copies_of
from resample_fast._plan.plan import Batch, Plan
from resample_fast._plan.row_sets import as_array
from resample_fast.batch._features import FileFeatures
from resample_fast.batch._files import Source, sizes
from resample_fast.batch._row_cache import RowCache
from resample_fast.provenance import Provenance

PROVENANCE = (
    pa.field("resample_source", pa.int64()),
    pa.field("resample_neighbor", pa.int64()),
    pa.field("resample_step", pa.float64()),
    pa.field("resample_is_synthetic", pa.bool_()),
)
# Rows in file order get a pass of their own if they are at least this share of the file.
_WORTH_A_PASS = 1 / 16

Read = Callable[[], Generator[pa.RecordBatch, None, None]]


def with_provenance(cells: pa.Table, part: Part, in_input: Callable[[Array], Array]) -> pa.Table:
    """``in_input`` gives the numbers in the input of the rows that were resampled."""
    made = Provenance(Plan([part]), part.count)
    neighbors = np.where(made.neighbor < 0, -1, in_input(made.neighbor))
    for field, values in zip(
        PROVENANCE, (in_input(made.source), neighbors, made.step, made.is_synthetic), strict=True
    ):
        cells = cells.append_column(field, pa.array(values))
    return cells


class _Builder:
    """Builds rows whose parents are in a cache."""

    def __init__(self, parents: RowCache, source: Source, features: FileFeatures | None) -> None:
        self._parents, self._source, self._features = parents, source, features

    @cached_property
    def _table(self) -> pa.Table:
        return self._parents.store.between(0, self._parents.store.num_rows).combine_chunks()

    @cached_property
    def _columns(self) -> list[Column]:
        assert self._features is not None
        return self._features.columns(self._table)

    def build(self, part: Explicit) -> Iterator[tuple[pa.Table, Part]] | None:
        """The rows, in batches of bounded size. None if a parent is not in the cache."""
        try:
            recipe = part.whole.renumbered(self._parents.places)
        except KeyError:
            return None
        runs = sizes.runs_within(self._parents.most_bytes(recipe.source), sizes.BATCH_BYTES)
        return (
            (self._rows(recipe.at(some), part.is_synthetic), Explicit(part.recipe(some), part.is_synthetic))
            for some in runs
        )

    def _rows(self, recipe: Recipe, is_synthetic: bool) -> pa.Table:
        store = self._parents.store
        if not is_synthetic or (self._features is None and not recipe.on_numbers):  # Only y is new.
            return (store if store.spilled_bytes else self._table).take(recipe.source)
        assert self._features is not None
        if store.spilled_bytes:
            parents, recipe = recipe.compacted()
            columns = self._features.columns(store.take(parents))
        else:
            columns = self._columns
        # One thread, since the writer keeps another busy and sets the pace.
        built = write_columns(
            columns, self._features.space, Plan([Explicit(recipe, is_synthetic=True)]), threads=1
        )
        return pa.table(list(map(self._cells, self._features.names, built)), self._features.names)

    def _cells(self, name: str, built: NativeColumn) -> pa.ChunkedArray:
        assert self._features is not None
        if not self._features.is_number(name):
            return as_arrow(built, self._source.cell_schema.field(name).type)
        values = as_arrow(built, self._source.schema.field(name).type)
        return pa.chunked_array([self._source.cells(name, chunk) for chunk in values.chunks])


def _ascending_ends(batch: Batch) -> tuple[int, int] | None:
    """The first and last row of a batch that only copies rows in file order."""
    if batch.part.is_synthetic or batch.part.label_row is not None:
        return None
    rows = batch.recipe().source
    return (rows[0], rows[-1]) if isinstance(rows, range) or (rows[:-1] < rows[1:]).all() else None


def _runs(batches: list[Batch], n_rows: int) -> list[tuple[list[Batch], bool]]:
    """Consecutive batches, and whether each run of them is best copied in one pass through the file."""
    runs: list[tuple[list[Batch], bool]] = []
    before = None
    for batch in batches:
        ends = _ascending_ends(batch)
        if ends is None or before is None or ends[0] <= before[1]:
            runs.append(([], ends is not None))
        runs[-1][0].append(batch)
        before = ends
    return [
        (run, ascends and run[-1].span.stop - run[0].span.start >= _WORTH_A_PASS * n_rows)
        for run, ascends in runs
    ]


def _in_one_pass(run: list[Batch], read: Read) -> Iterator[tuple[pa.Table, Part]]:
    with closing(read()) as batches:
        start = stop = 0
        for batch in run:
            rows = as_array(batch.recipe().source)
            while len(rows):
                while rows[0] >= stop:
                    cells = pa.table(next(batches))
                    start, stop = stop, stop + len(cells)
                here, rows = np.split(rows, [np.searchsorted(rows, stop)])
                yield cells if len(here) == len(cells) else cells.take(here - start), copies_of(here)


def output_rows(
    batches: list[Batch],
    source: Source,
    read: Read,
    features: FileFeatures | None,
    held: RowCache,
    memory_bytes: int,
) -> Generator[tuple[pa.Table, Part], None, None]:
    """The cells of these batches in order, a few at a time, with the part that says how they were made."""
    runs, builder = _runs(batches, source.num_rows), _Builder(held, source, features)
    with ExitStack() as stack:
        for place, (run, in_one_pass) in enumerate(runs):
            if in_one_pass:
                yield from _in_one_pass(run, read)
                continue
            for batch in run:
                part = Explicit(batch.recipe(), batch.part.is_synthetic)
                if (built := builder.build(part)) is None:
                    # One more pass fetches the parents of everything that is still to come.
                    parents = stack.enter_context(RowCache(source.cell_schema, source.num_rows, memory_bytes))
                    for later in (b for others, streamed in runs[place:] if not streamed for b in others):
                        for rows in later.recipe().parents():
                            parents.want(rows)
                    for _ in parents.keeping(read()):
                        pass
                    builder = _Builder(parents, source, features)
                    built = builder.build(part)
                assert built is not None
                yield from built
