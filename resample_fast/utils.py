"""Checks for authors of samplers."""

from numbers import Integral
from typing import Any

from sklearn.base import clone
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import type_of_target

from ._docs import Substitution
from ._labels import Labels
from ._params import NEIGHBORS
from ._strategy import UNTARGETED, by_label, resolve
from .neighbors import NearestNeighbors

__all__ = ["Substitution", "check_neighbors_object", "check_sampling_strategy", "check_target_type"]


def check_neighbors_object(nn_name: str, nn_object: Any, additional_neighbor: int = 0) -> Any:
    """A fresh neighbours estimator, from a number of neighbours or from an estimator.

    Parameters
    ----------
    nn_name : str
        The parameter's name, for the error message.
    nn_object : int or estimator
        An estimator is cloned.
    additional_neighbor : int, default=0
        Added to an int; 1 makes room for the row itself.

    Examples
    --------
    >>> check_neighbors_object("k_neighbors", 5, additional_neighbor=1)
    NearestNeighbors(n_neighbors=6)
    """
    if not NEIGHBORS.accepts(nn_object):
        raise ValueError(f"{nn_name} must be {NEIGHBORS.wording}. Got {nn_object!r} instead.")
    if isinstance(nn_object, Integral):
        return NearestNeighbors(int(nn_object) + additional_neighbor)
    return clone(nn_object)


def check_target_type(y: Any, indicate_one_vs_all: bool = False) -> Any:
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
    vector = Labels.read(y).values() if one_hot else column_or_1d(y)
    return (vector, one_hot) if indicate_one_vs_all else vector


def check_sampling_strategy(sampling_strategy: Any, y: Any, sampling_type: str, **kwargs: Any) -> Any:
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
    labels = Labels.read(y)
    targets = resolve(sampling_strategy, labels, sampling_type, **kwargs)
    return sampling_strategy if sampling_type in UNTARGETED else by_label(targets, labels)
