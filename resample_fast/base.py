"""Base classes for samplers.

Ours implement ``_plan``. Yours override ``_fit_resample(X, y)``, which gets and returns arrays.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin
from sklearn.utils import Tags, TargetTags, check_array, get_tags

from . import _routing  # noqa: F401
from ._containers import Data, read
from ._containers.layout import TextColumnError, UnusableColumnError
from ._containers.restore import restore
from ._labels import Labels
from ._params import BOOLEAN, CALLABLE, MAPPING, NONE, Rule, check_params
from ._plan import Plan
from ._provenance import Provenance, declared_rows
from ._rows import RowSource
from ._strategy import OVER, UNTARGETED, by_label, resolve
from ._tags import FrameInputTags, SamplerTags, TagsOfSampler
from ._threads import thread_count

__all__ = ["BaseSampler", "FunctionSampler", "SamplerMixin", "is_sampler"]

Targets = dict[int, int]
_SURELY_FITS = 1 << 28


class _SampleIndices:
    """``sample_indices_``, built from the plan when it is read. An instance may still set its own."""

    def __get__(self, sampler: Any, owner: type) -> Any:
        provenance = getattr(sampler, "provenance_", None)
        if provenance is None or not sampler._has_sample_indices:
            raise AttributeError(f"{owner.__name__!r} object has no attribute 'sample_indices_'")
        return provenance.source


class SamplerMixin:
    """Marks an estimator as a sampler: one with ``fit_resample(X, y)``."""

    _estimator_type = "sampler"


class BaseSampler(SamplerMixin, OneToOneFeatureMixin, BaseEstimator):
    """The base of every sampler: it checks the input, and returns the caller's containers.

    Parameters
    ----------
    sampling_strategy : float, str, mapping, list or callable, default="auto"
        Which classes to resample, and to what size; read according to ``_sampling_type``.

    Examples
    --------
    >>> from resample_fast.base import BaseSampler
    >>> class EveryOther(BaseSampler):
    ...     _sampling_type = "bypass"
    ...     def _fit_resample(self, X, y):
    ...         return X[::2], y[::2]
    >>> EveryOther().fit_resample([[0], [1], [2]], [0, 0, 1])
    ([[0], [2]], [0, 1])
    """

    _sampling_type: str
    _parameter_rules: dict[str, Rule] = {}
    # scikit-learn's form of the rules, for subclasses written for imbalanced-learn.
    _parameter_constraints: dict[str, Any] = {}
    _has_sample_indices = False
    _takes_any_values = False  # text, missing values and any number of dimensions
    _keeps_index = False
    # What an error suggests for a column that is no number; for text, the second comes first.
    _remedy = "wrap the sampler in resample_fast.tables.TableSampler"
    _remedy_for_text = ""
    sample_indices_ = _SampleIndices()
    provenance_: Provenance | None

    def __init__(self, sampling_strategy: Any = "auto") -> None:
        self.sampling_strategy = sampling_strategy

    def fit(self, X: Any, y: Any, **params: Any) -> "BaseSampler":
        """Check the input and work out ``sampling_strategy_``, without resampling."""
        data, labels = self._read(X, y)
        if self._has_own_check():
            labels = Labels.read(self._check_X_y(X, labels.values())[1])
        else:
            self._read_rows(data)
        BaseSampler._resolve(self, labels)
        return self

    def fit_resample(self, X: Any, y: Any, **params: Any) -> Any:
        """Resample a data set.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_rows, n_columns)
            It is never modified.
        y : array-like of shape (n_rows,), or one-hot of shape (n_rows, n_classes)
            Each row's class.
        **params
            Passed to a subclass's ``_fit_resample``.

        Returns
        -------
        X_resampled, y_resampled
            In the containers and dtypes of X and y.
        """
        data, labels = self._read(X, y)
        if self._has_own_check() or not self._plans():
            return self._run_override(X, data, labels, params)
        if params:
            raise TypeError(f"{type(self).__name__}.fit_resample takes no argument {next(iter(params))!r}.")
        return self._write(data, labels, self._plan_data(data, labels))

    def _write(self, data: Data, labels: Labels, plan: Plan) -> tuple[Any, Any]:
        index = data.index_of(plan) if self._keeps_index else None
        output = data.write(plan, self._threads(), index), labels.write(plan, index)
        plan.forget()
        return output

    def _fit_resample(self, X: Any, y: Any) -> Any:
        """Resample checked arrays according to ``sampling_strategy_``."""
        # Even the arrays that a subclass was given are read afresh: it may have changed them in place.
        data, labels = self._read_pair(X, y)
        wanted = self.sampling_strategy_ if self._sampling_type not in UNTARGETED else {}
        targets = {code: wanted[label] for code, label in enumerate(labels.classes) if label in wanted}
        return self._write(data, labels, self._plan_for(self._read_rows(data), labels, targets))

    def _plan(self, rows: RowSource, labels: Labels, targets: Targets) -> Plan:
        """Decide the output; ``targets`` is ``sampling_strategy_`` by class code."""
        raise NotImplementedError(f"{type(self).__name__} must implement _fit_resample(X, y).")

    def _plans(self) -> bool:
        """Whether the output is just what `_plan` says, with no code of a subclass around it."""
        return type(self)._fit_resample is BaseSampler._fit_resample

    def _has_own_check(self) -> bool:
        return type(self)._check_X_y is not BaseSampler._check_X_y

    def _threads(self) -> int:
        return thread_count(getattr(self, "n_jobs", None))

    def _validate_estimator(self) -> None:
        """Set up the helper estimators that become fitted attributes."""

    def _read(self, X: Any, y: Any) -> tuple[Data, Labels]:
        check_params(self)
        if self._parameter_constraints:
            self._validate_params()
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        data, labels = self._read_pair(X, y)
        self.n_features_in_ = data.shape[1] if len(data.shape) > 1 else 1
        self.__dict__.pop("feature_names_in_", None)
        if data.names is not None and all(isinstance(name, str) for name in data.names):
            self.feature_names_in_ = np.array(data.names, object)
        return data, labels

    def _read_pair(self, X: Any, y: Any) -> tuple[Data, Labels]:
        data = read(X)
        if len(data.shape) != 2 and not (self._takes_any_values and _is_any_shape_meant(data)):
            raise ValueError(
                f"Expected 2D array or table, but X has shape {data.shape}. "
                "Reshape your data to rows by columns."
            )
        if 0 in data.shape:
            check_array(np.empty(data.shape), estimator=self)  # raises scikit-learn's usual error
        labels = Labels.read(y)
        if len(labels) != data.shape[0]:
            raise ValueError(
                f"X has {data.shape[0]} rows and y has {len(labels)}: inconsistent numbers of samples."
            )
        return data, labels

    @contextmanager
    def _suggesting_remedy(self) -> Iterator[None]:
        try:
            yield
        except UnusableColumnError as error:
            for_text = self._remedy_for_text if isinstance(error, TextColumnError) else ""
            raise ValueError(", or ".join(filter(None, [str(error), for_text, self._remedy])) + ".") from None

    def _read_rows(self, data: Data) -> RowSource:
        with self._suggesting_remedy():
            return data.numeric_rows(self._threads())

    def _resolve(self, labels: Labels) -> Targets:
        strategy, kind = self.sampling_strategy, self._sampling_type
        targets = resolve(strategy, labels, kind)
        self.sampling_strategy_ = strategy if kind in UNTARGETED else by_label(targets, labels)
        return targets

    def _plan_data(self, data: Data, labels: Labels) -> Plan:
        return self._plan_for(self._read_rows(data), labels, self._resolve(labels))

    def _plan_for(self, rows: RowSource, labels: Labels, targets: Targets) -> Plan:
        if self._sampling_type == OVER and rows.in_memory:
            _check_room(rows.n_rows + sum(targets.values()), rows.row_bytes)
        self._validate_estimator()
        plan = self._plan(rows, labels, targets)
        self.provenance_ = Provenance(plan, rows.n_rows)
        return plan

    def _check_X_y(self, X: Any, y: Any) -> tuple[Any, Any, bool]:
        """What a subclass's ``_fit_resample`` gets, and whether y was one-hot."""
        labels = Labels.read(y)
        return self._checked_values(X, read(X)), labels.values(), labels.one_hot

    def _checked_values(self, X: Any, data: Data) -> Any:
        self._read_rows(data)
        if get_tags(self).input_tags.string:
            return X if data.is_frame else data.plain()
        return check_array(
            data.plain(), accept_sparse=["csr", "csc"], ensure_all_finite=False, estimator=self
        )

    def _run_override(self, X: Any, data: Data, labels: Labels, params: dict[str, Any]) -> Any:
        if self._has_own_check():
            values, y, _ = self._check_X_y(X, labels.values())
            self._resolve(Labels.read(y))
        else:
            values, y = self._checked_values(X, data), labels.values()
            self._resolve(labels)
        self.__dict__.pop("sample_indices_", None)
        self.provenance_ = None
        X_out, y_out, *extra = self._fit_resample(values, y, **params)
        if hasattr(self, "sample_indices_"):
            self.sample_indices_ = self.sample_indices_  # a parent's, kept beyond its plan
        # That plan is no guide, as the subclass may have changed its input or its output.
        kept = declared_rows(self, y, y_out) if len(y) == len(labels) else None
        self.provenance_ = None if kept is None else Provenance(Plan.keeping(kept), len(labels))
        X_out = restore(data, values, X_out, kept)
        y_out = labels.wrap(y_out)
        if hasattr(X_out, "iloc") and hasattr(y_out, "iloc"):
            y_out.index = X_out.index
        return X_out, y_out, *extra

    def __sklearn_tags__(self) -> Tags:
        anything = self._takes_any_values
        return TagsOfSampler(
            estimator_type="sampler",
            target_tags=TargetTags(required=True),
            input_tags=FrameInputTags(
                sparse=True, string=anything, allow_nan=anything, three_d_array=anything
            ),
            sampler_tags=SamplerTags(self._has_sample_indices),
        )


