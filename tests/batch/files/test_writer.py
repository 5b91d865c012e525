import gzip
import os
import signal
import subprocess
import sys
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from resample_fast.batch._files import FileError, check_destination, open_source, open_writer
from tests.batch.files.tables import cells_of, copied, saved, values_of
from tests.sample_data import real_path

CSV = 'id;price;day;note;y\n007;1,50;31.01.2024;"a;""b""\nc";no\n120;NA;01.02.2024; x ;yes\n'


@pytest.fixture
def source(tmp_path):
    return open_source(saved(tmp_path, CSV))


def test_csv_to_csv_keeps_every_cell(tmp_path, source):
    assert copied(source.path.for_user(), tmp_path / "out.csv").read_text() == CSV
    assert (
        gzip.decompress(copied(source.path.for_user(), tmp_path / "out.csv.gz").read_bytes()).decode() == CSV
    )
    tabs = copied(source.path.for_user(), tmp_path / "out.TSV")
    assert tabs.read_text().startswith("id\tprice\t")
    assert cells_of(open_source(copied(tabs, tmp_path / "commas.csv"))) == cells_of(source)


def test_a_file_without_a_header_comes_back_unchanged(tmp_path):
    path = real_path("raw/adult.data")
    assert copied(path, tmp_path / "out.csv").read_text().splitlines() == path.read_text().splitlines()


def test_csv_to_parquet_is_typed_and_keeps_leading_zeros(tmp_path, source):
    assert pq.read_table(copied(source.path.for_user(), tmp_path / "out.parquet")).to_pydict() == {
        "id": ["007", "120"],
        "price": [1.5, None],
        "day": [date(2024, 1, 31), date(2024, 2, 1)],
        "note": ['a;"b"\nc', " x "],
        "y": ["no", "yes"],
    }


def test_parquet_to_csv(tmp_path):
    columns = {
        "f": pa.array([0.1, None], pa.float32()),
        "c, d": pa.array(["x,y", "z"]).dictionary_encode(),
        "day": [date(2024, 1, 31), None],
        "money": [Decimal("1.50"), None],
    }
    pq.write_table(pa.table(columns), tmp_path / "in.parquet")
    text = copied(tmp_path / "in.parquet", tmp_path / "out.csv").read_text()
    assert text == 'f,"c, d",day,money\n0.1,"x,y",2024-01-31,1.50\n,z,,\n'


def test_nested_columns_go_only_to_parquet(tmp_path):
    columns = {"tags": [["a"], []], "point": [{"x": 1.0}, None]}
    pq.write_table(pa.table(columns), tmp_path / "in.parquet")
    with pytest.raises(FileError, match="a CSV cannot hold column 'tags'"):
        copied(tmp_path / "in.parquet", tmp_path / "out.csv")
    assert values_of(copied(tmp_path / "in.parquet", tmp_path / "out.parquet")) == columns


@pytest.mark.parametrize("index", [None, pd.Index([7, 8, 9], name="id")])
def test_pandas_types_and_index_survive(tmp_path, index):
    frame = pd.DataFrame(
        {
            "n": pd.array([1, None, 3], "Int16"),
            "size": pd.Categorical(["s", "l", "s"], ["s", "m", "l"], ordered=True),
            "when": pd.date_range("2024-01-01", periods=3, tz="Europe/Paris", unit="ns"),
        },
        index,
    )
    frame.to_parquet(tmp_path / "in.parquet")
    source = open_source(tmp_path / "in.parquet")
    with open_writer(tmp_path / "out.parquet", source) as write:
        write(source.take([2, 0, 1, 1]))
    expected = frame.iloc[[2, 0, 1, 1]].reset_index(drop=True) if index is None else frame.iloc[[2, 0, 1, 1]]
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), expected)
    assert source.index_columns == ([] if index is None else ["id"])
    assert pq.read_schema(tmp_path / "out.parquet").pandas_metadata["index_columns"] == source.index_columns


