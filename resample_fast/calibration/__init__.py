"""Probabilities that hold for the real class shares, after a model was fitted on resampled rows."""

from resample_fast.calibration._classifier import PriorCorrectedClassifier
from resample_fast.calibration._priors import correct_probabilities

__all__ = ["PriorCorrectedClassifier", "correct_probabilities"]
