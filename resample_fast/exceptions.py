"""Errors and warnings."""

from typing import NoReturn

__all__ = ["InvalidParameterError", "ResamplingWarning", "raise_isinstance_error"]


class InvalidParameterError(ValueError, TypeError):
    """A parameter has the wrong type or value."""


class ResamplingWarning(UserWarning):
    """The result is valid, but probably not what was hoped for."""


def raise_isinstance_error(variable_name: str, possible_type: object, variable: object) -> NoReturn:
    """Raise a ValueError that says which types a variable may have."""
    raise ValueError(f"{variable_name} must be one of {possible_type}, not {type(variable)}.")
