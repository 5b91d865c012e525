"""Samplers for a Y with several labels in a row."""

from resample_fast.multilabel._imbalance import imbalance_ratios, mean_imbalance_ratio
from resample_fast.multilabel._local import MLSOL
from resample_fast.multilabel._random import MLROS
from resample_fast.multilabel._smote import MLSMOTE

__all__ = ["MLROS", "MLSMOTE", "MLSOL", "imbalance_ratios", "mean_imbalance_ratio"]
