"""A comparison as a page that needs no script and no other file."""

import io
from collections.abc import Callable
from functools import partial
from html import escape
from importlib.util import find_spec
from typing import TYPE_CHECKING

from resample_fast.evaluation._tables import Table, caption, failures, tables

if TYPE_CHECKING:
    from resample_fast.evaluation._results import Comparison

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #222; background: #fff; max-width: 64em;
       margin: 2em auto; padding: 0 1em; overflow-wrap: break-word }
.verdict { font-size: 1.15em; background: #f2f5f8; border-left: 4px solid #0072b2; padding: .7em 1em }
.failure { color: #a32020 }
.scroll { overflow-x: auto }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { padding: .3em .6em; text-align: right; border-bottom: 1px solid #ddd }
td { white-space: nowrap }
th[scope=row] { text-align: left }
figure { display: inline-block; margin: 1em 0; max-width: 100% }
figure svg { max-width: 100%; height: auto }
"""


def _table(table: Table) -> str:
    headings, *rows = ([escape(cell) for cell in row] for row in table.rows)
    lines = ["".join(f"<th>{heading}</th>" for heading in headings)]
    lines += [
        f'<th scope="row">{name}</th>' + "".join(f"<td>{cell}</td>" for cell in cells)
        for name, *cells in rows
    ]
    body = "\n".join(f"<tr>{line}</tr>" for line in lines)
    return f'<p>{escape(table.title)}</p>\n<div class="scroll"><table>\n{body}\n</table></div>'


def _figure(title: str, size: tuple[float, float], draw: Callable[..., object]) -> str:
    import matplotlib
    from matplotlib.figure import Figure

    # Text stays text, and the salt keeps one figure's ids apart from another's.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": title, "text.usetex": False}):
        figure, text = Figure(size, layout="constrained"), io.StringIO()
        draw(ax=figure.subplots())
        figure.savefig(text, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    svg = text.getvalue()
    return f'<figure role="img" aria-label="{title}">{svg[svg.index("<svg") :]}</figure>'


def _figures(comparison: "Comparison") -> tuple[str, str, str]:
    """Those of the gains, of the ranking, and of the calibration."""
    if find_spec("matplotlib") is None:
        return "", "<p>For the plots, install the <code>plot</code> extra.</p>", ""
    from resample_fast.plotting import ComparisonCurvesDisplay, GainsDisplay
    from resample_fast.plotting._comparison import CurveKind

    def curves(*kinds: CurveKind) -> str:
        draw = partial(ComparisonCurvesDisplay.from_comparison, comparison)
        return "\n".join(_figure(kind, (4.9, 4.9), partial(draw, kind)) for kind in kinds)

    size = (8, 1.3 + 0.3 * len(comparison.gains))
    gains = _figure("gains", size, partial(GainsDisplay.from_comparison, comparison))
    return (
        gains if comparison.gains else "",
        curves("precision_recall", "roc"),
        curves("calibration", "corrected_calibration"),
    )


def as_html(comparison: "Comparison", title: str) -> str:
    gains, decisions, probabilities = map(_table, tables(comparison))
    gains_figure, ranking_figures, calibration_figures = _figures(comparison)
    failed = "\n".join(f'<p class="failure">{escape(line)}</p>' for line in failures(comparison))
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(title)}</title>
<style>{_STYLE}</style>
</head>
<body>
<h1>{escape(title)}</h1>
<p class="verdict">{escape(comparison.verdict)}</p>
<p>{escape(caption(comparison))} Only training rows were resampled.</p>
{gains_figure}
{gains}
{failed}
<h2>Decisions</h2>
{decisions}
{ranking_figures}
<h2>Probabilities</h2>
{probabilities}
{calibration_figures}
</body>
</html>
"""
