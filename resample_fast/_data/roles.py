"""Decides what each column of a table is: a number, a category, or an id that only passes through."""

import re
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from resample_fast._core.types import Array, ColumnList, ColumnName
from resample_fast._data.columns import Column, Kind
from resample_fast._data.packed_dates import FORMATS, find_unit

# The leading rows decide, so that a table gets the same roles in memory, from a file and on Dask.
HEAD_ROWS = 10_000
_FEWEST_ROWS_FOR_AN_ID = 20  # for a column whose name does not mark it as an id
_CODE_WORDS = {
    *("id", "uid", "uuid", "guid", "key", "code", "cd", "nbr", "sku", "isbn", "ssn", "phone"),
    *("zip", "zipcode", "postcode", "postalcode", "fips", "mcc", "naics"),
}
_NUMBERED_THINGS = {"account", "card", "customer", "invoice", "order", "patient", "phone", "policy", "serial"}
_COUNTING_WORDS = {"n", "num", "number", "count", "of", "per", "by"}  # as in lines_of_code


class Role(StrEnum):
    NUMBER = "number"
    CATEGORY = "category"
    PASSTHROUGH = "passthrough"


class Decision(NamedTuple):
    """A column's role, with the reason if neither its type nor the user gave it."""

    role: Role
    reason: str = ""
    date_unit: str | None = None  # for dates that are stored as numbers


class ListedColumns(NamedTuple):
    """The user's lists of columns, each by name, by place or as a mask."""

    numeric: ColumnList = ()
    categorical: ColumnList = ()
    passthrough: ColumnList = ()


def places_of(decisions: Sequence[Decision], *roles: Role) -> list[int]:
    return [place for place, decision in enumerate(decisions) if decision.role in roles]


def assign_roles(
    columns: Sequence[Column],
    names: Sequence[ColumnName] | None,
    n_rows: int,
    listed: ListedColumns,
    samplers_categories: ColumnList = (),
    code_marks: Mapping[str, str] | None = None,
) -> list[Decision]:
    """One for each column. They need hold only the first `HEAD_ROWS` of the table's ``n_rows``.

    ``code_marks`` says of a file's columns what in their spelling shows that they are codes.
    """
    chosen: dict[int, str] = {}
    for parameter, wanted in listed._asdict().items():
        for place in _own_places(wanted, names, len(columns), parameter):
            if chosen.setdefault(place, parameter) != parameter:
                raise ValueError(
                    f"column {columns[place].name!r} is listed in both {chosen[place]} and {parameter}."
                )
    own = range(len(columns)) if isinstance(samplers_categories, str) else samplers_categories  # "all"
    chosen = (
        dict.fromkeys(column_places(own, names, len(columns), "categorical_features"), "categorical") | chosen
    )
    decisions, faults = [], []
    for place, column in enumerate(columns):
        try:
            decisions.append(
                _decide(column, chosen.get(place), n_rows, (code_marks or {}).get(str(column.name), ""))
            )
        except ValueError as error:
            faults.append(str(error))
    if faults:
        raise ValueError(" ".join(faults))
    if any(decision.role != Role.PASSTHROUGH for decision in decisions):
        return decisions
    if not any(decision.reason for decision in decisions):
        raise ValueError("Every column is in passthrough, so nothing is left to compare rows by.")
    # Ids are all that there is. As categories they are still never invented.
    return [one._replace(role=Role.CATEGORY) if one.reason else one for one in decisions]


def _own_places(
    wanted: ColumnList, names: Sequence[ColumnName] | None, count: int, parameter: str
) -> list[int]:
    """As `column_places`, but an int that names a column means that column, not the one in that place."""
    if isinstance(wanted, str) or names is None or all(isinstance(key, bool | np.bool_) for key in wanted):
        return column_places(wanted, names, count, parameter)
    named = [place for place, name in enumerate(names) if name in list(wanted)]
    return named + column_places([key for key in wanted if key not in names], names, count, parameter)


