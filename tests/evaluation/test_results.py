from html.parser import HTMLParser

import numpy as np
import pytest
from scipy import stats

from resample_fast.evaluation import Comparison, Curve, SamplerResult, _html, compare_samplers
from resample_fast.under_sampling import RandomUnderSampler

BASE = np.array([0.5, 0.6, 0.4, 0.55, 0.45])


def result(name, values, points=5, threshold=0.5):
    curve, bins = (Curve(*[np.linspace(0, 1, count)] * 3) for count in (points, 8))
    return SamplerResult(
        name, dict.fromkeys(["score", "f1"], values), curve, curve, None, bins, bins, threshold
    )


def comparison(*others, pos_label=1):
    results = [result("No sampling", BASE), *others]
    return Comparison(results, pos_label=pos_label, prevalence=0.1, test_to_train=0.25)


@pytest.mark.parametrize(
    ("gain", "outcome", "recommended", "words"),
    [
        (
            [0.05, 0.06, 0.04, 0.05, 0.05],
            "better",
            "A",
            "Better: A beats the baseline (average precision 0.500) by +0.050",
        ),
        ([0.4, 0.0, 0.3, -0.075, 0.3], "inconclusive", "A", "Inconclusive: A leads"),
        ([0.1, -0.1, 0.1, -0.1, 0.0], "inconclusive", "No sampling", "too much to rule out a gain"),
        ([0.001] * 5, "no better", "No sampling", "skip resampling"),
        ([0] * 5, "no better", "No sampling", "skip resampling"),
    ],
)
def test_the_three_outcomes(gain, outcome, recommended, words):
    found = comparison(result("A", BASE + gain), result("Worse", BASE - 0.1))
    assert (found.outcome, found.recommended) == (outcome, recommended)
    assert found.winners == ["A"] * (outcome == "better")
    assert words in found.verdict
    assert ("skip" in found.verdict) == (outcome == "no better")
    assert str(found).endswith(found.verdict)


@pytest.mark.parametrize("count", [1, 10])
def test_intervals_allow_for_shared_rows_and_for_the_candidates(count):
    gain = np.array([0.03, 0.01, 0.05, 0.02, 0.04])
    found = comparison(*(result(str(place), BASE + gain) for place in range(count))).gains["0"]
    expected = stats.t.interval(1 - 0.05 / count, 4, 0.03, gain.std(ddof=1) * np.sqrt(1 / 5 + 1 / 4))
    assert (found.low, found.high) == pytest.approx(expected)


def test_repeats_narrow_the_interval():
    random = np.random.default_rng(0)
    y = random.random(600) < 0.2
    X = random.normal(size=(600, 5)) + 0.5 * y[:, None]
    once, often = (
        compare_samplers(X, y, {"A": RandomUnderSampler(random_state=0)}, n_repeats=count).gains["A"]
        for count in (1, 4)
    )
    assert often.high - often.low < once.high - once.low


@pytest.mark.parametrize(
    ("threshold", "text"), [(0.99999712, "0.999997120"), (3.21e-6, "0.000003210"), (0.25, "0.2500")]
)
def test_thresholds_have_enough_digits(threshold, text):
    assert f" {text} " in str(comparison(result("A", BASE, threshold=threshold)))


def test_failures_alone_give_no_advice():
    assert comparison(SamplerResult("A", error="why")).verdict.startswith("No sampler ran")


@pytest.mark.parametrize("backend", ["pandas", "polars", "pyarrow"])
def test_converts_to_a_frame(backend):
    pytest.importorskip(backend)
    frame = comparison(SamplerResult("A", error="why")).to_frame(backend)
    assert np.asarray(frame["f1"]) == pytest.approx([0.5, np.nan], nan_ok=True)
    assert np.asarray(frame["error"])[1] == "why"


def test_page_is_small_self_contained_and_escaped(tmp_path):
    markup = '<b>"é" & $co^$</b>'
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
    assert "src" not in attributes and page.count('href="') == page.count('href="#')
    assert tags.count("svg") == 5
    assert page.index('class="verdict"') < page.index("<svg") < page.index("<table")
    assert markup in texts
    assert len(page) < 150_000


def test_the_page_keeps_its_tables_without_matplotlib(monkeypatch):
    monkeypatch.setattr(_html, "find_spec", lambda name: None)
    page = comparison(result("A", BASE + 0.1)).to_html()
    assert "<svg" not in page and page.count("<table") == 3
