"""The error for a file that cannot be used, and the wording that its messages share."""

import reprlib

_quoting = reprlib.Repr()
_quoting.maxstring = 60
_quoting.maxlist = 12


class FileError(ValueError):
    """A file cannot be read or written as asked. The message is one line: the cause, then the fix."""


def quoted(text: object) -> str:
    """Text from a file, shortened and escaped so that it stays on one line."""
    return _quoting.repr(text)


def first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]
