"""Parameter rules, applied to the arguments of a function."""

from typing import Any

from ._params import InvalidParameterError, Rule


def check_arguments(function: str, **arguments: tuple[Any, Rule]) -> None:
    """Hold each argument, given as ``name=(value, rule)``, to its rule."""
    for name, (value, rule) in arguments.items():
        if not rule.accepts(value):
            raise InvalidParameterError(
                f"The {name!r} parameter of {function} must be {rule.wording}. Got {value!r} instead."
            )
