from datetime import UTC, date, datetime

import pyarrow as pa
import pytest

from resample_fast.batch._files import CsvOptions, FileError, open_source
from tests.batch.files.tables import cells_of, copied, saved, values_of


def column_file(folder, cells, separator=";"):
    rows = (f'"{cell}"{separator}no\n' for cell in cells)
    return saved(folder, f"x{separator}y\n" + "".join(rows))


DAY = date(2024, 3, 5)
NOON = datetime(2024, 3, 5, 12, 30)
NOON_UTC = NOON.replace(tzinfo=UTC)


@pytest.mark.parametrize(
    ("cells", "values", "new", "new_cell"),
    [
        (["1", "-2", "?"], [1, -2, None], None, "?"),
        (["+1", "\N{MINUS SIGN}2"], [1, -2], 3, "3"),
        (["007", "120"], [7, 120], 42, "042"),
        (["9007199254740993", "9223372036854775807"], [2**53 + 1, 2**63 - 1], 5, "5"),
        (["1.50", "2", "1e3", "-inf"], [1.5, 2.0, 1000.0, float("-inf")], 0.1 + 0.2, "0.30000000000000004"),
        (["1,5", "2"], [1.5, 2.0], 0.25, "0,25"),
        (["1.234,5", "7"], [1234.5, 7.0], 1000.5, "1000,5"),
        (["1\N{NO-BREAK SPACE}234,5"], [1234.5], 1.5, "1,5"),
        (["1,234,567", "12"], [1234567, 12], 1000, "1000"),
        (["yes", "no", "NA"], ["yes", "no", None], "no", "no"),
        (["0x10", "0x1F"], ["0x10", "0x1F"], "0x10", "0x10"),
        (["1st", "2nd", "10.0.0.1"], ["1st", "2nd", "10.0.0.1"], "2nd", "2nd"),
        (["", ""], [None, None], None, ""),
        (["2024-01-31"], [date(2024, 1, 31)], DAY, "2024-03-05"),
        (["01/02/2024", "31/01/2024"], [date(2024, 2, 1), date(2024, 1, 31)], DAY, "05/03/2024"),
        (["1/2/2024", "1/31/2024"], [date(2024, 1, 2), date(2024, 1, 31)], DAY, "3/5/2024"),
        (["01.02.2024"], [date(2024, 2, 1)], DAY, "05.03.2024"),
        (["31 Jan 2024"], [date(2024, 1, 31)], DAY, "05 Mar 2024"),
        (["2024-03-05 12:30", "2024-03-05"], [NOON, datetime(2024, 3, 5)], NOON, "2024-03-05 12:30"),
        (["2024-03-05T12:30:00.5"], [NOON.replace(microsecond=500_000)], NOON, "2024-03-05T12:30:00.000000"),
        (["2024-03-05 12:30:00.000000000"], [NOON], NOON, "2024-03-05 12:30:00.000000"),
        (
            ["2024-03-05T14:30:00+02:00", "2024-03-05T12:30:00Z"],
            [NOON.replace(tzinfo=UTC)] * 2,
            NOON.replace(tzinfo=UTC),
            "2024-03-05T12:30:00+00:00",
        ),
        (["2024-03-05 12:30:00 UTC"], [NOON_UTC], NOON_UTC, "2024-03-05 12:30:00 UTC"),
        (["2024-03-05 04:30:00.000 -0800"], [NOON_UTC], NOON_UTC, "2024-03-05 12:30:00.000000 +0000"),
        (["2024-03-05 13:30:00+01"], [NOON_UTC], NOON_UTC, "2024-03-05 12:30:00+00"),
        (["13/3/2024 1:05 PM"], [datetime(2024, 3, 13, 13, 5)], NOON, "5/3/2024 12:30 PM"),
        (["-0.125", "3"], [-0.125, 3.0], 0.5, "0.5"),
    ],
)
def test_cells_are_parsed_and_new_values_are_spelled_alike(tmp_path, cells, values, new, new_cell):
    source = open_source(column_file(tmp_path, cells))
    read = cells_of(source)
    assert read["x"].to_pylist() == cells
    assert source.values(read).schema == source.schema
    assert [(type(v) is float, v) for v in source.values(read)["x"].to_pylist()] == [
        (type(v) is float, v) for v in values
    ]
    spelled = source.cells("x", pa.array([new], source.schema.field("x").type))
    assert spelled.to_pylist() == [new_cell]
    assert source.values(pa.table({"x": spelled}))["x"].to_pylist() == [new]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1.5", "2", "ten"], "line 4: 'ten' in column 'x'.*categorical or passthrough"),
        (["ten", "1", "2"], "line 2: 'ten'"),
        (["1.5", "2.5", "3,5"], "line 4: '3,5'"),
        (["$5", "$6"], r"line 2: '\$5'"),
        (["5 kg", "6 kg"], "line 2: '5 kg'"),
        ([*map(str, range(30)), *["unknown"] * 100], "line 32: 'unknown'"),
        (["1", "12345678901234567890"], "line 3.*exceeds 64-bit"),
        (["7", "1.234"], "line 3: '1.234'.*set decimal"),
        (["01/02/2024"], "line 2: '01/02/2024'.*set day_first"),
        (["2024-01-31", "2024-02-31"], "line 3: '2024-02-31'"),
        (["2024-03-05 12:30:00.000000001"], "line 2: '2024-03-05 12"),
        (["31/01/24"], "line 2: '31/01/24'"),
    ],
)
def test_a_doubtful_column_stops_unless_it_is_listed(tmp_path, cells, message):
    path = column_file(tmp_path, cells)
    with pytest.raises(FileError, match=message):
        open_source(path)
    assert values_of(path, categorical=["X"])["x"] == cells
    assert values_of(path, passthrough=["x"])["x"] == cells


