"""What a sampler declares about itself, so that files and Dask can run it."""

from dataclasses import dataclass
from typing import Literal

from resample_fast._core.types import ColumnList


@dataclass(frozen=True)
class Needs:
    """What a sampler reads and holds. Set it as the class attribute ``needs``.

    The defaults suit a sampler that searches for a few neighbours and returns arrays of row numbers. The
    sizes matter only for a file's memory limit, and never change the rows.

    Parameters
    ----------
    reads_features : bool, default=True
        False if it looks at the labels alone. X may then hold anything.
    at_once : {"block", "class", "all"}, default="block"
        How much of X it works on at a time. "class" runs on Dask, but a file must then fit in memory.
        "all" does not run on Dask either.
    neighbor_parameters : tuple of str, default=()
        Its parameters that give a number of neighbours, or a neighbours object.
    categories : list of columns or "all", default=()
        The columns that it takes for categories, whatever they hold.
    bytes_per_row : float or None, default=None
        What it holds for each row of X. None is a table of neighbours, or nothing for an over-sampler.
    bytes_per_new_row : float, default=48
        What it holds for each row that it adds.
    bytes_per_seed_value : float, default=16
        What it holds for each value in the classes that it grows.

    Examples
    --------
    >>> from resample_fast.extend import Needs
    >>> Needs(neighbor_parameters=("k_neighbors",)).at_once
    'block'
    """

    reads_features: bool = True
    at_once: Literal["block", "class", "all"] = "block"
    neighbor_parameters: tuple[str, ...] = ()
    categories: ColumnList = ()
    bytes_per_row: float | None = None
    bytes_per_new_row: float = 48
    bytes_per_seed_value: float = 16


# Our own samplers hold streams of random numbers, and work through a class in chunks.
LEAN = Needs(bytes_per_row=0, bytes_per_new_row=0, bytes_per_seed_value=0)
IN_MEMORY = Needs(at_once="all")
