"""Find out which sampler suits your data, if any does."""

from resample_fast.calibration import correct_probabilities
from resample_fast.evaluation._compare import compare_samplers
from resample_fast.evaluation._gains import Gain
from resample_fast.evaluation._models import BalancedWeightsClassifier, SubsetsClassifier
from resample_fast.evaluation._results import Comparison, Curve, SamplerResult

__all__ = [
    "BalancedWeightsClassifier",
    "Comparison",
    "Curve",
    "Gain",
    "SamplerResult",
    "SubsetsClassifier",
    "compare_samplers",
    "correct_probabilities",
]
