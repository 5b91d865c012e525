"""What a file job did."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from resample_fast._core.text import aligned, class_counts
from resample_fast._core.types import Estimator, Label


class ColumnSummary(NamedTuple):
    """How one column was treated, and how it was read from the file.

    Attributes
    ----------
    role : {"target", "number", "category", "passthrough", "copied"}
        "copied" is every column of a sampler that looks at the labels alone.
    read_as : str
        Its type, and for a CSV how it is written and how many cells are missing. In brackets follows the
        reason for a role that was inferred.

    Examples
    --------
    >>> ColumnSummary("number", "numbers with a decimal comma").role
    'number'
    """

    role: str
    read_as: str


@dataclass(frozen=True)
class Summary:
    """The result of :func:`resample_file`. It prints as the command line's report.

    Attributes
    ----------
    destination : pathlib.Path or str
        The file or folder that was written. A URI is a str, without its keys and options.
    sampler : sampler
        The fitted clone of the sampler.
    rows_before, rows_after : int
        The rows that were resampled, and those that were written.
    counts_before, counts_after : dict
        Those rows by class, or for several labels those that have each.
    columns : dict of str to ColumnSummary
        In the file's order.
    notes : list of str
        What was detected in the file as a whole.
    seconds : float
        How long the job took.
    holdout_file : pathlib.Path, str or None
        Where the held-out rows were written.
    rows_held_out : int
        How many they are.
    counts_held_out : dict
        Those rows by class.

    Examples
    --------
    >>> before, after = {"no": 9, "yes": 1}, {"no": 9, "yes": 9}
    >>> str(Summary(Path("out.csv"), None, 10, before, 18, after, {}, [], 0.1)).splitlines()[0]
    'Wrote 18 rows to out.csv in 0.1 s.'
    """

    destination: Path | str
    sampler: Estimator
    rows_before: int
    counts_before: dict[Label, int]
    rows_after: int
    counts_after: dict[Label, int]
    columns: dict[str, ColumnSummary]
    notes: list[str]
    seconds: float
    holdout_file: Path | str | None = None
    rows_held_out: int = 0
    counts_held_out: dict[Label, int] = field(default_factory=dict)

    def __str__(self) -> str:
        columns = [("Column", "Treated as", "Read as"), *((name, *how) for name, how in self.columns.items())]
        paragraphs = [
            f"Wrote {self.rows_after:,} rows to {self.destination} in {self.seconds:.1f} s.",
            *([f"Input: {'; '.join(self.notes)}."] if self.notes else []),
            aligned(columns, left=3),
            class_counts(self.counts_before, self.counts_after),
            self._last_line(),
        ]
        return "\n\n".join(paragraphs)

    def _last_line(self) -> str:
        if self.holdout_file is None:
            return (
                "This output is for training only: test on rows that were set aside first, as --holdout does."
            )
        by_class = ", ".join(f"{count:,} of {label!r}" for label, count in self.counts_held_out.items())
        total = self.rows_held_out
        return f"Held out {total:,} rows for testing, untouched, in {self.holdout_file}: {by_class}."