def test_pandas_reads_the_copy_of_a_folder_partitioned_by_one_of_its_own_types(tmp_path):
    frame = pd.DataFrame({"x": [1, 2], "paid": pd.array([False, True], "boolean")})
    frame.to_parquet(tmp_path / "in", partition_cols=["paid"])
    output = pd.read_parquet(copied(tmp_path / "in", tmp_path / "out.parquet"))
    assert output["paid"].str.lower().tolist() == ["false", "true"]


def test_pandas_reads_numbered_columns_beside_extra_ones(tmp_path):
    pd.DataFrame(np.eye(2)).to_parquet(tmp_path / "in.parquet")
    source = open_source(tmp_path / "in.parquet")
    with open_writer(tmp_path / "out.parquet", source, extra=[pa.field("step", pa.float64())]) as write:
        write(cells_of(source).append_column("step", pa.array([0.0, 0.5])))
    assert pd.read_parquet(tmp_path / "out.parquet").columns.tolist() == ["0", "1", "step"]


def test_row_groups_are_collected_in_order_and_floats_are_stored_plain(tmp_path):
    table = pa.table({"x": np.random.RandomState(0).rand(1000).astype("f4"), "y": np.arange(1000) % 2})
    pq.write_table(table, tmp_path / "in.parquet", row_group_size=50)
    source = open_source(tmp_path / "in.parquet")
    with open_writer(tmp_path / "out.parquet", source, group_bytes=3000) as write:
        for cells in source.batches():
            write(cells)
    assert pq.read_table(tmp_path / "out.parquet") == table
    footer = pq.read_metadata(tmp_path / "out.parquet")
    x, y = map(footer.row_group(0).column, range(2))
    assert footer.num_row_groups == 4
    assert (x.compression, x.has_dictionary_page) == ("UNCOMPRESSED", False)
    assert (y.compression, y.has_dictionary_page) == ("SNAPPY", True)


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_extra_columns(tmp_path, source, name):
    with open_writer(tmp_path / name, source, extra=[pa.field("step", pa.float64())]) as write:
        write(cells_of(source).append_column("step", pa.array([None, 0.5])))
    assert values_of(tmp_path / name)["step"] == [None, 0.5]
    with (
        pytest.raises(FileError, match=r"already has the columns \['y'\]"),
        open_writer(tmp_path / name, source, extra=[pa.field("y", pa.int8())], overwrite=True),
    ):
        pass


def test_extra_numbers_take_the_decimal_comma(tmp_path, source):
    with open_writer(tmp_path / "out.csv", source, extra=[pa.field("step", pa.float64())]) as write:
        write(cells_of(source).append_column("step", pa.array([None, 0.5])))
    assert (tmp_path / "out.csv").read_text().endswith(";yes;0,5\n")


def test_typed_values_are_not_taken_for_cells(tmp_path, source):
    with pytest.raises(TypeError, match="cell_schema"), open_writer(tmp_path / "out.csv", source) as write:
        write(source.values(cells_of(source)))


def test_an_existing_output_needs_overwrite(tmp_path, source):
    output = saved(tmp_path, "old", "out.csv")
    with pytest.raises(FileExistsError, match="set overwrite"):
        copied(source.path.for_user(), output)
    with open_writer(output, source, overwrite=True, group_bytes=1) as write:
        write(cells_of(source))
        assert output.read_text() == "old"
    assert output.read_text() == CSV


def test_a_replaced_output_keeps_its_permissions(tmp_path, source):
    output = saved(tmp_path, "old", "out.csv")
    output.chmod(0o600)
    with open_writer(output, source, overwrite=True) as write:
        write(cells_of(source))
    assert output.stat().st_mode & 0o777 == 0o600


def test_an_output_that_appears_meanwhile_is_kept(tmp_path, source):
    with pytest.raises(FileExistsError), open_writer(tmp_path / "out.csv", source):
        saved(tmp_path, "other job", "out.csv")
    assert (tmp_path / "out.csv").read_text() == "other job"


