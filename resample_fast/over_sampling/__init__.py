"""Samplers that add rows to the smaller classes."""

from resample_fast.over_sampling._adasyn import ADASYN
from resample_fast.over_sampling._borderline import SVMSMOTE, BorderlineSMOTE
from resample_fast.over_sampling._categorical import SMOTEN, SMOTENC
from resample_fast.over_sampling._gaussian import MGS
from resample_fast.over_sampling._geometric import GeometricSMOTE
from resample_fast.over_sampling._kmeans import KMeansSMOTE
from resample_fast.over_sampling._prowsyn import ProWSyn
from resample_fast.over_sampling._random import RandomOverSampler
from resample_fast.over_sampling._smote import SMOTE

__all__ = [
    "ADASYN",
    "MGS",
    "SMOTE",
    "SMOTEN",
    "SMOTENC",
    "SVMSMOTE",
    "BorderlineSMOTE",
    "GeometricSMOTE",
    "KMeansSMOTE",
    "ProWSyn",
    "RandomOverSampler",
]
