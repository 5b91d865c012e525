"""Samplers that remove rows, to balance the classes or to clean their borders."""

from resample_fast.under_sampling._cleaning_rule import NeighbourhoodCleaningRule
from resample_fast.under_sampling._cluster_centroids import ClusterCentroids
from resample_fast.under_sampling._condensed import CondensedNearestNeighbour, OneSidedSelection
from resample_fast.under_sampling._edited import (
    AllKNN,
    EditedNearestNeighbours,
    RepeatedEditedNearestNeighbours,
)
from resample_fast.under_sampling._hardness import InstanceHardnessThreshold
from resample_fast.under_sampling._near_miss import NearMiss
from resample_fast.under_sampling._random import RandomUnderSampler
from resample_fast.under_sampling._tomek import TomekLinks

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
