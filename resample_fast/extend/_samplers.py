"""The base classes. They hold the loop over classes, so that a sampler says only what to do with one."""

import warnings
from collections.abc import Iterable, Iterator, Mapping

import numpy as np
from numpy.typing import ArrayLike

from resample_fast._core.params import RANDOM_STATE
from resample_fast._core.types import Array, ClassSizes, Container, SamplingStrategy
from resample_fast._data.labels import Labels
from resample_fast._data.row_sources import RowSource
from resample_fast._data.strategy import CLEAN, OVER, RULES, UNDER, warn_of_tiny_class
from resample_fast._data.targets import GroupRows, Target, TargetKind, WritableTarget, read_target
from resample_fast._plan.parts import Part
from resample_fast._plan.plan import Plan
from resample_fast.base import BaseSampler
from resample_fast.exceptions import ResamplingWarning
from resample_fast.extend._dataset import Dataset, Group
from resample_fast.extend._rows import keep


class Sampler(BaseSampler):
    """A sampler that describes its whole output in `plan`.

    Use it where the output is not built class by class, or where y holds no classes.

    Attributes
    ----------
    needs : Needs
        What it reads and holds.
    target_kind : {"classes", "numbers", "multilabel"}
        What y holds. A new row's numeric y is mixed from its parents' as its features are. Its multilabel y
        is its nearest parent's.

    Examples
    --------
    >>> from resample_fast import extend
    >>> class Midpoints(extend.Sampler):
    ...     target_kind = "numbers"
    ...     def plan(self, data):
    ...         rows = range(data.n_rows)
    ...         return [extend.interpolate(data, rows[:-1], rows[1:], [0.5] * (data.n_rows - 1))]
    >>> Midpoints().fit_resample([[0.0], [1.0], [3.0]], [0.5, 1.5, 4.5])
    ([[0.5], [2.0]], [1.0, 3.0])
    """

    _sampling_type = "bypass"
    target_kind: TargetKind = "classes"
    sampling_strategy: SamplingStrategy = "auto"  # for a subclass whose constructor does not take it

    def plan(self, data: Dataset) -> Iterable[Part]:
        """The output, as parts laid end to end."""
        raise NotImplementedError(f"{type(self).__name__} must implement plan or _fit_resample.")

    def group_rows(self, y: Array) -> ArrayLike:
        """Where y holds no classes: each row's group, which then serves as its class. By default one."""
        return np.zeros(len(y), np.uint8)

    def _grouping(self) -> GroupRows:
        """None unless it is overridden, which spares making a sparse y dense."""
        return None if type(self).group_rows is Sampler.group_rows else self.group_rows

    def _read_target(self, y: Container) -> WritableTarget:
        return read_target(y, self.target_kind, self._grouping())

    def _target_kind(self) -> TargetKind:
        return self.target_kind

    def _plan(self, rows: RowSource, target: Target, sizes: ClassSizes) -> Plan:
        parts = list(self.plan(Dataset(rows, target, sizes, self)))
        for part in parts:
            if not isinstance(part, Part):
                raise TypeError(
                    f"{type(self).__name__} must return rows from resample_fast.extend's functions, such as "
                    f"smote or keep. Got {type(part).__name__}."
                )
        return Plan(parts)


