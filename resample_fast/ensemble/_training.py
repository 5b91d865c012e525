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
from resample_fast._data.columns import Kind
from resample_fast._data.containers import read
from resample_fast._data.labels import Labels
from resample_fast._data.take import take_rows
from resample_fast._data.targets import read_labels


class Training(NamedTuple):
    X: Table  # an array or a CSR matrix in the caller's dtype, or the caller's own frame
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


def _has_more_than_numbers(X: Container) -> bool:
    """Whether X is a frame that would lose its meaning as an array, as a category of integers does."""
    if not is_frame(X) or all(getattr(dtype, "kind", "O") in "biuf" for dtype in getattr(X, "dtypes", "O")):
        return False
    return any(column.kind not in (Kind.NUMBER, Kind.BOOL) for column in read(X).columns())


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
    keep_frame: bool = False,
) -> Training:
    """Check the ensemble's parameters and its input. By default the members judge X's values.

    With ``keep_frame``, a frame of more than numbers stays as it is, and `read_rows_to_predict` follows suit.
    """
    check_params(ensemble)
    if keep_frame:
        ensemble._members_take_frames = _has_more_than_numbers(X)
    if keep_frame and ensemble._members_take_frames:
        validate_data(ensemble, X, y, skip_check_array=True)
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
    if ensemble._members_take_frames and is_frame(X):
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
    accepted = get_tags(classifier).input_tags
    tags.input_tags.sparse, tags.input_tags.allow_nan = accepted.sparse, accepted.allow_nan
    return tags
