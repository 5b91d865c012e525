"""Under-sampling by instance hardness."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_random_state
from sklearn.utils.parallel import Parallel, delayed

from .._docs import shared_entries
from .._labels import Labels
from .._params import N_JOBS, NONE, RANDOM_STATE, has_methods, integer
from .._plan import Plan
from .._rows import RowSource
from ..base import Targets
from ..kernels.jit import Array
from .base import BaseUnderSampler, by_class

_ROWS_FOR_THREADS = 2000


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
    _has_sample_indices = True

    def __init__(
        self,
        *,
        estimator: Any = None,
        sampling_strategy: Any = "auto",
        random_state: Any = None,
        cv: Any = 5,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(sampling_strategy)
        self.estimator = estimator
        self.random_state = random_state
        self.cv = cv
        self.n_jobs = n_jobs

    def _confidence(self, rows: RowSource, labels: Labels) -> Array:
        """The probability that each row's own class gets when the row is held out."""
        from sklearn.ensemble import RandomForestClassifier
        from sklearn.model_selection import StratifiedKFold

        generator, X, y = (
            check_random_state(self.random_state),
            rows.matrix(rows.everything),
            labels.for_estimators(),
        )
        if self.estimator is None:
            self.estimator_ = RandomForestClassifier(random_state=self.random_state, n_jobs=self.n_jobs)
        else:
            self.estimator_ = clone(self.estimator)
            seeds = [
                name
                for name in sorted(self.estimator_.get_params())
                if name.split("__")[-1] == "random_state"
            ]
            self.estimator_.set_params(**{name: generator.randint(np.iinfo(np.int32).max) for name in seeds})
        folds = (
            StratifiedKFold(self.cv, shuffle=True, random_state=generator)
            if isinstance(self.cv, Integral)
            else self.cv
        )
        # Unless folds get processes, a default forest gets threads, which pay only on larger trees.
        threaded = self.estimator is None and self.n_jobs is None and rows.n_rows >= _ROWS_FOR_THREADS
        threads = None if self.estimator is not None else self._threads() if threaded else 1
        splits, confidence = list(folds.split(X, y)), np.full(len(y), np.nan)
        jobs = (delayed(_held_out)(clone(self.estimator_), X, y, *split, threads) for split in splits)
        for (train, test), seen in zip(splits, Parallel(self.n_jobs)(jobs), strict=True):
            probabilities = np.zeros((len(test), len(labels.classes)))
            probabilities[:, np.unique(labels.codes[train])] = seen
            confidence[test] = probabilities[np.arange(len(test)), labels.codes[test]]
        if np.isnan(confidence).any():
            raise ValueError("cv must put every row into a test fold.")
        return confidence

    def _plan(self, rows: RowSource, labels: Labels, targets: Targets) -> Plan:
        confidence, kept = self._confidence(rows, labels), {}
        for code, count in targets.items():
            own = confidence[labels.rows(code)]
            threshold = np.percentile(own, (1.0 - count / len(own)) * 100.0) if count else np.inf
            kept[code] = labels.rows(code)[own >= threshold]
        return by_class(labels, kept)


def _held_out(model: Any, X: Any, y: Array, train: Array, test: Array, threads: int | None) -> Array:
    if threads is None:
        return model.fit(X[train], y[train]).predict_proba(X[test])
    # Scored on one thread, which sums the trees in a fixed order.
    return (
        model.set_params(n_jobs=threads).fit(X[train], y[train]).set_params(n_jobs=1).predict_proba(X[test])
    )
