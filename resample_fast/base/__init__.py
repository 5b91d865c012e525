"""Base classes for samplers.

To write a sampler, start from `resample_fast.extend`, or override ``_fit_resample(X, y)``.
"""

from resample_fast.base._function import FunctionSampler
from resample_fast.base._inspect import is_sampler
from resample_fast.base._sampler import BaseSampler, SamplerMixin

__all__ = ["BaseSampler", "FunctionSampler", "SamplerMixin", "is_sampler"]
