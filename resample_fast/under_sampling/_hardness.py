"""Under-sampling by instance hardness."""

from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np
from sklearn.base import clone
from sklearn.utils.parallel import Parallel, delayed

from resample_fast._core.costs import ROWS_FOR_FOREST_THREADS
from resample_fast._core.docs import shared_entries
from resample_fast._core.needs import IN_MEMORY
from resample_fast._core.params import N_JOBS, NONE, RANDOM_STATE, has_methods, integer
from resample_fast._core.seeds import seeded_clone
from resample_fast._core.types import Array, Estimator, Matrix, RandomStateLike, SamplingStrategy
from resample_fast._plan.parts import Part
from resample_fast.extend import Dataset, Group
from resample_fast.extend._samplers import by_class
from resample_fast.under_sampling.base import BaseUnderSampler

if TYPE_CHECKING:
    from sklearn.model_selection import BaseCrossValidator


@shared_entries
class InstanceHardnessThreshold(BaseUnderSampler):
    """Keep the rows that a cross-validated classifier is surest of (Smith et al., 2014).

    Rows tied at the threshold all stay, so a class may keep more than was asked.

    Parameters
    ----------
    estimator : classifier or None, default=None
        It needs ``predict_proba``. None is a random forest of 100 trees.
    {under_strategy}
    {random_state}
    cv : int or splitter, default=5
        The number of stratified, shuffled folds, or a splitter that tests each row once.
    {n_jobs}

    Attributes
    ----------
    estimator_ : classifier
        The seeded classifier, which each fold clones.
    {fitted_selection}

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import make_blobs
    >>> from sklearn.linear_model import LogisticRegression
    >>> from resample_fast.under_sampling import InstanceHardnessThreshold
    >>> X, y = make_blobs([160, 40], centers=[[0, 0], [2, 2]], random_state=0)
    >>> sampler = InstanceHardnessThreshold(estimator=LogisticRegression(), random_state=0)
    >>> np.bincount(sampler.fit_resample(X, y)[1])
    array([40, 40])
    """

    _parameter_rules = {
        **BaseUnderSampler._parameter_rules,
        "estimator": has_methods("fit", "predict_proba") | NONE,
        "random_state": RANDOM_STATE,
        "cv": integer(2) | has_methods("split"),
        "n_jobs": N_JOBS,
    }
    needs = IN_MEMORY

    def __init__(
        self,
        *,
        estimator: Estimator | None = None,
        sampling_strategy: SamplingStrategy = "auto",
        random_state: RandomStateLike = None,
        cv: "int | BaseCrossValidator" = 5,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(sampling_strategy)
        self.estimator = estimator
        self.random_state = random_state
        self.cv = cv
        self.n_jobs = n_jobs

    def _confidence(self, data: Dataset) -> Array:
        """The probability that each row's own class gets when the row is held out."""
        from sklearn.ensemble import RandomForestClassifier
        from sklearn.model_selection import StratifiedKFold

        generator, X, y = data.generator, data.matrix(), data.labels()
        if self.estimator is None:
            self.estimator_ = RandomForestClassifier(random_state=self.random_state, n_jobs=self.n_jobs)
        else:
            self.estimator_ = seeded_clone(self.estimator, generator)
        folds = (
            StratifiedKFold(self.cv, shuffle=True, random_state=generator)
            if isinstance(self.cv, int | Integral)
            else self.cv
        )
        # Unless folds get processes, a default forest gets threads, which pay only on larger trees.
        threaded = self.estimator is None and self.n_jobs is None and data.n_rows >= ROWS_FOR_FOREST_THREADS
        threads = None if self.estimator is not None else self._threads() if threaded else 1
        splits, confidence = list(folds.split(X, y)), np.full(len(y), np.nan)
        jobs = (delayed(_held_out)(clone(self.estimator_), X, y, *split, threads) for split in splits)
        for (train, test), seen in zip(splits, Parallel(self.n_jobs)(jobs), strict=True):
            probabilities = np.zeros((len(test), len(data.all_groups)))
            probabilities[:, np.unique(data.codes[train])] = seen
            confidence[test] = probabilities[np.arange(len(test)), data.codes[test]]
        if np.isnan(confidence).any():
            raise ValueError("cv must put every row into a test fold.")
        return confidence

    def plan(self, data: Dataset) -> list[Part]:
        confidence = self._confidence(data)
        return by_class(data, {group.code: _surest(group, confidence[group.rows]) for group in data.groups})


def _surest(group: Group, confidence: Array) -> Array:
    threshold = np.percentile(confidence, (1.0 - group.count / group.size) * 100.0) if group.count else np.inf
    return group.rows[confidence >= threshold]


def _held_out(model: Estimator, X: Matrix, y: Array, train: Array, test: Array, threads: int | None) -> Array:
    from resample_fast._learn.leaves import predict_proba

    if threads is not None:
        model.set_params(n_jobs=threads)
    return predict_proba(model.fit(X[train], y[train]), X[test], threads or 1)
