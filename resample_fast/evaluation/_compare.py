"""Cross-validate each candidate on the same folds."""

from numbers import Integral, Real

import numpy as np
from scipy import sparse
from sklearn.utils import check_random_state
from tqdm.auto import tqdm

from resample_fast._core.params import (
    CALLABLE,
    N_JOBS,
    NONE,
    RANDOM_STATE,
    check_arguments,
    instance,
    integer,
)
from resample_fast._core.tracking import untracked
from resample_fast._core.types import Array, Container, Estimator, Label, RandomStateLike, Table
from resample_fast._data.containers import read
from resample_fast._data.targets import read_labels
from resample_fast.evaluation._candidates import CLASSIFIER, Candidates, describe, make_candidates
from resample_fast.evaluation._fitting import HeldOut, TrainingSets, Workers, fit_all
from resample_fast.evaluation._folds import Fold, Folds, Split, make_folds
from resample_fast.evaluation._measures import FoldScores, Scored, measure
from resample_fast.evaluation._results import Comparison, SamplerResult
from resample_fast.evaluation._scoring import Scorer, Scoring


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


def _read_groups(groups: Container, n_rows: int) -> Array:
    data = read(groups)
    if data.shape not in ((n_rows,), (n_rows, 1)):
        raise ValueError(f"X has {n_rows} rows, but groups has the shape {data.shape}: give one group a row.")
    codes, levels = data.labels_column().levels()
    if missing := np.count_nonzero(codes == len(levels)):
        raise ValueError(f"groups has {missing} missing values: give those rows a group, or drop them.")
    return codes.astype(np.int64)


def _by_fold(folds: list[Fold], sets: TrainingSets, held_out: list[HeldOut]) -> list[FoldScores]:
    """One candidate's scores, from the order of the training sets into that of the folds."""

    def scored(split: Split) -> Scored:
        place, rows = sets.find(split)
        return Scored(split.test, held_out[place].scores[rows])

    return [
        FoldScores(scored(outer), list(map(scored, inner)), held_out[sets.find(outer)[0]].seconds)
        for outer, inner in folds
    ]


def _folds_in_words(cv: Folds, count: int, n_repeats: int, groups: Array | None) -> str:
    whole = "" if groups is None else f" that keep {groups.max() + 1:,} groups whole"
    if isinstance(cv, Integral):
        return f"{cv} stratified folds{whole}" + (f", repeated {n_repeats} times" if n_repeats > 1 else "")
    return f"{count} {f'folds of {type(cv).__name__}' if hasattr(cv, 'split') else 'given folds'}{whole}"


@untracked()
def compare_samplers(
    X: Container,
    y: Container,
    samplers: Candidates | None = None,
    estimator: Estimator | None = None,
    cv: Folds = 5,
    *,
    groups: Container | None = None,
    scoring: Scoring = "average_precision",
    n_repeats: int = 1,
    pos_label: Label = None,
    random_state: RandomStateLike = 0,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> Comparison:
    """Cross-validate samplers, class weights and other classifiers against no sampling at all.

    Only training rows are resampled. Thresholds and corrections of the probabilities are learned on inner
    folds of those rows, which keep apart whatever the outer folds do.

    Parameters
    ----------
    X : array, sparse matrix, or pandas, Polars or Arrow table
        With categories, dates or missing values, samplers run through ``TableSampler``.
    y : array-like of shape (n_samples,)
        Two or more classes.
    samplers : list, or mapping by name, of samplers or classifiers, default=None
        The candidates. A sampler goes in front of ``estimator``, and a classifier stands alone. By default
        class weights, the random samplers, milder ratios, and the best-known other methods.
    estimator : classifier, default=None
        By default logistic regression on standardised columns. A mixed table is one-hot encoded and imputed
        for it, unless it is a pipeline, which receives the table as it is.
    cv : int, splitter or iterable of (train, test), default=5
        An int gives shuffled, stratified folds.
    groups : array-like of shape (n_samples,), default=None
        Rows of one group, such as a patient's visits, stay on one side of every split.
    scoring : str or scorer, default="average_precision"
        Any scikit-learn scorer. If it judges predicted classes, the threshold is tuned for it.
    n_repeats : int, default=1
        How often to draw the folds, if ``cv`` is an int. More repeats narrow the intervals.
    pos_label : label, default=None
        The class to score, against all others together. By default the rarest.
    random_state : int, RandomState or None, default=0
        Seeds the folds and the default samplers.
    n_jobs : int, default=None
        How many folds to fit at once. None is as many as cores and memory allow, if the work repays it.
    verbose : bool, default=False
        Show a progress bar.

    Returns
    -------
    Comparison
        A candidate that fails has its reason in place of scores.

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
        estimator=(estimator, CLASSIFIER | NONE),
        scoring=(scoring, instance("a scorer's name", str) | CALLABLE),
        n_repeats=(n_repeats, integer(1)),
        random_state=(random_state, RANDOM_STATE),
        n_jobs=(n_jobs, N_JOBS),
    )
    is_int = isinstance(random_state, Integral)
    seed = int(random_state if is_int else check_random_state(random_state).randint(2**31 - 1))  # type: ignore[arg-type]
    X, y = _read_features(X), _read_labels(y)
    if len(y) != X.shape[0]:
        raise ValueError(f"X has {X.shape[0]} rows, but y has {len(y)} labels.")
    label, codes = _choose_positive(y, pos_label), None if groups is None else _read_groups(groups, len(y))
    folds = make_folds(X, y, codes, label, cv, n_repeats, seed)
    scorer = Scorer(scoring, X, y, label, folds[0].outer.test)
    if scorer.uses_threshold and sum(bool(fold.inner) for fold in folds) < 2:
        raise ValueError(
            f"scoring={scorer.name} needs a tuned threshold, but these folds do not say how to split their "
            "training rows: give more folds, or a splitter in place of a list."
        )
    candidates, sets = make_candidates(X, y, samplers, estimator, label, seed), TrainingSets(folds)

    workers = Workers(X, n_jobs)
    to_fit = workers.share_cores(candidates)
    fits = workers.map(
        fit_all, [(to_fit, X, y, split, label, scorer.needs_all_classes) for split in sets.splits]
    )
    by_set = list(tqdm(fits, total=len(sets.splits), unit="fold", disable=not verbose))
    errors = {name: why for found in by_set for name, why in found.items() if isinstance(why, str)}
    to_measure = [
        (name, one.as_estimator(), _by_fold(folds, sets, [found[name] for found in by_set]), scorer)
        for name, one in candidates.items()
        if name not in errors
    ]
    measured = {result.name: result for result in workers.map(measure, to_measure)}
    in_words = _folds_in_words(cv, len(folds), n_repeats, codes)
    return Comparison(
        (measured.get(name) or SamplerResult(name, error=errors[name]) for name in candidates),
        pos_label=label,
        prevalence=float(scorer.positive.mean()),
        test_to_train=float(np.mean([len(test) / len(train) for (train, test), _ in folds])),
        scoring=scorer.name,
        setup=f"Model: {describe(estimator)}. {len(y):,} rows, {in_words}, seed {seed}.",
        is_binary=len(np.unique(y)) == 2,
    )
