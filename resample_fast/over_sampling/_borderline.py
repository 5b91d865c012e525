"""The SMOTE variants that start from rows near the border between classes."""

import warnings
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone

from .._docs import shared_entries
from .._draws import generator_for
from .._labels import Labels
from .._params import NEIGHBORS, NONE, has_methods, number, one_of
from .._plan import Keep, Part, Plan, checked_rows
from .._rows import RowSource
from .._search.neighborhoods import Neighborhoods
from .._searching import check_enough
from ..base import Targets
from ..exceptions import ResamplingWarning
from ..kernels.jit import Array
from ..kernels.neighborhoods import DANGER, NOISE, SAFE, label_kinds
from ._smote import BaseSMOTE

_KIND_NAMES = np.array([name for _, name in sorted({SAFE: "safe", DANGER: "danger", NOISE: "noise"}.items())])


class _BorderSMOTE(BaseSMOTE):
    _parameter_rules = {**BaseSMOTE._parameter_rules, "m_neighbors": NEIGHBORS}
    m_neighbors: Any

    def _validate_estimator(self) -> None:
        super()._validate_estimator()
        self.nn_m_ = self._neighbors("m_neighbors", self.m_neighbors)

    def _around(self, rows: RowSource, labels: Labels, targets: Targets) -> Neighborhoods:
        check_enough("m_neighbors", self.nn_m_.n_neighbors - 1, rows.n_rows - 1, "X", rows.n_rows)
        queries = sum(labels.counts[code] for code, count in targets.items() if count)
        return Neighborhoods(self._search_with(self.nn_m_, rows), labels, queries)

    def _kinds(self, neighbor_labels: Array, code: int) -> Array:
        kinds = np.empty(len(neighbor_labels), np.uint8)
        label_kinds(neighbor_labels, code, kinds)
        return kinds


