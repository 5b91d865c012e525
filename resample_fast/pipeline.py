"""A scikit-learn pipeline whose steps may be samplers."""

import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from typing import Any, Self

import numpy as np
from joblib import Memory
from numpy.typing import ArrayLike
from sklearn import get_config, pipeline
from sklearn.base import clone
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, check_memory

from resample_fast._core import routing  # noqa: F401
from resample_fast._core.export import exported
from resample_fast._core.params import BOOLEAN, NONE, check_params, has_methods, instance
from resample_fast._core.saving import VersionedEstimator
from resample_fast._core.types import Container, Estimator
from resample_fast._data.take import count_rows
from resample_fast.base._fit_params import Slot, follow_rows

__all__ = ["Pipeline", "make_pipeline"]

_FITTING = ("fit", "fit_transform", "fit_predict", "fit_resample")
_PREDICTING = ("predict", "predict_proba", "predict_log_proba", "decision_function", "score", "transform")

# For one step: the keyword arguments of each method to call on it.
_Calls = dict[str, dict[str, Any]]


def _is_skipped(step: Estimator) -> bool:
    return step is None or (isinstance(step, str) and step == "passthrough")


def _resamples(step: Estimator) -> bool:
    """Whether the step is a sampler, or a pipeline that holds one."""
    if isinstance(step, pipeline.Pipeline):
        return any(_resamples(inner) for _, inner in step.steps)
    return hasattr(step, "fit_resample")


class _Predictor(pipeline.Pipeline):
    """Our steps, less the samplers. Whether they are fitted is for our own pipeline to say."""

    def __sklearn_is_fitted__(self) -> bool:
        return True


def without_samplers(steps: Sequence[tuple[str, Any]]) -> _Predictor:
    def strip(step: Estimator) -> Estimator:
        if not _resamples(step):
            return step
        return without_samplers(step.steps) if isinstance(step, pipeline.Pipeline) else "passthrough"

    return _Predictor([(name, strip(step)) for name, step in steps])


def last_step(model: Estimator) -> tuple[str, Estimator]:
    """The classifier at the end of any pipelines, and the prefix of its parameters' names."""
    if not isinstance(model, pipeline.Pipeline):
        return "", model
    name, step = model.steps[-1]
    prefix, last = last_step(step)
    return f"{name}__{prefix}", last


def _skipping_samplers(method: str) -> Any:
    """scikit-learn's own ``method``, run on the steps that are not samplers."""

    def is_available(self: "Pipeline") -> bool:
        # Otherwise a plain scikit-learn pipeline would take us for a transformer, and silently not resample.
        if method == "transform" and hasattr(self.steps[-1][1], "fit_resample") and not self._is_slice:
            return hasattr(self.steps[-1][1], "transform")
        return bool(getattr(without_samplers(self.steps), method))

    @wraps(getattr(pipeline.Pipeline, method))
    def call(self: "Pipeline", *args: Any, **params: object) -> Any:
        result = getattr(without_samplers(self.steps), method)(*args, **params)
        if not self.__sklearn_is_fitted__():
            message = f"This Pipeline instance is not fitted yet. Call fit before {method}."
            warnings.warn(message, FutureWarning, stacklevel=2)
        return result

    return available_if(is_available)(call)


def _last_step_has(*methods: str, or_is_skipped: bool = False) -> Callable[["Pipeline"], bool]:
    def check(self: "Pipeline") -> bool:
        last = self.steps[-1][1]
        return or_is_skipped if _is_skipped(last) else any(hasattr(last, method) for method in methods)

    return check


def _fit_step(
    step: Estimator, X: Container, y: Container, calls: _Calls
) -> tuple[Estimator, Container, Container]:
    """Fit one step. It is returned with its output, so that a cache hit restores both."""
    for method, params in calls.items():
        output = (
            step.transform(X, **params) if method == "transform" else getattr(step, method)(X, y, **params)
        )
    return (step, *output) if "fit_resample" in calls else (step, output, y)


