"""Cross-validate each candidate on the same folds."""

import time
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.metrics import average_precision_score, precision_recall_curve, roc_auc_score, roc_curve
from sklearn.model_selection import BaseCrossValidator, StratifiedKFold, check_cv
from sklearn.utils import check_random_state
from sklearn.utils.parallel import Parallel, delayed
from tqdm.auto import tqdm

from resample_fast._core.params import N_JOBS, NONE, RANDOM_STATE, check_arguments, has_methods
from resample_fast._core.types import Array, Container, Estimator, Label, RandomStateLike, Table
from resample_fast._data.containers import read
from resample_fast._data.take import take_rows
from resample_fast._data.targets import read_labels
from resample_fast.evaluation._candidates import Candidate, make_candidates
from resample_fast.evaluation._results import Comparison, Curve, SamplerResult

_TUNING_FOLDS = 3
_CLASSIFIER = has_methods("fit", "predict_proba") | has_methods("fit", "decision_function")

_Fold = tuple[np.ndarray, np.ndarray]


def _read_features(X: Container) -> Table:
    data = read(X)
    if len(data.shape) != 2:
        raise ValueError(f"X must have rows and columns, but has shape {data.shape}.")
    if sparse.issparse(X):
        return sparse.csr_matrix(X)
    if data.is_frame:
        return X
    array = data.plain()
    try:
        return array if array.dtype.kind in "biuf" else array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"X must be numeric, or a pandas, Polars or Arrow table in memory: {error}"
        ) from error


def _read_labels(y: Container) -> np.ndarray:
    values = read_labels(y).values()
    # scikit-learn refuses numbers and bools that are held as objects.
    boxed = values.dtype == object and all(isinstance(label, Real | np.bool_) for label in set(values))
    return np.array(values.tolist()) if boxed else values


def _choose_positive(y: np.ndarray, pos_label: Label) -> Label:
    labels, sizes = np.unique(y, return_counts=True)
    classes = labels.tolist()
    if len(classes) < 2:
        raise ValueError(f"y needs at least two classes. Got {classes}.")
    if pos_label is not None and pos_label not in classes:
        raise ValueError(f"pos_label={pos_label!r} is not one of the labels {classes}.")
    return classes[sizes.argmin()] if pos_label is None else pos_label


def _make_folds(
    X: Container,
    y: np.ndarray,
    label: Label,
    cv: int | BaseCrossValidator | Iterable[tuple[Array, Array]],
    seed: int,
) -> list[_Fold]:
    splitter = (
        StratifiedKFold(cv, shuffle=True, random_state=seed)
        if isinstance(cv, Integral)
        else check_cv(cv, y, classifier=True)
    )
    rows = np.arange(len(y))  # scikit-learn also takes masks and negative numbers
    folds = [(rows[np.asarray(train)], rows[np.asarray(test)]) for train, test in splitter.split(X, y)]
    if len(folds) < 2:
        raise ValueError("cv must give at least two folds, or the spread of a score is unknown.")
    positive = y == label
    for train, test in folds:
        if positive[train].sum() < _TUNING_FOLDS or positive[test].all() or not positive[test].any():
            raise ValueError(
                f"Class {label!r} has {positive.sum()} rows, too few or too unevenly spread for these folds: "
                f"each needs {_TUNING_FOLDS} of them to train on, and both it and another class to test on. "
                "Use fewer or stratified folds, or another pos_label."
            )
    return folds


def _held_out_scores(
    candidate: Candidate, X: Container, y: np.ndarray, fold: _Fold, label: Label
) -> np.ndarray:
    train, test = fold
    return candidate.fit_and_score(take_rows(X, train), y[train], take_rows(X, test), label)


def _tune_threshold(
    candidate: Candidate, X: Container, y: np.ndarray, train: np.ndarray, label: Label, seed: int
) -> float:
    """The threshold of best F1 over inner folds of the training rows.

    Scores of rows that the model was fitted on would not do: a forest gets those all right.
    """
    scores = np.empty(len(train))
    for fit, held in StratifiedKFold(_TUNING_FOLDS, shuffle=True, random_state=seed).split(train, y[train]):
        scores[held] = _held_out_scores(candidate, X, y, (train[fit], train[held]), label)
    precision, recall, thresholds = precision_recall_curve(y[train] == label, scores)
    f1 = 2 * precision * recall / np.maximum(precision + recall, np.finfo(float).tiny)
    best = f1[:-1].argmax()
    # Halfway to the next lower score, so that no training score sits on the edge.
    return (thresholds[best] + thresholds[max(best - 1, 0)]) / 2


def _rates(positive: np.ndarray, predicted: np.ndarray, prefix: str = "") -> dict[str, float]:
    hits, n_positive, n_predicted = (positive & predicted).sum(), positive.sum(), predicted.sum()
    return {
        f"{prefix}precision": hits / max(n_predicted, 1),
        f"{prefix}recall": hits / n_positive,
        f"{prefix}f1": 2 * hits / (n_positive + n_predicted),
    }


