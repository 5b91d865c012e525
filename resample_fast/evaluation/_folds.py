"""The outer folds, which score a model, and the inner folds within each, which tune it.

Inner folds are cut from the outer ones. So they keep whatever those keep apart, be it groups or time, and
most of their training sets serve twice.
"""

from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import islice
from numbers import Integral
from typing import NamedTuple, TypeAlias

import numpy as np
from sklearn.model_selection import (
    BaseCrossValidator,
    PredefinedSplit,
    StratifiedGroupKFold,
    StratifiedKFold,
    check_cv,
)

from resample_fast._core.types import Array, Label, Table

Folds: TypeAlias = int | BaseCrossValidator | Iterable[tuple[Array, Array]]

_MOST_BLOCKS = 5
_LEAST_TO_TRAIN_ON = 3


class Split(NamedTuple):
    train: Array
    test: Array


class Fold(NamedTuple):
    outer: Split
    inner: list[Split]  # empty where nothing says how its training rows may be split


def make_folds(
    X: Table, y: Array, groups: Array | None, label: Label, cv: Folds, n_repeats: int, seed: int
) -> list[Fold]:
    """``groups`` are integer codes."""
    if isinstance(cv, Integral):
        splitter = _Shuffled(int(cv), n_repeats, seed)
    elif n_repeats > 1:
        raise ValueError("n_repeats needs cv to be a number of folds. Otherwise, give cv more folds.")
    else:
        splitter = check_cv(cv, y, classifier=True)
    rows, positive = np.arange(len(y)), y == label  # scikit-learn also takes masks and negative numbers
    outer = [Split(rows[np.asarray(a)], rows[np.asarray(b)]) for a, b in splitter.split(X, y, groups)]
    _check(outer, positive, groups, label)

    def usable(splits: Iterable[Split], among: Array) -> list[Split]:
        n_classes = len(np.unique(y[among]))
        kept = (s for s in splits if len(s.test) and len(np.unique(y[s.train])) == n_classes)
        found = list(islice(kept, _MOST_BLOCKS - 1))
        return found if any(positive[split.test].any() for split in found) else []

    return [
        Fold(
            split,
            usable(from_blocks, split.train)
            or usable((_within(split, other, len(y)) for other in outer), split.train)
            or usable(_split_again(splitter, split.train, y, groups), split.train),
        )
        for run in _runs(outer, len(y))
        for split, from_blocks in _by_blocks(run, len(y))
    ]


class _Shuffled:
    """Stratified folds, drawn afresh for each repeat, which keep any groups whole."""

    def __init__(self, n_splits: int, n_repeats: int, seed: int) -> None:
        self.n_splits, self.n_repeats, self.seed = n_splits, n_repeats, seed

    def split(self, X: Table, y: Array, groups: Array | None) -> Iterator[tuple[Array, Array]]:
        generator = np.random.RandomState(self.seed)
        for _ in range(self.n_repeats):
            if groups is None:
                yield from StratifiedKFold(self.n_splits, shuffle=True, random_state=generator).split(X, y)
            else:  # Renumbered, since its own shuffle loses the stratification before scikit-learn 1.8.
                renumbered = generator.permutation(groups.max() + 1)[groups]
                yield from StratifiedGroupKFold(self.n_splits).split(X, y, renumbered)


def _check(outer: list[Split], positive: Array, groups: Array | None, label: Label) -> None:
    if len(outer) < 2:
        raise ValueError("cv must give at least two folds, or the spread of a score is unknown.")
    for train, test in outer:
        if positive[train].sum() < _LEAST_TO_TRAIN_ON or positive[test].all() or not positive[test].any():
            raise ValueError(
                f"Class {label!r} has {positive.sum()} rows, too few or too unevenly spread for these folds: "
                f"each needs {_LEAST_TO_TRAIN_ON} of them to train on, and both it and another class to test "
                "on. Use fewer or stratified folds, or another pos_label."
            )
        if groups is not None and np.isin(groups[test], groups[train]).any():
            raise ValueError(
                "cv puts rows of one group among both the training and the test rows: give it a number of "
                "folds, or a splitter such as GroupKFold."
            )


def _mask(rows: Array, n_rows: int) -> Array:
    mask = np.zeros(n_rows, bool)
    mask[rows] = True
    return mask


def _common(rows: Array, others: Array, n_rows: int) -> Array:
    return rows[_mask(others, n_rows)[rows]]


def _within(split: Split, other: Split, n_rows: int) -> Split:
    """The other fold, as far as it lies among this one's training rows."""
    return Split(_common(split.train, other.train, n_rows), _common(split.train, other.test, n_rows))


def _runs(outer: list[Split], n_rows: int) -> Iterator[list[Split]]:
    """Consecutive folds that test no row twice, such as one repeat of k-fold."""
    run, tested = list[Split](), np.zeros(n_rows, bool)
    for split in outer:
        if tested[split.test].any():
            yield run
            run, tested = [], np.zeros(n_rows, bool)
        run.append(split)
        tested[split.test] = True
    yield run


def _by_blocks(run: list[Split], n_rows: int) -> Iterator[tuple[Split, list[Split]]]:
    """Each fold with its inner folds. Many folds are joined into a few blocks, to bound the fits."""
    blocks = [[run[i] for i in some] for some in np.array_split(range(len(run)), min(len(run), _MOST_BLOCKS))]
    joined = [
        Split(
            reduce(lambda rows, others: _common(rows, others, n_rows), (split.train for split in block)),
            np.concatenate([split.test for split in block]),
        )
        for block in blocks
    ]
    for block, own in zip(blocks, joined, strict=True):
        inner = [_within(own, other, n_rows) for other in joined if other is not own]
        yield from ((split, inner) for split in block)


def _split_again(splitter: object, train: Array, y: Array, groups: Array | None) -> Iterator[Split]:
    """The splitter on the training rows alone. One that holds data of its own cannot do that."""
    is_scikit_learns = type(splitter).__module__.startswith("sklearn.") and type(splitter).__name__[0] != "_"
    if isinstance(splitter, PredefinedSplit) or not (is_scikit_learns or isinstance(splitter, _Shuffled)):
        return
    try:
        for fit, held in splitter.split(train, y[train], None if groups is None else groups[train]):  # type: ignore[attr-defined]
            yield Split(train[fit], train[held])
    except ValueError:  # There are too few rows or groups.
        return
