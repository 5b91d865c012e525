"""Reads any supported container, and writes a plan back into the same kind."""

import sys
from typing import Any

import numpy as np
from scipy import sparse

from .arrays import ArrayData, SparseData
from .data import Data

__all__ = ["Data", "read"]


def read(values: Any) -> Data:
    if isinstance(values, np.ndarray | list):
        return ArrayData(values)
    if sparse.issparse(values):
        return SparseData(values)
    pandas = sys.modules.get("pandas")
    if pandas is not None and isinstance(values, pandas.DataFrame | pandas.Series):
        from .pandas import PandasData

        return PandasData(values)
    from .frames import NarwhalsData, as_narwhals

    frame = as_narwhals(values)
    return ArrayData(values) if frame is None else NarwhalsData(frame, values)
