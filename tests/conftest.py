import pytest
import sklearn.cluster  # noqa: F401  (loads the OpenMP runtime, so that it can be limited)
from threadpoolctl import threadpool_limits

from resample_fast._core.compiling import forced


@pytest.fixture(autouse=True, scope="session")
def kernels_by_default():
    """Test data is so small that it would never reach the kernels by itself."""
    with forced(kernels=True):
        yield


def pytest_addoption(parser):
    parser.addoption("--kernels-only", action="store_true", help="skip NumPy's route, as for another build")


@pytest.fixture(params=["kernels", "numpy"])
def both_routes(request):
    if request.param == "numpy" and request.config.getoption("--kernels-only"):
        pytest.skip("it uses no kernel")
    with forced(kernels=request.param == "kernels"):
        yield


@pytest.fixture(autouse=True, scope="session")
def repeatable_centroids():
    """From three threads on, imbalanced-learn's k-means adds up its centres in a new order each time."""
    with threadpool_limits(2, "openmp"):
        yield
