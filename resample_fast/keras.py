"""imbalanced-learn's balanced batches for Keras 3."""

from resample_fast._core.docs import shared_entries
from resample_fast._core.types import Container, Estimator, RandomStateLike
from resample_fast.tensorflow import Batch, Batches, balanced_batch_generator

try:
    from keras.utils import PyDataset
except ImportError:  # It is then a plain sequence of batches.
    PyDataset = object

__all__ = ["BalancedBatchGenerator", "balanced_batch_generator"]


@shared_entries
class BalancedBatchGenerator(PyDataset):
    """A Keras data set of balanced batches, to pass to ``model.fit``.

    Parameters
    ----------
    {batch_parameters}

    Attributes
    ----------
    indices_ : ndarray
        The rows of this epoch, in order.
    sampler_ : sampler or None
        The fitted clone of ``sampler``.

    Examples
    --------
    >>> import numpy as np
    >>> from resample_fast.keras import BalancedBatchGenerator
    >>> batches = BalancedBatchGenerator(np.eye(30), np.arange(30) < 8, batch_size=4)
    >>> print(len(batches), batches[0][1].sum())
    4 2
    """

    def __init__(
        self,
        X: Container,
        y: Container,
        *,
        sample_weight: Container | None = None,
        sampler: Estimator | None = None,
        batch_size: int = 32,
        keep_sparse: bool = False,
        random_state: RandomStateLike = None,
    ) -> None:
        super().__init__()
        self.X, self.y, self.sample_weight, self.sampler = X, y, sample_weight, sampler
        self.batch_size, self.keep_sparse, self.random_state = batch_size, keep_sparse, random_state
        self._batches = Batches(X, y, sample_weight, sampler, batch_size, keep_sparse, random_state)
        self.sampler_, self.indices_ = self._batches.sampler, self._batches.next_epoch()

    def __len__(self) -> int:
        return self._batches.count

    def __getitem__(self, index: int) -> Batch:
        return self._batches.take(self.indices_, range(len(self))[index])

    def on_epoch_end(self) -> None:
        """Draw the next epoch. Keras calls it."""
        self.indices_ = self._batches.next_epoch()
