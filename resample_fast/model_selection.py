"""Cross-validation for imbalanced data."""

import warnings
from collections.abc import Iterator

import numpy as np
from sklearn.model_selection import BaseCrossValidator, PredefinedSplit, cross_val_predict
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import type_of_target

from resample_fast._core.params import check_params, has_methods, integer
from resample_fast._core.types import Container, Estimator, Label

__all__ = ["InstanceHardnessCV"]


class InstanceHardnessCV(BaseCrossValidator):
    """Stratified folds that share the hard rows evenly, so that scores vary less between folds.

    The rows of each class are sorted by their cross-validated probability and dealt out in turn.

    Parameters
    ----------
    estimator : classifier with ``predict_proba``
        It judges how hard each row is.
    n_splits : int, default=5
        The number of folds.
    pos_label : label, default=None
        The class whose probability orders the rows. By default the greater of the two labels.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = make_classification(100, weights=[0.8], flip_y=0, random_state=0)
    >>> [int(y[test].sum()) for _, test in InstanceHardnessCV(LogisticRegression()).split(X, y)]
    [3, 4, 4, 4, 4]
    """

    _parameter_rules = {"estimator": has_methods("fit", "predict_proba"), "n_splits": integer(2)}

    def __init__(self, estimator: Estimator, *, n_splits: int = 5, pos_label: Label = None) -> None:
        self.estimator = estimator
        self.n_splits = n_splits
        self.pos_label = pos_label

    def split(
        self, X: Container, y: Container, groups: Container | None = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the training and test row numbers of each fold. ``groups`` is ignored."""
        check_params(self)
        if groups is not None:
            warnings.warn(f"The groups parameter is ignored by {type(self).__name__}.", stacklevel=2)
        if (kind := type_of_target(y)) != "binary":
            raise ValueError(f"InstanceHardnessCV only supports binary classification. y is {kind}.")
        labels = column_or_1d(y)
        classes, class_of_row = np.unique(labels, return_inverse=True)
        if self.pos_label is not None and self.pos_label not in classes.tolist():
            raise ValueError(f"pos_label={self.pos_label!r} is not one of the labels {classes.tolist()}.")
        column = -1 if self.pos_label is None else classes.tolist().index(self.pos_label)

        probabilities = cross_val_predict(self.estimator, X, labels, cv=self.n_splits, method="predict_proba")
        rank = np.lexsort((probabilities[:, column], class_of_row)).argsort()
        yield from PredefinedSplit(rank % self.n_splits).split()

    def get_n_splits(
        self, X: Container | None = None, y: Container | None = None, groups: Container | None = None
    ) -> int:
        """The number of folds."""
        return self.n_splits
