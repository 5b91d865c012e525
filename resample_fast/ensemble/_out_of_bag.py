"""Scoring each training row with the members that did not see it."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.metrics import accuracy_score

from resample_fast._core.types import Array, Estimator
from resample_fast.ensemble._members import class_shares
from resample_fast.ensemble._training import Training, take_columns, take_from


def prepare_out_of_bag(ensemble: Estimator) -> None:
    """Refuse an estimate that cannot be made, and forget that of an earlier fit."""
    if ensemble.oob_score and not ensemble.bootstrap:
        raise ValueError("Out of bag estimation needs bootstrap=True.")
    for name in ("oob_score_", "oob_decision_function_"):
        vars(ensemble).pop(name, None)


def score_out_of_bag(
    ensemble: Estimator, data: Training, members: Iterable[tuple[Any, Array, Array | None]]
) -> None:
    """Set the ``oob_`` attributes from each member, the rows it saw and its columns (None for all)."""
    votes = np.zeros((data.X.shape[0], ensemble.n_classes_))
    for member, seen, columns in members:
        unseen = np.flatnonzero(np.bincount(seen, minlength=len(votes)) == 0)
        if not len(unseen):
            continue
        X = take_from(data.X, unseen)
        votes[unseen] += class_shares(
            member, X if columns is None else take_columns(X, columns), votes.shape[1]
        )
    totals = votes.sum(axis=1, keepdims=True)
    scored = np.flatnonzero(totals)
    if len(scored) < len(votes):
        warnings.warn(
            f"Some inputs do not have OOB scores: every member saw {len(votes) - len(scored)} of the rows, "
            "so oob_score_ leaves them out. Raise n_estimators.",
            stacklevel=3,
        )
    ensemble.oob_decision_function_ = votes / np.where(totals > 0, totals, np.nan)
    metric = ensemble.oob_score if callable(ensemble.oob_score) else accuracy_score
    predicted = ensemble.classes_[votes[scored].argmax(axis=1)]
    ensemble.oob_score_ = metric(data.labels_of(scored), predicted) if len(scored) else np.nan
