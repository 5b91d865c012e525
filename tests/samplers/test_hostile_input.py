"""Input that once crashed a kernel, or came back wrong in silence."""

import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.neighbors import NearestNeighbors
from sklearn.svm import SVC

from resample_fast import FunctionSampler, combine, neighbors
from resample_fast import over_sampling as over
from resample_fast import under_sampling as under
from resample_fast.exceptions import ResamplingWarning
from resample_fast.tables import TableSampler
from tests.sample_data import overlapping, two
from tests.utils.test_contract import NAMED, name_of

pytestmark = pytest.mark.usefixtures("both_routes")

X, y = overlapping(200, 5)
ROW_READERS = [s for s in NAMED if not name_of(s).startswith(("Random", "SMOTEN"))]


@pytest.mark.parametrize("parent", [over.SMOTE, over.RandomOverSampler, under.RandomUnderSampler])
@pytest.mark.parametrize("trim", [lambda X: X[:50], lambda X: np.vstack([X, X])], ids=["fewer", "more"])
def test_a_subclass_cannot_pass_on_rows_without_their_labels(parent, trim):
    class Trimming(parent):
        def _fit_resample(self, X, y):
            return super()._fit_resample(trim(X), y)

    with pytest.raises(ValueError, match="inconsistent numbers of samples"):
        Trimming().fit_resample(X, y)


class Unfilled(NearestNeighbors):
    """Marks a neighbour that it did not find by -1, as FAISS does."""

    def kneighbors(self, X=None, n_neighbors=None):
        distances, places = super().kneighbors(X, n_neighbors)
        places[0, -1] = -1
        return distances, places


class StraySupport(SVC):
    def fit(self, X, y):
        super().fit(X, y).support_[0] = -1
        return self


@pytest.mark.parametrize(
    "sampler", [over.SMOTE(k_neighbors=Unfilled()), over.SVMSMOTE(svm_estimator=StraySupport())], ids=name_of
)
def test_row_numbers_from_other_estimators_are_checked(sampler):
    with pytest.raises(ValueError, match="must be row numbers from 0"):
        sampler.fit_resample(X, y)


@pytest.mark.parametrize(
    "sampler", [*ROW_READERS, over.SMOTENC([4]), TableSampler(over.SMOTE())], ids=name_of
)
@pytest.mark.parametrize("value", ["1e400", "-1e200"])
def test_values_whose_distances_overflow_are_refused_by_column(sampler, value):
    huge = X.astype(np.longdouble if value == "1e400" else float)
    huge[::3, 2] = huge.dtype.type(value)
    with pytest.raises(ValueError, match="column 2 has 67 values"):
        clone(sampler).fit_resample(huge, y)


@pytest.mark.parametrize("container", [pd.DataFrame, pl.DataFrame, sparse.csr_matrix])
def test_they_are_refused_in_any_container(container):
    huge = container(np.where(X > 2, np.finfo(float).max, X))
    for fit in (over.SMOTE().fit_resample, neighbors.NearestNeighbors().fit):
        with pytest.raises(ValueError, match=r"column .*0.* values beyond 1e\+150"):
            fit(huge, y)


@pytest.mark.parametrize("container", [np.array, sparse.csr_matrix, pd.DataFrame])
def test_smotenc_takes_the_largest_float32(container):
    table = np.column_stack([X[:, 0], np.arange(len(y)) % 3]).astype(np.float32)
    table[np.flatnonzero(y)[0], 0] = np.nan_to_num(np.float32("inf"))
    narrow, wide = over.SMOTENC([1], random_state=0), over.SMOTENC([1], random_state=0)
    narrow.fit_resample(container(table), y), wide.fit_resample(table.astype(float), y)
    assert_array_equal(narrow.provenance_.neighbor, wide.provenance_.neighbor)


@pytest.mark.parametrize("container", [np.array, pd.DataFrame])
@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_rows_between_a_types_extremes_stay_finite(dtype, container):
    largest = np.finfo(dtype).max
    ends = np.array([0] * 40 + [largest, -largest], dtype)[:, None]
    smote = over.SMOTE(k_neighbors=1, random_state=0)
    out = np.asarray(smote.fit_resample(container(ends), ends[:, 0] != 0)[0])[42:, 0]
    start, step = ends[smote.provenance_.source[42:], 0].astype(float), smote.provenance_.step[42:]
    assert_array_equal(out, (start - step * 2 * start).astype(dtype))
    noisy = over.RandomOverSampler(shrinkage=1, random_state=0).fit_resample(container(ends), ends[:, 0] != 0)
    assert np.isfinite(np.asarray(noisy[0])).all()


