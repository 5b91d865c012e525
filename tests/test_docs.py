"""The manual's examples run and print what it shows, its links resolve, and its reference is complete."""

import importlib
import pkgutil
import re
import runpy
import shlex
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot

import resample_fast
from resample_fast.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]

# A block of text straight after an example is that example's output.
EXAMPLE = re.compile(
    r"(<!-- picture: [^\n]*\n)?```(python|console)\n(.*?)```(?:\n\n```text\n(.*?)```)?", re.DOTALL
)
DECIMAL = re.compile(r"[-+]?\d+\.\d+")


def assert_same_output(printed, shown):
    """A decimal may be off by one in its last digit, as rounding differs between CPUs and releases."""
    assert DECIMAL.sub("#", printed).split() == DECIMAL.sub("#", shown).split(), printed
    for found, expected in zip(DECIMAL.findall(printed), DECIMAL.findall(shown), strict=True):
        last_digit = 10.0 ** -len(expected.partition(".")[2])
        assert float(found) == pytest.approx(float(expected), abs=1.5 * last_digit), printed


@pytest.fixture
def cached_us_crime(tmp_path, monkeypatch):
    """A stand-in for the benchmark set that an example fetches, so that nothing is downloaded."""
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path))
    (tmp_path / "zenodo").mkdir()
    np.savez(tmp_path / "zenodo" / "x10data.npz", data=np.eye(3), label=[-1, -1, 1])


@pytest.mark.usefixtures("cached_us_crime")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_resolve(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    pyplot.switch_backend("agg")
    text, names = page.read_text(encoding="utf-8"), {"__name__": "example"}
    for picture, kind, block, shown in EXAMPLE.findall(text):
        assert "://" not in block, "examples must not name another host: start a LocalCluster instead"
        if kind == "console":
            for line in block.splitlines():
                assert main(shlex.split(line.removeprefix("$ resample-fast "))) == 0
        else:
            exec(block, names)
        assert bool(picture) == bool(pyplot.get_fignums())
        pyplot.close("all")
        printed = capsys.readouterr().out
        if shown:
            assert_same_output(printed, shown)
    links = re.findall(r"\]\((?!https?:)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_readmes_picture_can_be_drawn(tmp_path):
    runpy.run_path(ROOT / "docs" / "overview.py")["draw"](tmp_path / "overview.png")
    drawn, shown = (pyplot.imread(folder / "overview.png") for folder in (tmp_path, ROOT / "docs"))
    assert drawn.shape[:2] == shown.shape[:2]


def public_modules(package):
    yield package
    for found in pkgutil.iter_modules(getattr(package, "__path__", [])):
        if not found.name.startswith("_") and found.name != "kernels":
            yield from public_modules(importlib.import_module(f"{package.__name__}.{found.name}"))


def test_the_api_reference_misses_no_public_name():
    text = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    listed = {
        module: set(re.findall(r"^   (\w+)$", names, re.MULTILINE))
        for module, names in re.findall(r"automodule:: (\S+)(.*?)```", text, re.DOTALL)
    }
    public = {one.__name__: set(one.__all__) - {"__version__"} for one in public_modules(resample_fast)}
    assert listed == public


def test_the_changelog_starts_with_this_version():
    headings = re.findall(r"^## (.*)", (ROOT / "CHANGELOG.md").read_text(encoding="utf-8"), re.MULTILINE)
    assert headings[0] == resample_fast.__version__
