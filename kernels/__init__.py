"""Numba kernels: arrays in, arrays out. No validation, no containers, no random state."""

if __name__ != "resample_fast.kernels":
    # Numba's cache records module names, so one import under another name would poison it.
    raise ImportError("import these kernels as resample_fast.kernels")
