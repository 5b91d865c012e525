"""Scores that stay informative when the classes are imbalanced."""

from resample_fast.metrics._ordinal import macro_averaged_mean_absolute_error
from resample_fast.metrics._rates import (
    geometric_mean_score,
    make_index_balanced_accuracy,
    sensitivity_score,
    sensitivity_specificity_support,
    specificity_score,
)
from resample_fast.metrics._regression import make_sera_scorer, squared_error_relevance_area
from resample_fast.metrics._report import classification_report_imbalanced

__all__ = [
    "classification_report_imbalanced",
    "geometric_mean_score",
    "macro_averaged_mean_absolute_error",
    "make_index_balanced_accuracy",
    "make_sera_scorer",
    "sensitivity_score",
    "sensitivity_specificity_support",
    "specificity_score",
    "squared_error_relevance_area",
]
