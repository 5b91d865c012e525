"""Which spellings in a CSV's target are one class, and which must stay apart."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from resample_fast.batch._files.cell_formats import MISSING_MARKERS, NumberFormat, TextFormat
from resample_fast.batch._files.csv_columns import CsvColumn

MOST_CLASSES = 65_535
_MOST_CODES_WITH_DECIMALS = 50  # More look like a quantity, which is refused unless it is listed.


def label_column(
    column: CsvColumn, blocks: Iterable[pa.Array], is_listed: bool
) -> tuple[CsvColumn, dict[str, str]]:
    """How to read the labels, and each rarer spelling's commonest. Listed labels stay as written."""
    counts: Counter[str] = Counter()
    for cells in blocks:
        labels, found = pc.value_counts(pc.utf8_trim_whitespace(cells)).flatten()
        counts.update(dict(zip(labels.to_pylist(), found.to_pylist(), strict=True)))
        if len(counts) > MOST_CLASSES:
            return column, {}
    spellings = [label for label, _ in counts.most_common() if label not in MISSING_MARKERS]
    as_text = replace(column, cell_format=TextFormat(verbatim=is_listed), is_bare=False, code_mark="")
    if is_listed and (len(spellings) < len(counts) or not isinstance(column.cell_format, NumberFormat)):
        return as_text, {}
    if isinstance(column.cell_format, NumberFormat):
        values = column.cell_format.parse(pa.array(spellings)).to_pylist()
        if any(value % 1 for value in values):
            return (as_text if is_listed or len(spellings) <= _MOST_CODES_WITH_DECIMALS else column), {}
        # 1, +1 and 1.0 are one class, but 010 and 10 are two codes.
        codes = spellings if is_listed else {re.sub(r"^\+|[.,]0*$", "", label) for label in spellings}
        return (as_text if len(set(values)) < len(codes) else column), {}
    # Letter case tells short codes apart, as a from A, and Co from CO.
    commonest = {
        label.casefold(): label for label in reversed(spellings) if len(label) > 2 or label.casefold() == "no"
    }
    return column, {
        label: usual for label in spellings if (usual := commonest.get(label.casefold(), label)) != label
    }
