import io
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from resample_fast.datasets import _zenodo, fetch_datasets
from tests.sample_data import real_path

DATA, LABEL = np.random.RandomState(0).rand(5000, 2), np.tile([-1, 1], 2500)


@pytest.fixture(autouse=True)
def archive(tmp_path, monkeypatch):
    """The path of a small collection, which a loopback server offers in place of Zenodo."""
    path = tmp_path / "collection.tar.gz"
    content = io.BytesIO()
    np.savez(content, data=DATA, label=LABEL)
    with tarfile.open(path, "w:gz") as tar:
        for name in ("x1data.npz", "../stray.txt", "./x27data.npz"):
            member = tarfile.TarInfo(name)
            member.size = len(content.getvalue())
            tar.addfile(member, io.BytesIO(content.getvalue()))
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(_zenodo, "URL", f"http://127.0.0.1:{server.server_port}/{path.name}")
        yield path
        server.shutdown()


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def test_downloads_once_and_unpacks_only_data_sets(archive, tmp_path):
    home = tmp_path / "home"
    assert list(fetch_datasets(data_home=home, filter_data=(27, "ecoli"))) == ["abalone_19", "ecoli"]
    assert files_in(home) == ["zenodo/x1data.npz", "zenodo/x27data.npz"]
    archive.unlink()
    assert_array_equal(fetch_datasets(data_home=home, filter_data=["ecoli"])["ecoli"].data, DATA)


def test_a_broken_download_leaves_no_partial_file(archive, tmp_path):
    archive.write_bytes(archive.read_bytes()[:30_000])
    with pytest.raises(OSError, match="Could not download"):
        fetch_datasets(data_home=tmp_path / "home", filter_data=(1,))
    assert files_in(tmp_path / "home") == []


def test_downloading_can_be_forbidden(tmp_path):
    with pytest.raises(OSError, match=r"Data not found.*ecoli"):
        fetch_datasets(data_home=tmp_path, filter_data=(1,), download_if_missing=False)


@pytest.mark.parametrize("wanted", [("iris",), (0,), (28,), (1.5,), "ecoli"])
def test_unknown_data_sets_are_refused(wanted, tmp_path):
    with pytest.raises(ValueError, match=r"not a dataset available|tuple or list"):
        fetch_datasets(data_home=tmp_path, filter_data=wanted)


def test_reads_and_shuffles_the_real_cache_as_imbalanced_learn_does():
    theirs = pytest.importorskip("imblearn.datasets").fetch_datasets
    home = str(real_path("zenodo").parent)
    options = {
        "filter_data": ("us_crime", 27),
        "download_if_missing": False,
        "shuffle": True,
        "random_state": 1,
    }
    ours, expected = fetch_datasets(data_home=home, **options), theirs(data_home=home, **options)
    for name in ("us_crime", "abalone_19"):
        assert_array_equal(ours[name].data, expected[name].data)
        assert_array_equal(ours[name].target, expected[name].target)
