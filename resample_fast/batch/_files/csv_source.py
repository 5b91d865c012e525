"""CSV files as a table of text cells with a typed view. They are parsed once, and the cells are kept."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial

import pyarrow as pa
import pyarrow.compute as pc

from resample_fast.batch._files import sizes
from resample_fast.batch._files.cell_formats import NumberFormat, TextFormat
from resample_fast.batch._files.csv_columns import ColumnScan, ColumnUse, UnreadableCellError
from resample_fast.batch._files.csv_labels import label_column
from resample_fast.batch._files.csv_layout import CsvLayout, detect_layout
from resample_fast.batch._files.csv_rows import CsvRows
from resample_fast.batch._files.csv_text import BadRow, CsvOptions
from resample_fast.batch._files.errors import FileError, quoted
from resample_fast.batch._files.locations import Location
from resample_fast.batch._files.names import find_column
from resample_fast.batch._files.parts import Parts
from resample_fast.batch._files.row_store import RowStore
from resample_fast.batch._files.source import Rows, Source

TOTALS_CAPTION = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE)
_MOST_LOCATED = 10
# A block is one row of the store, with its columns end to end, so that finding one does not decode the rest.
_BLOCK = pa.schema({"cells": pa.list_(pa.string()), "lines": pa.list_(pa.int64())})


class CsvSource(Source):
    def __init__(
        self,
        parts: Parts,
        target: str | None,
        categorical: Sequence[str],
        passthrough: Sequence[str],
        ordered: Sequence[str],
        options: CsvOptions,
        only_copied: bool,
        has_numeric_target: bool,
    ) -> None:
        self.path, self._parts, self._spellings = parts.path, parts, dict[str, str]()
        layout = next(filter(None, (detect_layout(file, target, options) for file in parts.files)), None)
        if layout is None:
            raise FileError(f"{self.path} is empty")
        self.layout, self._partitions = layout, parts.partition_columns()
        self._places = {
            name: place for place, name in enumerate(dict.fromkeys([*layout.names, *self._partitions]))
        }
        self.cell_schema = pa.schema((name, pa.string()) for name in self._places)
        # pandas and R write their row index first, under an empty name.
        self.index_columns = layout.names[:1] if layout.header and not layout.header[0] else []
        self.target = None if target is None else self.find_column(target)

        uses: dict[str, ColumnUse] = dict.fromkeys(self._places, "copied" if only_copied else "feature")
        uses.update(dict.fromkeys(map(self.find_column, categorical), "categorical"))
        uses.update(dict.fromkeys([*self.index_columns, *map(self.find_column, passthrough)], "passthrough"))
        uses.update(dict.fromkeys(map(self.find_column, ordered), "feature"))
        is_target_listed = uses.get(self.target or "") == "categorical"
        if self.target is not None:
            uses[self.target] = "feature" if has_numeric_target else "target"
        try:
            self._read(uses, target, options)
        except BadRow as error:
            if options.quoting is not None or not error.has_backslash_quote:
                raise
            self._read(uses, target, replace(options, quoting="backslash"))  # as Spark writes
        self._check_totals(uses[layout.names[0]])
        self._conclude()
        if self.target is not None and not has_numeric_target:
            self._read_labels(self.target, is_target_listed)
        self.schema = pa.schema((name, column.cell_format.type) for name, column in self.columns.items())
        self.code_columns = {
            name: column.code_mark for name, column in self.columns.items() if column.code_mark
        }

    def _read(self, uses: dict[str, ColumnUse], target: str | None, options: CsvOptions) -> None:
        self._store = self._resources.enter_context(RowStore(_BLOCK, sizes.BATCH_BYTES))
        self._scans = {
            name: ColumnScan(use, options, partial(self._cells_of, name)) for name, use in uses.items()
        }
        self._bounds, self._part_starts, self.decoded_bytes, headers = [0], [], 0, 0
        first = self.layout = replace(
            self.layout, dialect=replace(self.layout.dialect, quoting=options.quoting or "double")
        )
        alike = replace(
            options, separator=first.dialect.separator, header=options.header if first.header else False
        )
        for part, file in enumerate(self._parts.files):
            self._part_starts.append(self.num_rows)
            if (layout := self._layout_of(file, target, alike) if part else first) is None:
                continue
            for columns, lines in (rows := CsvRows(file, layout, options)):
                keys = {
                    name: pa.repeat(values.cast(pa.string()).fill_null("")[part], len(lines))
                    for name, values in self._partitions.items()
                }
                named = keys | dict(zip(layout.names, columns, strict=True))
                for name, scan in self._scans.items():
                    scan.add(named[name])
                cells = pa.concat_arrays([named[name] for name in self._places])
                block = [
                    pa.ListArray.from_arrays([0, len(values)], values) for values in (cells, pa.array(lines))
                ]
                self._store.append(pa.record_batch(block, _BLOCK))
                self._bounds.append(self.num_rows + len(lines))
                self.decoded_bytes += cells.nbytes
            headers += rows.repeated_headers
        if not self.num_rows:
            raise FileError(f"{self.path} has a header but no rows")
        self.notes = [
            *[f"{len(self._parts.files)} parts"] * (len(self._parts.files) > 1),
            f"cells are separated by {first.dialect.separator!r}",
            *["quotes are escaped with a backslash"] * (options.quoting == "backslash"),
            *[f"the table starts at line {first.title_lines + 1}"] * bool(first.title_lines),
            *[self._no_header_note] * (first.header is None),
            *[f"repeats of the header were skipped: {headers:,}"] * bool(headers),
        ]

    def _layout_of(self, file: Location, target: str | None, options: CsvOptions) -> CsvLayout | None:
        """A later part may order the columns in its own way, or have no header, as after ``split``."""
        layout, names = detect_layout(file, target, options), self.layout.names
        if layout is not None and layout.header is None:
            return replace(layout, names=names)
        if layout is not None and (unshared := sorted(set(layout.names) ^ set(names))):
            raise FileError(
                f"only one of {self._parts.files[0]} and {file} has the columns {quoted(unshared)}"
            )
        return layout

    def _check_totals(self, use: ColumnUse) -> None:
        first = self.layout.names[0]
        caption = self.take([self.num_rows - 1], [first])[first][0].as_py().strip()
        if use == "categorical" or not TOTALS_CAPTION.fullmatch(caption):
            return
        equal = (
            pc.equal(pc.utf8_trim_whitespace(cells), caption).true_count for cells in self._cells_of(first)
        )
        if use == "target" and sum(equal) > 1:
            return  # other rows have this label too, so it is a class and no caption
        way_out = "" if use == "target" else f", or list {quoted(first)} as categorical"
        raise FileError(
            f"{self.locate(self.num_rows - 1)}: {quoted(caption)} starts a row of totals: remove it{way_out}"
        )

    def _conclude(self) -> None:
        file_marks = {mark for scan in self._scans.values() if (mark := scan.decimal_mark)}
        self.columns, faults = {}, {}
        for name, scan in self._scans.items():
            try:
                self.columns[name] = scan.conclude(file_marks, self.layout.dialect.separator)
            except UnreadableCellError as error:
                faults[name] = error.args
        if faults:
            told = [
                f"{self.locate(row)}: {quoted(text)} in column {quoted(name)} {complaint}"
                for name, (row, text, complaint) in list(faults.items())[:_MOST_LOCATED]
            ]
            others = list(faults)[_MOST_LOCATED:]
            raise FileError(". ".join(told + [f"Such cells are also in the columns {others}"] * bool(others)))

    def _read_labels(self, target: str, is_listed: bool) -> None:
        column, spellings = label_column(self.columns[target], self._cells_of(target), is_listed)
        self.columns[target] = column
        self._spellings = {rare: column.indent + usual for rare, usual in spellings.items()}
        self.notes += [
            f"the label {quoted(rare)} is taken as {quoted(usual)}" for rare, usual in spellings.items()
        ]

    @property
    def _no_header_note(self) -> str:
        return f"no header, so the columns are named {self.layout.names[0]} to {self.layout.names[-1]}"

    def find_column(self, name: str) -> str:
        try:
            return find_column(name, list(self._places), self.path)
        except FileError:
            if self.layout.header is not None:
                raise
            raise FileError(
                f"{self.path} has no column {name!r}: it seems to have {self._no_header_note}; "
                "use those names, or set header to true"
            ) from None

    def values(self, cells: Rows) -> Rows:
        names = cells.schema.names
        return type(cells).from_arrays(
            [self.columns[name].parse(cells.column(name)) for name in names], names
        )

    def cells(self, column: str, values: pa.Array) -> pa.Array:
        return self.columns[column].format(values)

    @cached_property
    def _kept_as_text(self) -> set[str]:
        """The columns whose typed values would say less than their cells: NA, 007, +4915, or 19 digits."""

        def loses(name: str) -> bool:
            found = self.columns[name].cell_format
            if isinstance(found, NumberFormat):
                return name in self.code_columns or not (
                    found.whole or self._scans[name].fits_in_floats(found)
                )
            return isinstance(found, TextFormat) and name != self.target

        return set(filter(loses, self.columns))

    @property
    def stored_schema(self) -> pa.Schema:
        return pa.schema(f.with_type(pa.string()) if f.name in self._kept_as_text else f for f in self.schema)

    def stored(self, cells: pa.Table) -> pa.Table:
        def stored(name: str) -> pa.ChunkedArray:
            column, own = self.columns[name], cells.column(name)
            if name not in self._kept_as_text:
                return column.parse(own)
            if not isinstance(column.cell_format, TextFormat):
                return TextFormat().parse(own)
            own = pc.utf8_ltrim(own, " ") if column.indent else own
            return pc.if_else(pc.equal(own, ""), None, own)

        return pa.table({name: stored(name) for name in cells.column_names})

    def describe(self, column: str) -> str:
        return f"{self.columns[column].cell_format}{self.columns[column].missing}"

    def locate(self, row: int) -> str:
        block, part = (bisect_right(starts, row) - 1 for starts in (self._bounds, self._part_starts))
        line = self._store.block(block)["lines"].values[row - self._bounds[block]]
        return f"{self._parts.files[part]}, line {line}"

    def _cells_of(self, name: str) -> Iterator[pa.Array]:
        return (batch.column(0) for batch in self.batches([name]))

    def _read_segment(self, segment: int, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        cells = self._store.block(segment)["cells"].values
        count = len(cells) // len(self._places)
        columns = {name: cells.slice(self._places[name] * count, count) for name in schema.names}
        if self._spellings and self.target in columns:
            labels, rare, usual = columns[self.target], list(self._spellings), list(self._spellings.values())
            places = pc.index_in(pc.utf8_trim_whitespace(labels), pa.array(rare))
            columns[self.target] = pc.coalesce(pa.array(usual).take(places), labels)
        yield pa.RecordBatch.from_arrays(list(columns.values()), schema=schema)
