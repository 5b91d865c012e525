"""Samplers that remove rows, to balance the classes or to clean their borders."""

from ._centroids import ClusterCentroids
from ._cleaning_rule import NeighbourhoodCleaningRule
from ._condensed import CondensedNearestNeighbour, OneSidedSelection
from ._edited import AllKNN, EditedNearestNeighbours, RepeatedEditedNearestNeighbours
from ._hardness import InstanceHardnessThreshold
from ._near_miss import NearMiss
from ._random import RandomUnderSampler
from ._tomek import TomekLinks

__all__ = [
    "AllKNN",
    "ClusterCentroids",
    "CondensedNearestNeighbour",
    "EditedNearestNeighbours",
    "InstanceHardnessThreshold",
    "NearMiss",
    "NeighbourhoodCleaningRule",
    "OneSidedSelection",
    "RandomUnderSampler",
    "RepeatedEditedNearestNeighbours",
    "TomekLinks",
]
