"""The caller's y: how it is read and written. Which rows belong together is for `Labels` to say."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from resample_fast._core.matrices import as_dense
from resample_fast._core.types import Array, Container
from resample_fast._data.checks import checked_numbers
from resample_fast._data.columns import Column, NumpyColumn
from resample_fast._data.containers import Data, read
from resample_fast._data.containers.data import RowLabels
from resample_fast._data.feature_space import FeatureSpace, common_dtype
from resample_fast._data.labels import Labels
from resample_fast._plan.operations import Interpolate, WeightedSum
from resample_fast._plan.parts import Explicit
from resample_fast._plan.plan import Plan

TargetKind: TypeAlias = Literal["classes", "numbers", "multilabel"]
_NOT_ONE_LABEL = (
    "y must hold one label for each row, or be one-hot. Multilabel and multioutput targets are not supported."
)


class Target:
    """What a sampler plans with. On its own it has no container, as when the labels come from a file."""

    is_one_hot = False

    def __init__(self, labels: Labels) -> None:
        self.labels = labels

    def values(self) -> Array:
        return self.labels.values()


class WritableTarget(Target, ABC):
    """A y that came in a container, and goes back into one."""

    def __init__(self, labels: Labels, data: Data) -> None:
        super().__init__(labels)
        self._data = data

    @abstractmethod
    def write(self, plan: Plan, index: RowLabels = None) -> Container: ...

    def wrap(self, values: Container) -> Container:
        """Values that a user's ``_fit_resample`` returned, in the container that y came in."""
        return self._data.wrap(values)


class ClassTarget(WritableTarget):
    """One class for each row, as a label or one-hot. A new row has its source's class."""

    def __init__(self, y: Container) -> None:
        data = read(y)
        if len(data.shape) > 2 or 0 in data.shape[1:]:
            raise ValueError(_NOT_ONE_LABEL)
        self.is_one_hot = data.shape[1:] not in ((), (1,))
        if data.shape[1:] == (1,):
            data = data.flattened()
        column = NumpyColumn("y", _hot_columns(data)) if self.is_one_hot else data.labels_column()
        super().__init__(_classes_of(column), data)

    def write(self, plan: Plan, index: RowLabels = None) -> Container:
        return self._data.write_labels(plan, index)

    def wrap(self, values: Container) -> Container:
        if self.is_one_hot:
            values = (np.asarray(values)[:, None] == np.arange(self._data.shape[1])).astype(int)
        return super().wrap(values)


class _GroupedTarget(WritableTarget):
    """A y that is no class. Its rows are grouped by whatever ``group_rows`` makes of its values."""

    def __init__(self, y: Container, group_rows: Callable[[Array], ArrayLike]) -> None:
        self._data = data = read(y)
        labels = read_labels(np.asarray(group_rows(self.values())))
        if len(labels) != data.shape[0]:
            raise ValueError(f"group_rows gave {len(labels)} groups for the {data.shape[0]} rows of y.")
        super().__init__(labels, data)

    def values(self) -> Array:
        return as_dense(self._data.plain())


class NumericTarget(_GroupedTarget):
    """Numbers, which are mixed between a new row's parents just as its features are."""

    def __init__(self, y: Container, group_rows: Callable[[Array], ArrayLike]) -> None:
        try:
            self._dtypes = [checked_numbers(column).values.dtype for column in read(y).columns()]
        except ValueError as error:
            raise ValueError(f"y must hold numbers, but its {error}") from None
        super().__init__(y, group_rows)

    def write(self, plan: Plan, index: RowLabels = None) -> Container:
        # Noise and given values are about the columns of X.
        mixed = Plan(Explicit(batch.recipe().only(Interpolate, WeightedSum)) for batch in plan.batches())
        space = FeatureSpace(range(len(self._dtypes)), (), common_dtype(self._dtypes))
        return self._data.write(mixed, space, index=index)


class MultilabelTarget(_GroupedTarget):
    """Several labels for each row. A new row has those of its nearest parent."""

    def write(self, plan: Plan, index: RowLabels = None) -> Container:
        return self._data.write(
            Plan.keeping(*(b.recipe().nearest_parent() for b in plan.batches())), index=index
        )


def read_target(y: Container, kind: TargetKind, group_rows: Callable[[Array], ArrayLike]) -> WritableTarget:
    if kind == "classes":
        return ClassTarget(y)
    if kind not in ("numbers", "multilabel"):
        raise ValueError(f"target_kind must be 'classes', 'numbers' or 'multilabel'. Got {kind!r}.")
    return (NumericTarget if kind == "numbers" else MultilabelTarget)(y, group_rows)


def read_labels(y: Container) -> Labels:
    return ClassTarget(y).labels


def _classes_of(column: Column) -> Labels:
    codes, classes = column.levels()
    if len(codes) and codes.max() == len(classes):
        missing = np.flatnonzero(codes == len(classes))
        raise ValueError(
            f"y has {len(missing)} missing labels (NaN or None), the first in row {missing[0]}: "
            "drop those rows, or give them a label."
        )
    if classes.dtype.kind == "c":
        raise ValueError("Complex data not supported: y must hold classes.")
    if fractional := [c for c in classes[:1000].tolist() if isinstance(c, float) and not c.is_integer()]:
        raise ValueError(
            f"Unknown label type: continuous. y holds {fractional[0]}, but resampling needs "
            "classes: bin the target first."
        )
    return Labels(classes, codes)


def _hot_columns(data: Data) -> Array:
    """The column that is set in each row of a one-hot y."""
    matrix = as_dense(data.plain())
    hot = matrix == 1
    if not (hot | (matrix == 0)).all() or (hot.sum(axis=1) > 1).any():
        raise ValueError(_NOT_ONE_LABEL)
    if len(unset := np.flatnonzero(~hot.any(axis=1))):
        raise ValueError(f"One-hot y has {len(unset)} rows with no class, the first being row {unset[0]}.")
    return hot.argmax(axis=1)
