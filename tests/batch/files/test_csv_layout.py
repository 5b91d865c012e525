import gzip

import pyarrow as pa
import pytest

from resample_fast.batch._files import CsvOptions, FileError, open_source, sizes
from tests.batch.files.tables import cells_of, copied, saved, values_of
from tests.sample_data import real_path

CLEAN = "age,rate,city,y\n31,1.5,Köln,no\n45,,#1,yes\n52,-0.25,'t Zand,no\n"
VALUES = {
    "age": [31, 45, 52],
    "rate": [1.5, None, -0.25],
    "city": ["Köln", "#1", "'t Zand"],
    "y": ["no", "yes", "no"],
}
SAVED_AS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces after separators": CLEAN.replace(",", ", "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "byte-order mark": "\ufeff" + CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.rstrip(),
    "title": "Claims, 2024\n\n" + CLEAN,
    "title with Windows line ends": ("\nClaims\n\n" + CLEAN).replace("\n", "\r\n"),
    "title with other line ends": "Claims\r\n\r\n" + CLEAN,
    "title in a row of cells": "Claims,,,\n,,,\n" + CLEAN,
    "title on two lines": '"Claims\nof 2024",,,\n' + CLEAN,
    "title on two lines, after a byte-order mark": '\ufeff"Claims\nof 2024"\n' + CLEAN,
    "title with quote marks": '"Best" claims, 5" wide\n' + CLEAN,
    "the header again": CLEAN.replace("45,", "age,rate,city,y\n45,"),
    "some trailing separators": CLEAN.replace("yes\n", 'yes,"", \n'),
    "quotes after spaces": CLEAN.replace(",", ", ").replace("Köln", '"Köln"'),
    "Excel's separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "question mark": CLEAN.replace(",,", ",?,"),
    "NA": CLEAN.replace(",,", ",NA,"),
    "quotes everywhere": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_files_as_people_save_them_equal_the_clean_file(tmp_path, form):
    assert values_of(saved(tmp_path, SAVED_AS[form])) == VALUES


@pytest.mark.parametrize("name", ["in.CSV.GZ", "y=1/[a]*'?.csv.gz"])
def test_gzip_and_odd_paths(tmp_path, name):
    assert values_of(saved(tmp_path, gzip.compress(CLEAN.encode()), name)) == VALUES


@pytest.mark.parametrize(
    "encoding", ["latin-1", "cp1252", "utf-16", "UTF-16BE", "utf_32", "cp850", "macroman"]
)
def test_another_encoding_is_refused_until_it_is_named(tmp_path, encoding):
    path = saved(tmp_path, CLEAN.encode(encoding))
    with pytest.raises(FileError, match=r"not utf-8 text.*set encoding"):
        open_source(path)
    assert values_of(path, csv=CsvOptions(encoding=encoding)) == VALUES


def test_names_match_in_any_letter_case(tmp_path):
    source = open_source(saved(tmp_path, "a,A,Label \n1,2,x\n"), target="LABEL")
    assert (source.target, source.find_column("A")) == ("Label", "A")
    with pytest.raises(FileError, match=r"no column 'b'.*\['a', 'A', 'Label'\]"):
        source.find_column("b")


def test_names_and_cells_that_look_like_sql_are_text(tmp_path):
    text = '"a"") FROM t; --",b\'c\n1,\'); SELECT 1\n2,"two\nlines"\n'
    assert values_of(saved(tmp_path, text)) == {
        'a") FROM t; --': [1, 2],
        "b'c": ["'); SELECT 1", "two\nlines"],
    }


@pytest.mark.parametrize(
    ("text", "options", "names", "rows"),
    [
        ("1,?,x\n2,2,y\n3,4,y\n", {}, ["column1", "column2", "column3"], 3),
        (",,x\n2,2,y\n3,4,y\n", {}, ["column1", "column2", "column3"], 3),
        ("a,x\nb,y\n", {"target": "column2"}, ["column1", "column2"], 2),
        ("a,x\nb,y\n", {"target": "Column2"}, ["column1", "column2"], 2),
        ("a,x\nb,y\n", {"csv": CsvOptions(header=False)}, ["column1", "column2"], 2),
        ("a,x\nb,y\n", {}, ["a", "x"], 1),
        ("0,1,2\n5,6,1\n", {}, ["0", "1", "2"], 1),
        ("2023,2024,y\n5,6,a\n", {"target": "y"}, ["2023", "2024", "y"], 1),
        ("2023,2024\n5,6\n", {"csv": CsvOptions(header=True)}, ["2023", "2024"], 1),
        ("Person,Outcome\nage,y\n5,a\n", {"target": "y"}, ["age", "y"], 1),
        (
            "A,B,C\n2023,2024,y\n5,6,a\n",
            {"target": "y", "csv": CsvOptions(header=True)},
            ["2023", "2024", "y"],
            1,
        ),
        ("town,spam\nEly,spam\nRye,ham\n", {"target": "spam"}, ["town", "spam"], 2),
        (",a,y\n0,5,x\n", {}, ["column1", "a", "y"], 1),
        ('"a\nb",y\n0,x\n', {}, ["a\nb", "y"], 1),
    ],
)
def test_the_header_is_found(tmp_path, text, options, names, rows):
    source = open_source(saved(tmp_path, text), **options)
    assert (source.schema.names, source.num_rows) == (names, rows)


