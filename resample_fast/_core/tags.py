"""scikit-learn's estimator tags, with the fields that imbalanced-learn's tools look for."""

from dataclasses import dataclass

from sklearn.utils import InputTags, Tags


@dataclass
class SamplerTags:
    sample_indices: bool = False


@dataclass
class FrameInputTags(InputTags):
    dataframe: bool = True


@dataclass
class TagsOfSampler(Tags):
    sampler_tags: SamplerTags | None = None
