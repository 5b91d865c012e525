"""The base class of over-samplers, where imbalanced-learn has it."""

from resample_fast.extend import BaseOverSampler

__all__ = ["BaseOverSampler"]
