"""Lets ``import imblearn`` give this package.

This folder holds a module named ``imblearn``, and is put on ``sys.path``. Worker processes inherit that path,
which they would not do for an import hook alone.
"""

import importlib
import multiprocessing
import sys
from collections.abc import Sequence
from functools import partial
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from itertools import takewhile
from pathlib import Path
from types import ModuleType

_FOLDER = str(Path(__file__).parent)
_VERSION = "0.14.2"  # the release whose interface we have, since other libraries test for it


def install_as_imblearn() -> None:
    """From now on, ``import imblearn`` and its submodules give this package, in worker processes too.

    Unmodified scripts then run on it, and imbalanced-learn's pickles load as our classes.

    Raises
    ------
    RuntimeError
        If imbalanced-learn itself is imported already.

    Examples
    --------
    >>> import subprocess, sys
    >>> script = "import resample_fast; resample_fast.install_as_imblearn(); import imblearn.combine"
    >>> subprocess.run([sys.executable, "-c", script]).returncode
    0
    """
    if (module := sys.modules.get("imblearn")) is not None:
        if str(Path(module.__file__ or "").parent) == _FOLDER:
            return
        raise RuntimeError(
            "imbalanced-learn is imported already, and its classes would mix with ours: call "
            "install_as_imblearn() before anything imports imblearn, or run the script with "
            "`python -m resample_fast`."
        )
    sys.modules.pop("imblearn", None)
    sys.path.insert(0, _FOLDER)
    importlib.import_module("imblearn")
    if any(type(child).__name__ == "LokyProcess" for child in multiprocessing.active_children()):
        from joblib.externals.loky import get_reusable_executor

        get_reusable_executor(reuse=True).shutdown()  # joblib's idle workers have the old path.


def _our_name(name: str) -> str:
    """Pickles name private modules, such as imblearn.over_sampling._smote.base. Their classes are public."""
    return ".".join(["resample_fast", *takewhile(lambda part: part[0] != "_", name.split(".")[1:])])


class _Finder:
    """Each module is a view of ours. Were it ours itself, Python would set submodules on ours."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if not name.startswith("imblearn."):
            return None
        try:
            is_ours = find_spec(_our_name(name)) is not None
        except ModuleNotFoundError:
            is_ours = False
        return ModuleSpec(name, self, is_package=True) if is_ours else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        ours = importlib.import_module(_our_name(module.__name__))
        vars(module).update(__getattr__=partial(getattr, ours), __dir__=partial(dir, ours), __path__=[])


def become_imblearn(module: ModuleType) -> None:
    sys.meta_path.insert(0, finder := _Finder())
    finder.exec_module(module)
    vars(module)["__version__"] = _VERSION
