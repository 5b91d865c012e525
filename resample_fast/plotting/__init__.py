"""Plots in the style of scikit-learn's displays. They need the ``plot`` extra."""

from importlib.util import find_spec

if find_spec("matplotlib") is None:
    raise ImportError('Plots need matplotlib: pip install ".[plot]" in a clone of resample_fast.')

from resample_fast.plotting._comparison import ComparisonCurvesDisplay, GainsDisplay
from resample_fast.plotting._counts import ClassCountsDisplay
from resample_fast.plotting._rows import ResamplingDisplay, SampleKindsDisplay
from resample_fast.plotting._sources import SourcesDisplay

__all__ = [
    "ClassCountsDisplay",
    "ComparisonCurvesDisplay",
    "GainsDisplay",
    "ResamplingDisplay",
    "SampleKindsDisplay",
    "SourcesDisplay",
]