@pytest.mark.parametrize("sampler", [over.SMOTE(random_state=0), under.TomekLinks()], ids=name_of)
@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csr_array, sparse.csc_matrix])
def test_spare_entries_of_a_sparse_matrix_are_ignored(sampler, kind):
    clean, roomy = kind(np.maximum(X, 0)), kind(np.maximum(X, 0))
    roomy.data, roomy.indices = (
        np.append(roomy.data, [np.nan] * 3),
        np.append(roomy.indices, np.int32([0] * 3)),
    )
    assert_array_equal(*(sampler.fit_resample(matrix, y)[0].toarray() for matrix in (roomy, clean)))
    assert len(roomy.data) == clean.nnz + 3


def test_a_sparse_matrix_with_stray_columns_is_refused():
    stray = sparse.csr_matrix(X)
    stray.indices[-1] = 99
    with pytest.raises(ValueError, match="must be <"):
        under.TomekLinks().fit_resample(stray, y)


@pytest.mark.parametrize("sampler", [over.RandomOverSampler, under.RandomUnderSampler])
@pytest.mark.parametrize("container", [pd.Series, pl.Series, pa.array, np.array, list])
def test_a_random_sampler_takes_a_vector_of_text(sampler, container):
    texts, sampler = [f"message {row}" for row in range(len(y))], sampler(random_state=0)
    out, labels = sampler.fit_resample(container(texts), y)
    assert type(out) is type(container(texts))
    assert np.asarray(out).tolist() == [texts[row] for row in sampler.sample_indices_]
    assert labels.mean() == 0.5


@pytest.mark.parametrize(
    ("sampler", "remedy"),
    [
        (over.SMOTE(), "use SMOTENC, or wrap the sampler in resample_fast.tables.TableSampler"),
        (over.SMOTENC(["x"]), "list it in categorical_features, or wrap"),
        (combine.SMOTEENN(), "pass smote=SMOTENC"),
        (over.ADASYN(), "wrap the sampler in resample_fast.tables.TableSampler"),
        (under.EditedNearestNeighbours(), "wrap the sampler in resample_fast.tables.TableSampler"),
        (FunctionSampler(), "set validate=False"),
    ],
    ids=lambda value: "" if isinstance(value, str) else name_of(value),
)
def test_text_gets_the_remedy_that_suits_the_sampler(sampler, remedy):
    frame = pd.DataFrame({"x": y, "town": np.where(y, "Ely", "Rye")})
    with pytest.raises(ValueError, match=f"column 'town' holds text values.* drop it, or {remedy}"):
        sampler.fit_resample(frame, y)


@pytest.mark.parametrize("sampler", [under.RandomUnderSampler(), under.NearMiss(n_neighbors=1)], ids=name_of)
def test_a_tiny_class_that_shrinks_the_others_is_named(sampler, recwarn):
    X, y = two(300, 100, 1)
    y[0] = 7
    with pytest.warns(ResamplingWarning, match="up to 299 rows to 1, the size of class 7: drop or merge"):
        sampler.fit_resample(X, y)
    clone(sampler).set_params(sampling_strategy={0: 100}).fit_resample(X, y)
    assert not recwarn


def test_the_manual_names_every_sampler_whose_pickle_holds_training_rows():
    def holds_rows(sampler):
        sampler.fit_resample(X, y)
        saved = pickle.dumps(sampler)
        return any(value.tobytes() in saved for value in X[:, 0])

    found = {name_of(sampler) for sampler in map(clone, NAMED) if holds_rows(sampler)}
    page = (Path(__file__).parents[2] / "docs" / "samplers.md").read_text(encoding="utf-8")
    assert {"SVMSMOTE", "CondensedNearestNeighbour", "OneSidedSelection"} <= found
    assert found <= set(re.findall(r"`(\w+)`", page.partition("## Saved samplers")[2].partition("\n## ")[0]))
