"""What a bug report needs to know about the installation."""

import platform
import sys
from importlib import metadata

from resample_fast import __version__

_PACKAGES = (
    *("numpy", "scipy", "scikit-learn", "numba", "llvmlite", "joblib", "narwhals", "pynndescent"),
    *("pandas", "polars", "pyarrow", "duckdb", "dask", "matplotlib"),
)


def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def show_versions(github: bool = False) -> None:
    """Print the system and the versions of the dependencies.

    Parameters
    ----------
    github : bool, default=False
        Whether to print it as Markdown that folds away in an issue.

    Examples
    --------
    >>> import resample_fast
    >>> resample_fast.show_versions()  # doctest: +ELLIPSIS
    System:
    ...
    """
    sections: dict[str, dict[str, str | None]] = {
        "System": {
            "python": " ".join(sys.version.split()),
            "executable": sys.executable,
            "machine": platform.platform(),
        },
        "Python dependencies": {"resample-fast": __version__, **{name: _version(name) for name in _PACKAGES}},
    }
    entry = "* {}: `{}`" if github else "{:>14}: {}"
    text = "\n\n".join(
        "\n".join([f"{title}:", *(entry.format(*item) for item in items.items())])
        for title, items in sections.items()
    )
    print(f"<details><summary>Versions</summary>\n\n{text}\n\n</details>" if github else text)
