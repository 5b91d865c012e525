"""Labels of any type and container, as small integer codes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from ._containers import Data, read
from ._containers.columns import NumpyColumn
from ._plan import Plan
from ._threads import slices
from .kernels.jit import Array

_NOT_ONE_LABEL = (
    "y must hold one label for each row, or be one-hot. Multilabel and multioutput targets are not supported."
)
# Beyond this many rows, row numbers are found piecewise and kept narrow, to save memory.
_MANY_ROWS = 1 << 22


def find_rows(codes: Array, test: Callable[[Array], Array]) -> Array:
    """The ascending row numbers whose codes pass ``test``."""
    if len(codes) <= _MANY_ROWS:
        return np.flatnonzero(test(codes))
    pieces = slices(len(codes), _MANY_ROWS)
    ends = np.cumsum([np.count_nonzero(test(codes[some])) for some in pieces])
    rows = np.empty(ends[-1], np.int32 if len(codes) < 2**31 else np.int64)
    for some, end in zip(pieces, ends, strict=True):
        found = np.flatnonzero(test(codes[some]))
        rows[end - len(found) : end] = found + some.start
    return rows


def _count(codes: Array, classes: int) -> Array:
    if classes <= 8:  # several passes over bytes beat one that widens them
        return np.array([np.count_nonzero(codes == code) for code in range(classes)], np.int64)
    counts = (np.bincount(codes[some], minlength=classes) for some in slices(len(codes), _MANY_ROWS))
    return sum(counts, np.zeros(classes, np.int64))


class Labels:
    """``classes[codes]`` is y. Classes ascend, so the lowest code is the lowest label."""

    def __init__(self, classes: Array, codes: Array, data: Data | None = None, one_hot: bool = False) -> None:
        self.classes, self.one_hot, self._data = classes, one_hot, data
        self.codes = codes.astype(np.min_scalar_type(len(classes)), copy=False)
        self.counts = _count(self.codes, len(classes))
        self._rows: dict[int, Array] = {}

    @classmethod
    def read(cls, y: Any) -> "Labels":
        data = read(y)
        if len(data.shape) > 2 or 0 in data.shape[1:]:
            raise ValueError(_NOT_ONE_LABEL)
        if data.shape[1:] not in ((), (1,)):
            return cls(*NumpyColumn("y", _hot_columns(data)).levels()[::-1], data, one_hot=True)
        if len(data.shape) == 2:
            data = data.flattened()
        codes, classes = data.labels_column().levels()
        if len(codes) and codes.max() == len(classes):
            missing = np.flatnonzero(codes == len(classes))
            raise ValueError(
                f"y has {len(missing)} missing labels (NaN or None), the first in row {missing[0]}: "
                "drop those rows, or give them a label."
            )
        fractions = [c for c in classes[:1000].tolist() if isinstance(c, float) and not c.is_integer()]
        if classes.dtype.kind == "c":
            raise ValueError("Complex data not supported: y must hold classes.")
        if fractions:
            raise ValueError(
                f"Unknown label type: continuous. y holds {fractions[0]}, but resampling needs "
                "classes: bin the target first."
            )
        return cls(classes, codes, data)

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
        """y as scikit-learn accepts it: the labels, or codes in place of objects that it would refuse."""
        refused = self.classes.dtype.kind in "OS" and not all(
            isinstance(label, str) for label in self.classes
        )
        return self.codes[rows].astype(np.int64) if refused else self.classes[self.codes[rows]]

    def after(self, plan: Plan) -> "Labels":
        return Labels(self.classes, plan.labels(self.codes))

    def write(self, plan: Plan, index: Any = None) -> Any:
        """The output's labels, in the container that y came in."""
        assert self._data is not None
        return self._data.write_labels(plan, index)

    def wrap(self, values: Any) -> Any:
        """Labels that a user's sampler made, in the container that y came in."""
        assert self._data is not None
        if self.one_hot:
            values = (np.asarray(values)[:, None] == np.arange(self._data.shape[1])).astype(int)
        return self._data.wrap(values)


def _hot_columns(data: Data) -> Array:
    """The column that is set in each row of a one-hot y."""
    matrix = data.plain()
    matrix = matrix.toarray() if sparse.issparse(matrix) else matrix
    hot = matrix == 1
    if not (hot | (matrix == 0)).all() or (hot.sum(axis=1) > 1).any():
        raise ValueError(_NOT_ONE_LABEL)
    if len(unset := np.flatnonzero(~hot.any(axis=1))):
        raise ValueError(f"One-hot y has {len(unset)} rows with no class, the first being row {unset[0]}.")
    return hot.argmax(axis=1)
