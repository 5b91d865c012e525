"""The SMOTE variants that start from rows near the border between classes."""

import warnings
from dataclasses import replace
from functools import cached_property
from numbers import Integral
from typing import Literal

import numpy as np
from sklearn.base import clone

from resample_fast._core.compiling import kernel_pays
from resample_fast._core.docs import shared_entries
from resample_fast._core.needs import IN_MEMORY, LEAN, Needs
from resample_fast._core.params import NEIGHBORS, NONE, has_methods, number, one_of
from resample_fast._core.routes import Distance, Route
from resample_fast._core.seeds import generator_for, next_seed
from resample_fast._core.tracking import untracked
from resample_fast._core.types import (
    Array,
    Estimator,
    Label,
    NeighborsLike,
    RandomStateLike,
    SamplingStrategy,
)
from resample_fast._plan.parts import Part
from resample_fast._plan.row_sets import checked_rows
from resample_fast.exceptions import ResamplingWarning
from resample_fast.extend import Dataset, Group, border_kinds, smote
from resample_fast.neighbors._options import check_enough
from resample_fast.over_sampling._smote import BaseSMOTE


class _BorderSMOTE(BaseSMOTE):
    _parameter_rules = {**BaseSMOTE._parameter_rules, "m_neighbors": NEIGHBORS}
    m_neighbors: NeighborsLike

    def _validate_estimator(self) -> None:
        super()._validate_estimator()
        self.nn_m_ = self._neighbors("m_neighbors", self.m_neighbors)

    @property
    def needs(self) -> Needs:
        return replace(LEAN, neighbor_parameters=("k_neighbors", "m_neighbors"))

    def _m_nearest(self, data: Dataset, rows: Array) -> Array:
        """The neighbours, of any class, that decide whether each row is in danger."""
        m = check_enough("m_neighbors", self.nn_m_.n_neighbors - 1, data.n_rows - 1, "X", data.n_rows)
        return data.neighbors(rows, m, using=self.nn_m_).rows


@shared_entries
class BorderlineSMOTE(_BorderSMOTE):
    """SMOTE from the rows in danger: at least half of their neighbours, but not all, are of other classes.

    After Han, Wang and Mao (2005).

    Parameters
    ----------
    {over_strategy}
    {random_state}
    {k_neighbors}
    {m_neighbors}
    kind : {{"borderline-1", "borderline-2"}}, default="borderline-1"
        The second also moves toward neighbours of other classes, less than half of the way.
    {search_options}

    Attributes
    ----------
    sample_kinds_ : dict of ndarray
        For each resampled class, "danger", "noise" or "safe" for each of its rows.
    in_danger_indices : dict of ndarray
        For each class that has rows in danger, their row numbers.
    nn_k_, nn_m_ : estimator
        The neighbours objects for ``k_neighbors`` and ``m_neighbors``.
    {fitted}

    Examples
    --------
    >>> from resample_fast.over_sampling import BorderlineSMOTE
    >>> smote = BorderlineSMOTE(k_neighbors=1, m_neighbors=2, random_state=0)
    >>> _ = smote.fit_resample([[0], [1], [2], [3], [5], [6], [7]], [0, 0, 0, 0, 1, 1, 1])
    >>> smote.sample_kinds_[1].tolist()
    ['danger', 'safe', 'safe']
    """

    _parameter_rules = {**_BorderSMOTE._parameter_rules, "kind": one_of("borderline-1", "borderline-2")}

    def __init__(
        self,
        *,
        sampling_strategy: SamplingStrategy = "auto",
        random_state: RandomStateLike = None,
        k_neighbors: NeighborsLike | Literal["auto"] = 5,
        m_neighbors: NeighborsLike = 10,
        kind: str = "borderline-1",
        metric: Distance = "euclidean",
        n_jobs: int | None = None,
        search: Route = "exact",
        verbose: bool = False,
    ) -> None:
        super().__init__(
            sampling_strategy=sampling_strategy, random_state=random_state, k_neighbors=k_neighbors
        )
        self.m_neighbors = m_neighbors
        self.kind = kind
        self.metric, self.n_jobs, self.search, self.verbose = metric, n_jobs, search, verbose

    def _validate_estimator(self) -> None:
        super()._validate_estimator()
        self.sample_kinds_: dict[Label, Array] = {}
        self.in_danger_indices: dict[Label, Array] = {}

    def make_rows(self, data: Dataset, group: Group) -> Part | list[Part]:
        nearest = self._m_nearest(data, group.rows)
        self.sample_kinds_[group.label] = kinds = border_kinds(data, group, nearest)
        in_danger = kinds == "danger"
        if not in_danger.any():
            warnings.warn(
                f"{group} has no row in danger, so BorderlineSMOTE adds none to it: raise m_neighbors, or "
                "use SMOTE.",
                ResamplingWarning,
                stacklevel=2,
            )
            return []
        self.in_danger_indices[group.label] = seeds = group.rows[in_danger]
        if self.kind == "borderline-1":
            return self._smote_within(data, group, seeds, group.count)
        neighbors = self._nearest_of_any_class(data, seeds, nearest[in_danger])
        is_other_class = data.codes[neighbors] != group.code
        return smote(
            data, seeds, neighbors, group.count, shorten=is_other_class, generator=data.new_generator()
        )

    def _nearest_of_any_class(self, data: Dataset, seeds: Array, known: Array) -> Array:
        k = self.nn_k_.n_neighbors - 1
        k = min(k, data.n_rows - 1) if isinstance(self.k_neighbors, str) else k
        check_enough("k_neighbors", k, data.n_rows - 1, "X", data.n_rows)
        same_search = all(isinstance(value, Integral | str) for value in (self.k_neighbors, self.m_neighbors))
        if same_search and k <= known.shape[1]:
            return known[:, :k]
        return data.neighbors(seeds, k, using=self.nn_k_).rows


