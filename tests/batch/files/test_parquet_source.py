from datetime import datetime
from decimal import Decimal

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from resample_fast.batch._files import FileError, open_source, sizes
from tests.batch.files.tables import cells_of, copied, saved, values_of


def part(folder, name, **columns):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), folder / name)
    return folder / name


def test_batches_and_gathers_across_row_groups(tmp_path, monkeypatch):
    monkeypatch.setattr(sizes, "BATCH_BYTES", 128 * 16)
    table = pa.table({"a": np.arange(1000), "a.b": np.arange(1000) / 2, "Y": ["p", None] * 500})
    pq.write_table(table, tmp_path / "no_suffix", row_group_size=300)
    source = open_source(tmp_path / "no_suffix", target="y")
    assert (source.target, source.num_rows) == ("Y", 1000)
    assert 1000 < max(sizes.row_bytes(batch).sum() for batch in source.batches()) <= 128 * 17
    assert cells_of(source) == table
    rows = np.random.RandomState(0).randint(0, 1000, 200)
    assert source.take(rows, ["Y", "a.b"]) == table.select(["Y", "a.b"]).take(rows)


def test_one_huge_row_group_is_read_page_by_page(tmp_path):
    x = np.random.RandomState(0).rand(4_000_000)
    pq.write_table(pa.table({"x": x}), tmp_path / "in.parquet", row_group_size=len(x), use_dictionary=False)
    before = pa.total_allocated_bytes()
    peak = max(pa.total_allocated_bytes() for _ in open_source(tmp_path / "in.parquet").batches())
    assert peak - before < x.nbytes / 3


def test_a_folder_with_partitions_and_differing_parts(tmp_path):
    last = part(tmp_path, "zip=007/n=10/part-0.parquet", b=["z"], a=pa.array([3], pa.int8()))
    part(tmp_path, "zip=007/n=2/part-10.parquet", a=[2], b=[None])
    part(tmp_path, "zip=007/n=2/part-9.parquet", a=[1], b=["x"])
    part(tmp_path, "zip=a%20b/n=__HIVE_DEFAULT_PARTITION__/part-0.parquet", a=[4], b=["w"])
    saved(tmp_path, "", "_SUCCESS")
    saved(tmp_path, "", "zip=007/.part.crc")
    assert values_of(tmp_path) == {
        "a": [1, 2, 3, 4],
        "b": ["x", None, "z", "w"],
        "zip": ["007", "007", "007", "a b"],
        "n": [2, 2, 10, None],
    }
    source = open_source(tmp_path)
    assert source.take([3, 2], ["n"]).to_pydict() == {"n": [None, 10]}
    assert source.locate(2) == f"{last}, row 1"


def test_string_views_can_be_gathered(tmp_path):
    pytest.importorskip("pyarrow", minversion="21")  # Older versions may not write views.
    path = part(tmp_path, "in.parquet", s=pa.array(["a", "b"], pa.string_view()))
    assert open_source(path).take([1, 0]).to_pydict() == {"s": ["b", "a"]}


def test_parts_with_levels_of_their_own(tmp_path):
    levels = [f"level {number}" for number in range(200)]
    for start in (0, 100):
        column = pa.array(levels[start : start + 100]).cast(pa.string()).dictionary_encode()
        part(tmp_path, f"in/{start}.parquet", c=column.cast(pa.dictionary(pa.int8(), pa.string())))
    assert open_source(tmp_path / "in").take([199, 0])["c"].to_pylist() == ["level 199", "level 0"]
    assert values_of(copied(tmp_path / "in", tmp_path / "out.parquet")) == {"c": levels}


@pytest.mark.parametrize(
    ("name", "columns", "message"),
    [
        ("2.parquet", {"a": [1], "b": [2]}, r"has the columns \['b'\]"),
        ("2.parquet", {"a": ["x"]}, r"types in .*2.parquet differ"),
        ("k=1/2.parquet", {"a": [1]}, "partitioned by different columns"),
    ],
)
def test_parts_that_do_not_agree(tmp_path, name, columns, message):
    part(tmp_path, "1.parquet", a=[1])
    part(tmp_path, name, **columns)
    with pytest.raises(FileError, match=message):
        open_source(tmp_path)


def test_unusable_files(tmp_path):
    with pytest.raises(FileError, match="holds no data files"):
        open_source(tmp_path)
    with pytest.raises(FileError, match="has no rows"):
        open_source(part(tmp_path, "empty.parquet", a=pa.array([], pa.int64())))
    path = part(tmp_path, "in.parquet", a=np.arange(100))
    with pytest.raises(FileError, match="no column 'id'"):
        open_source(path, passthrough=["id"])
    whole = path.read_bytes()
    for damaged in (whole[:-20], whole[:4] + b"\xff" * 40 + whole[44:]):
        path.write_bytes(damaged)
        with pytest.raises(FileError, match=r"in\.parquet is truncated, damaged or not Parquet"):
            values_of(path)


def test_small_buffers_read_a_few_columns_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr(sizes, "BATCH_BYTES", 17 * 53)
    words = pa.array(["a", None, "b", "c"] * 25).dictionary_encode()
    table = pa.table({**{f"x{i}": range(i, i + 100) for i in range(6)}, "word": words})
    pq.write_table(table, tmp_path / "in.parquet", row_group_size=60)
    source = open_source(tmp_path / "in.parquet")
    source.buffer_bytes //= 3
    assert cells_of(source).to_pydict() == table.to_pydict()
    assert max(map(len, source.batches())) == 17


