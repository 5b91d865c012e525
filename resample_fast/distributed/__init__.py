"""Resampling on a Dask cluster, with the rows that the in-memory call gives."""

try:
    import distributed  # noqa: F401
except ImportError as error:
    raise ImportError("resample_fast.distributed needs Dask: install resample-fast[dask].") from error

from ._resample import fit_resample
from ._shipped import on_cluster

__all__ = ["fit_resample", "on_cluster"]
