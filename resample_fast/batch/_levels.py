"""The distinct values of a column that arrives in batches: its categories, or its classes."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from resample_fast._core.types import Array, DType
from resample_fast._data.containers.narwhals_column import NarwhalsColumn
from resample_fast._data.labels import Labels
from resample_fast.batch._files import FileError, Source
from resample_fast.batch._files.csv_labels import MOST_CLASSES
from resample_fast.batch._files.errors import quoted


def _decoded(values: pa.Array) -> pa.Array:
    """In a type that Arrow can hash."""
    values = values.cast(values.type.value_type) if pa.types.is_dictionary(values.type) else values
    return values.cast(pa.float32()) if values.type == pa.float16() else values


class Levels:
    """``seen`` holds each value once, a missing one too, in the order of first appearance."""

    def __init__(self, field: pa.Field) -> None:
        self._name, self.seen = field.name, _decoded(pa.array([], field.type))

    def add(self, values: pa.Array) -> Array:
        """Note these values, and return their places in ``seen``."""
        values = _decoded(values)
        places = pc.index_in(values, self.seen)
        if places.null_count:
            self.seen = pa.concat_arrays([self.seen, pc.unique(values.filter(places.is_null()))])
            places = pc.index_in(values, self.seen)
        return places.to_numpy()

    @cached_property
    def _ranks(self) -> Array:
        return NarwhalsColumn(self._name, self.seen).levels()[0]

    @property
    def code_dtype(self) -> DType:
        return self._ranks.dtype

    def codes(self, values: pa.Array) -> Array:
        """Once everything is added: the codes that these values have in the whole column."""
        return self._ranks[self.add(values)]


def require_present(source: Source, name: str, what: str, cells: pa.RecordBatch, start: int) -> pa.Array:
    """The values of a column in which none may be missing. ``start`` is the first of these rows."""
    if pa.types.is_nested(kind := source.schema.field(name).type):
        raise FileError(f"{source.path}: column {quoted(name)} holds {kind}, not one {what} for each row")
    values = _decoded(source.values(cells.select([name])).column(0))
    if (missing := values.is_null(nan_is_null=True)).true_count:
        place = pc.index(missing, True).as_py()
        cell = cells.column(name)[place].as_py()
        marker = f" ({quoted(cell)} means that)" if isinstance(cell, str) and cell.strip() else ""
        raise FileError(
            f"{source.locate(start + place)}: the {what} in column {quoted(name)} is missing{marker}: "
            f"remove the row, or give it a {what}"
        )
    return values


def read_file_labels(source: Source, batches: Iterable[pa.RecordBatch], is_listed: bool) -> Labels:
    """From batches of cells that hold the target. Listed as categorical, it may have fractions."""
    target = source.target
    assert target is not None
    levels, pieces, start = Levels(source.schema.field(target)), [], 0
    for cells in batches:
        values = require_present(source, target, "label", cells, start)
        pieces.append(levels.add(values).astype(np.min_scalar_type(len(levels.seen))))
        start += len(values)
        if len(levels.seen) > MOST_CLASSES:
            raise FileError(
                f"{source.path}: the target {quoted(target)} has over {MOST_CLASSES:,} different values, "
                "but resampling needs classes: choose another column, bin it, or use smogn"
            )
    codes, classes = NarwhalsColumn(target, levels.seen).levels()
    if not is_listed and (
        fractions := [c for c in classes.tolist() if isinstance(c, float) and not c.is_integer()]
    ):
        raise FileError(
            f"{source.path}: the target {quoted(target)} holds {fractions[0]}, but resampling needs classes: "
            "bin it, list it as categorical if these are codes, or use a method for regression, such as smogn"
        )
    return Labels(
        classes,
        np.concatenate([codes.astype(np.min_scalar_type(len(classes))).take(places) for places in pieces]),
    )
