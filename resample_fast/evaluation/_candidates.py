"""The models under comparison: a sampler, or none, in front of the same classifier."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import get_tags

from .._take import take_rows
from ..combine import SMOTEENN, SMOTETomek
from ..ensemble import BalanceCascade, EasyEnsemble
from ..over_sampling import ADASYN, SMOTE, BorderlineSMOTE
from ..tables import TableSampler
from ..under_sampling import NearMiss
from ._encoding import make_encoder, needs_encoding
from ._results import BASELINE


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


def _for_tables(sampler: Any) -> Any:
    """The sampler, made to accept categories and missing values."""
    if isinstance(sampler, TableSampler | Pipeline) or hasattr(sampler, "split"):
        return sampler
    accepts = get_tags(sampler).input_tags if hasattr(sampler, "__sklearn_tags__") else None
    return sampler if accepts and accepts.string else TableSampler(sampler)


def _score_rows(model: Any, X: Any, label: Any) -> np.ndarray:
    """The model's probability of one class; its squashed margin if it has no probabilities."""
    classes = list(model.classes_)
    if label not in classes:
        raise ValueError(f"Resampling left no row of class {label!r}.")
    if hasattr(model, "predict_proba"):
        return model.predict_proba(X)[:, classes.index(label)]
    margins = model.decision_function(X)
    margins = np.column_stack([-margins, margins]) if margins.ndim == 1 else margins
    return expit(margins[:, classes.index(label)])


@dataclass(frozen=True)
class Candidate:
    """One row of a comparison."""

    sampler: Any
    estimator: Any
    is_mixed: bool

    def fit_and_score(self, X: Any, y: np.ndarray, X_test: Any, label: Any) -> np.ndarray:
        """Resample and fit on (X, y), and score the test rows. Subsets get a model each, averaged."""
        scores = [
            _score_rows(clone(self.estimator).fit(*rows), X_test, label)
            for rows in self._resample(X, y, label)
        ]
        return np.mean(scores, axis=0)

    def _resample(self, X: Any, y: np.ndarray, label: Any) -> Iterator[tuple[Any, Any]]:
        if self.sampler is None:
            yield X, y
        elif hasattr(self.sampler, "split"):
            numeric = make_encoder(X).fit_transform(X) if self.is_mixed else X
            # A cascade knows two classes: the one that is scored, and the rest.
            classes = y == label if isinstance(self.sampler, BalanceCascade) else y
            for rows in clone(self.sampler).split(numeric, classes):
                yield take_rows(X, rows), y[rows]
        else:
            yield clone(self.sampler, safe=False).fit_resample(X, y)


def make_candidates(X: Any, samplers: Any, estimator: Any, random_state: int) -> dict[str, Candidate]:
    """The baseline, then each sampler, by name."""
    is_mixed = needs_encoding(X)
    # A pipeline of the caller's is taken to do its own preprocessing.
    encodes_itself = isinstance(estimator, Pipeline)
    if estimator is None:
        scaler = StandardScaler(with_mean=not sparse.issparse(X))
        estimator = make_pipeline(scaler, LogisticRegression(max_iter=1000))
    if is_mixed and not encodes_itself:
        estimator = make_pipeline(make_encoder(X), estimator)
    named = _default_samplers(random_state) if samplers is None else _name_samplers(samplers)
    ready = {name: _for_tables(sampler) if is_mixed else sampler for name, sampler in named.items()}
    return {
        name: Candidate(sampler, estimator, is_mixed) for name, sampler in {BASELINE: None, **ready}.items()
    }