@pytest.mark.parametrize(
    ("cell", "options", "value"),
    [
        ("1.234", CsvOptions(decimal="."), 1.234),
        ("1.234", CsvOptions(decimal=","), 1234),
        ("01/02/2024", CsvOptions(day_first=True), date(2024, 2, 1)),
        ("01/02/2024", CsvOptions(day_first=False), date(2024, 1, 2)),
    ],
)
def test_options_settle_a_doubt(tmp_path, cell, options, value):
    assert values_of(column_file(tmp_path, [cell]), csv=options)["x"] == [value]


@pytest.mark.parametrize(
    ("text", "value"), [("x;z\n1.234;0,5\n", 1234), ("x;z\n1.234;0.5\n", 1.234), ("x,z\n1.234,5\n", 1.234)]
)
def test_the_rest_of_the_file_settles_the_decimal_mark(tmp_path, text, value):
    assert values_of(saved(tmp_path, text))["x"] == [value]


@pytest.mark.parametrize(("last", "value"), [("0.5", 0.5), ("0,5", 0.5), ("1 000", 1000), ("+3", 3)])
def test_the_last_batch_counts_for_the_type(tmp_path, monkeypatch, last, value):
    monkeypatch.setattr("resample_fast.batch._files.sizes.BATCH_BYTES", 8_000)
    assert values_of(column_file(tmp_path, [1] * 3000 + [last]))["x"] == [1] * 3000 + [value]


def test_a_stray_word_in_a_late_batch_is_located(tmp_path, monkeypatch):
    monkeypatch.setattr("resample_fast.batch._files.sizes.BATCH_BYTES", 8_000)
    with pytest.raises(FileError, match="line 3002: 'ten'"):
        open_source(column_file(tmp_path, [1] * 3000 + ["ten"]))


def test_listed_columns_keep_different_cells_apart(tmp_path):
    path = saved(tmp_path, "code,size,zip,country,y\n1.10,1,007,NA,1\n1.1,2,7,DE,other\n1.1,2,7,DE,1\n")
    assert values_of(path, target="y", categorical=["code", "size", "zip"], passthrough=["country"]) == {
        "code": ["1.10", "1.1", "1.1"],
        "size": [1, 2, 2],
        "zip": ["007", "7", "7"],
        "country": ["NA", "DE", "DE"],
        "y": ["1", "other", "1"],
    }


def test_new_cells_get_the_space_that_follows_the_separator(tmp_path):
    source = open_source(saved(tmp_path, "1, a\n2, b\n3, a\n"))
    assert source.cells("column2", pa.array(["b"])).to_pylist() == [" b"]


def test_descriptions(tmp_path):
    source = open_source(saved(tmp_path, "a;b;c;d\n007;1,5;31.01.2024;no\n8;NA;;yes\n"))
    assert list(map(source.describe, "abcd")) == [
        "integers with leading zeros",
        "numbers with a decimal comma, 1 missing ('NA')",
        "dates like 31.01.2024, 1 missing",
        "text",
    ]


def test_every_bad_column_is_named_at_once(tmp_path):
    names = [f"c{place}" for place in range(12)]
    path = saved(tmp_path, ",".join([*names, "y"]) + "\n" + "1," * 12 + "a\n" + "$2," * 12 + "b\n")
    with pytest.raises(FileError) as error:
        open_source(path, target="y")
    assert all(repr(name) in str(error.value) for name in names) and "\n" not in str(error.value)


@pytest.mark.parametrize("suffix", ["parquet", "feather"])
@pytest.mark.parametrize("only_copied", [False, True])
@pytest.mark.parametrize(
    ("cells", "stored"),
    [
        (["NA", "US", "", "null"], ["NA", "US", None, "null"]),
        (["+4915112345678", "+14155550101"], None),
        (["1234567890123456789", "1234567890123456790", "7.0"], None),
        (["1234567890123456.78", "1.5"], None),
        (["0.123456789012345678", "1.5"], None),
        (["001.1", "250.2"], None),
        (["0.30000000000000004", "0.10000000000000001", "NA"], [0.1 + 0.2, 0.1, None]),
        (["1.000000000000000056e-01", "2.500000000000000000"], [0.1, 2.5]),
        (["+1", "-1"], [1, -1]),
    ],
)
def test_a_file_with_types_loses_no_value(tmp_path, suffix, only_copied, cells, stored):
    output = copied(column_file(tmp_path, cells), tmp_path / f"out.{suffix}", only_copied=only_copied)
    assert values_of(output)["x"] == (stored or cells)
