"""Brings y to the client. Classes come as small codes, since a copy of text labels may outgrow a worker."""

from typing import Any

import dask
import numpy as np
import pandas as pd
from dask.delayed import Delayed

from resample_fast._core.types import Array, Container
from resample_fast._data.containers.data import RowLabels
from resample_fast._data.labels import Labels
from resample_fast._data.targets import Target
from resample_fast._plan.plan import Plan
from resample_fast.base import BaseSampler
from resample_fast.base._inspect import target_kind_of
from resample_fast.distributed._cluster import Cluster, task
from resample_fast.distributed._partitions import Lazy, Piece, joined, rows_of


class HeldTarget:
    """y on the client. ``rows`` has an entry for each row, and y's index if it had one."""

    def __init__(self, sampler: BaseSampler, y: Lazy | Container, cluster: Cluster) -> None:
        self._sampler, self._cluster = sampler, cluster
        # One row of y for each label. With these, ``rows`` holds only places among them.
        self._examples: Piece | None = None
        is_lazy = dask.is_dask_collection(y)
        given: Any = y if is_lazy or hasattr(y, "iloc") else np.asarray(y)
        if given.ndim != 1 or target_kind_of(sampler) != "classes":
            self.rows: Piece = cluster.compute([given])[0] if is_lazy else given
            return
        coded = (
            cluster.compute([task(_coded, piece) for piece in given.to_delayed()])
            if is_lazy
            else [_coded(given)]
        )
        self._examples, merged = _coded(joined(*(examples for examples, _ in coded)))
        starts = np.cumsum([0, *(len(examples) for examples, _ in coded)])
        codes = np.concatenate(
            [
                np.asarray(merged)[start:][np.asarray(own)]
                for start, (_, own) in zip(starts, coded, strict=False)
            ]
        )
        first, *others = (getattr(own, "index", None) for _, own in coded)
        self.rows = codes if first is None else pd.Series(codes, first.append(others))

    def read(self, rows: Piece) -> Target:
        """The target, from ``rows`` in the order of X's."""
        if self._examples is None:
            self._whole = self._sampler._read_target(rows)
            return self._whole
        self._codes = np.asarray(rows)
        is_missing = pd.isna(self._examples).any()  # The error then tells the rows.
        labels = self._sampler._read_target(
            rows_of(self._examples, self._codes) if is_missing else self._examples
        ).labels
        return Target(Labels(labels.classes, labels.codes[self._codes]))

    def write(self, plan: Plan, spans: list[slice], index: RowLabels) -> tuple[list[Delayed], Piece]:
        """The output's y in these pieces, and something of their type."""
        send = self._cluster.send
        if self._examples is None:
            y = self._whole.write(plan, index)
            return [send(rows_of(y, span)) for span in spans], y
        codes, examples = plan.labels(self._codes), send(self._examples)
        pieces = [
            task(_decoded, examples, send(codes[span]), None if index is None else send(index[span]))
            for span in spans
        ]
        return pieces, _decoded(self._examples, codes[:0], None if index is None else index[:0])


def _coded(y: Piece) -> tuple[Piece, Piece]:
    """One row for each label, and each row's place among those."""
    codes, labels = pd.factorize(y, use_na_sentinel=False)
    firsts = np.empty(len(labels), np.int64)
    firsts[codes[::-1]] = np.arange(len(codes))[::-1]
    codes = codes.astype(np.min_scalar_type(len(labels)))
    return rows_of(y, firsts), codes if isinstance(y, np.ndarray) else pd.Series(codes, y.index)


def _decoded(examples: Piece, codes: Array, index: RowLabels) -> Piece:
    y = rows_of(examples, codes)
    if isinstance(y, np.ndarray):
        return y
    return y.reset_index(drop=True) if index is None else y.set_axis(index)
