"""imbalanced-learn's balanced batches for Keras 3."""

from resample_fast._core.types import Container, Estimator, RandomStateLike
from resample_fast.tensorflow import Batch, Batches, balanced_batch_generator

try:
    from keras.utils import PyDataset
except ImportError:  # It is then a plain sequence of batches.
    PyDataset = object

__all__ = ["BalancedBatchGenerator", "balanced_batch_generator"]


class BalancedBatchGenerator(PyDataset):
    """A Keras data set of balanced batches, to pass to ``model.fit``.

    Parameters
    ----------
    X : array-like, data frame or sparse matrix of shape (n_rows, ...)
    y : array-like of shape (n_rows,), or one-hot
    sample_weight : array-like of shape (n_rows,), default=None
        With it, a batch is (X, y, weights).
    sampler : sampler or None, default=None
        One with ``sample_indices_``, whose rows are shuffled each epoch. None balances each batch, and draws
        afresh each epoch, which has as many batches as random under-sampling would fill.
    batch_size : int, default=32
    keep_sparse : bool, default=False
        Whether the batches of a sparse X stay sparse.
    random_state : int, RandomState or None, default=None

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
