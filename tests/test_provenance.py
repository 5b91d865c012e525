"""`provenance_` as users see it."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from resample_fast.combine import SMOTEENN
from resample_fast.over_sampling import SMOTE
from tests.sample_data import overlapping

X, y = overlapping(weights=(0.7, 0.2, 0.1))


def test_provenance_stays_small_in_a_pickle():
    sampler = SMOTE(sampling_strategy={1: 500_000})
    sampler.fit_resample(X, y)
    steps = sampler.provenance_.step
    assert len(pickle.dumps(sampler)) < 50_000
    assert_array_equal(pickle.loads(pickle.dumps(sampler)).provenance_.step, steps)


def test_take_keeps_the_container_and_checks_the_length():
    sampler = SMOTEENN(random_state=0)
    sampler.fit_resample(X, y)
    groups = pd.Series(np.arange(len(y)), name="group", dtype="Int32")
    assert sampler.provenance_.take(groups).equals(groups[sampler.provenance_.source].reset_index(drop=True))
    with pytest.raises(ValueError, match="values has 3 rows, but the sampler was given 600"):
        sampler.provenance_.take([1, 2, 3])
