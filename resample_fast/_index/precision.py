"""How coarse the tile's copy of the rows may be. A coarser one is scanned sooner, but lets more rows pass."""

import numpy as np

from resample_fast._core.matrices import row_norms
from resample_fast._core.types import Array
from resample_fast._index.base import Block

_PROBES, _NEAR, _FARTHER = 8, 6, 20
_SAMPLE, _MOST_LEFT_OUT = 256, 0.04
_USUAL_MOVE = 0.33 / 127  # of a coordinate in a byte, as a share of the leaf's widest reach


def harmless_move(leaves: list[Array], n_points: int) -> float:
    """How far rounding to bytes may move a row, judged by the numbers of a few leaves. 0 if it moves more.

    With two such moves, about three times as many rows pass as there are neighbours.
    """
    gaps, moves = [], []
    for rows in leaves:
        if len(rows) <= _FARTHER:
            return 0.0
        low, high = rows.min(axis=0), rows.max(axis=0)
        rows = rows - (low / 2 + high / 2).astype(np.float64)
        norms, probes = row_norms(rows), slice(None, None, len(rows) // _PROBES)
        squares = np.sort(norms[probes, None] + norms - 2 * rows[probes] @ rows.T)[:, [_NEAR, _FARTHER]]
        near, farther = np.sqrt(squares.clip(min=1e-300)).T
        # Among all points, neighbours lie nearer: by this ratio again for each such multiple of the rows.
        multiples = np.log(n_points / len(rows)) / np.log(_FARTHER / _NEAR)
        gaps.append((farther - near) * (near / farther) ** multiples)
        moves.append(_USUAL_MOVE * (high / 2 - low / 2).max() * rows.shape[1] ** 0.5)
    allowed = float(np.median(np.concatenate(gaps))) / 2
    return allowed if max(moves) <= allowed else 0.0


def telling_categories(points: Block, n_numbers: int) -> Array:
    """The category columns that hold nearly all the differences between rows. The tile skips the others."""
    codes = points.sample(_SAMPLE)[:, n_numbers:]
    # One more each, since a column that differs nowhere in the sample may differ elsewhere.
    counts = 1 + (codes != np.roll(codes, len(codes) // 2, axis=0)).sum(axis=0)
    order = np.argsort(-counts, kind="stable")
    wanted = 1 + np.searchsorted(np.cumsum(counts[order]), (1 - _MOST_LEFT_OUT) * counts.sum())
    return n_numbers + np.sort(order[: -(-wanted // 4) * 4])  # A word has room for four.
