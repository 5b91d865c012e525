"""Quote marks never cost a row or a character in silence."""

import csv
import io
import random

import pytest

from resample_fast.batch._files import CsvOptions, FileError, csv_text, open_source, sizes
from tests.batch.files.tables import cells_of, copied, saved

NO_QUOTES = CsvOptions(quoting="none")


@pytest.mark.parametrize(
    "texts",
    [
        ['"Great phone', "fine", "ok", 'screen is 7"', "a"],
        ['"Great phone', 'is 7"', "a"],
        ["a", '"Great" phone', "b"],
        ["a", '"Great phone', "b"],
        ['"Great', 'a 7" screen', "b"],
    ],
)
@pytest.mark.parametrize("place", [0, 1, 2])
def test_plain_quote_marks_are_refused_until_quoting_is_off(tmp_path, texts, place):
    rows = [["x", "y"], *(["1", "no"] for _ in texts)]
    for row, text in zip(rows, ["text", *texts], strict=True):
        row.insert(place, text)
    path = saved(tmp_path, "".join("\t".join(row) + "\n" for row in rows), "in.tsv")
    with pytest.raises(FileError, match=r"line [23]: .*set quoting to none"):
        open_source(path, target="y")
    assert cells_of(open_source(path, target="y", csv=NO_QUOTES))["text"].to_pylist() == texts
    assert copied(path, tmp_path / "out.tsv", target="y", csv=NO_QUOTES).read_text() == path.read_text()


def test_a_cell_that_looks_like_rows_is_read_if_it_is_meant(tmp_path):
    path = saved(tmp_path, 'text,y\n"Hello, Ann\nbye",no\nb,yes\n')
    with pytest.raises(FileError, match="or to double if that cell is meant"):
        open_source(path)
    assert open_source(path, csv=CsvOptions(quoting="double")).num_rows == 2
    assert open_source(saved(tmp_path, path.read_text() + '"one\ntwo",no\n')).num_rows == 3


@pytest.mark.parametrize("rows_before", [0, 3000])
@pytest.mark.parametrize(
    ("cell", "text"),
    [(r'"he said \"hi\""', 'he said "hi"'), (r'"5\""', '5"'), (r'"a\", b \\"', 'a", b \\')],
)
def test_sparks_backslashes(tmp_path, monkeypatch, rows_before, cell, text):
    monkeypatch.setattr(sizes, "BATCH_BYTES", 8000)
    path = saved(tmp_path, "v,y\n" + "a,no\n" * rows_before + f"{cell},no\nC:\\dir,yes\n")
    assert cells_of(open_source(path))["v"].to_pylist()[-2:] == [text, "C:\\dir"]
    assert copied(path, tmp_path / "out.csv").read_text() == path.read_text()


def test_a_backslash_before_a_closing_quote_is_text(tmp_path):
    source = open_source(saved(tmp_path, 'v,y\n"C:\\a, b\\",no\n'))
    assert cells_of(source)["v"].to_pylist() == ["C:\\a, b\\"]


@pytest.mark.parametrize("seed", range(40))
def test_what_pythons_writer_wrote_comes_back_in_blocks_of_any_size(tmp_path, monkeypatch, seed):
    draw = random.Random(seed)
    monkeypatch.setattr(sizes, "BATCH_BYTES", draw.choice([1, 7, 50, 10_000]))
    separator, text = draw.choice(",;\t|"), io.StringIO(newline="")
    pieces = ["a", "é", " ", '"', '""', "\\", "\n", "\r\n", separator]
    rows = [
        [f"r{row}", *("".join(draw.choices(pieces, k=draw.randrange(6))) for _ in "ab")] for row in range(30)
    ]
    quoting, end = draw.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), draw.choice(["\n", "\r\n"])
    writer, lines = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=end), []
    for row in [["id", "a", "b"], *rows]:
        lines.append(text.getvalue().count("\n") + 1)
        writer.writerow(row)
    source = open_source(saved(tmp_path, text.getvalue()), target="id", csv=CsvOptions(quoting="double"))
    assert [list(row.values()) for row in cells_of(source).to_pylist()] == rows
    assert [int(source.locate(row).split()[-1]) for row in range(30)] == lines[1:]


@pytest.mark.parametrize(
    ("row", "message"), [("x" * 30_000 + ",no\n", "over 1,000 characters"), ('"a,no\n', "not closed")]
)
def test_a_row_without_an_end_is_refused_early(tmp_path, monkeypatch, row, message):
    monkeypatch.setattr(csv_text, "LONGEST_ROW", 1000)
    monkeypatch.setattr(sizes, "BATCH_BYTES", 500)
    with pytest.raises(FileError, match=f"line 4: .*{message}"):
        open_source(saved(tmp_path, "v,y\na,no\na,no\n" + row + "a,no\n" * 1000), target="y")
