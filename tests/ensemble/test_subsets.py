import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression

from resample_fast.ensemble import BalanceCascade, BalanceCascadeClassifier, EasyEnsemble
from tests.sample_data import two

X, Y = two(210, 20, 1)
every_sampler = pytest.mark.parametrize(
    "sampler",
    [
        EasyEnsemble(4, random_state=0),
        EasyEnsemble(4, disjoint=True, random_state=0),
        BalanceCascade(LogisticRegression(), 4, random_state=0),
    ],
)


@every_sampler
def test_stacked_subsets_are_the_split_rows(sampler):
    y = np.array(["no", "yes"])[Y]
    X_subsets, y_subsets = sampler.fit_resample(X, y)
    rows = np.array(list(sampler.split(X, y)))
    assert_array_equal(sampler.sample_indices_, rows)
    assert_array_equal(X_subsets, X[rows])
    assert y_subsets.tolist() == [["no"] * 20 + ["yes"] * 20] * 4
    assert [len(set(subset)) for subset in rows] == [40] * 4
    assert len({frozenset(subset) for subset in rows}) == 4


@every_sampler
def test_frames_and_sparse_matrices(sampler):
    expected = sampler.fit_resample(X, Y)[0]
    assert_array_equal(sampler.fit_resample(pd.DataFrame(X), pd.Series(Y))[0], expected)
    assert_array_equal([subset.toarray() for subset in sampler.fit_resample(csr_matrix(X), Y)[0]], expected)


@pytest.mark.parametrize("sampler", [EasyEnsemble(10**9), BalanceCascade(n_max_subset=10**9)])
def test_split_is_lazy(sampler):
    assert len(next(sampler.split(X, Y))) == 40


def test_disjoint_subsets_share_only_the_minority():
    y = np.repeat([0, 1, 2], [140, 20, 70])
    rows = np.array(list(EasyEnsemble(None, disjoint=True).split(X, y)))
    assert y[rows].tolist() == [[0] * 20 + [1] * 20 + [2] * 20] * 3
    uses = np.bincount(rows.ravel(), minlength=len(y))
    assert uses[y != 1].max() == 1
    assert uses[y == 1].min() == 3


def test_replacement_repeats_only_majority_rows():
    rows = next(EasyEnsemble(replacement=True, random_state=0).split(*two(30, 25, 1)))
    assert len(set(rows[:25])) < 25
    assert rows[25:].tolist() == list(range(30, 55))


def test_cascade_gives_the_classifiers_subsets():
    model = BalanceCascadeClassifier(5, random_state=1).fit(X, Y)
    assert_array_equal(list(BalanceCascade(random_state=1).split(X, Y)), model.estimators_samples_)


@pytest.mark.parametrize(
    ("sampler", "y", "message"),
    [
        (EasyEnsemble(11, disjoint=True), Y, "n_subsets can be at most 10"),
        (EasyEnsemble(replacement=True, disjoint=True), Y, "needs replacement=False"),
        (EasyEnsemble(0), Y, "'n_subsets' parameter"),
        (EasyEnsemble(), Y[:-1], "inconsistent numbers of samples"),
        (BalanceCascade(), np.arange(len(Y)) % 3, "Only binary"),
    ],
)
def test_split_refuses_before_the_first_subset(sampler, y, message):
    with pytest.raises(ValueError, match=message):
        sampler.split(X, y)
