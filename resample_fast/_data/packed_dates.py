"""Dates that are stored as numbers, such as 20240131. Halfway to 20240201 is not 20240166."""

import numpy as np

from resample_fast._core.types import Array
from resample_fast._data.columns import Column, Kind, Numbers

# By NumPy's name for its unit: a format, and how many of its digits follow the month.
FORMATS = {"M": ("YYYYMM", 0), "D": ("YYYYMMDD", 2), "s": ("YYYYMMDDhhmmss", 8)}
_FIRST_YEAR, _LAST_YEAR = 1800, 2199


def _pack(ticks: Array, unit: str) -> Array:
    """Units since 1970, as digits."""
    moments = ticks.astype(f"M8[{unit}]")
    months = moments.astype("M8[M]")
    years, month = np.divmod(months.view(np.int64), 12)
    seconds = (moments.astype("M8[s]") - months).view(np.int64)
    digits = (1970 + years) * 100 + month + 1
    for field in (seconds // 86400 + 1, seconds // 3600 % 24, seconds // 60 % 60, seconds % 60):
        digits = digits * 100 + field
    return digits // 10 ** (8 - FORMATS[unit][1])


def unpack(values: Array, unit: str) -> tuple[Array, Array]:
    """Digits as units since 1970, and which of them are real dates."""
    after_month = FORMATS[unit][1]
    per_year = 10 ** (after_month + 2)
    in_range = (values >= np.int64(_FIRST_YEAR * per_year)) & (values < np.int64((_LAST_YEAR + 1) * per_year))
    digits = np.where(in_range, values, 0).astype(np.int64) * 10 ** (8 - after_month)
    year, (month, day, hour, minute, second) = (
        digits // 10**10,
        (digits // 100**i % 100 for i in range(4, -1, -1)),
    )
    seconds = (np.maximum(day, 1) - 1) * 86400 + hour * 3600 + minute * 60 + second
    moments = ((year - 1970) * 12 + month - 1).astype("M8[M]") + seconds.astype("m8[s]")
    ticks = moments.astype(f"M8[{unit}]").view(np.int64)
    # 31 February has rolled over into March by now, and so packs to other digits.
    return ticks, in_range & (_pack(ticks, unit) == values)


def find_unit(distinct: Array) -> str | None:
    """The unit in which at least half of these values are real dates. The rest may mean "unknown"."""
    return next((unit for unit in FORMATS if 2 * unpack(distinct, unit)[1].sum() >= len(distinct)), None)


class PackedDateColumn(Column):
    """A column of such numbers, read as dates. One that is no date, such as 0, counts as missing."""

    def __init__(self, stored: Column, unit: str) -> None:
        self.name, self._stored, self._unit = stored.name, stored, unit

    @property
    def kind(self) -> Kind:
        return Kind.TIME

    @property
    def is_plain(self) -> bool:
        return self._stored.is_plain

    def _read_numbers(self) -> Numbers:
        values, missing = self._stored.numbers
        ticks, is_date = unpack(values, self._unit)
        return Numbers.of(ticks, ~is_date if missing is None else ~is_date | missing)

    def _factorize(self) -> tuple[Array, Array]:
        return self._stored._factorize()

    def _packed(self, ticks: Array) -> Array:
        return _pack(ticks, self._unit).astype(self._stored.numbers.values.dtype)

    def take(self, rows: Array) -> object:
        return self._stored.take(rows)

    def from_numbers(self, values: Array) -> object:
        return self._stored.from_numbers(self._packed(values))

    def splice(self, fresh: Array, rows: Array) -> object:
        return self._stored.splice(self._packed(fresh), rows)


def as_dates(column: Column, unit: str | None) -> Column:
    return column if unit is None else PackedDateColumn(column, unit)