def _is_any_shape_meant(data: Data) -> bool:
    """A bare vector of numbers could be one row as well as one column, so scikit-learn refuses it."""
    return len(data.shape) > 1 or data.is_frame or data.plain().dtype.kind not in "biuf"


def _check_room(n_rows: int, row_bytes: float) -> None:
    needed = n_rows * (row_bytes + 24)  # a label and the random draws besides
    if needed > _SURELY_FITS:
        from ._memory import free_memory

        free = free_memory(with_swap=True)
        if needed > free:
            raise MemoryError(
                f"The output's {n_rows:,} rows need {needed / 1e9:,.1f} GB, "
                f"and {free / 1e9:,.1f} GB are free: "
                "lower sampling_strategy, or write to a file with resample_fast.batch.resample_file."
            )


def can_plan(sampler: Any) -> bool:
    """Whether a sampler works on any row source, rather than on arrays alone."""
    own_code = isinstance(sampler, BaseSampler) and type(sampler).fit_resample is BaseSampler.fit_resample
    return own_code and sampler._plans() and not sampler._has_own_check()


def make_plan(sampler: Any, rows: RowSource, labels: Labels) -> Plan:
    """Fit a sampler on a row source, and return its plan."""
    if can_plan(sampler):
        check_params(sampler)
        sampler.n_features_in_ = rows.n_columns
        return sampler._plan_for(rows, labels, sampler._resolve(labels))
    X, y = rows.matrix(rows.everything), labels.values()
    X_out, y_out = sampler.fit_resample(X, y)[:2]
    kept = declared_rows(sampler, y, y_out)
    if kept is None or X_out.shape[1:] != X.shape[1:] or (X[kept] != X_out).sum():
        raise TypeError(
            f"{type(sampler).__name__} does not say where its rows come from, which is needed here: "
            "use one of resample_fast's own samplers, or one that only chooses rows and sets sample_indices_."
        )
    return Plan.keeping(kept)


