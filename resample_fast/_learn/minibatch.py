"""scikit-learn's ``MiniBatchKMeans``, without its cost for each row in each step."""

import numpy as np
from numpy.random import RandomState
from sklearn.cluster import MiniBatchKMeans
from sklearn.utils import check_random_state

from resample_fast._core.types import Array, Matrix


class _Remembering(RandomState):
    """Draws as ``RandomState`` does, but adds up the chances of a weighted choice only once."""

    _chances: object = None

    def choice(self, a: int, size: int | None = None, replace: bool = True, p: Array | None = None) -> Array:  # type: ignore[override]
        if p is None or size is None or not replace or not isinstance(a, int):
            return super().choice(a, size, replace, p)
        if p is not self._chances:
            self._chances, self._ends = p, np.cumsum(p, dtype=np.float64)
            self._ends /= self._ends[-1]
        return self._ends.searchsorted(self.random_sample(size), side="right")


def fit_clusters(model: MiniBatchKMeans, X: Matrix) -> Array:
    """``model.fit_predict(X)``, for a model of our own making."""
    given, stand_in = model.random_state, _Remembering(0)
    generator = check_random_state(given)
    if (state := generator.get_state(legacy=False))["bit_generator"] != "MT19937":
        return model.fit_predict(X)
    stand_in.set_state(state)
    try:
        return model.set_params(random_state=stand_in).fit_predict(X)
    finally:
        generator.set_state(stand_in.get_state(legacy=False))
        model.set_params(random_state=given)
