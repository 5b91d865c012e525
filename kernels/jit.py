"""The one place that sets JIT options."""

import gc
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core.compiler import Compiler

from resample_fast.kernels.cache import enable_cache

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so reference counting is off: it costs time both to compile and to run.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


def _fingerprint() -> str:
    digest = hashlib.sha256(str(numba.config.BOUNDSCHECK).encode())  # type: ignore[attr-defined]
    for path in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


_FINGERPRINT = _fingerprint()


class _Compiler(Compiler):
    def compile_extra(self, function: Any) -> Any:
        # Compiling makes so many objects that the collector would search the whole heap again and again.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)  # type: ignore[no-untyped-call]
        finally:
            if was_collecting:
                gc.enable()


def kernel(function: Function) -> Function:
    """Compile on the first call from Python, release the GIL, and cache on disk where possible."""
    # Numba stamps a cache with the caller's file alone. The name keys it on every callee too.
    function.__qualname__ += f"_{_FINGERPRINT}"
    dispatcher: Any = numba.njit(pipeline_class=_Compiler, **_OPTIONS)(function)  # type: ignore[call-overload]
    enable_cache(dispatcher)
    return dispatcher


def inline(function: Function) -> Function:
    """Compile a helper that only kernels call."""
    return numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)  # type: ignore[call-overload]


def pasted(function: Function) -> Function:
    """`inline`, for a helper that is not worth compiling on its own first, so Numba pastes in its code.

    That is sooner for one that mainly calls others, and for a tiny one that gets several constants.
    """
    return numba.njit(inline="always", **_OPTIONS)(function)  # type: ignore[call-overload]


def gpu_kernel(function: Function) -> Any:
    """`kernel`, for a GPU."""
    from numba import cuda

    function.__qualname__ += f"_{_FINGERPRINT}"
    dispatcher = cuda.jit(function)
    enable_cache(dispatcher)
    return dispatcher


def gpu_inline(function: Function) -> Function:
    from numba import cuda

    return cuda.jit(device=True)(function)


# An unsigned index spares Numba its test for a negative one.
unsigned = np.uint64
