"""The caller's y: how it is read and written. Which rows belong together is for `Labels` to say."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from resample_fast._core.matrices import as_dense
from resample_fast._core.types import Array, Container, SparseMatrix
from resample_fast._data.checks import checked_numbers
from resample_fast._data.columns import Column, NumpyColumn
from resample_fast._data.containers import Data, read
from resample_fast._data.containers.data import RowLabels
from resample_fast._data.feature_space import FeatureSpace, common_dtype
from resample_fast._data.labels import Labels
from resample_fast._plan.operations import Interpolate, Recipe, SetTarget, SetValues, WeightedSum
from resample_fast._plan.parts import Explicit
from resample_fast._plan.plan import Plan

TargetKind: TypeAlias = Literal["classes", "numbers", "multilabel"]
_NOT_ONE_LABEL = (
    "y must hold one label for each row, or be one-hot. Multilabel and multioutput targets are not supported "
    "here: for several labels a row, use MLROS, MLSMOTE or MLSOL from resample_fast.multilabel."
)
FOR_NUMBERS = (
    "for a numeric target, use RelevanceOverSampler, WERCS, SMOTER or SMOGN from resample_fast.regression"
)
GroupRows: TypeAlias = Callable[[Array], ArrayLike] | None  # None puts all rows in one group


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

    def __init__(self, y: Container, group_rows: GroupRows) -> None:
        self._data = data = read(y)
        labels = read_labels(
            np.zeros(data.shape[0], np.uint8) if group_rows is None else np.asarray(group_rows(self.values()))
        )
        if len(labels) != data.shape[0]:
            raise ValueError(f"group_rows gave {len(labels)} groups for the {data.shape[0]} rows of y.")
        super().__init__(labels, data)

    def values(self) -> Array:
        return as_dense(self._data.plain())


class NumericTarget(_GroupedTarget):
    """Numbers, which are mixed between a new row's parents just as its features are."""

    def __init__(self, y: Container, group_rows: GroupRows) -> None:
        try:
            self._dtypes = [checked_numbers(column).values.dtype for column in read(y).columns()]
        except ValueError as error:
            raise ValueError(f"y must hold numbers, but its {error}") from None
        super().__init__(y, group_rows)

    def write(self, plan: Plan, index: RowLabels = None) -> Container:
        if not plan.is_synthetic:
            return self._data.write(plan, index=index)

        def for_y(recipe: Recipe) -> Recipe:
            if given := recipe.find(SetTarget):
                return Recipe(recipe.source, (SetValues(given.values.reshape(len(given.values), -1)),))
            return recipe.only(Interpolate, WeightedSum)  # The other operations are about the columns of X.

        mixed = Plan(Explicit(for_y(batch.recipe())) for batch in plan.batches())
        space = FeatureSpace(range(len(self._dtypes)), (), common_dtype(self._dtypes))
        return self._data.write(mixed, space, index=index)


class MultilabelTarget(_GroupedTarget):
    """Several labels for each row. Unless it is given others, a new row has those of its nearest parent."""

    @cached_property
    def label_sets(self) -> SparseMatrix:
        return read_label_sets(self._data.plain())

    def label_sets_of(self, recipe: Recipe) -> SparseMatrix:
        given = recipe.find(SetTarget)
        return self.label_sets[recipe.nearest_parent()] if given is None else given.values

    def write(self, plan: Plan, index: RowLabels = None) -> Container:
        recipes = [batch.recipe() for batch in plan.batches()]
        if not any(recipe.find(SetTarget) for recipe in recipes):
            nearest = Plan.keeping(*(recipe.nearest_parent() for recipe in recipes))
            return self._data.write(nearest, index=index)
        like, labels = self._data.plain(), sparse.vstack(list(map(self.label_sets_of, recipes)), "csr")
        labels = labels.astype(like.dtype if like.dtype.kind in "biuf" else np.int64)
        return self.wrap(labels if sparse.issparse(like) else labels.toarray())


def read_label_sets(Y: Container) -> SparseMatrix:
    """As a CSR matrix of bools, with a column for each label."""
    values = read(Y).plain()
    if values.ndim != 2 or values.shape[1] < 2:
        raise ValueError(
            f"Y must have a column of 0 and 1 for each of several labels, but has the shape {values.shape}. "
            "For one class a row, use a sampler such as SMOTE."
        )
    stored = values if isinstance(values, np.ndarray) else values.data
    if (is_odd := (stored != 0) & (stored != 1)).any():
        raise ValueError(f"Y must hold only 0 and 1, but it has {stored[is_odd][:1].tolist()[0]!r}.")
    return sparse.csr_matrix(values == 1)


def read_target(y: Container, kind: TargetKind, group_rows: GroupRows) -> WritableTarget:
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
            f"classes: bin the target first, or {FOR_NUMBERS}."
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
