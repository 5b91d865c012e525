"""Distances between rows of categories."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.utils import Tags, check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from resample_fast._core.params import Rule, check_params, integer, one_of
from resample_fast._core.saving import VersionedEstimator
from resample_fast._core.types import Array

__all__ = ["ValueDifferenceMetric"]


class ValueDifferenceMetric(VersionedEstimator):
    """A distance under which two categories are close if their rows have similar class shares.

    For one column, the distance is the ``k``-norm of the difference between the two categories' class
    shares. For a row, it is the sum over columns of that distance to the power ``r``.

    Parameters
    ----------
    n_categories : "auto" or array-like of shape (n_features,), default="auto"
        The number of categories in each column. "auto" is the largest code plus one.
    k : int, default=1
        The order of the norm.
    r : int, default=2
        The power of each column's distance.

    Attributes
    ----------
    n_categories_ : ndarray of shape (n_features,)
    proba_per_class_ : list of ndarray of shape (n_categories, n_classes)
        For each column, the class shares of each category; zeros for a category with no rows.

    Examples
    --------
    >>> metric = ValueDifferenceMetric().fit([[0], [0], [1], [1], [2], [2]], [0, 0, 0, 1, 1, 1])
    >>> metric.pairwise([[0]], [[0], [1], [2]])
    array([[0., 1., 4.]])
    """

    _parameter_rules = {
        "n_categories": one_of("auto") | Rule("a list of counts", lambda value: np.ndim(value) == 1),
        "k": integer(1),
        "r": integer(1),
    }

    def __init__(self, *, n_categories: str | Sequence[int] | Array = "auto", k: int = 1, r: int = 2) -> None:
        self.n_categories = n_categories
        self.k = k
        self.r = r

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Count the class shares. X holds category codes from 0, as ``OrdinalEncoder`` gives them."""
        check_params(self)
        codes, labels = validate_data(self, X, y, dtype=np.int32)
        check_classification_targets(labels)
        if isinstance(self.n_categories, str):
            self.n_categories_ = codes.max(axis=0) + 1
        elif len(self.n_categories) == codes.shape[1]:
            self.n_categories_ = np.asarray(self.n_categories)
        else:
            raise ValueError(
                "The length of n_categories is not consistent with the number of columns: "
                f"{len(self.n_categories)} against {codes.shape[1]}."
            )
        self._check_codes(codes)
        classes, class_of_row = np.unique(labels, return_inverse=True)
        self.proba_per_class_ = []
        for column, size in zip(codes.T, self.n_categories_, strict=True):
            cells = column.astype(np.intp) * len(classes) + class_of_row
            counts = np.bincount(cells, minlength=int(size) * len(classes)).reshape(size, len(classes))
            self.proba_per_class_.append(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))
        return self

    def pairwise(self, X: ArrayLike, Y: ArrayLike | None = None) -> np.ndarray:
        """The distance from each row of X to each row of Y, or of X itself."""
        check_is_fitted(self)
        left = self._check_codes(check_array(X, dtype=np.int32))
        right = left if Y is None else self._check_codes(check_array(Y, dtype=np.int32))
        distances = np.zeros((len(left), len(right)))
        for column, shares in enumerate(self.proba_per_class_):
            # Measure each category once, then look the rows up.
            categories, category_of_row = np.unique(left[:, column], return_inverse=True)
            to_right = cdist(shares[categories], shares[right[:, column]], "minkowski", p=self.k) ** self.r
            distances += to_right[category_of_row]
        return distances

    def _check_codes(self, codes: np.ndarray) -> np.ndarray:
        check_non_negative(codes, type(self).__name__)
        if codes.shape[1] != self.n_features_in_:
            raise ValueError(
                f"Got {codes.shape[1]} columns, but the metric was fitted on {self.n_features_in_}."
            )
        for column in np.flatnonzero(codes.max(axis=0) >= self.n_categories_):
            raise ValueError(
                f"Column {column} holds the code {codes[:, column].max()}, but has only "
                f"{self.n_categories_[column]} categories. Pass a larger n_categories."
            )
        return codes

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        tags.input_tags.categorical = True
        tags.target_tags.required = True
        return tags
