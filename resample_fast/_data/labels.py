"""How rows are grouped: the class of each, as a small integer code."""

from collections.abc import Callable

import numpy as np

from resample_fast._core.spill import empty_list, goes_to_disk, walk
from resample_fast._core.types import Array
from resample_fast._plan.plan import Plan

# Beyond this many rows, row numbers are found piecewise and kept narrow, to save memory.
_MANY_ROWS = 1 << 22


def find_rows(codes: Array, test: Callable[[Array], Array]) -> Array:
    """The ascending row numbers whose codes pass ``test``."""
    if len(codes) <= _MANY_ROWS and not goes_to_disk(len(codes)):
        return np.flatnonzero(test(codes))
    ends = np.cumsum([np.count_nonzero(test(codes[some])) for some in walk(len(codes))])
    rows = empty_list(int(ends[-1]), np.int32 if len(codes) < 2**31 else np.int64)
    for some, end in zip(walk(len(codes)), ends, strict=True):
        found = np.flatnonzero(test(codes[some]))
        rows[end - len(found) : end] = found + some.start
    return rows


def _count(codes: Array, classes: int) -> Array:
    counts = np.zeros(classes, np.int64)
    for some in walk(len(codes)) if classes else ():
        if classes <= 8:  # several passes over bytes beat one that widens them
            counts += [np.count_nonzero(codes[some] == code) for code in range(classes)]
        else:
            counts += np.bincount(codes[some], minlength=classes)
    return counts


class Labels:
    """``classes[codes]`` is each row's class. Classes ascend, so the lowest code is the lowest label."""

    def __init__(self, classes: Array, codes: Array) -> None:
        self.classes, self.codes = classes, codes.astype(np.min_scalar_type(len(classes)), copy=False)
        self.counts = _count(self.codes, len(classes))
        self._rows: dict[int, Array] = {}

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def minority(self) -> int:
        """The smallest class; of equals, the lowest."""
        return int(self.counts.argmin())

    @property
    def majority(self) -> int:
        return int(self.counts.argmax())

    def rows(self, code: int) -> Array:
        if code not in self._rows:
            self._rows[code] = find_rows(self.codes, lambda codes: codes == int(code))
        return self._rows[code]

    def name(self, code: int) -> str:
        """The label as a message shows it."""
        return repr(self.classes[code : code + 1].tolist()[0])

    def values(self) -> Array:
        return self.classes[self.codes]

    def for_estimators(self, rows: Array | slice = slice(None)) -> Array:
        """y as scikit-learn accepts it: the labels, or codes in place of those that it would refuse."""
        refused = self.classes.dtype.kind in "OS" and not all(
            isinstance(label, str) for label in self.classes
        )
        refused |= self.classes.dtype.kind == "f" and bool((self.classes % 1).any())
        return self.codes[rows].astype(np.int64) if refused else self.classes[self.codes[rows]]

    def after(self, plan: Plan) -> "Labels":
        return Labels(self.classes, plan.labels(self.codes))
