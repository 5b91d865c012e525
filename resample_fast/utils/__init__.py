"""Checks for authors of samplers."""

from resample_fast._core.docs import Substitution
from resample_fast.neighbors._options import check_neighbors_object
from resample_fast.utils._validation import check_sampling_strategy, check_target_type

__all__ = ["Substitution", "check_neighbors_object", "check_sampling_strategy", "check_target_type"]