class Pipeline(VersionedEstimator, pipeline.Pipeline):
    """A chain of transformers and samplers, with a final estimator.

    Samplers act while fitting and are skipped when predicting, so that test data is never resampled.
    Fit parameters with one value per row, such as ``sample_weight``, follow their rows through each sampler.

    Parameters
    ----------
    steps : list of (str, estimator)
        Each step but the last is a transformer, a sampler, a pipeline of those, or ``"passthrough"``.
    transform_input : list of str, default=None
        Fit parameters, such as a validation set, that pass through the transformers before the step that
        requests them. They are never resampled. Needs metadata routing.
    memory : str or joblib.Memory, default=None
        Where to cache fitted transformers and samplers. They are then cloned before fitting, so inspect them
        through ``named_steps``.
    verbose : bool, default=False
        Print the time that each step takes to fit.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import make_classification
    >>> from sklearn.linear_model import LogisticRegression
    >>> from resample_fast.over_sampling import SMOTE
    >>> X, y = make_classification(200, weights=[0.9], random_state=0)
    >>> model = Pipeline([("smote", SMOTE(random_state=0)), ("classify", LogisticRegression())])
    >>> model.fit(X, y, classify__sample_weight=np.linspace(1, 2, 200)).predict(X).shape
    (200,)
    """

    steps: list[tuple[str, Any]]
    _is_slice = False  # one that was cut from a fitted pipeline, and has not been fitted since
    _parameter_rules = {
        "steps": instance("a list of (name, estimator) pairs", list, tuple),
        "transform_input": instance("a list of names", list, tuple) | NONE,
        "memory": instance("a str", str) | has_methods("cache") | NONE,
        "verbose": BOOLEAN | instance("an int", int),
    }

    def __init__(
        self,
        steps: list[tuple[str, Any]],
        *,
        transform_input: Sequence[str] | None = None,
        memory: Memory | str | None = None,
        verbose: bool = False,
    ) -> None:
        # Our own signature, because scikit-learn's defaults change between its releases.
        super().__init__(steps, transform_input=transform_input, memory=memory, verbose=verbose)

    predict = _skipping_samplers("predict")
    predict_proba = _skipping_samplers("predict_proba")
    predict_log_proba = _skipping_samplers("predict_log_proba")
    decision_function = _skipping_samplers("decision_function")
    score = _skipping_samplers("score")
    score_samples = _skipping_samplers("score_samples")
    transform = _skipping_samplers("transform")
    inverse_transform = _skipping_samplers("inverse_transform")

    def fit(self, X: Container, y: Container | None = None, **params: object) -> Self:
        """Fit each step on the output of the one before.

        Name a fit parameter ``step__parameter``, or by its requested name if metadata routing is on.
        """
        self._fit_steps("fit", X, y, params)
        return self

    @available_if(_last_step_has("fit_transform", "transform", or_is_skipped=True))
    def fit_transform(self, X: Container, y: Container | None = None, **params: object) -> Container:
        """Fit, and return the last step's transform of the resampled rows."""
        return self._fit_steps("fit_transform", X, y, params)[0]

    @available_if(_last_step_has("fit_predict"))
    def fit_predict(self, X: Container, y: Container | None = None, **params: object) -> Container:
        """Fit, and return the last step's predictions for the resampled rows."""
        return self._fit_steps("fit_predict", X, y, params)[0]

    @available_if(_last_step_has("fit_resample", or_is_skipped=True))
    def fit_resample(
        self, X: Container, y: Container | None = None, **params: object
    ) -> tuple[Container, Container]:
        """Fit, and return X and y as they leave the last step."""
        return self._fit_steps("fit_resample", X, y, params)

    def __getitem__(self, key: int | str | slice) -> Estimator:
        found = super().__getitem__(key)
        if isinstance(key, slice) and self.__sklearn_is_fitted__():
            found._is_slice = True
        return found

    def to_sklearn(self) -> pipeline.Pipeline:
        """The fitted pipeline as scikit-learn's own: a copy without the samplers, with the same predictions.

        It runs where this package is not installed, and tools for ONNX, PMML and SHAP accept it.
        """
        check_is_fitted(self)

        def kept(steps: Sequence[tuple[str, Estimator]]) -> Iterator[tuple[str, Estimator]]:
            for name, step in steps:
                if isinstance(step, pipeline.Pipeline) and _resamples(step):
                    if inner := list(kept(step.steps)):
                        yield name, pipeline.Pipeline(inner)
                elif not (_is_skipped(step) or _resamples(step)):
                    yield name, exported(step)

        return pipeline.Pipeline(list(kept(self.steps)) or [("passthrough", "passthrough")])

    def set_output(self, *, transform: str | None = None) -> Self:
        """Set the container that each transformer returns. Samplers return the one they are given."""
        without_samplers(self.steps).set_output(transform=transform)
        return self

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        """The names of the columns that leave the last step."""
        names = without_samplers(self.steps).get_feature_names_out(input_features)
        # With samplers alone, no step has named the columns.
        return self.steps[0][1].get_feature_names_out() if names is None else names

    def get_metadata_routing(self) -> MetadataRouter:
        """Which method of each step receives the metadata of each of our methods."""
        router = MetadataRouter(owner=type(self).__name__)
        for position, (name, step) in enumerate(self.steps):
            if _is_skipped(step):
                continue
            mapping = MethodMapping()
            for caller in _FITTING:
                for callee in self._methods_to_call(caller, position):
                    mapping.add(caller=caller, callee=callee)
            for caller in _PREDICTING:
                mapping.add(caller=caller, callee=caller if position == len(self) - 1 else "transform")
            mapping.add(caller="inverse_transform", callee="inverse_transform")
            router.add(method_mapping=mapping, **{name: step})
        return router

    def _methods_to_call(self, caller: str, position: int) -> tuple[str, ...]:
        step, is_last = self.steps[position][1], position == len(self) - 1
        if _is_skipped(step):
            return ()
        if is_last and caller in ("fit", "fit_predict"):
            return (caller,)
        if _resamples(step) and not (is_last and caller == "fit_transform"):
            return ("fit_resample",)
        return ("fit_transform",) if hasattr(step, "fit_transform") else ("fit", "transform")

    def _check_steps(self, caller: str) -> None:
        check_params(self)
        if not self.steps:
            raise ValueError("The pipeline is empty: give it at least one step.")
        names = [name for name, _ in self.steps]
        for position, (name, step) in enumerate(self.steps):
            if names.count(name) > 1 or "__" in name or name in self.get_params(deep=False):
                raise ValueError(
                    f"{name!r} cannot name a step: names must be unique, hold no '__', and differ from the "
                    "parameters of Pipeline."
                )
            if isinstance(step, type):
                raise TypeError(f"Step {name!r} is a class. Pass an instance: {step.__name__}().")
            if _is_skipped(step) or (isinstance(step, pipeline.Pipeline) and _resamples(step)):
                continue
            if position < len(self) - 1 or caller == "fit_resample":
                if (hasattr(step, "fit") and hasattr(step, "transform")) == _resamples(step):
                    raise TypeError(
                        f"Step {name!r} must implement fit and transform or fit_resample, but not both, or "
                        f"be 'passthrough'. Got {step!r}."
                    )
            elif not hasattr(step, "fit"):
                raise TypeError(
                    f"Last step of Pipeline should implement fit or be the string 'passthrough': {step!r}."
                )

    def _route(self, caller: str, params: dict[str, Any]) -> list[_Calls]:
        """Share the fit parameters out among the steps."""
        names = [name for name, _ in self.steps]
        calls: list[_Calls] = [
            {method: {} for method in self._methods_to_call(caller, position)}
            for position in range(len(self))
        ]
        if get_config()["enable_metadata_routing"]:
            routed = process_routing(self, caller, **params)
            return [{m: dict(routed[name][m]) for m in call} for name, call in zip(names, calls, strict=True)]
        # A nested scikit-learn pipeline names X_val by default, with or without routing.
        if set(self.transform_input or ()) - {"X_val"}:
            raise ValueError(
                "The `transform_input` parameter can only be set if metadata routing is on: call "
                "sklearn.set_config(enable_metadata_routing=True)."
            )
        for key, value in params.items():
            name, _, parameter = key.partition("__")
            if not parameter or name not in names:
                raise ValueError(
                    f"Pipeline.fit does not accept the {key} parameter. Start it with the name of a step "
                    f"({', '.join(names)}), as in {names[-1]}__{parameter or key}."
                )
            if call := calls[names.index(name)]:
                next(iter(call.values()))[parameter] = value
        return calls

    def _training_slots(self, calls: list[_Calls]) -> list[Slot]:
        """The fit parameters that may describe training rows. A validation set can be as long by chance."""
        return [
            (params, key)
            for call in calls
            for params in call.values()
            for key in params
            if key not in (self.transform_input or ())
            and not key.endswith("_val")
            and not key.rpartition("__")[2].startswith("eval_")
        ]

    def _transform_inputs(self, position: int, call: _Calls, params: dict[str, Any]) -> None:
        wanted = [
            (held, key) for held in call.values() for key in held if key in (self.transform_input or ())
        ]
        if not wanted or position == 0:
            return
        before = without_samplers(self.steps[:position])
        extra = {key: params[key] for key in before.get_metadata_routing().consumes("transform", params)}
        for held, key in wanted:
            if isinstance(held[key], tuple):  # several validation sets
                held[key] = tuple(before.transform(part, **extra) for part in held[key])
            else:
                held[key] = before.transform(held[key], **extra)

    @contextmanager
    def _timed(self, position: int) -> Iterator[None]:
        start = time.perf_counter()
        yield
        if self.verbose:
            step = f"(step {position + 1} of {len(self)}) Processing {self.steps[position][0]}"
            print(f"[Pipeline] {step}, total={time.perf_counter() - start:.1f}s")

    def _fit_steps(
        self,
        caller: str,
        X: Container,
        y: Container,
        params: dict[str, Any],
        outer: Sequence[Slot] = (),
        memory: Memory | str | None = None,
    ) -> tuple[Container, Container]:
        """Fit every step, and return the last one's output with the labels.

        A pipeline that encloses this one passes its waiting fit parameters as ``outer``, and its ``memory``.
        """
        self._check_steps(caller)
        self.steps = list(self.steps)
        self.__dict__.pop("_is_slice", None)
        calls = self._route(caller, params)
        # As in scikit-learn, the very last step is fitted in place and never cached.
        n_cached = len(self) - 1 if memory is None else len(self)
        memory = memory if self.memory is None else self.memory
        for position, (name, step) in enumerate(self.steps):
            with self._timed(position):
                if _is_skipped(step):
                    continue
                call = calls[position]
                self._transform_inputs(position, call, params)
                waiting = [*self._training_slots(calls[position + 1 :]), *outer]
                step, X, y = _advance(step, X, y, call, waiting, memory if position < n_cached else None)
                self.steps[position] = (name, step)
        return X, y


