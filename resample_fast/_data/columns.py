"""One column of any container, as numbers or as category codes; and the kind that NumPy holds."""

import datetime
from abc import ABC, abstractmethod
from decimal import Decimal
from enum import StrEnum
from functools import cached_property
from numbers import Integral, Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from resample_fast._core.types import Array, ColumnName
from resample_fast._plan.plan import Plan

# A column as its container assembles it: a NumPy array, a pandas array or a narwhals series.
NativeColumn: TypeAlias = Any

EXACT_IN_FLOAT = 2**53  # float64 holds every integer below this


class Kind(StrEnum):
    NUMBER = "number"
    TIME = "date or duration"
    BOOL = "bool"
    CATEGORY = "category"
    TEXT = "text"
    OTHER = "nested or unknown"


class Numbers(NamedTuple):
    """Exact values (times as integers of their own unit), and which are missing, if any."""

    values: Array
    missing: Array | None

    @classmethod
    def of(cls, values: Array, missing: Array | None = None) -> "Numbers":
        if values.dtype.kind == "f" and len(values) and np.isnan(values.min()):
            missing = np.isnan(values) if missing is None else missing | np.isnan(values)
        return cls(values, missing if missing is not None and missing.any() else None)


class Column(ABC):
    """Methods that build a column return it in the form that its container assembles."""

    name: ColumnName

    @property
    @abstractmethod
    def kind(self) -> Kind: ...

    @property
    def is_plain(self) -> bool:
        """Whether `from_numbers` gives back each of `numbers` that is not missing exactly as it was."""
        return True

    @property
    def interpolates(self) -> bool:
        """Whether it can hold a value that it does not hold yet."""
        return self.kind != Kind.CATEGORY

    @property
    def time_unit(self) -> str:
        """For dates and durations: NumPy's name for what `numbers` counts, such as "ns"."""
        raise NotImplementedError

    @abstractmethod
    def _read_numbers(self) -> Numbers: ...

    @abstractmethod
    def _factorize(self) -> tuple[Array, Array]:
        """Codes (-1 where missing) and the levels that they stand for, in any order."""

    @abstractmethod
    def take(self, rows: Array) -> Any: ...

    @abstractmethod
    def from_numbers(self, values: Array) -> Any: ...

    @abstractmethod
    def splice(self, fresh: Array, rows: Array) -> Any:
        """`take` from this column with the numbers ``fresh`` appended."""

    @cached_property
    def numbers(self) -> Numbers:
        return self._read_numbers()

    @cached_property
    def coded(self) -> tuple[Array, Array]:
        return self.levels()

    def labels(self, plan: Plan) -> Any:
        """The output, where a class has one value."""
        return self.take(plan.sources())

    def levels(self) -> tuple[Array, Array]:
        """Codes and ascending levels. A missing value has the code after the last level's."""
        codes, levels = self._factorize()
        try:
            order = np.argsort(levels)
        except TypeError:  # mixed types
            order = np.argsort([f"{type(level).__name__} {level}" for level in levels])
        ranks = np.full(len(levels) + 1, len(levels), np.min_scalar_type(len(levels)))
        ranks[order] = np.arange(len(levels))
        return ranks[codes], levels[order]


def as_decimals(values: Array, places: int) -> list[Decimal]:
    """From each float's shortest digits, not from its binary expansion."""
    return [Decimal(f"{Decimal(repr(value)):.{places}f}") for value in values.tolist()]


def _is_missing(value: object) -> bool:
    # pandas' NA is neither equal nor unequal to itself.
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


_OBJECT_KINDS: list[tuple[Any, Kind, Any]] = [
    (bool | np.bool_, Kind.BOOL, bool),
    (Integral, Kind.NUMBER, np.int64),
    (Real | Decimal, Kind.NUMBER, np.float64),
    (datetime.datetime, Kind.TIME, "M8[us]"),
    (datetime.date, Kind.TIME, "M8[D]"),
    (datetime.timedelta, Kind.TIME, "m8[us]"),
]


