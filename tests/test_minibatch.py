import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from resample_fast.minibatch import BalancedBatchSampler
from resample_fast.over_sampling import SMOTE, RandomOverSampler
from resample_fast.tensorflow import balanced_batch_generator

y = np.repeat([0, 1, 2], [300, 50, 10])
X = np.arange(720.0).reshape(360, 2)


@pytest.mark.parametrize("size", [2, 9, 32])
def test_each_batch_is_balanced_and_so_is_the_epoch(size):
    sampler = BalancedBatchSampler(np.array(list("abc"))[y], size, 0)
    batches = list(sampler)
    assert len(batches) == len(sampler) == 360 // size
    counts = np.array([np.bincount(y[rows], minlength=3) for rows in batches])
    assert (counts.sum(axis=1) == size).all() and np.ptp(counts, axis=1).max() <= 1 >= np.ptp(
        counts.sum(axis=0)
    )
    uses = np.bincount(np.concatenate(batches), minlength=360)
    assert all(np.ptp(uses[y == label]) <= 1 for label in range(3))


def test_each_epoch_is_new_and_can_be_repeated():
    sampler = BalancedBatchSampler(y, random_state=0)
    first, second = list(sampler), list(sampler)
    assert set(np.ravel(first)) != set(np.ravel(second))
    sampler.set_epoch(1)
    assert list(sampler) == second and list(BalancedBatchSampler(y, random_state=0)) == first


def test_ranks_share_out_one_epoch():
    shares = [list(BalancedBatchSampler(y, 12, 0, rank=rank, world_size=4)) for rank in range(4)]
    assert [len(share) for share in shares] == [8] * 4
    whole = list(BalancedBatchSampler(y, 12, 0, n_batches=32))
    assert shares == [whole[rank::4] for rank in range(4)]


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"world_size": 2}, "same int"), ({"rank": 1}, "'rank'"), ({"batch_size": 0}, "'batch_size'")],
)
def test_bad_arguments(options, cause):
    with pytest.raises(ValueError, match=cause):
        BalancedBatchSampler(y, **options)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix, pd.DataFrame])
def test_the_generator_keeps_rows_labels_and_weights_together(container):
    batches, steps = balanced_batch_generator(
        container(X), np.eye(3)[y], sample_weight=np.arange(360), batch_size=6
    )
    assert steps == 5
    for _ in range(2 * steps):
        rows, labels, weights = next(batches)
        assert_array_equal(rows, X[weights])
        assert_array_equal(labels.argmax(axis=1), y[weights])
        assert labels.sum(axis=0).tolist() == [2, 2, 2]
    assert sparse.issparse(next(balanced_batch_generator(sparse.csr_matrix(X), y, keep_sparse=True)[0])[0])


def test_a_given_sampler_chooses_the_rows():
    sampler = RandomOverSampler(random_state=0)
    batches, steps = balanced_batch_generator(X, y, sampler=sampler, batch_size=10, random_state=1)
    expected = np.random.RandomState(1).permutation(sampler.fit_resample(X, y)[0])
    assert_array_equal(np.vstack([next(batches)[0] for _ in range(steps)]), expected)
    with pytest.raises(ValueError, match="sample_indices_"):
        balanced_batch_generator(X, y, sampler=SMOTE())
