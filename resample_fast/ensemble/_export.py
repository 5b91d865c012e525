"""Our fitted ensembles as scikit-learn's own."""

from collections.abc import Mapping, Sequence

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier, RandomForestClassifier, VotingClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import LabelEncoder
from sklearn.utils import Bunch

from resample_fast._core.export import exported, fitted_like
from resample_fast._core.types import Array, Estimator


def as_forest(ensemble: Estimator, parameters: Mapping[str, object]) -> Estimator:
    trees = list(map(exported, ensemble.estimators_))
    forest = RandomForestClassifier(len(trees), **parameters)
    fitted_like(forest, ensemble, ["estimator_"], estimators_=trees, n_outputs_=1)
    return _behind_encoder(ensemble, forest)


def as_average(ensemble: Estimator, members: Sequence[Estimator], columns: Sequence[Array]) -> Estimator:
    """For members that know each class by its position."""
    members = list(map(exported, members))
    if not getattr(ensemble, "_members_take_frames", False):
        bagging = BaggingClassifier(clone(members[0]), len(members))
        fitted_like(
            bagging,
            ensemble,
            estimator_=bagging.estimator,
            estimators_=members,
            estimators_features_=list(columns),
        )
        return _behind_encoder(ensemble, bagging)
    # Its bagging makes an array of a frame, and its voting takes neither some columns nor some classes.
    everything = np.arange(ensemble.n_features_in_)
    for member, own in zip(members, columns, strict=True):
        if len(member.classes_) < ensemble.n_classes_ or not np.array_equal(own, everything):
            raise TypeError(
                "scikit-learn has no ensemble that gives a frame to members that lack some columns or "
                "classes: fit this one on an array."
            )
    named = [(f"member {place}", member) for place, member in enumerate(members)]
    voting = VotingClassifier(named, voting="soft" if hasattr(members[0], "predict_proba") else "hard")
    voting.estimators_, voting.named_estimators_ = members, Bunch(**dict(named))
    voting.le_, voting.classes_ = LabelEncoder().fit(ensemble.classes_), ensemble.classes_
    return _behind_encoder(ensemble, voting)


def as_boosting(
    ensemble: Estimator, members: Sequence[Estimator], weights: Array, errors: Array
) -> Estimator:
    if getattr(ensemble, "_members_take_frames", False):
        raise TypeError("scikit-learn's boosting gives its members no frame: fit this ensemble on an array.")
    members = list(map(exported, members))
    rate = getattr(ensemble, "learning_rate", 1.0)
    boosting = AdaBoostClassifier(clone(members[0]), n_estimators=len(members), learning_rate=rate)
    rounds = {
        "estimator_weights_": weights[: len(members)].copy(),
        "estimator_errors_": errors[: len(members)].copy(),
    }
    fitted_like(boosting, ensemble, estimator_=boosting.estimator, estimators_=members, **rounds)
    return _behind_encoder(ensemble, boosting)


def _behind_encoder(ensemble: Estimator, model: Estimator) -> Estimator:
    if getattr(ensemble, "encoder_", None) is None:
        return model
    vars(model).pop("feature_names_in_", None)  # It gets the encoder's array.
    return Pipeline([("encoder", exported(ensemble.encoder_)), ("classifier", model)])
