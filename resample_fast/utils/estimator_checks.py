"""Checks that a sampler keeps the promises that ours keep. They need only the sampler's public methods."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, TypeAlias
from unittest import SkipTest

from resample_fast._core.types import Estimator
from resample_fast.utils._contract import checks_for

if TYPE_CHECKING:
    import pytest

__all__ = ["estimator_checks_generator", "parametrize_with_checks"]

Check: TypeAlias = Callable[[Estimator], None]


def estimator_checks_generator(
    estimator: Estimator,
    *,
    legacy: bool = True,
    expected_failed_checks: Mapping[str, str] | None = None,
    mark: Literal["xfail", "skip"] | None = None,
) -> Iterator[tuple[Estimator, Check]]:
    """Yield ``(sampler, check)`` for each check. ``check(sampler)`` raises if the promise is broken.

    Parameters
    ----------
    estimator : sampler
        For classes. Each check clones and seeds it, and gives it three classes in five numeric columns, of
        which the last holds a few whole numbers.
    legacy : bool, default=True
        Has no effect. It is accepted because imbalanced-learn's function has it.
    expected_failed_checks : mapping of str to str, default=None
        By a check's name, the reason why it fails.
    mark : {"xfail", "skip"} or None, default=None
        What to do with those checks: mark them for pytest, or make them raise ``SkipTest``.

    Examples
    --------
    >>> from resample_fast.over_sampling import SMOTE
    >>> sampler, check = next(estimator_checks_generator(SMOTE()))
    >>> check(sampler)
    """
    if isinstance(estimator, type):
        raise TypeError(f"Pass an instance, not the class: {estimator.__name__}().")
    for check in checks_for(estimator):
        reason = (expected_failed_checks or {}).get(check.func.__name__)
        if reason is None or mark is None:
            yield estimator, check
        elif mark == "skip":
            yield estimator, partial(_skip, reason=reason)
        else:
            import pytest

            marked: Any = pytest.param(estimator, check, marks=pytest.mark.xfail(reason=reason))
            yield marked


def _skip(sampler: Estimator, reason: str) -> None:
    raise SkipTest(reason)


def _test_id(value: object) -> str:
    if isinstance(value, partial):
        return "-".join([value.func.__name__, *map(str, value.keywords.values())])
    return "".join(repr(value).split())


def parametrize_with_checks(
    estimators: Iterable[Estimator],
    *,
    legacy: bool = True,
    expected_failed_checks: Callable[[Estimator], Mapping[str, str]] | None = None,
) -> "pytest.MarkDecorator":
    """A pytest decorator that runs a test for each sampler and each check.

    Parameters
    ----------
    estimators : list of samplers
        As in :func:`estimator_checks_generator`.
    legacy : bool, default=True
        Has no effect.
    expected_failed_checks : callable, default=None
        Takes a sampler, and returns the reason for each check that it is known to fail, by the check's name.

    Examples
    --------
    >>> from resample_fast.over_sampling import SMOTE
    >>> @parametrize_with_checks([SMOTE()])
    ... def test_contract(estimator, check):
    ...     check(estimator)
    """
    import pytest

    cases = [
        case
        for estimator in estimators
        for case in estimator_checks_generator(
            estimator,
            expected_failed_checks=expected_failed_checks(estimator) if expected_failed_checks else None,
            mark="xfail",
        )
    ]
    return pytest.mark.parametrize("estimator, check", cases, ids=_test_id)
