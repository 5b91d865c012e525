"""Jobs on an S3 server that runs in this test, on loopback."""

import os
import socket
import subprocess
import sys
import time
import uuid

import pyarrow as pa
import pyarrow.csv
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
from pyarrow import fs

from resample_fast.batch import resample_file
from resample_fast.over_sampling import SMOTE
from tests.batch.tables import assert_same, in_memory, numeric

TABLE = numeric(dtype=float)
SAMPLER = SMOTE(random_state=0)


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    """The end of each URI. With it and these variables, the AWS library has no reason to ask anyone else."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    absent = str(tmp_path_factory.mktemp("aws") / "absent")
    with pytest.MonkeyPatch.context() as patch:
        for name in [
            name for name in os.environ if name.startswith("AWS_") or name.lower().endswith("_proxy")
        ]:
            patch.delenv(name)
        for name, value in {
            "ACCESS_KEY_ID": "dummy",
            "SECRET_ACCESS_KEY": "dummy",
            "DEFAULT_REGION": "us-east-1",
            "EC2_METADATA_DISABLED": "true",
            "CONFIG_FILE": absent,
            "SHARED_CREDENTIALS_FILE": absent,
        }.items():
            patch.setenv(f"AWS_{name}", value)
        command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
            try:
                while not is_listening(port):
                    assert server.poll() is None, "the S3 server did not start"
                    time.sleep(0.1)
                yield f"?endpoint_override=127.0.0.1:{port}&scheme=http&region=us-east-1"
            finally:
                server.kill()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Bucket:
    def __init__(self, options):
        self.name, self._options = uuid.uuid4().hex, options
        self.store, _ = fs.FileSystem.from_uri(f"s3://{self.name}{options}&allow_bucket_creation=true")
        self.store.create_dir(self.name)

    def uri(self, key):
        return f"s3://{self.name}/{key}{self._options}"

    def put(self, key, table, write=pq.write_table):
        with self.store.open_output_stream(f"{self.name}/{key}") as stream:
            write(table, stream)

    def get(self, key):
        return pq.read_table(f"{self.name}/{key}", filesystem=self.store)

    def keys(self):
        found = self.store.get_file_info(fs.FileSelector(self.name, recursive=True))
        return sorted(info.path.removeprefix(f"{self.name}/") for info in found if info.is_file)

    def job(self, source, destination, sampler=SAMPLER, **options):
        return resample_file(
            self.uri(source), self.uri(destination), target="label", sampler=sampler, **options
        )


@pytest.fixture
def bucket(options, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    bucket = Bucket(options)
    bucket.put("in.parquet", TABLE)
    yield bucket
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("suffix", "write"),
    [
        ("parquet", pq.write_table),
        ("csv.gz", pyarrow.csv.write_csv),
        ("feather", pyarrow.feather.write_feather),
    ],
)
@pytest.mark.parametrize("source", ["my parts", "my parts/", "my parts/part-*"])
def test_parts_in_and_a_file_out(bucket, suffix, write, source):
    for number, rows in ((2, TABLE[:700]), (10, TABLE[700:])):
        bucket.put(f"my parts/part-{number}.{suffix}", rows, write)
    summary = bucket.job(source, "out/balanced.parquet")
    assert_same(bucket.get("out/balanced.parquet"), in_memory(TABLE, SAMPLER))
    assert summary.destination == f"s3://{bucket.name}/out/balanced.parquet"


def test_parts_out_replace_the_old_ones(bucket):
    bucket.job("in.parquet", "out", part_size=20_000)
    assert len(bucket.keys()) > 5
    with pytest.raises(FileExistsError):
        bucket.job("in.parquet", "out", part_size="1MB")
    bucket.job("in.parquet", "out", part_size="1MB", overwrite=True)
    assert len(bucket.keys()) == 3
    assert_same(bucket.get("out"), in_memory(TABLE, SAMPLER))


@pytest.mark.parametrize("options_of_job", [{}, {"part_size": 20_000}])
def test_a_failed_job_leaves_nothing(bucket, options_of_job):
    holdout = {"holdout": 0.2, "holdout_file": bucket.uri("test.csv")}
    with pytest.raises(ValueError, match="k_neighbors"):
        bucket.job("in.parquet", "out.parquet", SMOTE(k_neighbors=900), **holdout, **options_of_job)
    assert bucket.keys() == ["in.parquet"]


@pytest.mark.parametrize("has_old_parts", [False, True])
def test_a_failed_upload_of_parts_changes_nothing(bucket, monkeypatch, has_old_parts):
    if has_old_parts:
        bucket.job("in.parquet", "out", part_size="1MB")
    before, copy = bucket.keys(), fs.copy_files

    def failing(source, destination, **filesystems):
        if "part-00003" in destination:
            raise OSError("the network is down")
        copy(source, destination, **filesystems)

    monkeypatch.setattr(fs, "copy_files", failing)
    with pytest.raises(OSError, match="network"):
        bucket.job("in.parquet", "out", part_size=20_000, overwrite=True)
    assert bucket.keys() == before


def test_refusals(bucket):
    bucket.put("parts/0.parquet", TABLE)
    for source, destination, error, message in [
        ("in.parquet", "in.parquet", ValueError, "is the input"),
        ("parts", "parts/out.parquet", ValueError, "is the input"),
        ("absent.csv", "out.csv", FileNotFoundError, "does not exist"),
    ]:
        with pytest.raises(error, match=message):
            bucket.job(source, destination, overwrite=True)


def test_keys_in_a_uri_are_never_shown(bucket):
    bucket.put("one.parquet", pa.table({"x": [1]}))
    uri = bucket.uri("one.parquet").replace("://", "://dummy:hunter2@")
    for source in (uri, uri + "&unknown=1", uri.replace("s3:", "nowhere:")):
        with pytest.raises(ValueError) as error:
            resample_file(source, bucket.uri("out.csv"), target="label", sampler=SAMPLER)
        assert "one.parquet" in str(error.value) and "hunter2" not in str(error.value)
