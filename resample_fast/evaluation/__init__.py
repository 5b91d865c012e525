"""Find out which sampler suits your data, if any does, and undo its effect on probabilities."""

from resample_fast.evaluation._compare import compare_samplers
from resample_fast.evaluation._probabilities import correct_probabilities
from resample_fast.evaluation._results import Comparison, Curve, SamplerResult

__all__ = ["Comparison", "Curve", "SamplerResult", "compare_samplers", "correct_probabilities"]
