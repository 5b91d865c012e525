"""From Dask arrays and data frames to partitions, and back."""

from typing import Any

import dask
import dask.array as da
import numpy as np

from resample_fast.distributed._cluster import Cluster, task
from resample_fast.distributed._partitions import Partitions, rows_of


def check_collection(X: Any) -> None:
    if isinstance(X, da.Array):
        if not isinstance(da.utils.meta_from_array(X), np.ndarray):
            raise TypeError("X's chunks must be NumPy arrays: make them dense, or resample X in memory.")
    elif not (dask.is_dask_collection(X) and hasattr(X, "columns")):
        raise TypeError(
            f"X must be a Dask array or a Dask data frame, not {type(X).__name__}: "
            "for data in memory, call the sampler's own fit_resample."
        )
    if X.ndim < 2:
        raise ValueError(f"X must have rows and columns, but it is a {X.ndim}-D {type(X).__name__}.")


def as_partitions(X: Any, cluster: Cluster) -> Partitions:
    """X in whole rows, without its empty pieces. A cluster's workers hold them."""
    if isinstance(X, da.Array):
        if np.isnan(X.shape[1:]).any():
            X = X.copy().compute_chunk_sizes()
        pieces = X.rechunk(dict.fromkeys(range(1, X.ndim), -1)).to_delayed().ravel().tolist()
    else:
        pieces = X.to_delayed()
    pieces = cluster.keep(pieces)
    sizes = cluster.compute([task(len, piece) for piece in pieces])
    if not any(sizes):
        raise ValueError("X has no rows.")
    filled = np.flatnonzero(sizes)
    return Partitions(cluster, [pieces[i] for i in filled], [sizes[i] for i in filled])


def _numbered(frame: Any, span: slice) -> Any:
    return frame.set_axis(range(span.start, span.stop))


def as_collection(output: Partitions, like: Any, keeps_index: bool) -> Any:
    """A Dask array, data frame or series, according to the type of ``like``."""
    empty = rows_of(like, slice(0))
    if isinstance(like, np.ndarray):
        chunks = [
            da.from_delayed(piece, (size, *like.shape[1:]), meta=empty)
            for piece, size in zip(output.pieces, output.sizes, strict=True)
        ]
        return da.concatenate(chunks) if chunks else da.from_array(empty)
    import dask.dataframe as dd
    from dask.dataframe.utils import clear_known_categories

    if not output.pieces:
        return dd.from_pandas(empty)
    pieces, divisions = output.pieces, None
    if not keeps_index:
        spans = output.spans()
        pieces = [task(_numbered, piece, span=span) for piece, span in zip(pieces, spans, strict=True)]
        divisions = (*(span.start for span in spans), len(output) - 1)
    # Left on, Dask would change the dtype of text columns.
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_delayed(pieces, clear_known_categories(empty), divisions, verify_meta=False)
