import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from resample_fast.preprocessing import TableEncoder

DAY = datetime.datetime(1970, 1, 2)
COLUMNS = {
    "age": [1.5, None, 3.0],
    "town": ["b", "a", None],
    "seen": [DAY, None, DAY],
    "flag": [True, False, True],
}


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_every_library_gives_the_same_numbers(make):
    expected = [[1.5, 1, 86400, 1], [np.nan, 0, np.nan, 0], [3, -1, 86400, 1]]
    assert_array_equal(TableEncoder("ordinal").fit_transform(make(COLUMNS)), expected)
    one_hot = TableEncoder().fit(make(COLUMNS))
    assert_array_equal(one_hot.transform(make(COLUMNS))[:, 1:4], [[0, 1, 0], [1, 0, 0], [0, 0, 1]])
    assert one_hot.get_feature_names_out().tolist()[1:4] == ["town_a", "town_b", "town_None"]


@pytest.mark.parametrize("dtype", ["M8[s]", "M8[ns]", "date32[pyarrow]"])
def test_the_unit_of_a_date_does_not_matter(dtype):
    dates = pd.DataFrame({"seen": [DAY]})
    assert TableEncoder().fit(dates).transform(dates.astype(dtype)).tolist() == [[86400]]


def test_levels_are_matched_by_value_and_new_ones_are_set_apart():
    encoder = TableEncoder("ordinal").fit(pd.DataFrame({"zip": pd.Categorical([7, 3, 9])}))
    assert encoder.transform(pd.DataFrame({"zip": [9, 5, 7]})).ravel().tolist() == [2, -1, 1]


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"b": [1], "a": [1]}, "order differs"),
        ({"a": [1], "c": [1]}, r"\['b', 'c'\]"),
        ({"a": ["x"], "b": [1]}, "'a' held numbers"),
    ],
)
def test_another_table_is_refused(columns, cause):
    with pytest.raises(ValueError, match=cause):
        TableEncoder().fit(pd.DataFrame({"a": [1], "b": [2]})).transform(pd.DataFrame(columns))


@pytest.mark.parametrize("encoding", ["ordinal", "one-hot"])
@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame])
def test_to_sklearn(encoding, make):
    table = make(
        {"age": [1.5, None, 3.0, 4.0], "town": ["b", "a", None, "c"], "zip": [7, 3, 3, 9], "n": [1, 2, 3, 4]}
    )
    encoder = TableEncoder(encoding, categories=[1, 2]).fit(table[:3])
    assert_array_equal(encoder.to_sklearn().transform(table), encoder.transform(table))
