"""Where compiled kernels are kept on disk.

Numba numbers a kernel's files through a shared index, so two processes that compile at once can take the
same number, and a later one then runs the wrong code. Here each file is named after what it holds, and
there is no index. A file that is damaged or cannot be written only costs a compile.
"""

import contextlib
import hashlib
import pickle
import secrets
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.serialize import dumps

from resample_fast.kernels.codegen import FEATURES

_VERSIONS = (sys.version, numba.__version__, llvmlite.__version__, np.__version__)
# In each file's name, so that a listing shows whether this machine can use any.
_BUILD = hashlib.sha256(repr((_VERSIONS, FEATURES)).encode()).hexdigest()[:8]
_CHECKSUM_BYTES = hashlib.sha256().digest_size


class SignatureFiles:
    """One kernel's files, in place of Numba's index. A ``key`` holds the signature and the CPU."""

    def __init__(self, folder: str, name: str) -> None:
        self._folder, self._name = Path(folder), f"{name}.{_BUILD}"

    def _path(self, key: object) -> Path:
        digest = hashlib.sha256(repr(key).encode()).hexdigest()
        return self._folder / f"{self._name}.{digest[:20]}.nbc"

    def load(self, key: object) -> object:
        """The compiled code, or None."""
        try:
            content = self._path(key).read_bytes()
        except OSError:
            return None
        checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        if hashlib.sha256(payload).digest() != checksum:
            return None
        saved_key, code = pickle.loads(payload)
        return code if saved_key == key else None

    def save(self, key: object, code: object) -> None:
        path, payload = self._path(key), dumps((key, code))
        partial = path.with_suffix(f".{secrets.token_hex(6)}.partial")
        try:
            partial.write_bytes(hashlib.sha256(payload).digest() + payload)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)

    def paths(self) -> list[Path]:
        return list(self._folder.glob(f"{self._name}.*.nbc"))

    def flush(self) -> None:
        for path in self.paths():
            path.unlink(missing_ok=True)


def enable_cache(dispatcher: Any) -> None:
    """Cache a kernel in the folder that Numba chooses, if there is a writable one."""
    try:
        dispatcher.enable_caching()
    except (RuntimeError, AttributeError):  # no writable folder, or the kernel is not compiled at all
        return
    # Numba has no public way to change either of these.
    cache = dispatcher._cache
    cache._cache_file = SignatureFiles(cache.cache_path, dispatcher.py_func.__qualname__)
    cache._guard_against_spurious_io_errors = lambda: contextlib.suppress(OSError)


def has_files(module: ModuleType) -> bool:
    """Whether any of a module's own kernels has been compiled to disk."""
    own = (value for value in vars(module).values() if getattr(value, "__module__", "") == module.__name__)
    files = (getattr(getattr(value, "_cache", None), "_cache_file", None) for value in own)
    return any(isinstance(some, SignatureFiles) and some.paths() for some in files)
