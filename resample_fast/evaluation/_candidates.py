"""The models under comparison: a sampler, or none, in front of the same classifier."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import get_tags

from resample_fast._core.types import Container, Estimator, Label
from resample_fast._data.take import take_rows
from resample_fast.combine import SMOTEENN, SMOTETomek
from resample_fast.ensemble import BalanceCascade, EasyEnsemble
from resample_fast.evaluation._encoding import is_sparse, make_encoder, needs_encoding
from resample_fast.evaluation._results import BASELINE
from resample_fast.over_sampling import ADASYN, SMOTE, BorderlineSMOTE
from resample_fast.pipeline import without_samplers
from resample_fast.tables import TableSampler
from resample_fast.under_sampling import NearMiss


def _default_samplers(random_state: int) -> dict[str, Any]:
    return {
        "SMOTE": SMOTE(random_state=random_state),
        "Borderline-SMOTE": BorderlineSMOTE(random_state=random_state),
        "ADASYN": ADASYN(random_state=random_state),
        "EasyEnsemble": EasyEnsemble(random_state=random_state),
        "BalanceCascade": BalanceCascade(random_state=random_state),
        "NearMiss-3": NearMiss(version=3),
        "SMOTE+ENN": SMOTEENN(random_state=random_state),
        "SMOTE+Tomek": SMOTETomek(random_state=random_state),
    }


def _name_samplers(samplers: Any) -> dict[str, Any]:
    if isinstance(samplers, Mapping):
        named = {str(name): sampler for name, sampler in samplers.items()}
    else:
        listed = list(samplers) if isinstance(samplers, list | tuple) else [samplers]
        seen: Counter[str] = Counter()
        named = {}
        for sampler in listed:
            seen[kind := type(sampler).__name__] += 1
            named[kind if seen[kind] == 1 else f"{kind} ({seen[kind]})"] = sampler
    for name, sampler in named.items():
        if name == BASELINE:
            raise ValueError(
                f"{BASELINE!r} names the baseline, which is always included. Choose another name."
            )
        if isinstance(sampler, type) or not hasattr(sampler, "fit_resample"):
            raise TypeError(f"samplers must hold sampler instances, such as SMOTE(). Got {sampler!r}.")
    return named


def _for_tables(sampler: Estimator) -> Estimator:
    """The sampler, made to accept categories and missing values."""
    if isinstance(sampler, TableSampler | Pipeline) or hasattr(sampler, "split"):
        return sampler
    accepts = get_tags(sampler).input_tags if hasattr(sampler, "__sklearn_tags__") else None
    return sampler if accepts and accepts.string else TableSampler(sampler)


def _score_rows(model: Estimator, X: Container, label: Label) -> np.ndarray:
    """The model's probability of one class; its squashed margin if it has no probabilities."""
    classes = list(model.classes_)
    if label not in classes:
        raise ValueError(f"Resampling left no row of class {label!r}.")
    if hasattr(model, "predict_proba"):
        return model.predict_proba(X)[:, classes.index(label)]
    margins = model.decision_function(X)
    margins = np.column_stack([-margins, margins]) if margins.ndim == 1 else margins
    return expit(margins[:, classes.index(label)])


def _model_for(X: Container, estimator: Estimator) -> Estimator:
    """The estimator, or the default one, behind the encoder that tables like X need."""
    if isinstance(estimator, Pipeline):  # taken to do its own preprocessing
        return estimator
    if estimator is None:
        scaler = StandardScaler(with_mean=not is_sparse(X))
        estimator = make_pipeline(scaler, LogisticRegression(max_iter=1000))
    return make_pipeline(make_encoder(X), estimator) if needs_encoding(X) else estimator


@dataclass(frozen=True)
class Candidate:
    """One row of a comparison."""

    sampler: Estimator
    estimator: Estimator  # the caller's, or None
    model: Estimator  # the same, ready for the columns of X
    encoder: Estimator  # gives a subset sampler numbers, if X needs that

    def fit_and_score(self, X: Container, y: np.ndarray, X_test: Container, label: Label) -> np.ndarray:
        """Resample and fit on (X, y), and score the test rows. Subsets get a model each, averaged."""
        sampler, model = clone(self.sampler, safe=False), self.model
        if hasattr(sampler, "split"):
            subsets = self._subsets(sampler, X, y, label)
            return np.mean([_score_rows(clone(model).fit(*rows), X_test, label) for rows in subsets], axis=0)
        if sampler is not None:
            X, y = sampler.fit_resample(X, y)
        if isinstance(sampler, Pipeline):
            # Its transformers changed the training rows, so the test rows pass through them too.
            transformed = without_samplers(sampler.steps).transform(X_test)
            if transformed is not X_test:
                X_test, model = (
                    transformed,
                    _model_for(X if needs_encoding(X) else transformed, self.estimator),
                )
        return _score_rows(clone(model).fit(X, y), X_test, label)

    def _subsets(
        self, sampler: Estimator, X: Container, y: np.ndarray, label: Label
    ) -> Iterator[tuple[Any, Any]]:
        numeric = X if self.encoder is None else clone(self.encoder).fit_transform(X)
        # A cascade knows two classes: the one that is scored, and the rest.
        for rows in sampler.split(numeric, y == label if isinstance(sampler, BalanceCascade) else y):
            yield take_rows(X, rows), y[rows]


def make_candidates(
    X: Container, samplers: Any, estimator: Estimator, random_state: int
) -> dict[str, Candidate]:
    """The baseline, then each sampler, by name."""
    named = _default_samplers(random_state) if samplers is None else _name_samplers(samplers)
    model, encoder = _model_for(X, estimator), None
    if needs_encoding(X):
        named = {name: _for_tables(sampler) for name, sampler in named.items()}
        encoder = make_encoder(X) if any(hasattr(sampler, "split") for sampler in named.values()) else None
    everyone = {BASELINE: None, **named}
    return {name: Candidate(sampler, estimator, model, encoder) for name, sampler in everyone.items()}
