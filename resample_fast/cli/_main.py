"""Runs one command, and turns bad input into one line."""

import gc
import importlib
import io
import sys
import warnings
from collections.abc import Sequence
from types import ModuleType

from tqdm import tqdm

from resample_fast.cli._parser import PROGRAM, make_parser


def _report(level: str, message: object) -> None:
    tqdm.write(f"{PROGRAM}: {level}: {' '.join(str(message).splitlines())}", sys.stderr)


def _load(command: str, own_process: bool) -> ModuleType:
    """Imported only now, so that help is quick and each command needs only its own dependencies."""
    if not own_process:
        return importlib.import_module(f"._{command.replace('-', '_')}", __package__)
    # Searching the libraries' objects for garbage, as they load and again at exit, takes a third of a second.
    gc.disable()
    module = _load(command, own_process=False)
    gc.freeze()
    gc.enable()
    return module


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line.

    Parameters
    ----------
    arguments : list of str, default=None
        What follows ``resample-fast``. None takes the process's own.

    Returns
    -------
    int
        The exit status: 0, 1 for a job that cannot be done, or 130 after Ctrl-C. Wrong usage exits with 2.

    Examples
    --------
    >>> from resample_fast.cli import main
    >>> main(["resample", "absent.csv", "out.csv", "--target", "fraud"])
    1
    """
    options = make_parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal cannot show is no failure.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _report("warning", message)
            _load(options.command, own_process=arguments is None).run(options)
    except (ValueError, TypeError, OSError, MemoryError, RuntimeError, ImportError) as error:
        _report("error", error)
        return 1
    except KeyboardInterrupt:
        _report("error", "interrupted")
        return 130
    return 0
