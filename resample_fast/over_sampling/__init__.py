"""Samplers that add rows to the smaller classes."""

from ._adasyn import ADASYN
from ._borderline import SVMSMOTE, BorderlineSMOTE
from ._categorical import SMOTEN, SMOTENC
from ._kmeans import KMeansSMOTE
from ._random import RandomOverSampler
from ._smote import SMOTE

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
