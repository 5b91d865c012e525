"""Long lists of row numbers, which a file job keeps on disk.

Each is an ordinary array over a mapped file. Its pages count as the process's memory once they are touched,
so code that walks such a list calls `release_pages` as it goes.
"""

import mmap
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np
from numpy.typing import DTypeLike

from resample_fast._core.threads import slices
from resample_fast._core.types import Array

SHORTEST_ON_DISK = 1 << 18
_ROWS_AT_ONCE = 1 << 20

_is_on = ContextVar("lists_on_disk", default=False)
_windows: list["weakref.ref[mmap.mmap]"] = []


@contextmanager
def lists_on_disk() -> Iterator[None]:
    token = _is_on.set(True)
    try:
        yield
    finally:
        _is_on.reset(token)


def goes_to_disk(count: int) -> bool:
    return count >= SHORTEST_ON_DISK and _is_on.get()


def empty_list(count: int, dtype: DTypeLike) -> Array:
    if not goes_to_disk(count):
        return np.empty(count, dtype)
    size = count * np.dtype(dtype).itemsize
    with tempfile.TemporaryFile() as file:
        # Written out, since a full disk would otherwise kill the process when a page is first touched.
        for some in slices(size, _ROWS_AT_ONCE):
            file.write(bytes(some.stop - some.start))
        file.flush()
        window = mmap.mmap(file.fileno(), size)
    _windows.append(weakref.ref(window, _windows.remove))
    return np.frombuffer(window, dtype)


def release_pages() -> None:
    """Hand the touched pages of every list back to the system. Their content stays in the files."""
    for reference in _windows.copy():
        if (window := reference()) is not None and hasattr(window, "madvise"):
            window.madvise(mmap.MADV_DONTNEED)


def walk(count: int) -> Iterator[slice]:
    """The pieces in which to go through a list."""
    for some in slices(count, _ROWS_AT_ONCE):
        yield some
        release_pages()


def join_lists(pieces: Iterable[Array], like: Array) -> Array:
    """Pieces that are together no longer than ``like``, end to end."""
    if not goes_to_disk(len(like)):
        return np.concatenate(list(pieces))
    joined, end = empty_list(len(like), like.dtype), 0
    for piece in pieces:
        joined[end : end + len(piece)], end = piece, end + len(piece)
        release_pages()
    return joined[:end]
