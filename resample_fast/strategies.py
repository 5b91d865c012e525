"""Values for ``sampling_strategy`` that suit any number of classes."""

from numbers import Integral

from resample_fast._core.params import check_arguments, integer, number
from resample_fast._core.types import ClassSizes, Container, Label
from resample_fast._data.labels import Labels
from resample_fast._data.strategy import OVER, UNDER, SizeLimit, rounded_down
from resample_fast._data.targets import read_labels

__all__ = ["at_least", "at_most"]


class _Limit(SizeLimit):
    def __init__(self, size: float) -> None:
        check_arguments(type(self).__name__, size=(size, integer(1) | number(0, 1, open_low=True)))
        self.size = size

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.size})"

    def __eq__(self, other: object) -> bool:
        return repr(self) == repr(other)

    def __hash__(self) -> int:
        return hash(repr(self))

    def __call__(self, y: Container) -> dict[Label, int]:
        """The size that each class should get. A class that stays as it is has no entry."""
        labels = read_labels(y)
        names = labels.classes.tolist()
        return {names[code]: size for code, size in self.sizes(labels).items()}

    def sizes(self, labels: Labels) -> ClassSizes:
        is_count = isinstance(self.size, Integral)
        limit = int(self.size) if is_count else max(1, rounded_down(self.size * labels.counts.max()))
        is_beyond = labels.counts < limit if self.kind == OVER else labels.counts > limit
        return dict.fromkeys(is_beyond.nonzero()[0].tolist(), limit)


class at_least(_Limit):
    """For over-samplers: grow each class that is smaller than ``size``, and leave the others alone.

    Parameters
    ----------
    size : int or float
        A number of rows, or a share of the largest class's rows.

    Examples
    --------
    >>> from resample_fast.strategies import at_least
    >>> at_least(0.5)(["a"] * 100 + ["b"] * 60 + ["c"] * 10)
    {'c': 50}
    """

    kind = OVER


class at_most(_Limit):
    """For under-samplers: shrink each class that is larger than ``size``, and leave the others alone.

    Parameters
    ----------
    size : int or float
        A number of rows, or a share of the largest class's rows.

    Examples
    --------
    >>> from resample_fast.strategies import at_most
    >>> at_most(40)(["a"] * 100 + ["b"] * 60 + ["c"] * 10)
    {'a': 40, 'b': 40}
    """

    kind = UNDER
