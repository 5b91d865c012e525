"""Resampling on a Dask cluster, with the rows that the in-memory call gives."""

try:
    import distributed  # noqa: F401
except ImportError as error:
    raise ImportError('This needs the dask extra: in a clone, run pip install ".[dask]"') from error

from ._resample import fit_resample
from ._shipped import on_cluster

__all__ = ["fit_resample", "on_cluster"]
