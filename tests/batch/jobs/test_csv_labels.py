"""Which spellings of a CSV's target are one class."""

import pyarrow.parquet as pq
import pytest

from resample_fast.batch import resample_file
from resample_fast.over_sampling import RandomOverSampler


def job(folder, labels, output="out.parquet", **options):
    (folder / "in.csv").write_text("x,y\n" + "".join(f"${row},{label}\n" for row, label in enumerate(labels)))
    return resample_file(
        folder / "in.csv", folder / output, target="y", sampler=RandomOverSampler(), **options
    )


@pytest.mark.parametrize(
    ("labels", "counts"),
    [
        (["no", "True", "True", "true", "No", "no"], {"True": 3, "no": 3}),
        (["Fraud", "FRAUD", "Fraud ", "ok"], {"Fraud": 3, "ok": 1}),
        (["a", "A", "a"], {"A": 1, "a": 2}),
        (["0", "010", "10", "10"], {"0": 1, "010": 1, "10": 2}),
        (["0", "250.1", "250.10", "0"], {"0": 2, "250.1": 1, "250.10": 1}),
        (["1", "1.0", "+1", "-1"], {-1: 1, 1: 3}),
    ],
)
def test_classes(tmp_path, labels, counts):
    summary = job(tmp_path, labels)
    assert summary.counts_before == counts
    written = pq.read_table(summary.destination)
    assert set(written["y"].to_pylist()) == set(counts)
    assert written["x"][:2].to_pylist() == ["$0", "$1"]  # A column that is only copied may hold anything.


def test_the_summary_says_what_was_merged(tmp_path):
    summary = job(tmp_path, ["no", "no", "no", "True", "true", "True"], "out.csv")
    assert "the label 'true' is taken as 'True'" in str(summary)
    assert summary.destination.read_text().count("True") == 3


@pytest.mark.parametrize(
    "labels", [["True", "true"], ["1", "1.0"], ["NA", "EU"], [f"{n}.5" for n in range(60)]]
)
def test_a_listed_target_is_taken_as_written(tmp_path, labels):
    assert job(tmp_path, labels, categorical="y").counts_before == dict.fromkeys(labels, 1)


def test_a_quantity_is_refused_with_the_way_out(tmp_path):
    with pytest.raises(ValueError, match=r"holds 0\.5, .* list it as categorical"):
        job(tmp_path, [f"{n}.5" for n in range(60)])