class NumpyColumn(Column):
    def __init__(self, name: ColumnName, values: Array) -> None:
        self.name, self.values = name, values

    @cached_property
    def _contents(self) -> tuple[Kind, Any, Any]:
        """The kind, the dtype that holds the values, and one of them."""
        dtype = self.values.dtype
        if dtype.kind != "O":
            kinds = {"biuf": Kind.NUMBER, "mM": Kind.TIME, "UST": Kind.TEXT}
            kind = next((kind for letters, kind in kinds.items() if dtype.kind in letters), Kind.OTHER)
            return Kind.BOOL if dtype.kind == "b" else kind, dtype, None
        samples = dict(zip(map(type, self.values), self.values, strict=True))
        if any(issubclass(held, list | dict | set | np.ndarray) for held in samples):
            return Kind.OTHER, dtype, None
        if str not in samples:
            present = self.values[~self._missing_objects]
            held_types = set(map(type, present))
            for types, kind, holder in _OBJECT_KINDS:
                if len(present) and all(issubclass(held, types) for held in held_types):
                    too_large = holder is np.int64 and max(map(abs, present)) >= 2**63
                    return kind, np.dtype(float if too_large else holder), present[0]
        return Kind.TEXT, dtype, None

    @cached_property
    def _missing_objects(self) -> Array:
        return np.fromiter(map(_is_missing, self.values), bool, len(self.values))

    @property
    def kind(self) -> Kind:
        return self._contents[0]

    @property
    def is_plain(self) -> bool:
        return self.values.dtype.kind not in "OUST"

    @property
    def time_unit(self) -> str:
        return np.datetime_data(self._contents[1])[0]

    def _read_numbers(self) -> Numbers:
        values, missing = self.values, None
        kind, holder, example = self._contents
        if values.dtype.kind == "O":
            missing = self._missing_objects
            values = np.where(missing, example or 0, values)
            if getattr(example, "tzinfo", None):
                values = np.array([moment.astimezone(datetime.UTC).replace(tzinfo=None) for moment in values])
        values = values.astype(float if kind == Kind.TEXT else holder, copy=False)
        if kind == Kind.TIME:
            return Numbers.of(values.view(np.int64), np.isnat(values) if missing is None else missing)
        return Numbers.of(values, missing)

    def levels(self) -> tuple[Array, Array]:
        values = self.values
        if values.dtype.kind in "biu" and len(values):
            low, high = int(values.min()), int(values.max())
            if high - low < 255:  # the usual labels: no sort, and no wide temporary
                codes = values.astype(np.uint8) - np.uint8(low % 256)
                present = (
                    [0, 1][: high - low + 1]
                    if high - low < 2
                    else np.flatnonzero(np.bincount(codes)).tolist()
                )
                if len(present) <= high - low:
                    codes = np.searchsorted(present, np.arange(256)).astype(np.uint8)[codes]
                return codes, np.array([low + offset for offset in present], values.dtype)
        return super().levels()

    def _factorize(self) -> tuple[Array, Array]:
        values = self.values
        if values.dtype.kind == "O":
            places = {level: place for place, level in enumerate(dict.fromkeys(values))}
            codes = np.fromiter(map(places.__getitem__, values), np.int64, len(values))
            levels = np.fromiter(places, object, len(places))
            present = ~np.fromiter(map(_is_missing, levels), bool, len(levels))
        else:
            levels = np.unique(values)
            codes, present = np.searchsorted(levels, values), levels == levels
        if present.all():
            return codes, levels
        return np.where(present, np.cumsum(present) - 1, -1)[codes], levels[present]

    def take(self, rows: Array) -> Array:
        return self.values[rows]

    def labels(self, plan: Plan) -> Array:
        return plan.labels(self.values)

    def from_numbers(self, values: Array) -> Array:
        kind, holder, example = self._contents
        values = values.view(holder) if kind == Kind.TIME else values
        if isinstance(example, Decimal):
            places = max(
                -int(held.as_tuple().exponent)
                for held in self.values[~self._missing_objects]
                if isinstance(held, Decimal)
            )
            return np.array(as_decimals(values, max(places, 0)), object)
        if getattr(example, "tzinfo", None):
            return np.array(
                [m.replace(tzinfo=datetime.UTC).astimezone(example.tzinfo) for m in values.tolist()]
            )
        return values.astype(self.values.dtype.kind if kind == Kind.TEXT else self.values.dtype, copy=False)

    def splice(self, fresh: Array, rows: Array) -> Array:
        return np.concatenate([self.values, self.from_numbers(fresh)])[rows]
