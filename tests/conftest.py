import pytest
import sklearn.cluster  # noqa: F401  (loads the OpenMP runtime, so that it can be limited)
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="session")
def repeatable_centroids():
    """On three or more threads, scikit-learn's k-means adds up its centres in a new order each time."""
    with threadpool_limits(2, "openmp"):
        yield
