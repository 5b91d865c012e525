"""Helpers for code that takes dense and sparse matrices alike."""

import numpy as np

from resample_fast._core.types import Array, Matrix


def as_dense(matrix: Matrix) -> Array:
    return np.asarray(matrix) if isinstance(matrix, np.ndarray) else matrix.toarray()
