import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_iris

from resample_fast.datasets import make_imbalance

X, y = load_iris(return_X_y=True)


def test_same_rows_as_imbalanced_learn():
    theirs = pytest.importorskip("imblearn.datasets").make_imbalance
    options = {"sampling_strategy": {0: 7, 2: 30}, "random_state": 3}
    assert_array_equal(make_imbalance(X, y, **options)[0], theirs(X, y, **options)[0])


def test_a_callable_receives_the_extra_arguments(capsys):
    _, kept = make_imbalance(X, y, sampling_strategy=lambda y, size: {1: size}, size=4, verbose=True)
    assert_array_equal(np.bincount(kept), [50, 4, 50])
    assert "{0: 50, 1: 4, 2: 50}" in capsys.readouterr().out


def test_the_strategy_is_required():
    with pytest.raises(ValueError, match=r"'sampling_strategy'.*a mapping or a callable"):
        make_imbalance(X, y)
