"""Imbalanced data sets: make one, or fetch the benchmark collection."""

from resample_fast.datasets._imbalance import make_imbalance
from resample_fast.datasets._zenodo import fetch_datasets

__all__ = ["fetch_datasets", "make_imbalance"]