@pytest.mark.parametrize(("second", "codes"), [(10, pa.int8()), (100, pa.int32())])
def test_codes_widen_only_for_row_groups_with_too_many_levels(tmp_path, second, codes):
    schema = pa.schema({"c": pa.dictionary(pa.int8(), pa.string())})
    with pq.ParquetWriter(tmp_path / "in.parquet", schema) as writer:
        for start in (0, second):
            levels = pa.array(map(str, range(start, start + 100))).dictionary_encode()
            writer.write_table(pa.table({"c": levels}).cast(schema))
    column = open_source(tmp_path / "in.parquet").take([199, 0])["c"]
    assert (column.to_pylist(), column.type.index_type) == ([str(second + 99), "0"], codes)


def test_a_table_with_a_log_of_its_current_files_is_refused(tmp_path):
    part(tmp_path, "replaced.parquet", a=[1])
    saved(tmp_path, "{}", "_delta_log/0.json")
    with pytest.raises(FileError, match=r"_delta_log.*deleted rows"):
        open_source(tmp_path)


def as_spark(tmp_path, **columns):
    table = pa.table(columns)
    pq.write_table(table, tmp_path / "in.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    return tmp_path / "in.parquet"


FAR = pa.array([datetime(9999, 12, 31), None, datetime(1, 1, 1, 0, 0, 0, 1)])
FINE = pa.array([1_700_000_000_123_456_789, None, -1], pa.timestamp("ns"))


@pytest.mark.parametrize(
    "times", [FAR, FINE, pa.ListArray.from_arrays([0, 3], FAR)], ids=["far", "fine", "list"]
)
def test_spark_timestamps_are_unchanged(tmp_path, times):
    output = copied(as_spark(tmp_path, until=times), tmp_path / "out.parquet")
    assert pq.read_table(output)["until"].combine_chunks().equals(times)


def test_spark_timestamps_that_no_one_unit_holds_are_refused(tmp_path):
    with pytest.raises(FileError, match=r"'until' has times outside .* 'seen' has nanoseconds"):
        open_source(as_spark(tmp_path, until=FAR, seen=FINE))


def test_a_page_that_fails_its_checksum_is_refused(tmp_path):
    path, values = tmp_path / "in.parquet", np.linspace(0.5, 1, 100)
    pq.write_table(pa.table({"x": values}), path, compression="none", write_page_checksum=True)
    content = bytearray(path.read_bytes())
    content[content.index(values[50].tobytes()) + 7] ^= 0x40
    path.write_bytes(content)
    with pytest.raises(FileError, match="damaged"):
        values_of(path)


def test_decimals_in_one_part_are_not_rounded_to_the_floats_of_another(tmp_path):
    part(tmp_path, "1.parquet", a=[Decimal("1234567890123456.78")])
    part(tmp_path, "2.parquet", a=[0.5])
    with pytest.raises(FileError, match=r"\['a'\] hold decimals in .*1\.parquet and floats"):
        open_source(tmp_path)


def test_large_integers_in_one_part_are_not_either(tmp_path):
    part(tmp_path, "1.parquet", a=[2**53 + 1])
    part(tmp_path, "2.parquet", a=[0.5])
    with pytest.raises(FileError, match="column 'a' does not fit double"):
        values_of(tmp_path)


def by_duckdb(folder, columns):
    duckdb.sql(f"SELECT {columns}").write_parquet(str(folder / "in.parquet"))
    return folder / "in.parquet"


def test_types_that_would_be_lost_are_refused_by_name(tmp_path):
    path = by_duckdb(
        tmp_path, "INTERVAL 3 MONTH i, [INTERVAL 1 DAY] l, 1::VARIANT v, '10:00:00+02'::TIMETZ t"
    )
    names = r"'v' \(VARIANT\), 'i' \(INTERVAL\), 'l\..*' \(INTERVAL\), 't' \(TIME WITH TIME ZONE\)"
    with pytest.raises(FileError, match=names):
        copied(path, tmp_path / "out.parquet")


def test_rarer_types_are_kept(tmp_path):
    path = by_duckdb(tmp_path, "'POINT(1 2)'::GEOMETRY g, uuid() u, '{}'::JSON j, '10:00'::TIME t")
    before, after = (duckdb.read_parquet(str(one)) for one in (path, copied(path, tmp_path / "out.parquet")))
    assert (after.types, after.fetchall()) == (before.types, before.fetchall())


def test_uuids_and_json_are_text_in_a_csv(tmp_path):
    text = "0190a3b4-0000-7000-8000-00000000000f"
    path = by_duckdb(tmp_path, f"unnest(['{text}'::UUID, NULL]) u, '[1]'::JSON j")
    assert copied(path, tmp_path / "out.csv").read_text() == f"u,j\n{text},[1]\n,[1]\n"


@pytest.mark.parametrize("kind", [pa.string(), pa.dictionary(pa.int32(), pa.string()), pa.list_(pa.string())])
def test_batches_are_bounded_in_decoded_bytes(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(sizes, "BATCH_BYTES", 100_000)
    texts = [""] * 5000 + ["long" * 250] * 5000
    column = pa.array([[text] for text in texts] if pa.types.is_list(kind) else texts).cast(kind)
    source = open_source(part(tmp_path, "in.parquet", n=np.arange(10_000), text=column))
    assert max(str(batch["text"].to_pylist()).count("long") * 4 for batch in source.batches()) <= 100_000
    assert cells_of(source).to_pydict() == {"n": list(range(10_000)), "text": column.to_pylist()}