MANY_ROWS = "a,b,y\n" + '1,2,"no"\n' * 3000


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b,y\n", "no rows"),
        ("a,a,y\n1,2,x\n", "two columns are named 'a'"),
        ("a b y\n1 2 x\n", "single column: set separator"),
        ("1,5;2,5;x\n3,5;4,5;y\n", "could be ',' or ';': set separator"),
        ("a,b,y\n1,2,x\n\n1,2\n3,4,x\n", "line 4: expected 3 cells but found 2"),
        ("a,b,y\n1,2,x\n1,2,x,,5\n3,4,x\n", "line 3: expected 3 cells but found 5"),
        ("a,y\nr1,1,x\nr2,2,x\nr3,3,x\n", "line 2: expected 2 cells but found 3"),
        ("name,b,y\nAnn,2,0\nBob,3,1\nTotal,5,1\n", "line 4: 'Total' starts a row of totals"),
        (MANY_ROWS + "1,2", "line 3002: expected 3 cells.*truncated"),
        (MANY_ROWS + '1,2,"n', "line 3002: a quote is not closed.*truncated"),
        (MANY_ROWS + '1,2,"no\n1,2,no\n', "line 3002: a quote is not closed"),
        (MANY_ROWS + '1,2,"a" b\n', "line 3002: a quote is not closed"),
        (MANY_ROWS.encode() + b"1,2,\xe9\n", "not utf-8 text"),
    ],
    ids=lambda value: repr(value[-20:]),
)
def test_a_broken_file_gets_one_line_with_the_cause(tmp_path, content, message):
    with pytest.raises(FileError, match=message) as error:
        open_source(saved(tmp_path, content))
    assert "\n" not in str(error.value)


def test_truncated_gzip(tmp_path):
    rows = "".join(f"{row},x\n" for row in range(20_000))
    with pytest.raises(FileError, match="truncated"):
        open_source(saved(tmp_path, gzip.compress(f"a,y\n{rows}".encode())[:-100], "in.csv.gz"))


def test_absent_files_and_other_formats(tmp_path):
    with pytest.raises(FileNotFoundError, match="does not exist"):
        open_source(tmp_path / "in.csv")
    with pytest.raises(FileError, match="save the table as CSV or Parquet"):
        open_source(saved(tmp_path, b"PK", "in.xlsx"))


def test_streaming_is_repeatable_projected_and_in_order(tmp_path, monkeypatch):
    monkeypatch.setattr(sizes, "BATCH_BYTES", 10_000)
    path = saved(tmp_path, "title\n\na,b,y\n" + "".join(f"{row},0,c{row}\n\n" for row in range(5000)))
    source = open_source(path)
    path.unlink()  # It is parsed only once.
    for _ in range(2):
        batches = list(source.batches(["y", "a"]))
        assert len(batches) > 5
        assert batches[0].schema.names == ["y", "a"]
        assert [a for batch in batches for a in source.values(batch)["a"].to_pylist()] == list(range(5000))
    assert source.take([4999, 3, 3], ["y"]).to_pydict() == {"y": ["c4999", "c3", "c3"]}
    assert source.locate(2) == f"{path}, line 8"
    assert "the table starts at line 3" in source.notes


def test_adult_without_a_header():
    path = real_path("raw/adult.data")
    source = open_source(path, target="column15")
    assert source.num_rows == 3000
    assert set(source.values(cells_of(source))["column15"].to_pylist()) == {"<=50K", ">50K"}
    assert source.describe("column2") == "text, 192 missing ('?')"
    with pytest.raises(FileError, match="no header, so the columns are named column1 to column15"):
        open_source(path, target="income")


