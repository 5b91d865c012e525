"""A CSV or TSV file as a table of text cells with a typed view."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from resample_fast.batch._files.cell_formats import NumberFormat, stripped
from resample_fast.batch._files.csv_cells import MalformedRows, check_against_python, check_rows, read_cells
from resample_fast.batch._files.csv_columns import ColumnScan, ColumnUse, CsvColumn, UnreadableCellError
from resample_fast.batch._files.csv_layout import CsvOptions, detect_layout
from resample_fast.batch._files.errors import FileError, quoted
from resample_fast.batch._files.names import find_column
from resample_fast.batch._files.source import Rows, Source, rows_per_batch

TOTALS_CAPTION = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE)


class CsvSource(Source):
    def __init__(
        self,
        path: Path,
        target: str | None,
        categorical: Sequence[str],
        passthrough: Sequence[str],
        options: CsvOptions,
    ) -> None:
        self.path = path
        self.layout = layout = detect_layout(path, target, options)
        self.cell_schema = pa.schema((name, pa.string()) for name in layout.names)
        self.batch_rows = rows_per_batch(layout.row_bytes)
        # pandas and R write their row index first, under an empty name.
        self.index_columns = layout.names[:1] if layout.header and not layout.header[0] else []
        self.target = None if target is None else self.find_column(target)

        roles: dict[str, ColumnUse] = dict.fromkeys(layout.names, "feature")
        roles.update(dict.fromkeys(map(self.find_column, categorical), "categorical"))
        roles.update(dict.fromkeys([*self.index_columns, *map(self.find_column, passthrough)], "passthrough"))
        if self.target is not None:
            roles[self.target] = "target"

        self._lenient = False
        try:
            scans = self._scan(roles, options)
        except MalformedRows:
            check_rows(layout)
            self._lenient = True
            scans = self._scan(roles, options)
        self.columns = self._conclude(scans)
        self.schema = pa.schema((name, column.cell_format.type) for name, column in self.columns.items())
        self.zero_padded_columns = [
            name
            for name, column in self.columns.items()
            if isinstance(column.cell_format, NumberFormat) and column.cell_format.width
        ]

        self.notes = [f"cells are separated by {layout.file.separator!r}"]
        if layout.title_rows:
            self.notes.append(f"the table starts at line {layout.lines_above + 1}")
        if layout.header is None:
            self.notes.append(self._no_header_note)

    @property
    def _no_header_note(self) -> str:
        return f"no header, so the columns are named {self.layout.names[0]} to {self.layout.names[-1]}"

    def find_column(self, name: str) -> str:
        try:
            return find_column(name, self.layout.names, self.path)
        except FileError:
            if self.layout.header is not None:
                raise
            raise FileError(
                f"{self.path} has no column {name!r}: it seems to have {self._no_header_note}; "
                "use those names, or set header to true"
            ) from None

    def values(self, cells: Rows) -> Rows:
        parsed = [self.columns[name].cell_format.parse(cells.column(name)) for name in cells.schema.names]
        return type(cells).from_arrays(parsed, cells.schema.names)

    def cells(self, column: str, values: pa.Array) -> pa.Array:
        return self.columns[column].format(values)

    def describe(self, column: str) -> str:
        return str(self.columns[column])

    def locate(self, row: int) -> str:
        return f"{self.path}, line {next(islice(self.layout.data_records(), row, None)).line}"

    def _read_segment(self, segment: int, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        for batch in read_cells(self.layout, self.batch_rows, lenient=self._lenient):
            yield batch.select(schema.names)

    def _scan(self, roles: dict[str, ColumnUse], options: CsvOptions) -> dict[str, ColumnScan]:
        check_against_python(self.layout, lenient=self._lenient)
        scans = {name: ColumnScan(role, options) for name, role in roles.items()}
        self._bounds = [0, 0]
        last_caption = ""
        for batch in self.batches():
            for name, scan in scans.items():
                scan.add(batch.column(name))
            self._bounds[1] += len(batch)
            last_caption = batch.column(0)[-1].as_py().strip()
        if not self.num_rows:
            raise FileError(f"{self.path} has a header but no rows")
        self._check_totals(last_caption, roles[self.layout.names[0]])
        return scans

    def _check_totals(self, caption: str, role: ColumnUse) -> None:
        first = self.layout.names[0]
        if role == "categorical" or not TOTALS_CAPTION.fullmatch(caption):
            return
        if role == "target":
            labels = (stripped(batch.column(0)) for batch in self.batches([first]))
            if sum(pc.equal(some, caption).true_count for some in labels) > 1:
                return  # other rows have this label too, so it is a class and no caption
        way_out = "" if role == "target" else f", or list {quoted(first)} as categorical"
        raise FileError(
            f"{self.locate(self.num_rows - 1)}: {quoted(caption)} starts a row of totals: remove it{way_out}"
        )

    def _conclude(self, scans: dict[str, ColumnScan]) -> dict[str, CsvColumn]:
        file_marks = {mark for scan in scans.values() if (mark := scan.decimal_mark)}
        columns = {}
        for name, scan in scans.items():
            try:
                columns[name] = scan.conclude(file_marks, self.layout.file.separator)
            except UnreadableCellError as error:
                row, text = error.cell
                raise FileError(
                    f"{self.locate(row)}: {quoted(text)} in column {quoted(name)} {error.complaint}"
                ) from None
        return columns