def _run_fold(
    candidate: Candidate, X: Container, y: np.ndarray, fold: _Fold, label: Label, seed: int
) -> tuple[dict[str, float], np.ndarray]:
    threshold = _tune_threshold(candidate, X, y, fold[0], label, seed)
    start = time.perf_counter()  # after tuning, which has paid for any compilation
    scores = _held_out_scores(candidate, X, y, fold, label)
    seconds = time.perf_counter() - start
    positive = y[fold[1]] == label
    return {
        "roc_auc": roc_auc_score(positive, scores),
        "average_precision": average_precision_score(positive, scores),
        **_rates(positive, scores >= 0.5),
        "threshold": threshold,
        **_rates(positive, scores >= threshold, "tuned_"),
        "seconds": seconds,
    }, scores


def _evaluate(
    name: str, candidate: Candidate, X: Container, y: np.ndarray, folds: list[_Fold], label: Label, seed: int
) -> SamplerResult:
    try:
        measures, scores = zip(
            *(_run_fold(candidate, X, y, fold, label, seed) for fold in folds), strict=True
        )
    except Exception as error:
        if candidate.sampler is None:
            raise  # the data or the estimator is at fault, and every row would say the same
        return SamplerResult(name, error=f"{type(error).__name__}: {' '.join(str(error).split())}")
    pooled = np.concatenate([y[test] == label for _, test in folds]), np.concatenate(scores)
    precision, recall, thresholds = precision_recall_curve(*pooled, drop_intermediate=True)
    return SamplerResult(
        name,
        scores={key: np.array([fold[key] for fold in measures]) for key in measures[0]},
        roc=Curve(*roc_curve(*pooled)),
        precision_recall=Curve(recall[::-1], precision[::-1], np.append(thresholds, np.inf)[::-1]),
    )


def compare_samplers(
    X: Container,
    y: Container,
    samplers: Any = None,
    estimator: Estimator | None = None,
    cv: int | BaseCrossValidator | Iterable[tuple[Array, Array]] = 5,
    *,
    pos_label: Label = None,
    random_state: RandomStateLike = 0,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> Comparison:
    """Cross-validate samplers against no sampling at all.

    Only training rows are resampled. Each model is scored at the threshold 0.5, and at the threshold that
    gives the best F1 on three inner folds of its training rows.

    Parameters
    ----------
    X : array, sparse matrix, or pandas, Polars or Arrow table
        With categories, dates or missing values, samplers run through ``TableSampler``.
    y : array-like of shape (n_samples,)
        Two or more classes.
    samplers : mapping of name to sampler, or list of samplers, default=None
        By default SMOTE, Borderline-SMOTE, ADASYN, EasyEnsemble, BalanceCascade, NearMiss-3, SMOTE+ENN and
        SMOTE+Tomek. A subset sampler gets one model per subset, and their probabilities are averaged.
    estimator : classifier, default=None
        By default logistic regression on standardised columns. A mixed table is one-hot encoded and imputed
        for it, unless it is a pipeline, which receives the table as it is.
    cv : int, splitter or iterable of (train, test), default=5
        An int gives shuffled, stratified folds.
    pos_label : label, default=None
        The class to score, against all others together. By default the rarest.
    random_state : int, RandomState or None, default=0
        Seeds the folds and the default samplers.
    n_jobs : int, default=None
        How many samplers to evaluate at once.
    verbose : bool, default=False
        Show a progress bar.

    Returns
    -------
    Comparison
        A sampler that fails has its reason in place of scores.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from resample_fast.over_sampling import SMOTE
    >>> X, y = make_classification(400, weights=[0.85], random_state=0)
    >>> comparison = compare_samplers(X, y, [SMOTE(random_state=0)])
    >>> list(comparison)
    ['No sampling', 'SMOTE']
    >>> comparison.winners
    []
    """
    check_arguments(
        "compare_samplers",
        estimator=(estimator, _CLASSIFIER | NONE),
        random_state=(random_state, RANDOM_STATE),
        n_jobs=(n_jobs, N_JOBS),
    )
    # One int, so that every candidate is tuned on the same inner folds.
    seed = (
        int(random_state)
        if isinstance(random_state, Integral)
        else check_random_state(random_state).randint(2**31 - 1)
    )
    X = _read_features(X)
    y = _read_labels(y)
    if len(y) != X.shape[0]:
        raise ValueError(f"X has {X.shape[0]} rows, but y has {len(y)} labels.")
    label = _choose_positive(y, pos_label)
    folds = _make_folds(X, y, label, cv, seed)
    candidates = make_candidates(X, samplers, estimator, seed)
    results = Parallel(n_jobs, return_as="generator")(
        delayed(_evaluate)(name, candidate, X, y, folds, label, seed)
        for name, candidate in candidates.items()
    )
    return Comparison(
        tqdm(results, total=len(candidates), unit="model", disable=not verbose),
        pos_label=label,
        prevalence=float(np.mean(y == label)),
        test_to_train=float(np.mean([len(test) / len(train) for train, test in folds])),
    )
