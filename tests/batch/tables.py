"""Tables to resample, and what the in-memory call makes of them."""

import datetime
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from resample_fast.batch import resample_file
from resample_fast.tables import TableSampler
from tests.sample_data import overlapping

ROOMY, TIGHT = 50_000_000, 450_000


def numeric(rows=1500, columns=6, weights=(0.85, 0.15), dtype=np.float32):
    X, y = overlapping(rows, columns, weights, dtype=dtype)
    return pa.table({**{f"x{i}": column * 10**i for i, column in enumerate(X.T)}, "label": y})


def claims(rows=1200):
    """Three classes, the target in the middle, and every kind of column, some with gaps."""
    X, y = overlapping(rows, weights=(0.7, 0.2, 0.1))
    draw = np.random.RandomState(0)

    def gaps():
        return draw.rand(rows) < 0.1

    return pa.table(
        {
            "id": [f"{row:05}" for row in range(rows)],
            "amount": pa.array(X[:, 0] * 1000, mask=gaps()),
            "ratio": np.where(gaps(), np.nan, X[:, 1]).astype(np.float32),
            "label": np.array(["paid", "late", "fraud"])[y],
            "age": pa.array((40 + 8 * X[:, 2]).astype(np.int16), mask=gaps()),
            "filed": [datetime.date(2024, 6, 1) + datetime.timedelta(int(30 * x)) for x in X[:, 3]],
            "fee": [Decimal(f"{x:.2f}") for x in X[:, 4]],
            "town": pa.array(draw.choice(["Ely", "Rye", "Ayr"], rows), mask=gaps()).dictionary_encode(),
            "zip": draw.choice([10, 20, 30], rows),
            "urgent": X[:, 5] > 0,
        }
    )


def saved(folder, table):
    pq.write_table(table, folder / "in.parquet", row_group_size=500)
    return folder / "in.parquet"


def resampled(folder, table, sampler, **options):
    output = folder / "out.parquet"
    resample_file(saved(folder, table), output, target="label", sampler=sampler, overwrite=True, **options)
    return pq.read_table(output)


def in_memory(table, sampler, **options):
    X, y = TableSampler(sampler, **options).fit_resample(table.drop(["label"]), table["label"])
    return X.append_column("label", y).select(table.column_names)


def assert_same(table, expected):
    """Bit for bit: a float's repr is exact, and unlike its value tells NaN from anything but NaN."""
    assert table.schema.types == expected.schema.types
    for name in expected.column_names:
        assert list(map(repr, table[name].to_pylist())) == list(map(repr, expected[name].to_pylist())), name
