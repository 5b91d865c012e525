"""Checks of y and of a strategy, under imbalanced-learn's names."""

from typing import Any

from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import type_of_target

from resample_fast._core.types import Container, SamplingStrategy
from resample_fast._data.strategy import UNTARGETED, by_label, resolve
from resample_fast._data.targets import read_labels


def check_target_type(y: Container, indicate_one_vs_all: bool = False) -> Any:
    """y as a vector; a one-hot y becomes column numbers.

    Parameters
    ----------
    y : array-like
        The target. A multilabel one is refused.
    indicate_one_vs_all : bool, default=False
        Whether to return, as well, if y was one-hot.

    Examples
    --------
    >>> check_target_type([[1, 0], [0, 1], [0, 1]], indicate_one_vs_all=True)
    (array([0, 1, 1]), True)
    """
    one_hot = type_of_target(y) == "multilabel-indicator"
    vector = read_labels(y).values() if one_hot else column_or_1d(y)
    return (vector, one_hot) if indicate_one_vs_all else vector


def check_sampling_strategy(
    sampling_strategy: SamplingStrategy, y: Container, sampling_type: str, **kwargs: object
) -> Any:
    """The number of rows to add (over-sampling) or to keep, by ascending label.

    Parameters
    ----------
    sampling_strategy : float, str, mapping, list or callable
        As the samplers take it.
    y : array-like
        The labels.
    sampling_type : {"over-sampling", "under-sampling", "clean-sampling", "ensemble", "bypass"}
        For the last two, the strategy comes back as it is.
    **kwargs
        Passed to a callable strategy.

    Examples
    --------
    >>> list(check_sampling_strategy(0.5, [0] * 10 + [1] * 2, "over-sampling").values())
    [3]
    """
    labels = read_labels(y)
    sizes = resolve(sampling_strategy, labels, sampling_type, **kwargs)
    return sampling_strategy if sampling_type in UNTARGETED else by_label(sizes, labels)
