"""What every sampler promises, as functions that raise where it does not."""

import contextlib
import importlib
import io
import pickle
import re
import warnings
from collections.abc import Callable, Iterable
from functools import partial
from types import ModuleType
from typing import Any
from unittest import SkipTest

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.utils import get_tags

from resample_fast._core.matrices import as_dense
from resample_fast._core.seeds import set_seeds
from resample_fast._core.types import Array, Container, Estimator
from resample_fast._data.containers import read
from resample_fast._data.targets import TargetKind
from resample_fast.base._inspect import target_kind_of

_CHECKS: list[partial[None]] = []
_COLUMNS = list("abcde")
_NAMES = np.array(["ant", "bee", "cat"])


def _library(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ImportError:
        raise SkipTest(f"{name} is not installed") from None


def _pandas(X: Array, dtype: str = "float64") -> Container:
    if "pyarrow" in dtype:
        _library("pyarrow")
    return _library("pandas").DataFrame(X, columns=_COLUMNS).astype(dtype)


_CONTAINERS: dict[str, Callable[[Array], Any]] = {
    "list": lambda X: X.tolist(),
    "fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "big-endian": lambda X: X.astype(">f8"),
    "csr_array": sparse.csr_array,
    "csc_matrix": sparse.csc_matrix,
    "coo_matrix": sparse.coo_matrix,
    "pandas": _pandas,
    "pandas view": lambda X: _library("pandas").DataFrame(X, columns=_COLUMNS, copy=False),
    "nullable": lambda X: _pandas(X, "Float64"),
    "arrow-backed": lambda X: _pandas(X, "double[pyarrow]"),
    "polars": lambda X: _library("polars").DataFrame(X, schema=_COLUMNS),
    "arrow": lambda X: _library("pyarrow").table(dict(zip(_COLUMNS, X.T, strict=True))),
}
_LABELS: dict[str, Callable[[Array], Any]] = {
    "negative": lambda y: y * 7 - 7,
    "huge": lambda y: y.astype(np.uint64) << np.uint64(60),
    "float": lambda y: y.astype(np.float32),
    "text": lambda y: _NAMES[y],
    "list": lambda y: _NAMES[y].tolist(),
    "object ints": lambda y: y.astype(object),
    "dates": lambda y: y.astype("M8[D]"),
    "one-hot": lambda y: np.eye(3, dtype=np.int8)[y],
    "one-hot frame": lambda y: _library("pandas").get_dummies(_NAMES[y]),
    "pandas text": lambda y: _library("pandas").Series(_NAMES[y], name="label"),
    "pandas category": lambda y: _library("pandas").Series(
        _NAMES[y], dtype=_library("pandas").CategoricalDtype(["cat", "unused", "ant", "bee"])
    ),
    "pandas nullable": lambda y: _library("pandas").Series(y, dtype="Int8"),
    "polars": lambda y: _library("polars").Series("label", _NAMES[y], _library("polars").Categorical),
    "arrow": lambda y: _library("pyarrow").array(_NAMES[y]),
}


def checks_for(sampler: Estimator) -> list[partial[None]]:
    unsuited = "check_other_targets" if target_kind_of(sampler) == "classes" else "check_labels"
    return [check for check in _CHECKS if check.func.__name__ != unsuited]


def _as_target(classes: Array, X: Array, kind: TargetKind) -> Array:
    if kind == "multilabel":
        return np.column_stack([classes > 0, classes == 2, X[:, 0] > 1.5, X[:, 1] > 0]).astype(np.int8)
    return np.exp(X[:, 0] / 2) + classes if kind == "numbers" else classes


def _check(**cases: Iterable[str]) -> Callable[[Callable[..., None]], None]:
    """Register a check, once for each case. It gets a seeded clone of the sampler, and X and y."""

    def register(function: Callable[..., None]) -> None:
        def run(sampler: Estimator, **case: str) -> None:
            X, y = make_classification(
                240, 5, n_informative=4, n_redundant=0, n_classes=3, weights=[0.3, 0.55, 0.15], class_sep=0.8,
                random_state=0,
            )  # fmt: skip
            X[:, -1] = np.round(X[:, -1])
            y = _as_target(y, X, target_kind_of(sampler))
            function(set_seeds(clone(sampler), lambda: 0), X, y, **case)

        run.__name__ = function.__name__
        each = [{name: value} for name, values in cases.items() for value in values]
        _CHECKS.extend(partial(run, **case) for case in each or [{}])

    return register


def _require(condition: object, promise: str) -> None:
    if not condition:
        raise AssertionError(promise)


def _require_refusal(sampler: Estimator, X: Container, y: Container, message: str) -> None:
    try:
        sampler.fit_resample(X, y)
    except ValueError as error:
        _require(re.search(message, str(error)), f"The error should match {message!r}, but it is {error!r}.")
    else:
        raise AssertionError(f"A ValueError that matches {message!r} should be raised.")


def _types(container: object) -> object:
    """Its class, and its dtypes as its own library spells them."""
    found = (getattr(container, name, None) for name in ("schema", "dtypes", "dtype", "type"))
    return type(container), str(next((value for value in found if value is not None), None))


def _floats(container: Container) -> Array:
    return as_dense(read(container).plain()).astype(float)


@_check(container=_CONTAINERS)
def check_containers(sampler: Estimator, X: Array, y: Array, container: str) -> None:
    given = _CONTAINERS[container](X)
    if sparse.issparse(given) and not get_tags(sampler).input_tags.sparse:
        raise SkipTest("its tags say that it takes no sparse input")
    (out, labels), (expected, expected_labels) = (
        sampler.fit_resample(given, y),
        clone(sampler).fit_resample(X, y),
    )
    # Noise turns an array's floats into native float64, as it does in imbalanced-learn.
    keeps_types = _types(out) == _types(given) or (container == "big-endian" and out.dtype == np.float64)
    _require(keeps_types, f"X should come back as {_types(given)}, not {_types(out)}.")
    assert_allclose(
        _floats(out), expected, rtol=1e-9, atol=1e-12, err_msg="The rows depend on the container."
    )
    assert_allclose(labels, expected_labels, rtol=1e-9)
    assert_array_equal(_floats(given), X, "The input was changed.")


@_check(labels=_LABELS)
def check_labels(sampler: Estimator, X: Array, y: Array, labels: str) -> None:
    expected, codes = clone(sampler).fit_resample(X, y)
    (out, found), wanted = sampler.fit_resample(X, _LABELS[labels](y)), _LABELS[labels](codes)
    assert_allclose(out, expected, rtol=1e-9, err_msg="The rows depend on how the classes are labelled.")
    _require(_types(found) == _types(wanted), f"y should come back as {_types(wanted)}, not {_types(found)}.")
    _require(
        np.asarray(found).tolist() == np.asarray(wanted).tolist(), "The labels are not those of the rows."
    )


@_check(container=["list", "pandas", "polars", "arrow", "float32", "sparse"])
def check_other_targets(sampler: Estimator, X: Array, y: Array, container: str) -> None:
    if container == "sparse" and y.ndim == 1:
        raise SkipTest("a numeric target is never sparse")
    columns = dict(zip(_COLUMNS, np.atleast_2d(y.T), strict=False))
    makers: dict[str, Callable[[], Container]] = {
        "list": y.tolist,
        "float32": lambda: y.astype(np.float32),
        "sparse": lambda: sparse.csc_array(y),
        "pandas": lambda: _library("pandas").DataFrame(columns).squeeze(axis=1),
        "polars": lambda: _library("polars").DataFrame(columns),
        "arrow": lambda: _library("pyarrow").table(columns),
    }
    given, expected = makers[container](), clone(sampler).fit_resample(X, y)[1]
    found = sampler.fit_resample(X, given)[1]
    _require(_types(found) == _types(given), f"y should come back as {_types(given)}, not {_types(found)}.")
    assert_allclose(_floats(found).reshape(expected.shape), expected, rtol=1e-5)


@_check(dtype=["float32", "int16", "uint8", "bool"])
def check_dtypes(sampler: Estimator, X: Array, y: Array, dtype: str) -> None:
    given = (X > 0 if dtype == "bool" else (X - X.min()) * 20).astype(dtype)
    given.flags.writeable = False
    out, _ = sampler.fit_resample(given, y)
    is_smoothed = getattr(sampler, "shrinkage", None) and dtype == "float32"
    _require(out.dtype == (np.float64 if is_smoothed else dtype), f"{dtype} came back as {out.dtype}.")
    if (provenance := getattr(sampler, "provenance_", None)) is not None:
        copies = ~provenance.is_synthetic
        assert_array_equal(out[copies], given[provenance.source[copies]], "An original row was changed.")


@_check()
def check_provenance(sampler: Estimator, X: Array, y: Array) -> None:
    out, labels = sampler.fit_resample(X, y)
    if getattr(sampler, "provenance_", None) is None:
        raise SkipTest("it has no provenance_")
    for provenance in (pickle.loads(pickle.dumps(sampler)).provenance_, sampler.provenance_):
        source, neighbor, step = provenance.source, provenance.neighbor, provenance.step[:, None]
        same = ~provenance.is_synthetic | (target_kind_of(sampler) == "classes")
        assert_array_equal(provenance.take(y)[same], labels[same], "A row's label is not its source's.")
        assert_array_equal(neighbor >= 0, provenance.is_synthetic)
        on_line, expected = neighbor != source, X[source] + step * (X[neighbor] - X[source])
        # The last column may be a category.
        assert_allclose(
            out[on_line, :-1], expected[on_line, :-1], atol=1e-12, err_msg="A row is off its line."
        )
    if hasattr(sampler, "sample_indices_"):
        assert_array_equal(sampler.sample_indices_, source)


@_check()
def check_refits_and_threads(sampler: Estimator, X: Array, y: Array) -> None:
    expected = sampler.fit_resample(X, y)[0]
    sampler.fit_resample(X[::2], y[::2])
    if "n_jobs" in sampler.get_params():
        sampler.set_params(n_jobs=5)
    message = "With one seed, a refit or more threads gave other rows."
    assert_allclose(sampler.fit_resample(X, y)[0], expected, rtol=1e-9, err_msg=message)


@_check()
def check_silence(sampler: Estimator, X: Array, y: Array) -> None:
    if "verbose" in sampler.get_params():
        sampler.set_params(verbose=False)
    printed = io.StringIO()
    with (
        contextlib.redirect_stdout(printed),
        contextlib.redirect_stderr(printed),
        warnings.catch_warnings(action="ignore"),
    ):
        sampler.fit_resample(X, y)
    _require(not printed.getvalue(), f"It should print nothing unasked, but printed {printed.getvalue()!r}.")


@_check()
def check_bad_input(sampler: Estimator, X: Array, y: Array) -> None:
    _require_refusal(sampler, X, y[:-1], "X has 240 rows and y has 239")
    _require_refusal(sampler, X[:, 0], y, "Expected 2D array")
    if target_kind_of(sampler) != "classes":
        _require_refusal(sampler, X, np.full(y.shape, np.nan), "missing|only 0 and 1")
        return
    _require_refusal(sampler, X, np.zeros(len(y)), "more than 1 class")
    _require_refusal(sampler, X, np.where(np.arange(len(y)) == 7, np.nan, y), "1 missing labels.*row 7")
    _require_refusal(sampler, X, X[:, 0], "continuous")
    _require_refusal(sampler, X[:0], y[:0], "0 sample")


@_check()
def check_bad_columns(sampler: Estimator, X: Array, y: Array) -> None:
    if get_tags(sampler).input_tags.allow_nan:
        raise SkipTest("its tags say that it takes more than numbers")
    _require_refusal(sampler, np.where(X[1, 2] == X, np.inf, X), y, "column 2 has 1 values that are infinity")
    frame = _library("pandas").DataFrame(X, columns=_COLUMNS)
    _require_refusal(
        sampler,
        frame.assign(b=frame.b.where(frame.index >= 12)),
        y,
        "column 'b' has 12 missing.*(TableSampler|validate)",
    )
    _require_refusal(sampler, frame.assign(c="text"), y, "column 'c' holds text values")
    _require_refusal(
        sampler, frame.assign(c=np.datetime64(0, "s")), y, "column 'c' holds date.*(TableSampler|validate)"
    )
