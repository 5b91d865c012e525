"""Find out which sampler suits your data, if any does, and undo its effect on probabilities."""

from ._compare import compare_samplers
from ._probabilities import correct_probabilities
from ._results import Comparison, Curve, SamplerResult

__all__ = ["Comparison", "Curve", "SamplerResult", "compare_samplers", "correct_probabilities"]