def test_bank_with_semicolons():
    values = values_of(real_path("raw/bank.csv"), target="Y")
    assert (values["y"].count("no"), values["y"].count("yes"), values["balance"][0]) == (4000, 521, 1787)


@pytest.mark.parametrize(
    "rows", ["1,a,no\n2,b,yes\n3,c,no\n", "1,a,no\n2,b,no\n3,c,yes\n", "a,c,no\nb,d,yes\nb,c,no\n"]
)
def test_a_label_typed_as_the_target_does_not_become_the_header(tmp_path, rows):
    with pytest.raises(FileError, match=r"no column 'yes'.*\['x', 'z', 'y'\]"):
        open_source(saved(tmp_path, "x,z,y\n" + rows), target="yes")


def test_a_label_typed_as_the_target_does_not_give_a_file_a_header(tmp_path):
    with pytest.raises(FileError, match="no column 'yes': it seems to have no header"):
        open_source(saved(tmp_path, "1,yes\n2,no\n3,yes\n"), target="yes")


def test_totals_under_the_target_are_refused_unless_they_are_a_class(tmp_path):
    with pytest.raises(FileError, match=r"line 4: 'Total' starts a row of totals: remove it$"):
        open_source(saved(tmp_path, "y,x\na,1\nb,2\nTotal,3\n"), target="y")
    assert open_source(saved(tmp_path, "y,x\nTotal,1\nPartial,2\nTotal,3\n"), target="y").num_rows == 3


def test_gzip_that_is_cut_anywhere_is_refused(tmp_path):
    rows = "".join(f"{row * 7919 % 100_003},{row % 2}\n" for row in range(40_000))
    whole = gzip.compress(f"a,y\n{rows}".encode())
    for length in range(len(whole) // 2, len(whole), len(whole) // 40):
        with pytest.raises(FileError, match="truncated"):
            open_source(saved(tmp_path, whole[:length], "in.csv.gz"))


@pytest.mark.parametrize("encoding", ["UTF-8", "utf8", "utf-8-sig", "utf-16-be"])
def test_any_name_of_a_codec_and_its_byte_order_mark(tmp_path, encoding):
    content = ("\ufeff" + CLEAN).encode(encoding.removesuffix("-sig"))
    assert values_of(saved(tmp_path, content), csv=CsvOptions(encoding=encoding)) == VALUES


@pytest.mark.parametrize("encoding", ["klingon", "hex"])
def test_a_name_that_is_no_text_codec(tmp_path, encoding):
    with pytest.raises(FileError, match="encoding must be a Python codec"):
        open_source(saved(tmp_path, CLEAN), csv=CsvOptions(encoding=encoding))


@pytest.mark.parametrize(
    ("suffix", "codec"), [("zst", "zstd"), ("bz2", "bz2"), ("lz4", "lz4"), ("br", "brotli")]
)
def test_other_compressions_in_and_out(tmp_path, suffix, codec):
    output = copied(saved(tmp_path, CLEAN), tmp_path / f"out.csv.{suffix}")
    assert pa.input_stream(output, codec).read().decode() == CLEAN
    assert values_of(output) == VALUES
    with pytest.raises(FileError, match="truncated"):
        open_source(saved(tmp_path, output.read_bytes()[:-5], f"cut.csv.{suffix}"))


def test_gzip_with_any_bit_flipped_is_refused(tmp_path):
    rows = "".join(f"{row * 7919 % 100_003},{row % 2}\n" for row in range(20_000))
    whole = gzip.compress(f"a,y\n{rows}".encode())
    for place in range(20, len(whole), len(whole) // 30):
        damaged = whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :]
        with pytest.raises(FileError, match="damaged"):
            open_source(saved(tmp_path, damaged, "in.csv.gz"))


def test_twenty_thousand_columns(tmp_path):
    lines = [",".join(f"{kind}{place}" for place in range(20_000)) for kind in ("g", "0.", "1.")]
    source = open_source(saved(tmp_path, "\n".join(lines)), target="g7")
    assert (len(source.schema), source.num_rows) == (20_000, 2)
    assert source.values(source.take([1], ["g19999"])).to_pydict() == {"g19999": [1.19999]}


def test_a_separator_of_several_bytes(tmp_path):
    path = saved(tmp_path, 'a§y\n1§"x§z"\n')
    assert values_of(path, csv=CsvOptions(separator="§")) == {"a": [1], "y": ["x§z"]}