def _advance(
    step: Estimator,
    X: Container,
    y: Container,
    call: _Calls,
    waiting: list[Slot],
    memory: Memory | str | None,
) -> tuple[Estimator, Container, Container]:
    """Fit one step, through the cache if there is one, and keep the waiting fit parameters aligned."""
    cache = check_memory(memory)
    if getattr(cache, "location", True) is not None:
        step = clone(step)
    if "fit_resample" in call and isinstance(step, pipeline.Pipeline):
        nested = step if isinstance(step, Pipeline) else Pipeline(**step.get_params(deep=False))
        return (nested, *nested._fit_steps("fit_resample", X, y, call["fit_resample"], waiting, memory))
    step, X_after, y_after = cache.cache(_fit_step)(step, X, y, call)
    if "fit_resample" in call:
        follow_rows(waiting, step, count_rows(X), y, y_after)
    return step, X_after, y_after


def make_pipeline(
    *steps: Estimator,
    memory: Memory | str | None = None,
    transform_input: list[str] | None = None,
    verbose: bool = False,
) -> Pipeline:
    """Build a :class:`Pipeline` whose steps are named after their classes, in lower case.

    Parameters
    ----------
    *steps : estimators
        The transformers and samplers, then the final estimator.
    memory, transform_input, verbose
        As in :class:`Pipeline`.

    Returns
    -------
    Pipeline

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> from resample_fast.over_sampling import SMOTE
    >>> list(make_pipeline(SMOTE(), LogisticRegression()).named_steps)
    ['smote', 'logisticregression']
    """
    named = pipeline.make_pipeline(*steps).steps
    return Pipeline(named, memory=memory, transform_input=transform_input, verbose=verbose)
