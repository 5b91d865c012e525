"""Each row keeps its own label, or the call is refused."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from resample_fast.distributed import fit_resample
from resample_fast.over_sampling import SMOTE

ORDERED = pd.DataFrame({"x": np.random.RandomState(0).randn(200), "label": np.arange(200) % 5 // 4})
ORDERED["mark"] = 1.0 * ORDERED["label"]
SHUFFLED = ORDERED.sample(frac=1, random_state=0)
SPLIT = SHUFFLED.head(150)
FEATURES = ["x", "mark"]


def lazy(table, **options):
    return dd.from_pandas(table, 4, **options)


def as_array(frame):
    return frame.to_dask_array(lengths=True)


def columns_of_one_frame(frame, convert=lambda X: X):
    return convert(frame[FEATURES]), frame["label"]


FOLLOWED = {
    "after a split": lambda: (lazy(SPLIT[FEATURES]), SPLIT["label"]),
    "after a shuffle": lambda: (lazy(SHUFFLED[FEATURES]), SHUFFLED["label"]),
    "persisted": lambda: (lazy(SPLIT[FEATURES]).persist(), SPLIT["label"]),
    "both sorted": lambda: (lazy(SPLIT[FEATURES]), lazy(SPLIT["label"])),
    "only y sorted": lambda: (lazy(SPLIT[FEATURES], sort=False), lazy(SPLIT["label"])),
    "sorted by value": lambda: (lazy(ORDERED[FEATURES]).sort_values("x"), ORDERED["label"]),
    "not sorted": lambda: (lazy(SPLIT[FEATURES], sort=False), SPLIT["label"].to_numpy()),
    "in order": lambda: (lazy(ORDERED[FEATURES]), ORDERED["label"].to_numpy()),
    "one frame": lambda: columns_of_one_frame(lazy(SPLIT)),
    "an array of it": lambda: columns_of_one_frame(lazy(SPLIT), as_array),
    "an array of it, persisted": lambda: columns_of_one_frame(lazy(SPLIT).persist(), as_array),
    "a plain array": lambda: (da.from_array(SPLIT[FEATURES].to_numpy(), 40), SPLIT["label"]),
}
REFUSED = {
    "labels without an index": lambda: (lazy(SPLIT[FEATURES]), SPLIT["label"].to_numpy()),
    "a Dask array of them": lambda: (lazy(SPLIT[FEATURES]), da.from_array(SPLIT["label"].to_numpy())),
    "persisted": lambda: (lazy(SPLIT[FEATURES]).persist(), SPLIT["label"].to_numpy()),
    "an index that was reset": lambda: (lazy(SHUFFLED[FEATURES]), SHUFFLED["label"].reset_index(drop=True)),
    "a repeated index": lambda: (
        lazy(SPLIT[FEATURES].set_axis([2, 1] * 75)),
        SPLIT["label"].set_axis([2, 1] * 75),
    ),
    "a sorted frame as an array": lambda: (as_array(lazy(SPLIT[FEATURES])), SPLIT["label"]),
    "only y sorted": lambda: (da.from_array(SPLIT[FEATURES].to_numpy(), 40), lazy(SPLIT["label"])),
    "merged": lambda: (lazy(ORDERED[FEATURES]).merge(lazy(ORDERED[["x"]]), on="x"), ORDERED["label"]),
}


@pytest.mark.parametrize("case", FOLLOWED)
def test_labels_follow_their_rows(case):
    X, y = fit_resample(SMOTE(random_state=0), *FOLLOWED[case]())
    np.testing.assert_array_equal(np.asarray(X.compute())[:, 1], y.compute())


@pytest.mark.parametrize("case", REFUSED)
def test_labels_that_cannot_be_matched_are_refused(case):
    with pytest.raises(ValueError, match="which label belongs to which row"):
        fit_resample(SMOTE(), *REFUSED[case]())
