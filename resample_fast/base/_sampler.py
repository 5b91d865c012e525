"""The flow from the caller's containers to a plan, and back."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self, TypeAlias, TypeGuard

import numpy as np
from scipy import sparse
from sklearn.base import OneToOneFeatureMixin
from sklearn.utils import Tags, TargetTags, check_array, get_tags

from resample_fast._core import routing  # noqa: F401
from resample_fast._core.needs import Needs
from resample_fast._core.params import Rule, check_params
from resample_fast._core.saving import VersionedEstimator
from resample_fast._core.tags import FrameInputTags, SamplerTags, TagsOfSampler
from resample_fast._core.threads import thread_count
from resample_fast._core.tracking import untracked
from resample_fast._core.types import (
    Array,
    ClassSizes,
    Container,
    Estimator,
    FeaturesT,
    SamplingStrategy,
    TargetT,
)
from resample_fast._data.checks import TextColumnError, UnusableColumnError
from resample_fast._data.column_names import note_columns
from resample_fast._data.containers import Data, read
from resample_fast._data.containers.restore import restore
from resample_fast._data.feature_space import FeatureSpace
from resample_fast._data.labels import Labels
from resample_fast._data.row_sources import RowSource, UnreadRows
from resample_fast._data.strategy import OVER, UNTARGETED, by_label, resolve
from resample_fast._data.targets import ClassTarget, Target, TargetKind, WritableTarget, read_labels
from resample_fast._plan.plan import Plan
from resample_fast.provenance import Provenance, declared_rows

SparseFormats: TypeAlias = bool | str | list[str] | None

_SURELY_FITS = 1 << 28


class _SampleIndices:
    """``sample_indices_``, built from the plan when it is read. An instance may still set its own."""

    def __get__(self, sampler: "BaseSampler", owner: type) -> Array:
        provenance: Provenance | None = getattr(sampler, "provenance_", None)
        if provenance is None or not sampler._has_sample_indices:
            raise AttributeError(f"{owner.__name__!r} object has no attribute 'sample_indices_'")
        return provenance.source


class SamplerMixin:
    """Makes a sampler of an estimator that has ``_fit_resample(X, y)``. Most derive from `BaseSampler`.

    Examples
    --------
    >>> from sklearn.base import BaseEstimator
    >>> from resample_fast.base import SamplerMixin
    >>> class FirstTwo(SamplerMixin, BaseEstimator):
    ...     def _fit_resample(self, X, y):
    ...         return X[:2], y[:2]
    >>> FirstTwo().fit_resample([[0], [1], [2]], [0, 1, 1])
    ([[0], [1]], [0, 1])
    """

    _estimator_type = "sampler"

    def fit(self, X: Container, y: Container, **params: object) -> Self:
        """Check the input and work out ``sampling_strategy_``, without resampling."""
        _Host(self).fit(X, y)
        return self

    def fit_resample(self, X: FeaturesT, y: TargetT, **params: object) -> tuple[FeaturesT, TargetT]:
        """Check the input, and return what ``_fit_resample`` makes of it, in the same containers."""
        return _Host(self).fit_resample(X, y, **params)


class BaseSampler(SamplerMixin, OneToOneFeatureMixin, VersionedEstimator):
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
    _parameter_constraints: dict[str, list[object]] = {}
    _keeps_index = False
    _takes_windows = False  # whether each row may be an array of any shape, which is read as one long row
    # What an error suggests for a column that is not numeric, and what it suggests first for text.
    _remedy = "wrap the sampler in resample_fast.tables.TableSampler"
    _remedy_for_text = ""
    sample_indices_ = _SampleIndices()
    provenance_: Provenance | None

    def __init__(self, sampling_strategy: SamplingStrategy = "auto") -> None:
        self.sampling_strategy = sampling_strategy

    @property
    def needs(self) -> Needs:
        """What the sampler reads and holds. A subclass may replace this by a class attribute."""
        return Needs()

    @property
    def _has_sample_indices(self) -> bool:
        return False

    def fit(self, X: Container, y: Container, **params: object) -> Self:
        """Check the input and work out ``sampling_strategy_``, without resampling."""
        if self._is_windows(X):
            return BaseSampler.fit(self, np.reshape(X, (len(X), -1)), y)
        data, target = self._read(X, y)
        labels = target.labels
        if self._has_own_check():
            labels = read_labels(self._check_X_y(X, target.values())[1])
        else:
            self._feature_space(data)
        BaseSampler._resolve(self, labels)  # a combination too reports sizes here, as in imbalanced-learn
        return self

    def fit_resample(self, X: FeaturesT, y: TargetT, **params: object) -> tuple[FeaturesT, TargetT]:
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
        output: Any
        if self._is_windows(X):
            rows, *output = BaseSampler.fit_resample(self, np.reshape(X, (len(X), -1)), y, **params)
            return rows.reshape(-1, *X.shape[1:]), *output  # type: ignore[return-value]
        data, target = self._read(X, y)
        if self._has_own_check() or not self._plans():
            output = self._run_override(X, data, target, params)
        elif params:
            raise TypeError(f"{type(self).__name__}.fit_resample takes no argument {next(iter(params))!r}.")
        else:
            space = self._feature_space(data)
            output = self._write(data, space, target, self._plan_table(data, space, target))
        resampled: tuple[FeaturesT, TargetT] = output
        return resampled

    # Reading

    def _is_windows(self, X: Container) -> TypeGuard[Array]:
        return self._takes_windows and isinstance(X, np.ndarray) and X.ndim > 2 and X.size > 0

    def _read(self, X: Container, y: Container) -> tuple[Data, WritableTarget]:
        check_params(self)
        if self._parameter_constraints:
            self._validate_params()
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        data, target = self._read_pair(X, y)
        note_columns(self, data)
        self.__dict__.pop(
            "sample_indices_", None
        )  # as a subclass, or a pickle of imbalanced-learn's, left it
        return data, target

    def _read_pair(self, X: Container, y: Container) -> tuple[Data, WritableTarget]:
        data, target = self._read_features(X), self._read_target(y)
        if len(target.labels) != data.shape[0]:
            raise ValueError(
                f"X has {data.shape[0]} rows and y has {len(target.labels)}: inconsistent numbers of samples."
            )
        return data, target

    def _read_features(self, X: Container) -> Data:
        data = read(X)
        if len(data.shape) != 2 and (self.needs.reads_features or _is_ambiguous_vector(data)):
            raise ValueError(
                f"Expected 2D array or table, but X has shape {data.shape}. "
                "Reshape your data to rows by columns."
            )
        if 0 in data.shape:
            check_array(np.empty(data.shape), estimator=self)  # raises scikit-learn's usual error
        return data

    def _target_kind(self) -> TargetKind:
        return "classes"

    def _read_target(self, y: Container) -> WritableTarget:
        return ClassTarget(y)

    def _feature_space(self, data: Data) -> FeatureSpace | None:
        """The space in which it compares rows, or None if it does not. This also checks the values."""
        with self._suggesting_remedy():
            return data.numeric_space(self._threads()) if self.needs.reads_features else None

    @contextmanager
    def _suggesting_remedy(self) -> Iterator[None]:
        try:
            yield
        except UnusableColumnError as error:
            for_text = self._remedy_for_text if isinstance(error, TextColumnError) else ""
            raise ValueError(", or ".join(filter(None, [str(error), for_text, self._remedy])) + ".") from None

    def _rows(self, data: Data, space: FeatureSpace | None) -> RowSource:
        return (
            UnreadRows(data.shape[0], data.row_bytes())
            if space is None
            else data.rows(space, self._threads())
        )

    # Planning

    def _resolve(self, labels: Labels) -> ClassSizes:
        strategy, kind = self.sampling_strategy, self._sampling_type
        needs_classes = kind not in UNTARGETED or self._target_kind() == "classes"
        sizes = resolve(strategy, labels, kind) if needs_classes else {}
        self.sampling_strategy_: Any = strategy if kind in UNTARGETED else by_label(sizes, labels)
        return sizes

    def _plan_table(self, data: Data, space: FeatureSpace | None, target: Target) -> Plan:
        return self._fit_plan(self._rows(data, space), target, self._resolve(target.labels))

    def _fit_plan(self, rows: RowSource, target: Target, sizes: ClassSizes) -> Plan:
        if self._sampling_type == OVER and rows.in_memory:
            _check_room(rows.n_rows + sum(sizes.values()), rows.row_bytes)
        self._validate_estimator()
        with untracked():
            plan = self._plan(rows, target, sizes)
        self.provenance_ = Provenance(plan, rows.n_rows)
        return plan

    def _validate_estimator(self) -> None:
        """Set up the helper estimators, and the other fitted attributes that a plan fills in."""

    def _plan(self, rows: RowSource, target: Target, sizes: ClassSizes) -> Plan:
        """Decide the output. ``sizes`` is ``sampling_strategy_`` by class code."""
        raise NotImplementedError(f"{type(self).__name__} must implement _fit_resample(X, y).")

    def _steps(self) -> dict[str, Estimator]:
        """By parameter, the samplers that do this one's work in turn. They are new and unfitted."""
        return {}

    def _starts_with_input(self) -> bool:
        """Whether the output is sure to begin with every input row, in order."""
        return False

    def _threads(self) -> int:
        return thread_count(getattr(self, "n_jobs", None))

    # Writing

    def _write(
        self, data: Data, space: FeatureSpace | None, target: WritableTarget, plan: Plan
    ) -> tuple[Container, Container]:
        index = data.index_of(plan) if self._keeps_index else None
        output = data.write(plan, space, self._threads(), index), target.write(plan, index)
        plan.forget()
        return output

    # imbalanced-learn's way to extend a sampler: a subclass overrides one of the next two methods.

    def _fit_resample(self, X: Any, y: Any) -> tuple[Any, ...]:
        """Resample checked arrays according to ``sampling_strategy_``."""
        # Even the arrays that a subclass was given are read afresh: it may have changed them in place.
        data, target = self._read_pair(X, y)
        wanted = self.sampling_strategy_ if self._sampling_type not in UNTARGETED else {}
        sizes = {code: wanted[label] for code, label in enumerate(target.labels.classes) if label in wanted}
        space = self._feature_space(data)
        return self._write(data, space, target, self._fit_plan(self._rows(data, space), target, sizes))

    def _check_X_y(
        self, X: Container, y: Container, accept_sparse: SparseFormats = None
    ) -> tuple[Container, Array, bool]:
        """What a subclass's ``_fit_resample`` gets, and whether y was one-hot."""
        target = self._read_target(y)
        if accept_sparse is not None and sparse.issparse(X):
            X = check_array(X, accept_sparse, estimator=self)
            return X, target.values(), target.is_one_hot
        return self._checked_values(X, read(X)), target.values(), target.is_one_hot

    def _plans(self) -> bool:
        """Whether the output is just what `_plan` says, with no code of a subclass around it."""
        return type(self)._fit_resample is BaseSampler._fit_resample

    def _has_own_check(self) -> bool:
        return type(self)._check_X_y is not BaseSampler._check_X_y

    def _checked_values(self, X: Container, data: Data) -> Container:
        self._feature_space(data)
        if get_tags(self).input_tags.string:
            return X if data.is_frame else data.plain()
        values = data.plain()
        dtype = np.float64 if values.dtype.kind in "US" else "numeric"
        return check_array(
            values, accept_sparse=["csr", "csc"], dtype=dtype, ensure_all_finite=False, estimator=self
        )

    def _run_override(
        self, X: Container, data: Data, target: WritableTarget, params: dict[str, object]
    ) -> tuple[Container, ...]:
        if self._has_own_check():
            values, y, _ = self._check_X_y(X, target.values())
            self._resolve(self._read_target(y).labels)
        else:
            values, y = self._checked_values(X, data), target.values()
            self._resolve(target.labels)
        self.provenance_ = None
        X_out, y_out, *extra = self._fit_resample(values, y, **params)
        # If the subclass called one of our samplers, keep its indices, but not its provenance: the subclass
        # may have changed that sampler's input or output.
        if hasattr(self, "sample_indices_"):
            self.sample_indices_ = self.sample_indices_
        kept = declared_rows(self, y, y_out) if len(y) == data.shape[0] else None
        self.provenance_ = None if kept is None else Provenance(Plan.keeping(kept), data.shape[0])
        X_out = restore(data, values, X_out, kept)
        y_out = target.wrap(y_out)
        if hasattr(X_out, "iloc") and hasattr(y_out, "iloc"):
            y_out = y_out.set_axis(X_out.index)  # type: ignore[union-attr]
        return X_out, y_out, *extra

    def __sklearn_tags__(self) -> Tags:
        anything = not self.needs.reads_features
        return TagsOfSampler(
            estimator_type="sampler",
            target_tags=TargetTags(required=True),
            input_tags=FrameInputTags(
                sparse=True,
                string=anything,
                allow_nan=anything,
                three_d_array=anything or self._takes_windows,
            ),
            sampler_tags=SamplerTags(self._has_sample_indices),
        )