class BaseOverSampler(Sampler):
    """Returns the input, and then the rows that `make_rows` adds to each class.

    Examples
    --------
    >>> from resample_fast import extend
    >>> class RepeatFirst(extend.BaseOverSampler):
    ...     def make_rows(self, data, group):
    ...         return extend.repeat(data, group.rows[:1], group.count)
    >>> RepeatFirst().fit_resample([[0], [1], [2]], [0, 0, 1])
    ([[0], [1], [2], [2]], [0, 0, 1, 1])
    """

    _sampling_type = OVER
    _parameter_rules = {"sampling_strategy": RULES[OVER], "random_state": RANDOM_STATE}

    def make_rows(self, data: Dataset, group: Group) -> Part | list[Part]:
        """The new rows of one class, which asks for ``group.count`` of them."""
        raise NotImplementedError(f"{type(self).__name__} must implement make_rows or _fit_resample.")

    def plan(self, data: Dataset) -> Iterator[Part]:
        yield keep(data)
        for group in data.groups:
            made = self.make_rows(data, group)
            yield from made if isinstance(made, list) else [made]

    def _plan(self, rows: RowSource, target: Target, sizes: ClassSizes) -> Plan:
        return super()._plan(rows, target, {code: count for code, count in sizes.items() if count})

    def _starts_with_input(self) -> bool:
        return type(self).plan is BaseOverSampler.plan


class _BaseSelector(Sampler):
    def keep_rows(self, data: Dataset, group: Group) -> Array | Part:
        """The row numbers that stay of one targeted class, or a `Part` that replaces the class."""
        raise NotImplementedError(f"{type(self).__name__} must implement keep_rows or _fit_resample.")

    def plan(self, data: Dataset) -> Iterable[Part]:
        return by_class(data, {group.code: self.keep_rows(data, group) for group in data.groups})

    @property
    def _has_sample_indices(self) -> bool:
        """A subclass that has nothing but its own ``_fit_resample`` sets them itself, or has none."""
        own = type(self)
        return own.keep_rows is not _BaseSelector.keep_rows or own.plan is not _BaseSelector.plan


def by_class(data: Dataset, kept: Mapping[int, Array | Part]) -> list[Part]:
    """Rows grouped by ascending label: those ``kept`` of the classes that it names, and all of the others."""
    chosen = (group.rows if (own := kept.get(group.code)) is None else own for group in data.all_groups)
    return [rows if isinstance(rows, Part) else keep(data, rows) for rows in chosen]


class BaseUnderSampler(_BaseSelector):
    """Returns what `keep_rows` leaves of each class, grouped by label. It should leave ``group.count`` rows.

    Examples
    --------
    >>> from resample_fast import extend
    >>> class KeepFirst(extend.BaseUnderSampler):
    ...     def keep_rows(self, data, group):
    ...         return group.rows[: group.count]
    >>> KeepFirst().fit_resample([[0], [1], [2]], [0, 0, 1])
    ([[0], [2]], [0, 1])
    """

    _sampling_type = UNDER
    _parameter_rules = {"sampling_strategy": RULES[UNDER]}

    def _resolve(self, labels: Labels) -> ClassSizes:
        sizes = super()._resolve(labels)
        warn_of_tiny_class(self.sampling_strategy, labels)
        return sizes


class BaseCleaningSampler(_BaseSelector):
    """Returns what `keep_rows` leaves of each class, grouped by label. It may leave any number of rows.

    Examples
    --------
    >>> from resample_fast import extend
    >>> class DropNegatives(extend.BaseCleaningSampler):
    ...     def keep_rows(self, data, group):
    ...         return group.rows[(data.values(group.rows) >= 0).all(axis=1)]
    >>> DropNegatives().fit_resample([[-1], [1], [-2]], [0, 0, 1])
    ([[1], [-2]], [0, 1])
    """

    _sampling_type = CLEAN
    _parameter_rules = {"sampling_strategy": RULES[CLEAN]}

    def _plan(self, rows: RowSource, target: Target, sizes: ClassSizes) -> Plan:
        plan, labels = super()._plan(rows, target, sizes), target.labels
        could_be_gone = len(labels) - len(plan) >= labels.counts[list(sizes)].min(initial=len(labels))
        for code in np.flatnonzero(labels.after(plan).counts == 0).tolist() if could_be_gone else ():
            warnings.warn(
                f"{type(self).__name__} removed every row of class {labels.name(code)}: leave that class out "
                "of sampling_strategy, or clean more gently.",
                ResamplingWarning,
                stacklevel=2,
            )
        return plan
