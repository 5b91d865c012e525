"""A table of scores for each class."""

from collections.abc import Sequence
from math import inf
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import precision_recall_fscore_support
from sklearn.utils.multiclass import unique_labels

from resample_fast._core.params import BOOLEAN, check_arguments, integer, number
from resample_fast._core.text import table_lines
from resample_fast.metrics._rates import sensitivity_specificity_support, weigh_by_dominance

_TOTAL = "avg / total"


def classification_report_imbalanced(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    target_names: Sequence[str] | None = None,
    sample_weight: ArrayLike | None = None,
    digits: int = 2,
    alpha: float = 0.1,
    output_dict: bool = False,
    zero_division: str | int = "warn",
) -> str | dict[str, Any]:
    """Precision, recall, specificity, F1, geometric mean, index balanced accuracy and support, by class.

    Parameters
    ----------
    y_true, y_pred, labels, sample_weight
        As in :func:`sensitivity_specificity_support`.
    target_names : sequence of str, default=None
        A name to show for each label.
    digits : int, default=2
        Decimal places in the text.
    alpha : float, default=0.1
        As in :func:`make_index_balanced_accuracy`.
    output_dict : bool, default=False
        Return unrounded numbers in a dict instead of text.
    zero_division : "warn", 0 or 1, default="warn"
        What a precision, recall or F1 of 0 / 0 counts as. "warn" is 0, with a warning.

    Returns
    -------
    str or dict
        The averages are weighted by support.

    Examples
    --------
    >>> report = classification_report_imbalanced([0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 0], output_dict=True)
    >>> print(report["1"]["spe"], report["total_support"])
    0.75 6
    """
    check_arguments(
        "classification_report_imbalanced",
        digits=(digits, integer(0)),
        alpha=(alpha, number(-inf)),
        output_dict=(output_dict, BOOLEAN),
    )
    classes = unique_labels(y_true, y_pred) if labels is None else np.asarray(labels)
    names = [str(name) for name in (classes if target_names is None else target_names)]
    if len(names) < len(classes):
        raise ValueError(f"target_names has {len(names)} names for the {len(classes)} labels {classes}.")

    shared: dict[str, Any] = {"labels": classes, "sample_weight": sample_weight}
    sensitivity, specificity, _ = sensitivity_specificity_support(
        y_true, y_pred, warn_for=("specificity",), **shared
    )
    precision, recall, f1, support = precision_recall_fscore_support(
        y_true, y_pred, average=None, zero_division=zero_division, **shared
    )
    geometric_mean = np.sqrt(sensitivity * specificity)
    balanced = weigh_by_dominance(geometric_mean**2, sensitivity, specificity, alpha)
    scores = {"pre": precision, "rec": recall, "spe": specificity, "f1": f1}
    scores |= {"geo": geometric_mean, "iba": balanced}

    rows = [{key: column[i] for key, column in scores.items()} for i in range(len(classes))]
    averages = {key: np.average(column, weights=support) for key, column in scores.items()}
    by_class = list(zip(names, rows, support, strict=False))  # there may be more names than labels
    if output_dict:
        report: dict[str, Any] = {name: {**row, "sup": size} for name, row, size in by_class}
        return (
            report | {f"avg_{key}": mean for key, mean in averages.items()} | {"total_support": support.sum()}
        )

    def cells(name: str, row: dict[str, float], size: float) -> list[str]:
        return [f"{name} ", *(f"{score:.{digits}f}" for score in row.values()), str(size)]

    table = [
        ["", *scores, "sup"],
        *(cells(*entry) for entry in by_class),
        cells(_TOTAL, averages, support.sum()),
    ]
    widths = [1 + max(digits, *map(len, [*names, _TOTAL])), *[9] * (len(scores) + 1)]
    heading, *body, total = table_lines(table, left=0, gap=" ", widths=widths)
    return "\n".join([heading, "", *body, "", total, ""])
