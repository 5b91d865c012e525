"""How rare each label is."""

import numpy as np
from scipy import sparse

from resample_fast._core.types import Array, Container, SparseMatrix
from resample_fast._data.targets import read_label_sets


def imbalance_ratios(Y: Container) -> Array:
    """For each label, the commonest label's count over its own (IRLbl). NaN for a label that no row has.

    Parameters
    ----------
    Y : array-like, data frame or sparse matrix of shape (n_rows, n_labels)
        0 and 1.

    Examples
    --------
    >>> imbalance_ratios([[1, 0], [1, 1], [1, 0]])
    array([1., 3.])
    """
    counts = read_label_sets(Y).getnnz(axis=0)
    if not counts.any():
        raise ValueError("No row of Y has a label.")
    return counts.max() / np.where(counts > 0, counts, np.nan)


def mean_imbalance_ratio(Y: Container) -> float:
    """The mean of :func:`imbalance_ratios` over the labels that occur (MeanIR).

    Parameters
    ----------
    Y : array-like, data frame or sparse matrix of shape (n_rows, n_labels)
        0 and 1.

    Examples
    --------
    >>> mean_imbalance_ratio([[1, 0], [1, 1], [1, 0]])
    2.0
    """
    return float(np.nanmean(imbalance_ratios(Y)))


def minority_rows(labels: SparseMatrix) -> dict[int, Array]:
    """For each label whose ratio is above the mean, the rows that have it."""
    by_label, ratios = labels.tocsc(), imbalance_ratios(labels)
    rows = np.split(by_label.indices, by_label.indptr[1:-1])
    return {label: rows[label] for label in np.flatnonzero(ratios > np.nanmean(ratios)).tolist()}


def label_counts(labels: SparseMatrix, among: Array) -> SparseMatrix:
    """For each row of ``among``, how many of the rows that it lists have each label."""
    starts = np.arange(len(among) + 1) * among.shape[1]
    listed = sparse.csr_matrix(
        (np.ones(among.size, np.int32), among.ravel(), starts), (len(among), labels.shape[0])
    )
    return listed @ labels
