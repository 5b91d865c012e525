"""A comparison as text, and as a page that needs no script and no other file."""

from html import escape
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np

from resample_fast._core.text import table_lines

if TYPE_CHECKING:
    from resample_fast.evaluation._results import Comparison, Curve, SamplerResult

_GROUPS = {
    "Any threshold": {"roc_auc": "ROC AUC", "average_precision": "Avg precision"},
    "At 0.5": {"precision": "Precision", "recall": "Recall", "f1": "F1"},
    "At the tuned threshold": {
        "threshold": "Threshold",
        "tuned_precision": "Precision",
        "tuned_recall": "Recall",
        "tuned_f1": "F1",
    },
    "Per fold": {"seconds": "Seconds"},
}
HEADINGS = {score: heading for group in _GROUPS.values() for score, heading in group.items()}

# Told apart under the common kinds of colour blindness. Black is the baseline's.
_COLORS = ("#000000", "#e69f00", "#56b4e9", "#009e73", "#0072b2", "#d55e00", "#cc79a7", "#999933", "#882255")
_SIDE = 400  # of a chart's plotting area, in pixels
_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #222; background: #fff; max-width: 64em;
       margin: 2em auto; padding: 0 1em }
.verdict { font-size: 1.15em; background: #f2f5f8; border-left: 4px solid #0072b2; padding: .7em 1em }
.scroll { overflow-x: auto }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { padding: .3em .6em; text-align: right; border-bottom: 1px solid #ddd }
th[colspan] { text-align: center; border-left: 8px solid #fff }
th[scope=row], td[colspan] { text-align: left }
td[colspan] { color: #a32020 }
td small { display: block; color: #666 }
.legend span { display: inline-block; margin-right: 1.2em }
.chart { width: 490px; max-width: 100%; font-size: 13px }
polyline, .legend line { fill: none; stroke-width: 2 }
"""


def _caption(comparison: "Comparison") -> str:
    n_folds = len(comparison.baseline.scores["f1"])
    return (
        f"Class {comparison.pos_label!r} ({100 * comparison.prevalence:.3g}% of rows) against the rest. "
        f"Mean and standard deviation over {n_folds} folds."
    )


def _cells(result: "SamplerResult") -> list[tuple[str, str]]:
    return [(f"{mean:.3f}", f"±{spread:.3f}") for mean, spread in map(result.summary, HEADINGS)]


def as_text(comparison: "Comparison") -> str:
    name_width = max(map(len, comparison))
    widths = {score: max(len(heading), 7) + 2 for score, heading in HEADINGS.items()}

    def line(*cells: str) -> str:
        return table_lines([cells], gap="", widths=[name_width, *widths.values()])[0]

    spans = (
        f" {title} ".center(sum(map(widths.__getitem__, group)) - 1, "-") for title, group in _GROUPS.items()
    )
    lines = [
        _caption(comparison),
        "",
        " ".join([" " * name_width, *spans]),
        line("", *HEADINGS.values()),
    ]
    for name, result in comparison.items():
        if result.error is None:
            means, spreads = zip(*_cells(result), strict=True)
            lines += [line(name, *means), line("", *spreads)]
        else:
            lines.append(f"{name.ljust(name_width)}  failed: {result.error}")
    return "\n".join([*lines, "", comparison.verdict])


def _table(comparison: "Comparison") -> str:
    groups = "".join(f'<th colspan="{len(group)}">{title}</th>' for title, group in _GROUPS.items())
    headings = "".join(f"<th>{heading}</th>" for heading in HEADINGS.values())
    rows = [f"<tr><th></th>{groups}</tr>", f"<tr><th></th>{headings}</tr>"]
    for name, result in comparison.items():
        if result.error is None:
            cells = "".join(f"<td>{mean}<small>{spread}</small></td>" for mean, spread in _cells(result))
        else:
            cells = f'<td colspan="{len(HEADINGS)}">Failed: {escape(result.error)}</td>'
        rows.append(f'<tr><th scope="row">{escape(name)}</th>{cells}</tr>')
    return "\n".join(['<div class="scroll"><table>', *rows, "</table></div>"])


def _polyline(name: str, curve: "Curve", pen: str) -> str:
    pixels = np.rint(np.column_stack([curve.x, 1 - curve.y]) * _SIDE).astype(int)
    # One point per pixel keeps the page small, however many rows were scored.
    moved = np.append(True, np.diff(pixels, axis=0).any(axis=1))
    points = " ".join(f"{x},{y}" for x, y in pixels[moved])
    return f'<polyline points="{points}" {pen}><title>{escape(name)}</title></polyline>'


def _chart(title: str, x_label: str, y_label: str, chance: tuple[float, float], polylines: list[str]) -> str:
    """A unit square with a grid. ``chance`` is the height of the line of guessing at its two ends."""
    parts = [
        f'<svg class="chart" viewBox="-60 -40 {_SIDE + 90} {_SIDE + 95}" role="img" aria-label="{title}">'
    ]
    for tick in np.linspace(0, 1, 6):
        at = round(tick * _SIDE)
        parts += [
            f'<path d="M{at} 0V{_SIDE}M0 {at}H{_SIDE}" stroke="#e4e4e4"/>',
            f'<text x="{at}" y="{_SIDE + 18}" text-anchor="middle">{tick:.1f}</text>',
            f'<text x="-8" y="{_SIDE - at + 4}" text-anchor="end">{tick:.1f}</text>',
        ]
    left, right = (round((1 - height) * _SIDE) for height in chance)
    middle = _SIDE // 2
    parts += [
        f'<path d="M0 {left}L{_SIDE} {right}" stroke="#888" stroke-dasharray="2 4"/>',
        f'<text x="{middle}" y="-14" text-anchor="middle" font-weight="bold">{title}</text>',
        f'<text x="{middle}" y="{_SIDE + 42}" text-anchor="middle">{x_label}</text>',
        f'<text transform="translate(-42 {middle}) rotate(-90)" text-anchor="middle">{y_label}</text>',
    ]
    return "\n".join([*parts, *reversed(polylines), "</svg>"])  # the baseline on top


def as_html(comparison: "Comparison", title: str) -> str:
    legend, roc, precision_recall = [], [], []
    for number, (color, (name, result)) in enumerate(zip(cycle(_COLORS), comparison.items())):
        if result.roc is None or result.precision_recall is None:
            continue
        pen = f'stroke="{color}"' + (' stroke-dasharray="6 3"' if number >= len(_COLORS) else "")
        swatch = f'<svg width="24" height="10"><line x2="24" y1="5" y2="5" {pen}/></svg>'
        legend.append(f"<span>{swatch} {escape(name)}</span>")
        roc.append(_polyline(name, result.roc, pen))
        precision_recall.append(_polyline(name, result.precision_recall, pen))
    guessing = (comparison.prevalence, comparison.prevalence)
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
<p>{escape(_caption(comparison))} Only training rows were resampled or used to tune a threshold.</p>
{_table(comparison)}
<h2>Curves</h2>
<p>Over the test rows of all folds. The dotted line is guessing.</p>
<p class="legend">{" ".join(legend)}</p>
{_chart("ROC", "False positive rate", "True positive rate", (0, 1), roc)}
{_chart("Precision and recall", "Recall", "Precision", guessing, precision_recall)}
</body>
</html>
"""
