"""The pieces from which samplers are made, ours as well as yours.

A sampler decides which rows to keep or make, and never builds them. So it works unchanged on every
container, in ``TableSampler``, on files and on Dask, and it has ``provenance_``.
"""

from resample_fast._core.needs import Needs
from resample_fast._plan.parts import Part
from resample_fast.extend._dataset import Dataset, Group, Neighbors
from resample_fast.extend._measures import distances_from, vote_on_categories
from resample_fast.extend._rows import (
    add_noise,
    blend,
    drop,
    from_values,
    interpolate,
    keep,
    repeat,
    shift,
    smote,
    take_categories,
    weighted_sum,
    with_target,
)
from resample_fast.extend._samplers import BaseCleaningSampler, BaseOverSampler, BaseUnderSampler, Sampler
from resample_fast.extend._seeds import border_kinds, draw_seeds, other_class_share, share_out

__all__ = [
    "BaseCleaningSampler",
    "BaseOverSampler",
    "BaseUnderSampler",
    "Dataset",
    "Group",
    "Needs",
    "Neighbors",
    "Part",
    "Sampler",
    "add_noise",
    "blend",
    "border_kinds",
    "distances_from",
    "draw_seeds",
    "drop",
    "from_values",
    "interpolate",
    "keep",
    "other_class_share",
    "repeat",
    "share_out",
    "shift",
    "smote",
    "take_categories",
    "vote_on_categories",
    "weighted_sum",
    "with_target",
]
