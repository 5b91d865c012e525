"""Chooses the rows that are set aside for testing, before anything is resampled."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from resample_fast._core.spill import empty_list, release_pages, walk
from resample_fast._core.types import Array
from resample_fast._data.labels import Labels
from resample_fast.batch._budget import Budget
from resample_fast.batch._files import FileError, Source
from resample_fast.batch._files.errors import quoted
from resample_fast.batch._levels import Levels, require_present

_BYTES_PER_GROUP = 100  # its entries in a hash table and in a few arrays


class Holdout(NamedTuple):
    """The share of the rows to hold out. By default each class gives that share, drawn at random."""

    fraction: float
    group: str | None = None
    time: str | None = None

    def choose(self, source: Source, labels: Labels, generator: np.random.Generator, budget: Budget) -> Array:
        """A mask of the rows that are held out. Neither side is empty."""
        if self.time is not None:
            held = _latest(source, source.find_column(self.time), self.fraction, budget)
        elif self.group is not None:
            held = _whole_groups(
                source, source.find_column(self.group), labels, self.fraction, generator, budget
            )
        else:
            held = _stratified(labels, self.fraction, generator)
        if held.all() or not held.any():
            column = self.time or self.group
            cause = f"every row has the same {quoted(column)}" if column else "every class has one row"
            raise FileError(f"{source.path} cannot be split for a holdout: {cause}")
        return held


def _stratified(labels: Labels, fraction: float, generator: np.random.Generator) -> Array:
    """A class of two rows or more is on both sides."""
    left, held = labels.counts.copy(), np.empty(len(labels), bool)
    wanted = np.minimum(np.rint(fraction * left).astype(np.int64).clip(min=1), left - 1)
    for some in walk(len(labels)):
        codes = labels.codes[some]
        here = np.bincount(codes, minlength=len(left))
        taken = generator.hypergeometric(wanted, left - wanted, here)
        order = generator.permutation(len(codes))
        order = order[np.argsort(codes[order], kind="stable")]
        held[some][order] = np.arange(len(codes)) < np.repeat(np.cumsum(here) - here + taken, here)
        left, wanted = left - here, wanted - taken
    return held


def present_values(source: Source, name: str, what: str) -> Iterator[tuple[slice, pa.Array]]:
    start = 0
    for cells in source.batches([name]):
        yield slice(start, start + len(cells)), require_present(source, name, what, cells, start)
        start += len(cells)


def _whole_groups(
    source: Source, name: str, labels: Labels, fraction: float, generator: np.random.Generator, budget: Budget
) -> Array:
    """A group's kind is its rarest class. Each kind gives its share, so rare classes are on both sides."""
    levels, groups = Levels(source.schema.field(name)), empty_list(len(labels), np.int32)
    for some, values in present_values(source, name, "group"):
        groups[some] = levels.add(values)
        size = 2 * levels.seen.nbytes + _BYTES_PER_GROUP * len(levels.seen)
        budget.require(size, f"Listing the groups of column {quoted(name)} so far")
        release_pages()
    rarity = np.argsort(np.argsort(labels.counts, kind="stable"))
    sizes, kinds = np.zeros(len(levels.seen), np.int64), np.full(len(levels.seen), len(rarity))
    for some in walk(len(labels)):
        sizes += np.bincount(groups[some], minlength=len(sizes))
        np.minimum.at(kinds, groups[some], rarity[labels.codes[some]])
    order, is_held = generator.permutation(len(sizes)), np.zeros(len(sizes), bool)
    order = order[np.argsort(kinds[order], kind="stable")]
    by_kind: Iterable[Array] = np.split(order, np.flatnonzero(np.diff(kinds[order])) + 1)
    # A kind's only group stays for training, unless that would leave nothing to hold out.
    for members in [some for some in by_kind if len(some) > 1] or [order]:
        ends = np.cumsum(sizes[members])
        if len(members) > 1:
            is_held[members[: 1 + np.abs(ends[:-1] - fraction * ends[-1]).argmin()]] = True
    return np.concatenate([is_held[groups[some]] for some in walk(len(labels))])


def time_pieces(source: Source, name: str) -> Iterator[tuple[slice, Array]]:
    """A column of times as numbers, a batch at a time."""
    kind = source.schema.field(name).type
    is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    if not (is_number or pa.types.is_temporal(kind)):
        raise FileError(
            f"{source.path}: column {quoted(name)} holds {source.describe(name)}, which is no time: "
            "choose a column of dates, timestamps or numbers"
        )
    for some, values in present_values(source, name, "time"):
        if pa.types.is_temporal(kind):
            values = values.view(pa.int32() if kind.bit_width == 32 else pa.int64())
        yield some, (values.cast(pa.float64()) if pa.types.is_decimal(kind) else values).to_numpy()


def _latest(source: Source, name: str, fraction: float, budget: Budget) -> Array:
    """Rows with the same time stay together, on the side that brings the share nearer."""
    budget.require(10 * source.num_rows, f"Finding the latest rows by column {quoted(name)}")
    times = np.empty(0)
    for some, values in time_pieces(source, name):
        times = times if some.start else np.empty(source.num_rows, values.dtype)
        times[some] = values
    place = min(len(times) - 1, round((1 - fraction) * len(times)))
    times.partition(place)
    edge, wanted = times[place], fraction * len(times)
    after, from_edge = np.count_nonzero(times > edge), np.count_nonzero(times >= edge)
    takes_edge = after == 0 or (from_edge < len(times) and from_edge - wanted <= wanted - after)
    del times
    return np.concatenate(
        [values >= edge if takes_edge else values > edge for _, values in time_pieces(source, name)]
    )