def is_sampler(estimator: Any) -> bool:
    """Whether an estimator is a sampler.

    Examples
    --------
    >>> from resample_fast.base import FunctionSampler, is_sampler
    >>> is_sampler(FunctionSampler())
    True
    """
    if getattr(estimator, "_estimator_type", None) == "sampler":
        return True
    tagged = hasattr(estimator, "__sklearn_tags__")
    return tagged and getattr(get_tags(estimator), "sampler_tags", None) is not None


class FunctionSampler(BaseSampler):
    """A sampler made from a function.

    Parameters
    ----------
    func : callable or None, default=None
        Takes X and y, and returns them resampled. None returns them as they are.
    accept_sparse : bool, default=True
        Whether a sparse X is allowed.
    kw_args : mapping or None, default=None
        Further arguments for ``func``.
    validate : bool, default=True
        Whether to check X and y and hand them over as arrays. Turn it off for regression targets.

    Examples
    --------
    >>> from resample_fast import FunctionSampler
    >>> sampler = FunctionSampler(func=lambda X, y, n: (X[:n], y[:n]), kw_args={"n": 2})
    >>> sampler.fit_resample([[0], [1], [2]], [0, 1, 1])
    ([[0], [1]], [0, 1])
    """

    _sampling_type = "bypass"
    _remedy = "set validate=False to hand X to func as it is"
    _parameter_rules = {
        "func": CALLABLE | NONE,
        "accept_sparse": BOOLEAN,
        "kw_args": MAPPING | NONE,
        "validate": BOOLEAN,
    }

    def __init__(
        self,
        *,
        func: Callable[..., Any] | None = None,
        accept_sparse: bool = True,
        kw_args: dict[str, Any] | None = None,
        validate: bool = True,
    ) -> None:
        self.func = func
        self.accept_sparse = accept_sparse
        self.kw_args = kw_args
        self.validate = validate

    sampling_strategy = "auto"

    def fit(self, X: Any, y: Any) -> BaseSampler:  # type: ignore[override]
        """Check the input, unless ``validate`` is off."""
        if self.validate:
            return super().fit(X, y)
        check_params(self)
        self.sampling_strategy_, self.provenance_ = self.sampling_strategy, None
        return self

    def fit_resample(self, X: Any, y: Any) -> Any:  # type: ignore[override]
        """Return what ``func`` makes of X and y."""
        return super().fit_resample(X, y) if self.validate else self.fit(X, y)._fit_resample(X, y)

    def _read_rows(self, data: Data) -> RowSource:
        rows = super()._read_rows(data)
        if rows.is_sparse and not self.accept_sparse:
            raise TypeError(
                "X is sparse, but dense data is required: call X.toarray(), or set accept_sparse."
            )
        return rows

    def _fit_resample(self, X: Any, y: Any) -> Any:
        return (X, y) if self.func is None else self.func(X, y, **(self.kw_args or {}))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self.accept_sparse
        return tags
