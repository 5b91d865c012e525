"""Classifiers whose members each learn from a balanced subset, and samplers that return such subsets."""

from resample_fast.ensemble._bag_strategy import StrategyOfLabels
from resample_fast.ensemble._bagging import BalancedBaggingClassifier, EasyEnsembleClassifier
from resample_fast.ensemble._cascade import BalanceCascadeClassifier
from resample_fast.ensemble._forest import BalancedRandomForestClassifier
from resample_fast.ensemble._rusboost import RUSBoostClassifier
from resample_fast.ensemble._self_paced import SelfPacedEnsembleClassifier
from resample_fast.ensemble._stump_boost import StumpBoostClassifier
from resample_fast.ensemble._subsets import BalanceCascade, EasyEnsemble

__all__ = [
    "BalanceCascade",
    "BalanceCascadeClassifier",
    "BalancedBaggingClassifier",
    "BalancedRandomForestClassifier",
    "EasyEnsemble",
    "EasyEnsembleClassifier",
    "RUSBoostClassifier",
    "SelfPacedEnsembleClassifier",
    "StrategyOfLabels",
    "StumpBoostClassifier",
]