class _Host(BaseSampler):
    """Lends `BaseSampler`'s flow to a class that has only the mixin."""

    def __init__(self, guest: Estimator) -> None:
        super().__init__(getattr(guest, "sampling_strategy", "auto"))
        self.guest, self._sampling_type = guest, getattr(guest, "_sampling_type", "bypass")

    def _check_X_y(
        self, X: Container, y: Container, accept_sparse: SparseFormats = None
    ) -> tuple[Container, Array, bool]:
        checked = getattr(self.guest, "_check_X_y", super()._check_X_y)(X, y)
        self._resolve(read_labels(checked[1]))
        vars(self.guest).update({name: value for name, value in vars(self).items() if name.endswith("_")})
        return checked

    def _fit_resample(self, X: Container, y: Container, **params: object) -> tuple[Container, ...]:
        return self.guest._fit_resample(X, y, **params)


def _is_ambiguous_vector(data: Data) -> bool:
    """A bare vector of numbers could be one row as well as one column, so scikit-learn refuses it."""
    return len(data.shape) == 1 and not data.is_frame and data.plain().dtype.kind in "biuf"


def _check_room(n_rows: int, row_bytes: float) -> None:
    needed = n_rows * (row_bytes + 24)  # 24 bytes for a label and the random draws
    if needed > _SURELY_FITS:
        from resample_fast._core.memory import free_memory

        free = free_memory(with_swap=True)
        if needed > free:
            raise MemoryError(
                f"The output's {n_rows:,} rows need {needed / 1e9:,.1f} GB, "
                f"and {free / 1e9:,.1f} GB are free: "
                "lower sampling_strategy, or write to a file with resample_fast.batch.resample_file."
            )
