"""Classifiers whose members each learn from a balanced subset, and samplers that return such subsets."""

from ._bagging import BalancedBaggingClassifier, EasyEnsembleClassifier
from ._cascade import BalanceCascadeClassifier
from ._forest import BalancedRandomForestClassifier
from ._rusboost import RUSBoostClassifier
from ._subsets import BalanceCascade, EasyEnsemble

__all__ = [
    "BalanceCascade",
    "BalanceCascadeClassifier",
    "BalancedBaggingClassifier",
    "BalancedRandomForestClassifier",
    "EasyEnsemble",
    "EasyEnsembleClassifier",
    "RUSBoostClassifier",
]
