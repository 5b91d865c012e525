from html.parser import HTMLParser

import numpy as np
import pytest

from resample_fast.evaluation import Comparison, Curve, SamplerResult
from resample_fast.evaluation._render import HEADINGS

BASE = np.array([0.5, 0.6, 0.4, 0.55, 0.45])


def result(name, values, points=5):
    curve = Curve(*[np.linspace(0, 1, points)] * 3)
    return SamplerResult(name, dict.fromkeys(HEADINGS, values), curve, curve)


def comparison(*others, pos_label=1):
    results = [result("No sampling", BASE), *others]
    return Comparison(results, pos_label=pos_label, prevalence=0.1, test_to_train=0.25)


@pytest.mark.parametrize(
    ("gain", "winners", "words"),
    [
        ([0.05, 0.06, 0.04, 0.05, 0.05], ["A"], "A by 0.050"),
        ([0.2, -0.1, 0.1, -0.1, 0.0], [], "A is ahead by 0.020, which is within the noise"),
        ([0, 0, 0, 0, 0], [], "No sampler beats the baseline with a tuned threshold (F1 0.500). Tune"),
    ],
)
def test_only_a_steady_gain_wins(gain, winners, words):
    found = comparison(result("A", BASE + gain), result("Worse", BASE - 0.1))
    assert found.winners == winners
    assert words in found.verdict
    assert str(found).endswith(found.verdict)


def test_failures_alone_give_no_advice():
    assert comparison(SamplerResult("A", error="why")).verdict.startswith("No sampler ran")


@pytest.mark.parametrize("backend", ["pandas", "polars", "pyarrow"])
def test_converts_to_a_frame(backend):
    pytest.importorskip(backend)
    frame = comparison(SamplerResult("A", error="why")).to_frame(backend)
    assert np.asarray(frame["f1"]) == pytest.approx([0.5, np.nan], nan_ok=True)
    assert np.asarray(frame["error"])[1] == "why"


def test_page_is_small_self_contained_and_escaped(tmp_path):
    markup = '<b>"é" & co</b>'
    found = comparison(
        result(markup, BASE + 0.1, 100_000), SamplerResult("A", error=markup), pos_label=markup
    )
    found.to_html(tmp_path / "page.html", title=markup)
    page = (tmp_path / "page.html").read_text(encoding="utf-8")

    tags, attributes, texts = [], [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, pairs: (tags.append(tag), attributes.extend(dict(pairs)))
    parser.handle_data = texts.append
    parser.feed(page)
    assert not {"b", "script", "link", "img"} & set(tags)
    assert not {"src", "href"} & set(attributes)
    assert tags.count("polyline") == 4
    assert markup in texts
    assert len(page) < 30_000
