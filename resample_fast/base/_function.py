"""A sampler made from a function."""

from collections.abc import Callable, Mapping
from typing import Any, Self

from sklearn.utils import Tags

from resample_fast._core.params import BOOLEAN, CALLABLE, MAPPING, NONE, check_params
from resample_fast._core.types import Container
from resample_fast._data.containers import Data
from resample_fast._data.feature_space import FeatureSpace
from resample_fast.base._sampler import BaseSampler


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
        func: Callable[..., tuple[Container, ...]] | None = None,
        accept_sparse: bool = True,
        kw_args: Mapping[str, object] | None = None,
        validate: bool = True,
    ) -> None:
        self.func = func
        self.accept_sparse = accept_sparse
        self.kw_args = kw_args
        self.validate = validate

    sampling_strategy = "auto"

    def fit(self, X: Container, y: Container) -> Self:  # type: ignore[override]
        """Check the input, unless ``validate`` is off."""
        if self.validate:
            return super().fit(X, y)
        check_params(self)
        self.sampling_strategy_, self.provenance_ = self.sampling_strategy, None
        return self

    def fit_resample(self, X: Container, y: Container) -> tuple[Any, ...]:  # type: ignore[override]
        """Return what ``func`` makes of X and y."""
        return super().fit_resample(X, y) if self.validate else self.fit(X, y)._fit_resample(X, y)

    def _feature_space(self, data: Data) -> FeatureSpace | None:
        space = super()._feature_space(data)
        if not self.accept_sparse and self._rows(data, space).is_sparse:
            raise TypeError(
                "X is sparse, but dense data is required: call X.toarray(), or set accept_sparse."
            )
        return space

    def _fit_resample(self, X: Container, y: Container) -> tuple[Any, ...]:
        return (X, y) if self.func is None else self.func(X, y, **(self.kw_args or {}))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self.accept_sparse
        return tags
