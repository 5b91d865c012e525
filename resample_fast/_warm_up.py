"""Compiles or loads the kernels ahead of their first use."""

import numpy as np
from scipy import sparse

from resample_fast._core.compiling import always_use_kernels
from resample_fast._core.seeds import set_seeds
from resample_fast._plan.plan import Plan
from resample_fast._write.column_groups import ColumnGroup, gather_rows
from resample_fast._write.columns import write_groups
from resample_fast.ensemble import BalancedRandomForestClassifier, StumpBoostClassifier
from resample_fast.extend import Dataset, interpolate, keep
from resample_fast.over_sampling import ADASYN, SMOTE, SMOTEN, SMOTENC, SVMSMOTE, BorderlineSMOTE
from resample_fast.regression import SMOGN
from resample_fast.under_sampling import (
    ClusterCentroids,
    CondensedNearestNeighbour,
    EditedNearestNeighbours,
    RandomUnderSampler,
)

_ROWS = 3000  # enough to reach the kernels that only longer draws use
_LONG_LIST, _EMPTY_COLUMNS = 100, 200


def warm_up() -> None:
    """Compile the kernels, or load them from disk, and use them from now on in this process.

    Without this call, small jobs run on NumPy until the kernels would repay their loading or compiling. The
    rows are the same either way. Call it in a service, before a benchmark, or while you build an image. It
    covers the floats and int64; another dtype compiles its writer on first use, in under a second.
    A search for more than 128 neighbours compiles on first use too.

    Examples
    --------
    >>> import resample_fast
    >>> resample_fast.warm_up()
    """
    if not always_use_kernels():
        return
    generator = np.random.default_rng(0)
    X, y = generator.integers(100, size=(_ROWS, 2)).astype(float), np.arange(_ROWS) % 10 == 0
    for sampler in (
        ADASYN(),
        BorderlineSMOTE(),
        SVMSMOTE(),
        SMOTENC([1]),
        SMOTEN(),
        RandomUnderSampler(),
        EditedNearestNeighbours(kind_sel="mode"),
        CondensedNearestNeighbour(),
    ):
        # A seed of its own leaves NumPy's global generator as it was.
        set_seeds(sampler, lambda: 0).fit_resample(X, y)
    SMOTE(k_neighbors=_LONG_LIST, random_state=0).fit_resample(X, y)
    SMOTE(random_state=0).fit_resample(X.astype(np.float16), y)
    StumpBoostClassifier(n_estimators=1, random_state=0).fit(X, X[:, 0] > 50).predict(X)
    SMOGN(control_points=[(0, 0), (1, 1)], random_state=0).fit_resample(X, X[:, 0] > 80)
    BalancedRandomForestClassifier(1, random_state=0).fit(X, y).predict(X)

    # Without empty columns, these rows would be searched as dense ones.
    mostly_zeros = sparse.csr_matrix(np.pad(X, [(0, 0), (0, _EMPTY_COLUMNS)]))
    data = Dataset.of(X, y)
    plan = Plan([keep(data), keep(data, [1, 0]), interpolate(data, [0], [1], [0.5])])
    for dtype in (np.float64, np.float32, np.int64):
        for matrix in (X.astype(dtype), mostly_zeros.astype(dtype)):
            SMOTE(random_state=0).fit_resample(matrix, y)
        ClusterCentroids(random_state=0).fit_resample(X[:50].astype(dtype), y[:50])
        # What a data frame uses, without importing a library of frames.
        columns = [ColumnGroup.of(X.T.astype(dtype, order="C"), range(2))]
        write_groups(columns, plan, 1)
        for searched in {np.result_type(dtype, np.float32), np.dtype(np.float64)}:
            gather_rows(columns, range(1), np.empty((1, 2), searched))
    CondensedNearestNeighbour(random_state=0).fit_resample(mostly_zeros[:100], y[:100])
