"""Sensitivity, specificity, and the scores made of them."""

import warnings
from collections.abc import Callable, Collection
from functools import wraps
from inspect import signature
from math import inf
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.metrics import multilabel_confusion_matrix
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import is_multilabel, unique_labels

from resample_fast._core.params import BOOLEAN, NONE, check_arguments, number, one_of
from resample_fast._core.types import Array, Container, Label

_AVERAGE = one_of("binary", "micro", "macro", "weighted") | NONE


def _rate(name: str, hits: np.ndarray, total: np.ndarray, warn_for: Collection[str]) -> np.ndarray:
    if name in warn_for and not total.all():
        rows = "every row" if name == "specificity" else "no row"
        message = (
            f"{name.capitalize()} is ill-defined for a label that {rows} of y_true has, and is set to 0."
        )
        warnings.warn(message, UndefinedMetricWarning, stacklevel=3)
    return np.divide(hits, total, out=np.zeros(len(total)), where=total != 0)


def _count_outcomes(
    y_true: Container, y_pred: Container, labels: ArrayLike | None, sample_weight: ArrayLike | None
) -> np.ndarray:
    """Four rows, one column per label: true negatives, false positives, false negatives, true positives."""
    if is_multilabel(y_true) or is_multilabel(y_pred):
        raise ValueError("Multilabel targets are not supported: pass one label per row.")
    matrices = multilabel_confusion_matrix(y_true, y_pred, labels=labels, sample_weight=sample_weight)
    if sample_weight is not None:
        # Weighted counts come from subtractions, whose rounding would turn a rate of 0 / 0 into 1.
        has_weight = (np.asarray(sample_weight) != 0).astype(float)
        matrices[
            multilabel_confusion_matrix(y_true, y_pred, labels=labels, sample_weight=has_weight) == 0
        ] = 0
    return matrices.reshape(-1, 4).T


def sensitivity_specificity_support(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label = 1,
    average: str | None = None,
    warn_for: Collection[str] = ("sensitivity", "specificity"),
    sample_weight: ArrayLike | None = None,
) -> tuple[Any, Any, Any]:
    """Sensitivity, tp / (tp + fn), specificity, tn / (tn + fp), and the size of each class.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,)
        The true and the predicted labels.
    labels : array-like, default=None
        The classes to score, in this order. By default all that occur, sorted.
    pos_label : label, default=1
        The class to score when ``average="binary"``.
    average : {"binary", "micro", "macro", "weighted"} or None, default=None
        None scores each class against the rest. "binary" scores ``pos_label`` alone, "micro" pools the
        counts, "macro" is the mean over classes, and "weighted" weighs that mean by class size.
    warn_for : collection of str, default=("sensitivity", "specificity")
        The rates that warn when they are 0 / 0. Such a rate counts as 0.
    sample_weight : array-like of shape (n_samples,), default=None
        Row weights, on any scale.

    Returns
    -------
    sensitivity, specificity : float, or ndarray of shape (n_labels,) if ``average`` is None
    support : ndarray of shape (n_labels,), or None if ``average`` is given

    Examples
    --------
    >>> sensitivity_specificity_support([0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 0])
    (array([0.75, 0.5 ]), array([0.5 , 0.75]), array([4, 2]))
    """
    check_arguments("sensitivity_specificity_support", average=(average, _AVERAGE))
    if average == "binary":
        present = unique_labels(y_true, y_pred).tolist()
        if len(present) > 2:
            raise ValueError(
                f"Target is multiclass ({len(present)} labels) but average='binary'. Use 'macro', 'micro', "
                "'weighted' or None."
            )
        if pos_label not in present:
            if len(present) < 2:
                # Every row is a true negative.
                return _rate("sensitivity", np.zeros(1), np.zeros(1), warn_for)[0], 1.0, None
            raise ValueError(f"pos_label={pos_label!r} is not a valid label: choose one of {present}.")
        labels = np.array([pos_label])
    elif pos_label not in (None, 1):
        warnings.warn(
            f"pos_label={pos_label!r} has no effect with average={average!r}: use labels=[pos_label] to "
            "specify a single class.",
            UserWarning,
            stacklevel=2,
        )

    outcomes = _count_outcomes(y_true, y_pred, labels, sample_weight)
    tn, fp, fn, tp = outcomes.sum(axis=1, keepdims=True) if average == "micro" else outcomes
    support = tp + fn
    sensitivity = _rate("sensitivity", tp, support, warn_for)
    specificity = _rate("specificity", tn, tn + fp, warn_for)
    if average is None:
        return sensitivity, specificity, support
    if average == "weighted" and not support.any():
        return 0.0, 0.0, None
    shares = support if average == "weighted" else None
    return np.average(sensitivity, weights=shares), np.average(specificity, weights=shares), None


def sensitivity_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike | None = None,
) -> float | Array:
    """The share of positive rows that are predicted positive, also called recall.

    Parameters
    ----------
    y_true, y_pred, labels, pos_label, average, sample_weight
        As in :func:`sensitivity_specificity_support`, but ``average`` defaults to "binary".

    Returns
    -------
    float, or ndarray of shape (n_labels,) if ``average`` is None

    Examples
    --------
    >>> print(sensitivity_score([0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 0]))
    0.5
    """
    return sensitivity_specificity_support(
        y_true, y_pred, labels=labels, pos_label=pos_label, average=average, sample_weight=sample_weight,
        warn_for=("sensitivity",),
    )[0]  # fmt: skip


