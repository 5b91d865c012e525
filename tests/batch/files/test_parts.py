"""Folders and globs of each format, Feather, and output in parts."""

import gzip

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

from resample_fast.batch._files import FileError, check_destination, open_source, open_writer, sizes
from tests.batch.files.tables import cells_of, copied, saved, values_of
from tests.batch.tables import claims


def test_a_folder_of_csv_parts(tmp_path):
    saved(tmp_path, "", "in/k=1/part-0.csv")
    saved(tmp_path, "a,y\n1,no\n", "in/k=1/part-1.csv")
    saved(tmp_path, gzip.compress(b"y,a\nyes,2.5\n"), "in/k=1/part-2.csv.gz")
    saved(tmp_path, "a,y\n", "in/k=1/part-3.csv")
    last = saved(tmp_path, "3,no\n4,yes\n", "in/k=2/part-10.csv")
    saved(tmp_path, "", "in/_SUCCESS")
    expected = {"a": [1, 2.5, 3, 4], "y": ["no", "yes", "no", "yes"], "k": [1, 1, 2, 2]}
    assert values_of(tmp_path / "in", target="y") == expected
    assert open_source(tmp_path / "in").locate(3) == f"{last}, line 2"
    assert values_of(copied(tmp_path / "in", tmp_path / "out.csv")) == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [("2.csv", "b,y\n1,no\n", r"has the columns \['a', 'b'\]"), ("2.parquet", "", "is CSV but .* is not")],
)
def test_csv_parts_that_do_not_agree(tmp_path, name, content, message):
    saved(tmp_path, "a,y\n1,no\n", "1.csv")
    saved(tmp_path, content, name)
    with pytest.raises(FileError, match=message):
        open_source(tmp_path)


@pytest.mark.parametrize(
    ("pattern", "rows"),
    [("*.csv", [1, 2]), ("?.csv", [1]), ("[ab]/*.csv", [3]), ("**/*.csv", [1, 2, 4, 3]), ("a/**", [4, 3])],
)
def test_globs(tmp_path, pattern, rows):
    for row, name in enumerate(["2.csv", "10.csv", "a/x.csv", "a/b/x.csv", "notes.txt", ".old.csv"], 1):
        saved(tmp_path, f"x,y\n{row},no\n", name)
    assert values_of(tmp_path / pattern)["x"] == rows


def test_a_glob_that_matches_nothing_or_the_output(tmp_path):
    saved(tmp_path, "x,y\n1,no\n")
    with pytest.raises(FileNotFoundError, match="no file matches"):
        open_source(tmp_path / "*.parquet")
    with pytest.raises(FileError, match="is the input"):
        check_destination(tmp_path / "in.csv", tmp_path / "*.csv", overwrite=True)


def write_stream(table, path):
    with pa.ipc.new_stream(path, table.schema) as writer:
        writer.write_table(table, 100)


@pytest.mark.parametrize(
    "write",
    [
        pyarrow.feather.write_feather,
        lambda table, path: pyarrow.feather.write_feather(table, path, "uncompressed", chunksize=70),
        write_stream,
    ],
)
@pytest.mark.parametrize("name", ["in.feather", "no_suffix"])
def test_feather_in_and_out(tmp_path, monkeypatch, write, name):
    monkeypatch.setattr(sizes, "BATCH_BYTES", 5000)
    table = claims().drop(["ratio"])
    write(table, str(tmp_path / name))
    output = copied(tmp_path / name, tmp_path / "out.feather")
    assert pyarrow.feather.read_table(output).combine_chunks() == table
    assert pl.read_ipc(output)["town"].to_list() == table["town"].to_pylist()


def test_feather_from_polars_and_pandas(tmp_path):
    columns = {"word": ["a", "long enough to lie apart"], "size": ["l", "s"]}
    pl.DataFrame(columns, schema_overrides={"size": pl.Categorical}).write_ipc(tmp_path / "polars.arrow")
    assert values_of(copied(tmp_path / "polars.arrow", tmp_path / "out.parquet")) == columns
    frame = pd.DataFrame(columns).astype({"size": pd.CategoricalDtype(["s", "m", "l"], ordered=True)})
    frame.to_feather(tmp_path / "pandas.feather")
    output = copied(tmp_path / "pandas.feather", tmp_path / "out.feather")
    pd.testing.assert_frame_equal(pd.read_feather(output), frame)


def test_parts_with_their_own_levels_share_one_dictionary_in_feather(tmp_path):
    (tmp_path / "in").mkdir()
    for part, words in enumerate([["a", "b"], ["c", None, "a"]]):
        pq.write_table(pa.table({"c": pa.array(words).dictionary_encode()}), tmp_path / f"in/{part}.parquet")
    assert values_of(copied(tmp_path / "in", tmp_path / "out.feather")) == {"c": ["a", "b", "c", None, "a"]}


def test_damaged_feather(tmp_path):
    path = tmp_path / "in.feather"
    pyarrow.feather.write_feather(pa.table({"t": ["abc"] * 50}), path, "uncompressed")
    whole = path.read_bytes()
    for damaged in (b"", whole[:-20], whole.replace(b"\x09\0\0\0\x0c\0", b"\x09\0\0\x7f\x0c\0")):
        with pytest.raises(FileError, match="truncated, damaged or not Arrow IPC"):
            open_source(saved(tmp_path, damaged, "in.feather"))


@pytest.fixture
def source(tmp_path):
    pq.write_table(pa.table({"x": np.random.RandomState(0).rand(50_000)}), tmp_path / "in.parquet")
    return open_source(tmp_path / "in.parquet")


def in_parts(source, folder, **options):
    with open_writer(folder, source, part_bytes=100_000, **options) as write:
        write(cells_of(source))
    return sorted(folder.glob("*.parquet"))


def test_a_folder_of_parts(tmp_path, source):
    *full, last = (part.stat().st_size for part in in_parts(source, tmp_path / "out"))
    assert len(full) >= 4 and all(70_000 < size < 102_000 for size in full) and last < 102_000
    assert pq.read_table(tmp_path / "out") == cells_of(open_source(tmp_path / "out")) == cells_of(source)


def test_only_a_folder_of_our_own_parts_is_replaced(tmp_path, source):
    stale = saved(tmp_path, "old", "out/part-00099.parquet")
    with pytest.raises(FileExistsError, match="set overwrite"):
        in_parts(source, tmp_path / "out")
    with (
        pytest.raises(KeyboardInterrupt),
        open_writer(tmp_path / "out", source, part_bytes=9, overwrite=True),
    ):
        raise KeyboardInterrupt
    assert stale.read_text() == "old"
    assert stale not in in_parts(source, tmp_path / "out", overwrite=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.parquet", "out"]
    saved(tmp_path, "precious", "out/thesis.txt")
    with pytest.raises(FileExistsError, match=r"holds thesis\.txt"):
        in_parts(source, tmp_path / "out", overwrite=True)


@pytest.mark.parametrize(("name", "message"), [(".", "is the input"), ("out.csv", "named like a file")])
def test_unusable_folders(tmp_path, source, name, message):
    with pytest.raises(FileError, match=message):
        in_parts(source, tmp_path / name, overwrite=True)
