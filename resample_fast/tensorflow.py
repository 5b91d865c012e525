"""imbalanced-learn's generator of balanced batches. It needs no framework."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import check_random_state

from resample_fast._core.docs import shared_entries
from resample_fast._core.matrices import as_dense
from resample_fast._core.params import check_arguments, integer
from resample_fast._core.types import Array, Container, Estimator, RandomStateLike
from resample_fast._data.containers import read
from resample_fast._data.take import count_rows
from resample_fast._data.targets import read_labels
from resample_fast._plan.plan import Plan
from resample_fast.minibatch import BalancedBatchSampler

__all__ = ["balanced_batch_generator"]

Batch = tuple[Container, ...]


class Batches:
    """The rows of each epoch, and the data of each batch."""

    def __init__(
        self,
        X: Container,
        y: Container,
        sample_weight: Container | None,
        sampler: Estimator | None,
        batch_size: int,
        keep_sparse: bool,
        random_state: RandomStateLike,
    ) -> None:
        check_arguments("a generator of batches", batch_size=(batch_size, integer(1)))
        given = [X, y] if sample_weight is None else [X, y, sample_weight]
        if len(sizes := {count_rows(values) for values in given}) > 1:
            raise ValueError(f"X, y and any weights have inconsistent numbers of samples: {sizes}.")
        self._data, self._size, self._keep_sparse = list(map(read, given)), batch_size, keep_sparse
        self._generator, self.sampler = check_random_state(random_state), None
        if sampler is None:
            counts = read_labels(y).counts
            self.count = max(1, int(len(counts) * counts.min()) // batch_size)
            self._balanced = BalancedBatchSampler(y, batch_size, self._generator, n_batches=self.count)
        else:
            self.sampler = clone(sampler)
            self.sampler.fit_resample(X, y)
            if not hasattr(self.sampler, "sample_indices_"):
                raise ValueError(
                    "'sampler' needs to have an attribute 'sample_indices_', so it may only choose rows."
                )
            self.count = max(1, len(self.sampler.sample_indices_) // batch_size)

    def next_epoch(self) -> Array:
        if self.sampler is None:
            return self._balanced.next_epoch().ravel()
        return self._generator.permutation(self.sampler.sample_indices_)

    def take(self, epoch: Array, number: int) -> Batch:
        plan = Plan.keeping(np.asarray(epoch[number * self._size : (number + 1) * self._size]))
        taken = (data.write(plan) for data in self._data)
        return tuple(
            as_dense(one) if sparse.issparse(one) and not self._keep_sparse else one for one in taken
        )


@shared_entries
def balanced_batch_generator(
    X: Container,
    y: Container,
    *,
    sample_weight: Container | None = None,
    sampler: Estimator | None = None,
    batch_size: int = 32,
    keep_sparse: bool = False,
    random_state: RandomStateLike = None,
) -> tuple[Iterator[Batch], int]:
    """An endless generator of balanced batches, and how many of them make an epoch.

    Parameters
    ----------
    {batch_parameters}

    Examples
    --------
    >>> import numpy as np
    >>> from resample_fast.tensorflow import balanced_batch_generator
    >>> batches, steps = balanced_batch_generator(np.eye(30), np.arange(30) < 8, batch_size=4)
    >>> print(steps, next(batches)[1].sum())
    4 2
    """
    batches = Batches(X, y, sample_weight, sampler, batch_size, keep_sparse, random_state)

    def forever() -> Iterator[Batch]:
        while True:
            epoch = batches.next_epoch()
            yield from (batches.take(epoch, number) for number in range(batches.count))

    return forever(), batches.count
