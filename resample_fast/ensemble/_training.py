"""The training data of an ensemble, validated once for all its members."""

from collections import Counter
from typing import NamedTuple

import narwhals as nw
import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d, get_tags
from sklearn.utils.validation import check_is_fitted, has_fit_parameter, validate_data

from resample_fast._core.params import check_params
from resample_fast._core.types import Array, Container, Estimator, Table
from resample_fast._data.labels import Labels
from resample_fast._data.take import take_rows
from resample_fast._data.targets import read_labels
from resample_fast.ensemble._encoding import encoder_for, is_tree_model


class Training(NamedTuple):
    X: Table  # an array or a CSR matrix in the caller's dtype, or a frame
    labels: Labels
    weights: Array | None

    def labels_of(self, rows: Array) -> Array:
        return self.labels.classes[self.labels.codes[rows]]

    def codes_of(self, rows: Array) -> Array:
        return self.labels.codes[rows].astype(np.intp)

    def weights_of(self, rows: Array) -> Array | None:
        return None if self.weights is None else self.weights[rows]


def is_frame(X: Container) -> bool:
    return nw.dependencies.is_into_dataframe(X)


def take_from(X: Table, rows: Array) -> Table:
    return take_rows(X, rows) if is_frame(X) else X[rows]


def take_columns(X: Table, columns: Array) -> Table:
    if np.array_equal(columns, np.arange(X.shape[1])):
        return X
    if isinstance(X, np.ndarray) or not is_frame(X):
        return X[:, columns]
    frame, drawn, chosen = nw.from_native(X, eager_only=True), Counter[int](), []
    for place in columns.tolist():
        drawn[place] += 1
        # Drawn with replacement, a column may come again, and its name may not.
        chosen.append(nw.nth(place) if drawn[place] == 1 else nw.nth(place).name.suffix(f"__{drawn[place]}"))
    return frame.select(chosen).to_native()


def read_training(
    ensemble: Estimator,
    X: Container,
    y: Container,
    sample_weight: ArrayLike | None = None,
    *,
    dtype: DTypeLike | None = None,
    finite: bool | str = False,
    member: Estimator | None = None,
    keep_frame: bool = False,
) -> Training:
    """Check the ensemble's parameters and its input. By default the members judge X's values.

    A frame is given the form that suits ``member``, and `read_rows_to_predict` follows suit. With
    ``keep_frame``, it stays as it is.
    """
    check_params(ensemble)
    encoder = None
    if member is not None and is_frame(X) and not keep_frame:
        is_warm = getattr(ensemble, "warm_start", False) and hasattr(ensemble, "estimators_")
        # Members that are kept know the levels by their old numbers.
        encoder = (
            getattr(ensemble, "encoder_", None) if is_warm else encoder_for(member, X, finite is not True)
        )
        keep_frame = not is_tree_model(member)
    if member is not None:
        ensemble._members_take_frames, ensemble.encoder_ = keep_frame and is_frame(X), encoder
    if encoder is not None or (keep_frame and is_frame(X)):
        validate_data(ensemble, X, y, skip_check_array=True)
        if encoder is not None:
            X = encoder.transform(X) if is_warm else encoder.fit_transform(X)
        y = column_or_1d(y, warn=True)
        check_consistent_length(X, y)
    else:
        X, y = validate_data(ensemble, X, y, accept_sparse="csr", dtype=dtype, ensure_all_finite=finite)
    labels = read_labels(y)
    if len(labels.classes) < 2:
        raise ValueError(f"{type(ensemble).__name__} needs at least 2 classes, but y has 1 class.")
    return Training(X, labels, None if sample_weight is None else _read_weights(sample_weight, len(y)))


def read_rows_to_predict(ensemble: Estimator, X: Container, finite: bool = False) -> Table:
    """X in the form that the members were fitted on."""
    check_is_fitted(ensemble)
    if (encoder := getattr(ensemble, "encoder_", None)) is not None:
        return encoder.transform(validate_data(ensemble, X, reset=False, skip_check_array=True))
    if getattr(ensemble, "_members_take_frames", False) and is_frame(X):
        return validate_data(ensemble, X, reset=False, skip_check_array=True)
    return validate_data(ensemble, X, accept_sparse="csr", dtype=None, ensure_all_finite=finite, reset=False)


def _read_weights(sample_weight: ArrayLike | None, rows: int) -> Array:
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


def require_weight_support(classifier: Estimator, remedy: str) -> None:
    if not has_fit_parameter(classifier, "sample_weight"):
        raise ValueError(f"{type(classifier).__name__} doesn't support sample_weight: {remedy}.")


def adopt_input_tags(tags: Tags, classifier: Estimator) -> Tags:
    """An ensemble takes the input that its classifier takes."""
    if not hasattr(classifier, "__sklearn_tags__"):
        return tags
    accepted = get_tags(classifier).input_tags
    tags.input_tags.sparse, tags.input_tags.allow_nan = accepted.sparse, accepted.allow_nan
    return tags
