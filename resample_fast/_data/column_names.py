"""``n_features_in_`` and ``feature_names_in_``, for tables whose names scikit-learn may not find."""

import numpy as np

from resample_fast._core.types import Estimator
from resample_fast._data.containers import Data


def note_columns(estimator: Estimator, data: Data) -> None:
    estimator.n_features_in_ = data.shape[1] if len(data.shape) > 1 else 1
    vars(estimator).pop("feature_names_in_", None)
    if data.names is not None and all(isinstance(name, str) for name in data.names):
        estimator.feature_names_in_ = np.array(data.names, object)


def require_same_columns(estimator: Estimator, data: Data) -> None:
    owner, known = type(estimator).__name__, getattr(estimator, "feature_names_in_", None)
    if known is not None and data.names is not None and list(data.names) != known.tolist():
        unshared = sorted(map(str, set(data.names) ^ set(known)))
        cause = f"only one of them has {unshared[:10]}" if unshared else "their order differs"
        raise ValueError(f"The feature names should match those that {owner} was fitted on, but {cause}.")
    if data.shape[1] != estimator.n_features_in_:
        raise ValueError(
            f"X has {data.shape[1]} features, but {owner} is expecting {estimator.n_features_in_} features "
            "as input."
        )
