"""Samplers for a numeric target whose rare values matter most."""

from resample_fast.regression._random import WERCS, RelevanceOverSampler
from resample_fast.regression._relevance import box_plot_points, relevance
from resample_fast.regression._smote import SMOGN, SMOTER

__all__ = ["SMOGN", "SMOTER", "WERCS", "RelevanceOverSampler", "box_plot_points", "relevance"]
