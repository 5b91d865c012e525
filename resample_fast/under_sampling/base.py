"""The base classes of under-samplers, where imbalanced-learn has them."""

from resample_fast.extend import BaseCleaningSampler, BaseUnderSampler

__all__ = ["BaseCleaningSampler", "BaseUnderSampler"]
