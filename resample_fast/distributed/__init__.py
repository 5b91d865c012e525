"""Resampling on a Dask cluster, with the rows that the in-memory call gives."""

try:
    import distributed  # noqa: F401
except ImportError as error:
    raise ImportError('This needs the dask extra: in a clone, run pip install ".[dask]"') from error

from resample_fast.distributed._resample import fit_resample

__all__ = ["fit_resample"]
