"""Small tables as text, for a terminal."""

from collections.abc import Mapping, Sequence

from resample_fast._core.types import Label


def table_lines(
    rows: Sequence[Sequence[str]], left: int = 1, gap: str = "  ", widths: Sequence[int] | None = None
) -> list[str]:
    """The first ``left`` columns are flush left, and the others flush right. By default they fit."""
    # A name from a file may hold line ends or terminal escapes.
    rows = [[cell if cell.isprintable() else repr(cell) for cell in row] for row in rows]
    widths = widths or [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        gap.join((cell.ljust if i < left else cell.rjust)(widths[i]) for i, cell in enumerate(row)).rstrip()
        for row in rows
    ]


def aligned(rows: Sequence[Sequence[str]], left: int = 1) -> str:
    return "\n".join(table_lines(rows, left))


def class_counts(before: Mapping[Label, int], after: Mapping[Label, int]) -> str:
    rows = [(str(label), f"{count:,}", f"{after.get(label, 0):,}") for label, count in before.items()]
    return aligned([("Class", "Before", "After"), *rows])