def test_the_input_is_never_the_output(tmp_path, source):
    folder = saved(tmp_path, "", "parts/k=1/0.parquet").parents[1]
    (tmp_path / "soft.csv").symlink_to(source.path.for_user())
    (tmp_path / "hard.csv").hardlink_to(source.path.for_user())
    (tmp_path / "alias").symlink_to(folder)
    (folder / "linked.parquet").symlink_to(saved(tmp_path, "", "outside.parquet"))
    for input, outputs in [
        (source.path.for_user(), ["in.csv", "parts/../in.csv", "soft.csv", "hard.csv"]),
        (folder, ["parts/new.parquet", "alias/k=1/new.parquet", "outside.parquet"]),
    ]:
        for output in outputs:
            with pytest.raises(FileError, match="is the input"):
                check_destination(tmp_path / output, input, overwrite=True)


@pytest.mark.parametrize(
    ("name", "error"),
    [("out.xlsx", FileError), ("out.parquet.gz", FileError), ("no/out.csv", FileNotFoundError)],
)
def test_unusable_destinations(tmp_path, source, name, error):
    with pytest.raises(error, match="the output"):
        check_destination(tmp_path / name, source.path.for_user())


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_an_interrupt_leaves_nothing(tmp_path, source, name):
    with pytest.raises(KeyboardInterrupt), open_writer(tmp_path / name, source, group_bytes=1) as write:
        write(cells_of(source))
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [source.path.for_user()]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX resource limits")
def test_a_full_disk_and_a_kill_leave_no_output(tmp_path):
    pq.write_table(pa.table({"x": np.random.RandomState(0).rand(20_000)}), tmp_path / "in.parquet")
    script = """if True:
        import os, resource, signal
        from resample_fast.batch._files import open_source, open_writer

        source = open_source("in.parquet")
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
        for name in ("full.parquet", "full.csv", "full.csv.gz"):
            try:
                with open_writer(name, source) as write:
                    write(next(source.batches()))
            except OSError as error:
                print(error.strerror, os.listdir(), flush=True)
        with open_writer("killed.parquet", source, group_bytes=1) as write:
            write(source.take([0]))
            os.kill(os.getpid(), signal.SIGKILL)
    """
    run = subprocess.run([sys.executable, "-B", "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (-9, "")
    assert run.stdout.splitlines() == [
        f"cannot write full.{suffix}: File too large ['in.parquet']"
        for suffix in ("parquet", "csv", "csv.gz")
    ]
    assert not (tmp_path / "killed.parquet").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_rows_that_replace_a_private_file_are_private_and_synced(tmp_path, source, name, monkeypatch):
    output, synced, sync = tmp_path / name, [], os.fsync
    output.touch(0o600)

    def spy(descriptor):
        synced.append((os.fstat(descriptor).st_ino, output.stat().st_size))
        sync(descriptor)

    monkeypatch.setattr(os, "fsync", spy)
    with open_writer(output, source, overwrite=True) as write:
        write(next(source.batches()))
        (partial,) = tmp_path.glob(".*.partial")
        assert partial.stat().st_mode & 0o777 == 0o600
    assert (output.stat().st_ino, 0) in synced  # the new file, while the old one still had the name


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_request_to_end_leaves_no_partial_file(tmp_path, source, name):
    code = f"""if True:
        import signal, sys
        from resample_fast.batch._files import open_source, open_writer
        signal.signal(signal.{name}, signal.SIG_DFL)
        with open_writer(sys.argv[2], open_source(sys.argv[1])):
            signal.raise_signal(signal.{name})
    """
    done = subprocess.run([sys.executable, "-c", code, source.path.for_user(), tmp_path / "out.csv"])
    assert done.returncode == -getattr(signal, name)
    assert list(tmp_path.iterdir()) == [source.path.for_user()]
