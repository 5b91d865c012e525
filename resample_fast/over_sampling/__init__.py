"""Samplers that add rows to the smaller classes."""

from resample_fast.over_sampling._adasyn import ADASYN
from resample_fast.over_sampling._borderline import SVMSMOTE, BorderlineSMOTE
from resample_fast.over_sampling._categorical import SMOTEN, SMOTENC
from resample_fast.over_sampling._kmeans import KMeansSMOTE
from resample_fast.over_sampling._random import RandomOverSampler
from resample_fast.over_sampling._smote import SMOTE

__all__ = [
    "ADASYN",
    "SMOTE",
    "SMOTEN",
    "SMOTENC",
    "SVMSMOTE",
    "BorderlineSMOTE",
    "KMeansSMOTE",
    "RandomOverSampler",
]
