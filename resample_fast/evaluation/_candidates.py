"""The models under comparison: the classifier alone, behind each sampler, and any other classifiers."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from sklearn import pipeline
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from resample_fast._core.params import has_methods
from resample_fast._core.types import Array, Estimator, Label, Table
from resample_fast.combine import SMOTEENN, SMOTETomek
from resample_fast.ensemble import BalanceCascade, EasyEnsemble, SelfPacedEnsembleClassifier
from resample_fast.evaluation._models import BalancedWeightsClassifier, SubsetsClassifier
from resample_fast.over_sampling import ADASYN, SMOTE, BorderlineSMOTE, RandomOverSampler
from resample_fast.pipeline import Pipeline, last_step
from resample_fast.preprocessing import is_sparse, make_encoder, needs_encoding
from resample_fast.strategies import at_least, at_most
from resample_fast.tables import TableSampler
from resample_fast.under_sampling import NearMiss, RandomUnderSampler

BASELINE = "No sampling"
CLASSIFIER = has_methods("fit", "predict_proba") | has_methods("fit", "decision_function")

Candidates: TypeAlias = Mapping[str, Estimator] | Sequence[Estimator] | Estimator


class Candidate(NamedTuple):
    """One row of a comparison, unfitted."""

    sampler: Estimator | None
    classifier: Estimator

    def as_estimator(self) -> Estimator:
        steps = [("sampler", self.sampler), ("classifier", self.classifier)]
        return self.classifier if self.sampler is None else Pipeline(steps)


def describe(estimator: Estimator | None) -> str:
    return "logistic regression" if estimator is None else " ".join(repr(last_step(estimator)[1]).split())


def make_candidates(
    X: Table, y: Array, given: Candidates | None, estimator: Estimator | None, label: Label, seed: int
) -> dict[str, Candidate]:
    """The baseline, and then the others, by name."""
    model, is_mixed = _classifier_for(X, estimator), needs_encoding(X)

    def candidate(one: Estimator) -> Candidate:
        if hasattr(one, "split"):
            return Candidate(None, SubsetsClassifier(one, model, label))
        if not hasattr(one, "fit_resample"):
            return Candidate(
                None, one if isinstance(one, BalancedWeightsClassifier) else _classifier_for(X, one)
            )
        if isinstance(one, pipeline.Pipeline):
            return Candidate(one, _classifier_after(one, X, y, estimator))
        return Candidate(_for_tables(one) if is_mixed else one, model)

    named = _defaults(y, model, seed) if given is None else _named(given)
    return {BASELINE: Candidate(None, model), **{name: candidate(one) for name, one in named.items()}}


def _defaults(y: Array, model: Estimator, seed: int) -> dict[str, Estimator]:
    counts = np.unique(y, return_counts=True)[1]
    halfway = round(np.sqrt(counts.max() / counts.min()))  # to balance, as ratios go
    milder = {
        f"Random under-sampling to 1:{halfway}": RandomUnderSampler(
            sampling_strategy=at_most(float(halfway * counts.min() / counts.max())), random_state=seed
        ),
        f"SMOTE to 1:{halfway}": SMOTE(sampling_strategy=at_least(1 / halfway), random_state=seed),
    }
    return {
        **_with_class_weights(model),
        "Random over-sampling": RandomOverSampler(random_state=seed),
        "Random under-sampling": RandomUnderSampler(random_state=seed),
        **(milder if halfway > 1 else {}),
        "SMOTE": SMOTE(random_state=seed),
        "Borderline-SMOTE": BorderlineSMOTE(random_state=seed),
        "ADASYN": ADASYN(random_state=seed),
        "EasyEnsemble": EasyEnsemble(random_state=seed),
        "BalanceCascade": BalanceCascade(random_state=seed),
        "NearMiss-3": NearMiss(version=3),
        "SMOTE+ENN": SMOTEENN(random_state=seed),
        "SMOTE+Tomek": SMOTETomek(random_state=seed),
        "Self-paced ensemble of trees": SelfPacedEnsembleClassifier(random_state=seed),
    }


def _with_class_weights(model: Estimator) -> dict[str, Estimator]:
    """Empty for a classifier that takes no weights."""
    prefix, classifier = last_step(model)
    if "class_weight" in classifier.get_params():
        return {"Class weights": clone(model).set_params(**{f"{prefix}class_weight": "balanced"})}
    takes_weights = has_fit_parameter(classifier, "sample_weight")
    return {"Class weights": BalancedWeightsClassifier(model)} if takes_weights else {}


def _named(given: Candidates) -> dict[str, Estimator]:
    if isinstance(given, Mapping):
        named = {str(name): one for name, one in given.items()}
    else:
        seen, named = Counter[str](), {}
        for one in given if isinstance(given, list | tuple) else [given]:
            seen[kind := type(one).__name__] += 1
            named[kind if seen[kind] == 1 else f"{kind} ({seen[kind]})"] = one
    for name, one in named.items():
        if name == BASELINE:
            raise ValueError(
                f"{BASELINE!r} names the baseline, which is always included. Choose another name."
            )
        if isinstance(one, type) or not (hasattr(one, "fit_resample") or CLASSIFIER.accepts(one)):
            raise TypeError(
                f"samplers must hold sampler instances, such as SMOTE(), or classifiers. Got {one!r}."
            )
    return named


def _for_tables(sampler: Estimator) -> Estimator:
    """The sampler, made to accept categories and missing values."""
    accepts = get_tags(sampler).input_tags if hasattr(sampler, "__sklearn_tags__") else None
    return sampler if accepts and accepts.string else TableSampler(sampler)


def _classifier_for(X: Table, estimator: Estimator | None) -> Estimator:
    """The estimator, or the default one, behind the encoder that tables like X need."""
    if isinstance(estimator, pipeline.Pipeline):  # taken to do its own preprocessing
        return estimator
    steps = [StandardScaler(with_mean=not is_sparse(X)), LogisticRegression(max_iter=1000)]
    steps = steps if estimator is None else [estimator]
    if needs_encoding(X):
        steps = [*(step for _, step in make_encoder(X).steps), *steps]
    return pipeline.make_pipeline(*steps) if len(steps) > 1 else steps[0]


def _classifier_after(
    sampling: pipeline.Pipeline, X: Table, y: Array, estimator: Estimator | None
) -> Estimator:
    """The classifier for what a pipeline's transformers return. Only the types of its columns are used."""
    try:
        output = Pipeline(clone(sampling).steps).fit_resample(X, y)[0]
    except Exception:  # It fails again in the folds, where the reason is reported.
        output = X
    return _classifier_for(output, estimator)
