"""Samplers that share their searches return the rows that they do alone."""

import numpy as np
import pytest

from resample_fast.combine import SMOTEENN, SMOTETomek
from resample_fast.neighbors._search import Search
from resample_fast.neighbors._shared import sharing_searches
from resample_fast.neighbors._voters import Voters
from resample_fast.over_sampling import ADASYN, SMOTE, BorderlineSMOTE
from resample_fast.tables import TableSampler
from resample_fast.under_sampling import AllKNN, EditedNearestNeighbours, NearMiss, TomekLinks
from tests.sample_data import overlapping

SAMPLERS = [
    *(kind(random_state=0) for kind in (SMOTE, BorderlineSMOTE, ADASYN, SMOTEENN, SMOTETomek)),
    *(SMOTE(random_state=0, **other) for other in ({"k_neighbors": 7}, {"metric": "cosine"})),
    TableSampler(SMOTE(random_state=0)),
    *(EditedNearestNeighbours(n_neighbors=k, kind_sel=kind) for k in (7, 3) for kind in ("all", "mode")),
    *(TomekLinks(), AllKNN(), NearMiss(version=1)),
]


@pytest.mark.parametrize("shortcut", [False, True])
def test_the_rows_are_the_same(monkeypatch, shortcut):
    monkeypatch.setattr(Voters, "_probe", lambda *_: shortcut)
    X, y = overlapping(weights=(0.6, 0.25, 0.15))
    jobs = [
        (sampler, rows, labels)
        for rows, labels in [(X.round(1), y), (X.round(1), y[::-1]), (X, y)]
        for sampler in SAMPLERS
    ]
    with sharing_searches():
        together = [sampler.fit_resample(rows.copy(), labels)[0] for sampler, rows, labels in jobs]
    for found, (sampler, rows, labels) in zip(together, jobs, strict=True):
        np.testing.assert_array_equal(found, sampler.fit_resample(rows, labels)[0])


def test_a_search_is_done_once(monkeypatch):
    searches, lists, (X, y) = [], Search.lists, overlapping()
    monkeypatch.setattr(Search, "lists", lambda *args: (searches.append(args), lists(*args))[1])
    counts = []
    with sharing_searches():
        for sampler in SAMPLERS[:5]:
            sampler.fit_resample(X, y)
            counts.append(len(searches))
    # Within the class, among all rows, none, one for each class, and none.
    assert np.diff([0, *counts]).tolist() == [1, 1, 0, 2, 0]
