"""The training data of an ensemble, validated once for all its members."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Tags, check_array, get_tags
from sklearn.utils.validation import has_fit_parameter, validate_data

from .._labels import Labels
from .._params import check_params

Array = NDArray[Any]


class Training(NamedTuple):
    X: Any  # an array or a CSR matrix, in the caller's dtype
    labels: Labels
    weights: Array | None

    def labels_of(self, rows: Array) -> Array:
        return self.labels.classes[self.labels.codes[rows]]

    def codes_of(self, rows: Array) -> Array:
        return self.labels.codes[rows].astype(np.intp)

    def weights_of(self, rows: Array) -> Array | None:
        return None if self.weights is None else self.weights[rows]


def read_training(
    ensemble: Any, X: Any, y: Any, sample_weight: Any = None, *, dtype: Any = None, finite: bool | str = False
) -> Training:
    """Check the ensemble's parameters and its input. By default the members judge X's values."""
    check_params(ensemble)
    X, y = validate_data(ensemble, X, y, accept_sparse="csr", dtype=dtype, ensure_all_finite=finite)
    labels = Labels.read(y)
    if len(labels.classes) < 2:
        raise ValueError(f"{type(ensemble).__name__} needs at least 2 classes, but y has 1 class.")
    return Training(X, labels, None if sample_weight is None else _read_weights(sample_weight, len(y)))


def _read_weights(sample_weight: Any, rows: int) -> Array:
    weights = np.full(rows, sample_weight) if np.isscalar(sample_weight) else sample_weight
    weights = check_array(weights, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (rows,):
        raise ValueError(
            f"sample_weight has shape {weights.shape}, but X has {rows} rows: give one weight a row."
        )
    if weights.min() < 0:
        raise ValueError(
            f"sample_weight must not be negative, but row {weights.argmin()} has {weights.min()}."
        )
    if not weights.any():
        raise ValueError("Every sample_weight is zero: at least one weight must be non-zero.")
    return weights


def require_weight_support(classifier: Any, remedy: str) -> None:
    if not has_fit_parameter(classifier, "sample_weight"):
        raise ValueError(f"{type(classifier).__name__} doesn't support sample_weight: {remedy}.")


def adopt_input_tags(tags: Tags, classifier: Any) -> Tags:
    """An ensemble takes the input that its classifier takes."""
    accepted = get_tags(classifier).input_tags
    tags.input_tags.sparse, tags.input_tags.allow_nan = accepted.sparse, accepted.allow_nan
    return tags