@shared_entries
class BorderlineSMOTE(_BorderSMOTE):
    """SMOTE from the rows in danger: at least half of their neighbours, but not all, are strangers.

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
        sampling_strategy: Any = "auto",
        random_state: Any = None,
        k_neighbors: Any = 5,
        m_neighbors: Any = 10,
        kind: str = "borderline-1",
        n_jobs: int | None = None,
        search: str = "exact",
        verbose: bool = False,
    ) -> None:
        super().__init__(
            sampling_strategy=sampling_strategy, random_state=random_state, k_neighbors=k_neighbors
        )
        self.m_neighbors = m_neighbors
        self.kind = kind
        self.n_jobs, self.search, self.verbose = n_jobs, search, verbose

    def _plan(self, rows: RowSource, labels: Labels, targets: Targets) -> Plan:
        around, m = self._around(rows, labels, targets), self.nn_m_.n_neighbors - 1
        parts: list[Part] = [Keep(rows.everything)]
        self.sample_kinds_, self.in_danger_indices = {}, {}
        for code, count in targets.items():
            if count == 0:
                continue
            nearest = around.exact(labels.rows(code), m)
            kinds = self._kinds(labels.codes[nearest], code)
            self.sample_kinds_[labels.classes[code]] = _KIND_NAMES[kinds]
            origins = labels.rows(code)[kinds == DANGER]
            if len(origins) == 0:
                warnings.warn(
                    f"class {labels.name(code)} has no row in danger, so BorderlineSMOTE adds none to it: "
                    "raise m_neighbors, or use SMOTE.",
                    ResamplingWarning,
                    stacklevel=2,
                )
                continue
            self.in_danger_indices[labels.classes[code]] = origins
            if self.kind == "borderline-1":
                parts.append(
                    self._draw(rows, origins, self._nearest_mates(rows, labels, code, origins), count)
                )
            else:
                neighbors = self._nearest_of_any_class(rows, origins, nearest[kinds == DANGER])
                part = self._draw(rows, origins, neighbors, count)
                part.shrink_toward(
                    labels.codes[neighbors] != code, generator_for(self.random_state), rows.in_memory
                )
                parts.append(part)
        return Plan(parts)

    def _nearest_of_any_class(self, rows: RowSource, origins: Array, known: Array) -> Array:
        k = self.nn_k_.n_neighbors - 1
        k = min(k, rows.n_rows - 1) if isinstance(self.k_neighbors, str) else k
        check_enough("k_neighbors", k, rows.n_rows - 1, "X", rows.n_rows)
        same_search = all(isinstance(value, Integral | str) for value in (self.k_neighbors, self.m_neighbors))
        if same_search and k <= known.shape[1]:
            return known[:, :k]
        return self._search_with(self.nn_k_, rows).nearest(origins, rows.everything, k).rows


@shared_entries
class SVMSMOTE(_BorderSMOTE):
    """SMOTE from a class's support vectors: inward from those in danger, outward from the safe ones.

    After Nguyen, Cooper and Kamei (2011).

    Parameters
    ----------
    {over_strategy}
    {random_state}
    {k_neighbors}
    {m_neighbors}
    svm_estimator : estimator or None, default=None
        A classifier with ``support_`` once fitted. None is scikit-learn's ``SVC``.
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

    def __init__(
        self,
        *,
        sampling_strategy: Any = "auto",
        random_state: Any = None,
        k_neighbors: Any = 5,
        m_neighbors: Any = 10,
        svm_estimator: Any = None,
        out_step: float = 0.5,
        n_jobs: int | None = None,
        search: str = "exact",
        verbose: bool = False,
    ) -> None:
        super().__init__(
            sampling_strategy=sampling_strategy, random_state=random_state, k_neighbors=k_neighbors
        )
        self.m_neighbors = m_neighbors
        self.svm_estimator = svm_estimator
        self.out_step = out_step
        self.n_jobs, self.search, self.verbose = n_jobs, search, verbose

    def _validate_estimator(self) -> None:
        from sklearn.svm import SVC

        super()._validate_estimator()
        given = self.svm_estimator
        self.svm_estimator_ = SVC(random_state=self.random_state) if given is None else clone(given)

    def _support(self, rows: RowSource, labels: Labels) -> Array:
        svm = self.svm_estimator_
        # A refit changes nothing under an int seed, but it does advance a shared generator.
        if not (hasattr(svm, "support_") and isinstance(getattr(svm, "random_state", 0), Integral)):
            svm.fit(rows.matrix(rows.everything), labels.for_estimators())
        if not hasattr(svm, "support_"):
            raise RuntimeError(
                "`svm_estimator` is required to exposed a `support_` fitted attribute. "
                f"{type(svm).__name__} has none: use a support vector machine such as SVC."
            )
        return checked_rows(svm.support_, rows.n_rows, f"{type(svm).__name__}.support_")

    def _plan(self, rows: RowSource, labels: Labels, targets: Targets) -> Plan:
        generator, around = generator_for(self.random_state), self._around(rows, labels, targets)
        parts: list[Part] = [Keep(rows.everything)]
        for code, count in targets.items():
            if count == 0:
                continue
            support = self._support(rows, labels)
            support = support[labels.codes[support] == code]
            kinds = self._kinds(around.exact_labels(support, self.nn_m_.n_neighbors - 1), code)
            danger, safe = support[kinds == DANGER], support[kinds == SAFE]
            if len(danger) + len(safe) == 0:
                raise ValueError(
                    f"Every support vector of class {labels.name(code)} has only strangers around it, so "
                    "SVM-SMOTE is not adapted to your dataset: raise m_neighbors, or use SMOTE."
                )
            inward = int(generator.beta(10, 10) * (count + 1))
            inward = count if len(safe) == 0 else 0 if len(danger) == 0 else inward
            for origins, share, reach in ((danger, inward, 1.0), (safe, count - inward, -self.out_step)):
                if share:
                    mates = self._nearest_mates(rows, labels, code, origins)
                    parts.append(self._draw(rows, origins, mates, share, reach))
        return Plan(parts)
