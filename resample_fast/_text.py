"""Small tables as text, for a terminal."""

from collections.abc import Mapping, Sequence
from typing import Any


def aligned(rows: Sequence[Sequence[str]], left: int = 1) -> str:
    """The first ``left`` columns are flush left, and the others flush right."""
    # A name from a file may hold line ends or terminal escapes.
    rows = [[cell if cell.isprintable() else repr(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join((cell.ljust if i < left else cell.rjust)(widths[i]) for i, cell in enumerate(row)).rstrip()
        for row in rows
    )


def class_counts(before: Mapping[Any, int], after: Mapping[Any, int]) -> str:
    rows = [(str(label), f"{count:,}", f"{after.get(label, 0):,}") for label, count in before.items()]
    return aligned([("Class", "Before", "After"), *rows])
