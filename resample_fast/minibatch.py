"""Balanced batches for training neural networks, in any framework."""

from collections.abc import Iterator
from numbers import Integral

import numpy as np
from sklearn.utils import check_random_state

from resample_fast._core.params import NONE, RANDOM_STATE, check_arguments, integer
from resample_fast._core.seeds import next_seed
from resample_fast._core.types import Array, Container, RandomStateLike
from resample_fast._data.strategy import require_classes
from resample_fast._data.targets import read_labels

__all__ = ["BalancedBatchSampler"]


class BalancedBatchSampler:
    """Yields the row numbers of batches that have as many rows of each class, drawn afresh each epoch.

    Within an epoch, no row is used again before all of its class have been. Where the classes do not divide
    ``batch_size``, they take turns at the extra rows. It can be a PyTorch ``DataLoader``'s batch sampler.

    Parameters
    ----------
    y : array-like of shape (n_rows,), or one-hot
        The labels.
    batch_size : int, default=32
    random_state : int, RandomState or None, default=None
        The seed. With several processes it must be an int, and the same in all.
    n_batches : int or None, default=None
        The batches of an epoch, over all processes. None is as many as the rows would fill.
    rank, world_size : int, default=0 and 1
        This process's number, and how many there are. Each gets equally many of an epoch's batches.

    Attributes
    ----------
    epoch : int
        The number of the next epoch, which with the seed decides its batches.

    Examples
    --------
    >>> import numpy as np
    >>> from resample_fast.minibatch import BalancedBatchSampler
    >>> y = np.arange(30) < 3
    >>> [int(y[rows].sum()) for rows in BalancedBatchSampler(y, batch_size=10, random_state=0)]
    [5, 5, 5]
    """

    def __init__(
        self,
        y: Container,
        batch_size: int = 32,
        random_state: RandomStateLike = None,
        *,
        n_batches: int | None = None,
        rank: int = 0,
        world_size: int = 1,
    ) -> None:
        check_arguments(
            type(self).__name__,
            batch_size=(batch_size, integer(1)),
            random_state=(random_state, RANDOM_STATE),
            n_batches=(n_batches, integer(1) | NONE),
            world_size=(world_size, integer(1)),
        )
        check_arguments(type(self).__name__, rank=(rank, integer(0, world_size - 1)))
        if world_size > 1 and not isinstance(random_state, Integral):
            raise ValueError(
                "With several processes, give each the same int as random_state, so that they agree."
            )
        labels = read_labels(y)
        require_classes(labels)
        self.batch_size, self.rank, self.world_size, self.epoch = batch_size, rank, world_size, 0
        self._classes = [labels.rows(code) for code in range(len(labels.classes))]
        self._length = -(-(n_batches or max(1, len(labels) // batch_size)) // world_size)
        self._seed = next_seed(check_random_state(random_state))

    def __len__(self) -> int:
        return self._length

    def set_epoch(self, epoch: int) -> None:
        """Go on from this epoch, as after a checkpoint."""
        self.epoch = epoch

    def __iter__(self) -> Iterator[list[int]]:
        yield from (batch.tolist() for batch in self.next_epoch())

    def next_epoch(self) -> Array:
        """This process's batches for the next epoch, one in each row."""
        generator = np.random.default_rng([self._seed, self.epoch])
        self.epoch += 1
        rows = np.empty(self._length * self.world_size * self.batch_size, np.int64)
        for turn, code in enumerate(generator.permutation(len(self._classes))):
            places, own = rows[turn :: len(self._classes)], self._classes[code]
            rounds = np.tile(own, (-(-len(places) // len(own)), 1))
            places[:] = generator.permuted(rounds, axis=1).ravel()[: len(places)]
        return generator.permuted(rows.reshape(-1, self.batch_size), axis=1)[self.rank :: self.world_size]
