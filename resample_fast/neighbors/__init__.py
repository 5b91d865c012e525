"""The samplers' neighbour search, as a scikit-learn estimator."""

from resample_fast.neighbors._estimator import NearestNeighbors

__all__ = ["NearestNeighbors"]
