"""Make a data set imbalanced."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from resample_fast._core.params import BOOLEAN, CALLABLE, MAPPING, check_arguments
from resample_fast._core.types import Container, RandomStateLike


def _class_sizes(y: Container) -> dict[Any, int]:
    labels, sizes = np.unique(np.asarray(y), return_counts=True)
    return dict(zip(labels.tolist(), sizes.tolist(), strict=True))


def make_imbalance(
    X: Container,
    y: Container,
    *,
    sampling_strategy: Mapping[Any, int] | Callable[..., Mapping[Any, int]] | None = None,
    random_state: RandomStateLike = None,
    verbose: bool = False,
    **kwargs: object,
) -> tuple[Any, Any]:
    """Drop rows at random until each class has the size asked for.

    Parameters
    ----------
    X : array, sparse matrix or data frame of shape (n_samples, n_features)
    y : array-like of shape (n_samples,)
    sampling_strategy : mapping or callable
        The rows to keep of each class, or a function of y that returns them. Other classes stay whole.
    random_state : int, RandomState or None, default=None
    verbose : bool, default=False
        Print the class sizes before and after.
    **kwargs
        Passed to a callable ``sampling_strategy``.

    Returns
    -------
    X, y
        In the containers given, grouped by class.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = make_imbalance(*load_iris(return_X_y=True), sampling_strategy={0: 5, 1: 20}, random_state=0)
    >>> np.bincount(y)
    array([ 5, 20, 50])
    """
    # Imported here, so that fetching data does not load the samplers.
    from resample_fast.under_sampling import RandomUnderSampler

    check_arguments(
        "make_imbalance",
        sampling_strategy=(sampling_strategy, MAPPING | CALLABLE),
        verbose=(verbose, BOOLEAN),
    )
    sizes: Any = sampling_strategy(y, **kwargs) if callable(sampling_strategy) else sampling_strategy
    X_kept, y_kept = RandomUnderSampler(sampling_strategy=sizes, random_state=random_state).fit_resample(X, y)
    if verbose:
        print(f"Class sizes before: {_class_sizes(y)}\nClass sizes after: {_class_sizes(y_kept)}")
    return X_kept, y_kept
