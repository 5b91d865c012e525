"""Reads any supported container, and writes a plan back into the same kind."""

import sys

import numpy as np
from scipy import sparse

from resample_fast._data.containers.arrays import ArrayData, SparseData
from resample_fast._data.containers.data import Data

__all__ = ["Data", "read"]


def _is_from(library: str, values: object, *classes: str) -> bool:
    """Without importing a library that the caller does not use."""
    module = sys.modules.get(library)
    return module is not None and any(isinstance(values, getattr(module, name)) for name in classes)


def read(values: object) -> Data:
    if isinstance(values, np.ndarray | list):
        return ArrayData(values)
    if _is_from("pandas", values, "DataFrame", "Series"):
        from resample_fast._data.containers.pandas import PandasData

        return PandasData(values)
    if _is_from("polars", values, "DataFrame", "Series"):
        from resample_fast._data.containers.polars import PolarsData

        return PolarsData(values)
    if _is_from("pyarrow", values, "Table", "RecordBatch", "ChunkedArray", "Array"):
        from resample_fast._data.containers.arrow import ArrowData

        return ArrowData(values)
    if sparse.issparse(values):
        return SparseData(values)
    import narwhals as nw

    frame = nw.from_native(values, pass_through=True, allow_series=True)
    if isinstance(frame, nw.DataFrame | nw.Series):
        # As an array, it would lose its names and types. Other libraries' frames follow pandas.
        return read(frame.to_native() if isinstance(values, nw.DataFrame | nw.Series) else frame.to_pandas())
    if isinstance(frame, nw.LazyFrame):
        raise TypeError(
            f"A {type(values).__name__} is lazy: collect it first, or, for Dask, "
            "use resample_fast.distributed.fit_resample."
        )
    return ArrayData(values)
