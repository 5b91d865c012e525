"""Samplers that return several balanced subsets."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from math import ceil, log2
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import check_random_state

from resample_fast._core.params import BOOLEAN, NONE, RANDOM_STATE, integer
from resample_fast._core.saving import VersionedEstimator
from resample_fast._core.seeds import generator_for, next_seed
from resample_fast._core.types import Array, Container, Estimator, RandomStateLike
from resample_fast._data.labels import Labels
from resample_fast._data.strategy import UNDER, resolve, warn_of_tiny_class
from resample_fast.ensemble._encoding import encoder_for
from resample_fast.ensemble._members import CLASSIFIER
from resample_fast.ensemble._rounds import cascade, require_two_classes
from resample_fast.ensemble._stump_boost import accelerated
from resample_fast.ensemble._training import Training, is_frame, read_training
from resample_fast.under_sampling._random import draw_rows


class BaseSubsetSampler(VersionedEstimator, ABC):
    """Subclasses choose the rows of each subset."""

    @abstractmethod
    def _subsets(self, data: Training) -> Iterator[Array]:
        """Check what can be checked at once, and return the subsets' row numbers lazily."""

    def split(self, X: Container, y: Container) -> Iterator[Array]:
        """Yield the row numbers of each subset, grouped by class. Each is drawn when it is asked for.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The features.
        y : array-like of shape (n_samples,)
            The labels.

        Returns
        -------
        iterator of ndarray
        """
        return self._subsets(read_training(self, X, y, keep_frame=True))

    def fit_resample(self, X: Container, y: Container) -> tuple[Any, Array]:
        """Return the subsets, stacked on a first axis.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The features.
        y : array-like of shape (n_samples,)
            The labels.

        Returns
        -------
        X_subsets : ndarray of shape (n_subsets, n_rows, n_features)
            For sparse X, a list of CSR matrices. To keep a data frame, index it with :meth:`split`.
        y_subsets : ndarray of shape (n_subsets, n_rows)
        """
        data = read_training(self, X, y, keep_frame=True)
        rows = self.sample_indices_ = np.stack(list(self._subsets(data)))
        X_subsets = [data.X[subset] for subset in rows] if issparse(data.X) else np.asarray(data.X)[rows]
        return X_subsets, data.labels_of(rows)


class EasyEnsemble(BaseSubsetSampler):
    """Balanced subsets, each of the smallest class and as many random rows of every other class.

    Parameters
    ----------
    n_subsets : int or None, default=10
        The number of subsets. None is as many as can be disjoint.
    replacement : bool, default=False
        Whether a subset may hold a row more than once.
    disjoint : bool, default=False
        Whether the subsets share only the smallest class, so that no other row is used twice.
    random_state : int, RandomState or None, default=None
        Seeds the draws.

    Attributes
    ----------
    sample_indices_ : ndarray of shape (n_subsets, n_rows)
        The rows of X that ``fit_resample`` returned.
    n_features_in_, feature_names_in_
        As in scikit-learn's estimators.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from resample_fast.ensemble import EasyEnsemble
    >>> X, y = make_classification(400, weights=[0.875], flip_y=0, random_state=0)
    >>> X_subsets, y_subsets = EasyEnsemble(n_subsets=3, random_state=0).fit_resample(X, y)
    >>> X_subsets.shape, y_subsets.shape
    ((3, 100, 20), (3, 100))
    """

    _parameter_rules = {
        "n_subsets": integer(1) | NONE,
        "replacement": BOOLEAN,
        "disjoint": BOOLEAN,
        "random_state": RANDOM_STATE,
    }

    def __init__(
        self,
        n_subsets: int | None = 10,
        replacement: bool = False,
        disjoint: bool = False,
        *,
        random_state: RandomStateLike = None,
    ) -> None:
        self.n_subsets = n_subsets
        self.replacement = replacement
        self.disjoint = disjoint
        self.random_state = random_state

    def _subsets(self, data: Training) -> Iterator[Array]:
        labels, generator = data.labels, check_random_state(self.random_state)
        sizes = resolve("not minority", labels, UNDER)
        warn_of_tiny_class("not minority", labels)
        scarcest = min(sizes, key=lambda code: labels.counts[code])
        room = int(labels.counts[scarcest] // sizes[scarcest])
        count = self.n_subsets or room
        if not self.disjoint:
            return (
                draw_rows(labels, sizes, generator_for(next_seed(generator)), self.replacement)
                for _ in range(count)
            )
        if self.replacement:
            raise ValueError("disjoint=True uses no row twice, so it needs replacement=False.")
        if count > room:
            raise ValueError(
                f"Class {labels.name(scarcest)} has {labels.counts[scarcest]} rows and a subset takes "
                f"{sizes[scarcest]}, so with disjoint=True n_subsets can be at most {room}. "
                "None means that many."
            )
        return _partition(labels, sizes, count, generator)


def _partition(
    labels: Labels, sizes: dict[int, int], count: int, generator: np.random.RandomState
) -> Iterator[Array]:
    parts = {
        code: generator.choice(labels.rows(code), (count, size), replace=False)
        for code, size in sizes.items()
    }
    for number in range(count):
        codes = range(len(labels.classes))
        yield np.concatenate([parts[code][number] if code in parts else labels.rows(code) for code in codes])


class BalanceCascade(BaseSubsetSampler):
    """Balanced subsets whose majority rows get harder: those of :class:`BalanceCascadeClassifier`.

    Parameters
    ----------
    estimator : classifier, default=None
        The learner that decides which majority rows are easy; None is
        :class:`~sklearn.ensemble.AdaBoostClassifier`.
    n_max_subset : int or None, default=None
        The most subsets. None is the fewest with which no round drops over half of the majority.
    random_state : int, RandomState or None, default=None
        Seeds the draws and the learners.

    Attributes
    ----------
    sample_indices_ : ndarray of shape (n_subsets, n_rows)
        The rows of X that ``fit_resample`` returned.
    n_features_in_, feature_names_in_
        As in scikit-learn's estimators.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from resample_fast.ensemble import BalanceCascade
    >>> X, y = make_classification(450, weights=[8 / 9], flip_y=0, random_state=0)
    >>> [len(rows) for rows in BalanceCascade(random_state=0).split(X, y)]
    [100, 100, 100, 100]
    """

    _parameter_rules = {
        "estimator": CLASSIFIER,
        "n_max_subset": integer(1) | NONE,
        "random_state": RANDOM_STATE,
    }

    def __init__(
        self,
        estimator: Estimator | None = None,
        n_max_subset: int | None = None,
        *,
        random_state: RandomStateLike = None,
    ) -> None:
        self.estimator = estimator
        self.n_max_subset = n_max_subset
        self.random_state = random_state

    def _subsets(self, data: Training) -> Iterator[Array]:
        require_two_classes(data)
        counts = data.labels.counts
        count = self.n_max_subset or 1 + ceil(log2(counts.max() / counts.min()))
        learner = accelerated(self.estimator)
        if is_frame(data.X) and (encoder := encoder_for(learner, data.X)) is not None:
            data = data._replace(X=encoder.fit_transform(data.X))
        rounds = cascade(data, learner, count, check_random_state(self.random_state))
        return (each.rows for each in rounds)
