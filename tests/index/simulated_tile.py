"""The tensor-core intrinsics in NumPy, for Numba's CUDA simulator, which runs no assembly."""

import numpy as np

from resample_fast.kernels.cuda.half_grid import SLAB, TILE

_QUERIES = 8 * np.arange(8)
_POINTS = 8 * (np.arange(16) // 2) + np.arange(16) % 2


def _host(array):
    return array._item._ary


def start(biases, first):
    return np.tile(_host(biases)[first + _POINTS], (8, 1))


def add_products(scores, queries, query_slab, points, point_slab, lane):
    q = _host(queries).reshape(-1, TILE, SLAB)[query_slab, lane // 4 + _QUERIES]
    p = _host(points).reshape(-1, TILE, SLAB)[point_slab, 2 * (lane % 4) + _POINTS]
    return scores + q.astype(np.float32) @ p.astype(np.float32).T


def passing_rows(scores, limits, first):
    return int((scores.max(axis=1) >= _host(limits)[first + _QUERIES]) @ 2 ** np.arange(8))