def _decide(column: Column, listed_in: str | None, n_rows: int, code_mark: str) -> Decision:
    if listed_in == "passthrough":
        return Decision(Role.PASSTHROUGH)
    if column.kind == Kind.OTHER:
        raise ValueError(f"column {column.name!r} holds {column.kind} values: list it in passthrough.")
    if listed_in == "numeric":
        if column.kind in (Kind.CATEGORY, Kind.TEXT):
            raise ValueError(
                f"column {column.name!r} is listed in numeric, but holds {column.kind} values: convert it."
            )
        return Decision(Role.NUMBER)
    if listed_in == "categorical" or column.kind in (Kind.CATEGORY, Kind.BOOL):
        return Decision(Role.CATEGORY)
    if column.kind == Kind.TEXT:
        return _decide_text(column)
    if column.kind == Kind.NUMBER:
        return _decide_number(column, n_rows, code_mark)
    return Decision(Role.NUMBER)


def _decide_text(column: Column) -> Decision:
    codes, levels = column.coded
    present = codes[:HEAD_ROWS][codes[:HEAD_ROWS] < len(levels)]
    is_telling = len(present) >= _FEWEST_ROWS_FOR_AN_ID or _is_named_like_a_code(column.name)
    if is_telling and 2 * len(np.unique(present)) > len(present):
        return Decision(Role.PASSTHROUGH, "mostly distinct text")
    return Decision(Role.CATEGORY)


def _decide_number(column: Column, n_rows: int, code_mark: str) -> Decision:
    values, missing = column.numbers
    present = values[:HEAD_ROWS] if missing is None else values[:HEAD_ROWS][~missing[:HEAD_ROWS]]
    # pandas holds integers as floats once one of them is missing.
    if present.dtype.kind == "f" and not (np.isfinite(present).all() and (present == np.rint(present)).all()):
        return Decision(Role.NUMBER)
    distinct = np.unique(present)
    if code_mark or _is_named_like_a_code(column.name):
        reason = code_mark or "named like a code"
        if 2 * len(distinct) > len(present):
            return Decision(Role.PASSTHROUGH, f"{reason}, and mostly distinct")
        return Decision(Role.CATEGORY, reason)
    if len(distinct) and distinct[-1] > np.int64(100_000) and (unit := find_unit(distinct)):
        return Decision(Role.NUMBER, f"dates as {FORMATS[unit][0]}", unit)
    if len(distinct) == len(present) and _counts_rows(distinct, n_rows):
        return Decision(Role.PASSTHROUGH, "a row counter")
    return Decision(Role.NUMBER)


def _is_named_like_a_code(name: object) -> bool:
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", str(name))]
    if not words or _COUNTING_WORDS.intersection(words[:-1]):
        return False
    is_a_number_of = words[-1] in ("no", "num", "number") and _NUMBERED_THINGS.intersection(words[-2:-1])
    return words[-1] in _CODE_WORDS or words[0] == "id" or bool(is_a_number_of)


def _counts_rows(distinct: Array, n_rows: int) -> bool:
    """Whether integers that never repeat number the rows, which may since have been shuffled or split.

    Amounts need not repeat either, but they lie far apart. Packed this densely, they would.
    """
    if len(distinct) < _FEWEST_ROWS_FOR_AN_ID:
        return False
    span = int(distinct[-1]) - int(distinct[0]) + 1
    repeats_by_chance = len(distinct) ** 2 / (2 * span)
    return span <= 4 * n_rows and repeats_by_chance >= 10


def column_places(
    wanted: ColumnList, names: Sequence[ColumnName] | None, count: int, parameter: str
) -> list[int]:
    """The places of columns given by name, by place or by a mask."""
    keys = (
        [wanted]
        if isinstance(wanted, str)
        else [getattr(key, "item", lambda key=key: key)() for key in wanted]
    )
    if keys and all(isinstance(key, bool) for key in keys):
        if len(keys) != count:
            raise ValueError(f"{parameter} is a mask of {len(keys)} entries, but X has {count} columns.")
        return [place for place, chosen in enumerate(keys) if chosen]
    places = []
    for key in keys:
        if isinstance(key, int):
            if not -count <= key < count:
                raise ValueError(
                    f"{parameter} has {key}, but all features must be in [{-count}, {count - 1}]."
                )
            places.append(key % count)
        elif names is not None and key in names:
            places += [place for place, name in enumerate(names) if name == key]
        else:
            known = "X has no column names" if names is None else f"the columns are {list(names)}"
            raise ValueError(f"{parameter} names {key!r}, but {known}.")
    return list(dict.fromkeys(places))
