"""The ``resample-fast`` command."""

from resample_fast.cli._main import main

__all__ = ["main"]
