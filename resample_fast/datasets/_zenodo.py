"""The benchmark collection of Zenodo record 61452, cached where imbalanced-learn caches it."""

import shutil
import tarfile
from collections import OrderedDict
from collections.abc import Sequence
from http.client import HTTPException
from numbers import Integral
from os import PathLike
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from urllib.request import urlopen

import numpy as np
from sklearn.datasets import get_data_home
from sklearn.utils import Bunch, check_random_state

from resample_fast._core.params import BOOLEAN, NONE, RANDOM_STATE, check_arguments, instance
from resample_fast._core.types import RandomStateLike

URL = "https://zenodo.org/record/61452/files/benchmark-imbalanced-learn.tar.gz"
# In the order of their IDs, which start at 1.
NAMES = (
    "ecoli", "optical_digits", "satimage", "pen_digits", "abalone", "sick_euthyroid", "spectrometer",
    "car_eval_34", "isolet", "us_crime", "yeast_ml8", "scene", "libras_move", "thyroid_sick", "coil_2000",
    "arrhythmia", "solar_flare_m0", "oil", "car_eval_4", "wine_quality", "letter_img", "yeast_me2", "webpage",
    "ozone_level", "mammography", "protein_homo", "abalone_19",
)  # fmt: skip
_FILES = {name: f"x{number}data.npz" for number, name in enumerate(NAMES, start=1)}
_TIMEOUT_S = 60


def _name_of(wanted: str | int) -> str:
    if isinstance(wanted, str) and wanted in NAMES:
        return wanted
    if isinstance(wanted, Integral) and 1 <= int(wanted) <= len(NAMES):
        return NAMES[int(wanted) - 1]
    raise ValueError(
        f"{wanted!r} is not a dataset available here. Give an ID from 1 to {len(NAMES)}, or one of: "
        f"{', '.join(NAMES)}."
    )


def _download(folder: Path) -> None:
    """Unpack the files we know, under names we choose, and show each only once it is whole."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with (
            TemporaryDirectory(dir=folder) as staging,
            urlopen(URL, timeout=_TIMEOUT_S) as response,
            tarfile.open(fileobj=response, mode="r|*") as archive,
        ):
            for member in archive:
                name = PurePosixPath(member.name).name
                if name in _FILES.values() and member.isfile() and (content := archive.extractfile(member)):
                    with Path(staging, name).open("wb") as file:
                        shutil.copyfileobj(content, file)
                    Path(staging, name).replace(folder / name)
    except (OSError, HTTPException, tarfile.TarError) as error:
        raise OSError(f"Could not download {URL} ({error}). Retry, or unpack it into {folder}.") from error


def fetch_datasets(
    *,
    data_home: str | PathLike[str] | None = None,
    filter_data: Sequence[str | int] | None = None,
    download_if_missing: bool = True,
    random_state: RandomStateLike = None,
    shuffle: bool = False,
    verbose: bool = False,
) -> OrderedDict[str, Bunch]:
    """Load some of the 27 binary benchmark sets, downloading the collection once if needed.

    Parameters
    ----------
    data_home : path, default=None
        The files are kept in its ``zenodo`` folder. By default scikit-learn's data home.
    filter_data : tuple or list of str or int, default=None
        Names, or IDs from 1 to 27. By default all.
    download_if_missing : bool, default=True
        If False, a missing file raises OSError.
    random_state : int, RandomState or None, default=None
        Seeds the shuffle.
    shuffle : bool, default=False
    verbose : bool, default=False
        Say when a download starts.

    Returns
    -------
    OrderedDict of Bunch
        By name: ``data``, ``target`` (1 for the minority, -1 for the majority) and ``DESCR``, the name.

    Examples
    --------
    >>> fetch_datasets(filter_data=("ecoli",))["ecoli"].data.shape  # doctest: +SKIP
    (336, 7)
    """
    check_arguments(
        "fetch_datasets",
        filter_data=(filter_data, instance("a tuple or list of names or IDs", tuple, list) | NONE),
        download_if_missing=(download_if_missing, BOOLEAN),
        random_state=(random_state, RANDOM_STATE),
        shuffle=(shuffle, BOOLEAN),
    )
    names = NAMES if filter_data is None else [_name_of(wanted) for wanted in filter_data]
    folder = Path(get_data_home(data_home), "zenodo")
    if missing := [name for name in names if not (folder / _FILES[name]).is_file()]:
        if not download_if_missing:
            raise OSError(f"Data not found in {folder}: {', '.join(missing)}. Pass download_if_missing=True.")
        if verbose:
            print(f"Downloading {URL}")
        _download(folder)

    datasets = OrderedDict()
    for name in names:
        with np.load(folder / _FILES[name]) as arrays:
            X, y = arrays["data"], arrays["label"]
        rows = check_random_state(random_state).permutation(len(y)) if shuffle else slice(None)
        datasets[name] = Bunch(data=X[rows], target=y[rows], DESCR=name)
    return datasets