def specificity_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike | None = None,
) -> float | Array:
    """The share of negative rows that are predicted negative.

    Parameters
    ----------
    y_true, y_pred, labels, pos_label, average, sample_weight
        As in :func:`sensitivity_specificity_support`, but ``average`` defaults to "binary".

    Returns
    -------
    float, or ndarray of shape (n_labels,) if ``average`` is None

    Examples
    --------
    >>> print(specificity_score([0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 0]))
    0.75
    """
    return sensitivity_specificity_support(
        y_true, y_pred, labels=labels, pos_label=pos_label, average=average, sample_weight=sample_weight,
        warn_for=("specificity",),
    )[1]  # fmt: skip


def geometric_mean_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label = 1,
    average: str | None = "multiclass",
    sample_weight: ArrayLike | None = None,
    correction: float = 0.0,
) -> float | Array:
    """The geometric mean of the recall of each class, which is 0 if any class is never found.

    Parameters
    ----------
    y_true, y_pred, labels, pos_label, sample_weight
        As in :func:`sensitivity_specificity_support`.
    average : {"multiclass", "binary", "micro", "macro", "weighted"} or None, default="multiclass"
        Any value but "multiclass" gives sqrt(sensitivity * specificity), each averaged that way.
    correction : float, default=0.0
        With "multiclass", what a recall of 0 counts as.

    Returns
    -------
    float, or ndarray of shape (n_labels,) if ``average`` is None

    Examples
    --------
    >>> print(geometric_mean_score([0, 0, 0, 0, 1, 1], [0, 1, 1, 1, 1, 1]))
    0.5
    """
    check_arguments(
        "geometric_mean_score",
        average=(average, one_of("multiclass") | _AVERAGE),
        correction=(correction, number(0)),
    )
    if average != "multiclass":
        sensitivity, specificity, _ = sensitivity_specificity_support(
            y_true, y_pred, labels=labels, pos_label=pos_label, average=average, sample_weight=sample_weight,
            warn_for=("specificity",),
        )  # fmt: skip
        return np.sqrt(sensitivity * specificity)
    _, _, fn, tp = _count_outcomes(y_true, y_pred, labels, sample_weight)
    recall = _rate("recall", tp, tp + fn, ("recall",))
    with np.errstate(divide="ignore"):
        return np.exp(np.log(np.where(recall == 0, correction, recall)).mean())


def weigh_by_dominance(score: Any, sensitivity: Any, specificity: Any, alpha: float) -> Any:
    return (1 + alpha * (sensitivity - specificity)) * score


def _dominance_options(
    y_true: ArrayLike, y_pred: ArrayLike, pos_label: Label = 1, **unused: object
) -> dict[str, Any]:
    """Whose rates to compare, for a score of all classes together."""
    classes = unique_labels(y_true, y_pred).tolist()
    if len(classes) > 2:
        return {"average": "macro"}
    # A mean over two classes would not do: one's sensitivity is the other's specificity, so they cancel.
    if pos_label in (None, 1):
        true = column_or_1d(y_true)
        pos_label = 1 if 1 in classes else min(classes[::-1], key=lambda label: np.sum(true == label))
    return {"average": "binary", "pos_label": pos_label}


def make_index_balanced_accuracy(
    *, alpha: float = 0.1, squared: bool = True
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """A decorator that multiplies a score by ``1 + alpha * (sensitivity - specificity)``.

    Of two classifiers with the same score, the one that finds more positive rows then wins. The two rates
    are averaged as the score is. Where the score names no average, they are the positive class's if there
    are two classes, and else the mean over classes. The positive class is ``pos_label``, by default 1; if no
    label is 1, it is the rarer class.

    Parameters
    ----------
    alpha : float, default=0.1
        The weight of the difference between the two rates.
    squared : bool, default=True
        Square the score first.

    Returns
    -------
    callable
        It decorates a function of ``y_true`` and ``y_pred``. Scores of probabilities are refused.

    Examples
    --------
    >>> balanced = make_index_balanced_accuracy(alpha=0.5)(geometric_mean_score)
    >>> print(balanced([0, 0, 0, 0, 1, 1], [0, 1, 1, 1, 1, 1], average="binary"))
    0.34375
    """
    check_arguments("make_index_balanced_accuracy", alpha=(alpha, number(-inf)), squared=(squared, BOOLEAN))

    def decorate(metric: Callable[..., Any]) -> Callable[..., Any]:
        name = getattr(metric, "__name__", repr(metric))

        @wraps(metric)
        def balanced(*args: Any, **kwargs: object) -> Any:
            if not {"y_true", "y_pred"} <= signature(metric).parameters.keys():
                raise AttributeError(f"{name} must score predicted labels, as parameters y_true and y_pred.")
            call = signature(metric).bind(*args, **kwargs)
            call.apply_defaults()
            known = signature(sensitivity_specificity_support).parameters
            shared = {key: value for key, value in call.arguments.items() if key in known}
            if shared.get("average", "multiclass") == "multiclass":
                shared |= _dominance_options(**shared)
            sensitivity, specificity, _ = sensitivity_specificity_support(**shared)
            score = metric(*args, **kwargs)
            return weigh_by_dominance(np.square(score) if squared else score, sensitivity, specificity, alpha)

        return balanced

    return decorate
