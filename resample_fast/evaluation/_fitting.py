"""Fits every candidate on each distinct training set, and scores the rows that were held out from it."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

import joblib
import numpy as np
from sklearn import pipeline
from sklearn.base import clone
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import threadpool_limits

from resample_fast._core.memory import free_memory
from resample_fast._core.threads import thread_count
from resample_fast._core.types import Array, Estimator, Label, Table
from resample_fast._data.containers import read
from resample_fast._data.take import take_rows
from resample_fast.evaluation._candidates import BASELINE, Candidate
from resample_fast.evaluation._folds import Fold, Split
from resample_fast.evaluation._models import class_scores
from resample_fast.neighbors._shared import sharing_searches
from resample_fast.pipeline import Pipeline, without_samplers

Result = TypeVar("Result")

# Starting the workers takes about two seconds. X of so many values repays that, as does so long a wait.
_VALUES_WORTH_WORKERS, _SECONDS_WORTH_WORKERS = 1_000_000, 6
_COPIES_OF_X = 12  # in one worker: its rows, the over-sampled ones, their index and the classifier's own


class HeldOut(NamedTuple):
    """A model's scores for rows that it did not see, in the columns that `Scorer` takes."""

    scores: Array
    seconds: float


class TrainingSets:
    """The distinct training sets among the folds, each with all the rows that are held out from it."""

    def __init__(self, folds: Sequence[Fold]) -> None:
        by_content: dict[str, int] = {}
        self._places: dict[int, int] = {}  # by the id of a fold's training rows, which spares hashing again
        self.splits: list[Split] = []
        for train, test in (split for fold in folds for split in (*fold.inner, fold.outer)):
            place = by_content.setdefault(joblib.hash(train, "sha1"), len(self.splits))
            self._places[id(train)] = place
            if place == len(self.splits):
                self.splits.append(Split(train, np.unique(test)))
            else:
                self.splits[place] = Split(train, np.union1d(self.splits[place].test, test))

    def find(self, split: Split) -> tuple[int, Array]:
        """Which set one of the folds' splits trains on, and where its test rows are among that set's."""
        place = self._places[id(split.train)]
        return place, np.searchsorted(self.splits[place].test, split.test)


def _scores(model: Estimator, X: Table, classes: Array, label: Label, all_classes: bool) -> Array:
    probabilities = class_scores(model, X, classes)
    ranks = own = probabilities[:, classes == label]
    # A confident model rounds many probabilities to 1, and only its margins still rank those rows.
    if len(classes) == 2 and hasattr(model, "decision_function"):
        ranks = np.reshape(model.decision_function(X), (-1, 1)) * (1 if label == classes[1] else -1)
    return np.hstack([probabilities if all_classes else own, ranks])


def fit_all(
    candidates: Mapping[str, Candidate], X: Table, y: Array, split: Split, label: Label, all_classes: bool
) -> dict[str, HeldOut | str]:
    """Each candidate's scores on one split, or why it failed."""
    X_train, y_train, X_test = take_rows(X, split.train), y[split.train], take_rows(X, split.test)
    classes, fitted = np.unique(y), dict[tuple[int, str], HeldOut]()

    def fit(candidate: Candidate) -> HeldOut:
        start, rows, labels, test_rows = time.perf_counter(), X_train, y_train, X_test
        if isinstance(candidate.sampler, pipeline.Pipeline):
            sampling = Pipeline(clone(candidate.sampler).steps)
            rows, labels = sampling.fit_resample(rows, labels)
            test_rows = without_samplers(sampling.steps).transform(X_test)
        elif candidate.sampler is not None:
            rows, labels = clone(candidate.sampler, safe=False).fit_resample(rows, labels)
        if not (np.asarray(labels) == label).any():
            raise ValueError(f"Resampling left no row of class {label!r}.")
        sampling_seconds = time.perf_counter() - start
        # Two samplers may return the same rows, as SMOTE+Tomek and SMOTE do where there is no link.
        content = (rows, labels, None if test_rows is X_test else test_rows)
        if (key := (id(candidate.classifier), joblib.hash(content, "sha1"))) not in fitted:
            start = time.perf_counter()
            scores = _scores(
                clone(candidate.classifier).fit(rows, labels), test_rows, classes, label, all_classes
            )
            fitted[key] = HeldOut(scores, time.perf_counter() - start)
        return fitted[key]._replace(seconds=sampling_seconds + fitted[key].seconds)

    found: dict[str, HeldOut | str] = {}
    with sharing_searches():
        for name, candidate in candidates.items():
            try:
                found[name] = fit(candidate)
            except Exception as error:
                if name == BASELINE:
                    raise  # the data or the estimator is at fault, and every row would say the same
                found[name] = f"{type(error).__name__}: {' '.join(str(error).split())}"
    return found


class Workers:
    """Runs calls in order, in other processes once the work is large enough. Each call gets one core."""

    def __init__(self, X: Table, n_jobs: int | None) -> None:
        self.count, self._are_started = thread_count(n_jobs), n_jobs is not None
        if n_jobs is None:
            data = read(X)
            size = data.shape[0] * data.row_bytes()
            self.count = max(1, min(self.count, int(free_memory() / (_COPIES_OF_X * size + 300e6))))
            self._are_started = size / 4 >= _VALUES_WORTH_WORKERS

    def map(self, function: Callable[..., Result], calls: Sequence[tuple[object, ...]]) -> Iterator[Result]:
        done, quickest = 0, np.inf
        while done < len(calls) and self.count > 1 and not self._are_started:
            start = time.perf_counter()
            with threadpool_limits(1):  # as in a worker, so that the last bits are the same
                result = function(*calls[done])
            done, quickest = done + 1, min(quickest, time.perf_counter() - start)
            # The first call alone says little, as it may have loaded or compiled something.
            self._are_started = done > 1 and quickest * (len(calls) - done) > _SECONDS_WORTH_WORKERS
            yield result
        if done < len(calls):
            pool = Parallel(self.count, return_as="generator")
            yield from pool(delayed(function)(*call) for call in calls[done:])

    def share_cores(self, candidates: Mapping[str, Candidate]) -> dict[str, Candidate]:
        """LightGBM would start a thread for each core in every worker, whatever joblib asks of it."""
        limited: dict[int, Estimator] = {}
        for classifier in (candidate.classifier for candidate in candidates.values()):
            parameters = classifier.get_params()
            greedy = [
                name
                for name, value in parameters.items()
                if name.rpartition("__")[2] == "n_jobs"
                and value is None
                and type(parameters.get(name.rpartition("__")[0], classifier)).__module__.startswith(
                    "lightgbm"
                )
            ]
            threads = dict.fromkeys(greedy, max(1, thread_count(None) // self.count))
            limited[id(classifier)] = clone(classifier).set_params(**threads)
        return {
            name: one._replace(classifier=limited[id(one.classifier)]) for name, one in candidates.items()
        }