@shared_entries
class SVMSMOTE(_BorderSMOTE):
    """SMOTE from a class's support vectors: inward from those in danger, outward from the safe ones.

    After Nguyen, Cooper and Kamei (2009).

    Parameters
    ----------
    {over_strategy}
    {random_state}
    {k_neighbors}
    {m_neighbors}
    svm_estimator : estimator or None, default=None
        A classifier with ``support_`` once fitted. None is scikit-learn's ``SVC``, whose support vectors
        our own solver then finds.
    out_step : float, default=0.5
        The longest outward step, as a share of the distance to the neighbour.
    {search_options}

    Attributes
    ----------
    svm_estimator_ : estimator
        The fitted classifier.
    nn_k_, nn_m_ : estimator
        The neighbours objects for ``k_neighbors`` and ``m_neighbors``.
    {fitted}

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import make_blobs
    >>> from resample_fast.over_sampling import SVMSMOTE
    >>> X, y = make_blobs([160, 40], centers=[[0, 0], [2, 2]], random_state=0)
    >>> np.bincount(SVMSMOTE(random_state=0).fit_resample(X, y)[1])
    array([160, 160])
    """

    _parameter_rules = {
        **_BorderSMOTE._parameter_rules,
        "svm_estimator": has_methods("fit", "predict") | NONE,
        "out_step": number(0, 1),
    }
    needs = IN_MEMORY

    def __init__(
        self,
        *,
        sampling_strategy: SamplingStrategy = "auto",
        random_state: RandomStateLike = None,
        k_neighbors: NeighborsLike | Literal["auto"] = 5,
        m_neighbors: NeighborsLike = 10,
        svm_estimator: Estimator | None = None,
        out_step: float = 0.5,
        metric: Distance = "euclidean",
        n_jobs: int | None = None,
        search: Route = "exact",
        verbose: bool = False,
    ) -> None:
        super().__init__(
            sampling_strategy=sampling_strategy, random_state=random_state, k_neighbors=k_neighbors
        )
        self.m_neighbors = m_neighbors
        self.svm_estimator = svm_estimator
        self.out_step = out_step
        self.metric, self.n_jobs, self.search, self.verbose = metric, n_jobs, search, verbose

    def _validate_estimator(self) -> None:
        super()._validate_estimator()
        for name in ("svm_estimator_", "_support_set"):
            self.__dict__.pop(name, None)
        if self.svm_estimator is not None:
            self.svm_estimator_ = clone(self.svm_estimator)

    @cached_property
    def svm_estimator_(self) -> Estimator:
        """Where our solver found the support vectors, the default is fitted on those when asked for."""
        from sklearn.svm import SVC

        if not hasattr(self, "nn_k_"):
            raise AttributeError("svm_estimator_ exists once the sampler has resampled.")
        svm = SVC(random_state=self.random_state)
        if hasattr(self, "_support_set"):
            rows, values, labels, gamma = self._support_set
            given = svm.get_params()
            with untracked():
                svm.set_params(gamma=gamma, random_state=0).fit(values, labels).set_params(**given)
            svm.support_ = rows[svm.support_].astype(np.int32)
        return svm

    def _solver_pays(self, data: Dataset) -> bool:
        """libsvm takes about a nanosecond a value to compare a tenth of the rows with all."""
        seconds = 1e-10 * data.n_rows**2 * (40 + min(data.n_numbers + data.n_categories, 500))
        return (
            self.svm_estimator is None
            and "svm_estimator_" not in vars(self)
            and kernel_pays("learn.svm", seconds)
        )

    def _support(self, data: Dataset) -> Array:
        if not hasattr(self, "_support_set") and self._solver_pays(data):
            from resample_fast._learn.svm import support_vectors

            matrix = data.matrix()
            rows, gamma = support_vectors(matrix, data.codes, self._threads())
            self._support_set = rows, matrix[rows], data.labels(rows), gamma
        if hasattr(self, "_support_set"):
            next_seed(generator_for(self.random_state))  # as each fit of an SVC advances a shared generator
            return self._support_set[0]
        svm = self.svm_estimator_
        # A refit changes nothing under an int seed, but it does advance a shared generator.
        if not (hasattr(svm, "support_") and isinstance(getattr(svm, "random_state", 0), Integral)):
            svm.fit(data.matrix(), data.labels())
        if not hasattr(svm, "support_"):
            raise RuntimeError(
                "`svm_estimator` is required to exposed a `support_` fitted attribute. "
                f"{type(svm).__name__} has none: use a support vector machine such as SVC."
            )
        return checked_rows(svm.support_, data.n_rows, f"{type(svm).__name__}.support_")

    def make_rows(self, data: Dataset, group: Group) -> list[Part]:
        support = self._support(data)
        support = support[data.codes[support] == group.code]
        kinds = border_kinds(data, group, self._m_nearest(data, support))
        danger, safe = support[kinds == "danger"], support[kinds == "safe"]
        if len(danger) + len(safe) == 0:
            raise ValueError(
                f"Every support vector of {group} has only other classes around it, so SVM-SMOTE is not "
                "adapted to your dataset: raise m_neighbors, or use SMOTE."
            )
        inward = int(data.generator.beta(10, 10) * (group.count + 1))
        inward = group.count if len(safe) == 0 else 0 if len(danger) == 0 else inward
        draws = (danger, inward, 1.0), (safe, group.count - inward, -self.out_step)
        return [self._smote_within(data, group, *draw) for draw in draws if draw[1]]
