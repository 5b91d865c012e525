"""Geometric SMOTE."""

from typing import Literal

import numpy as np

from resample_fast import extend
from resample_fast._core.docs import shared_entries
from resample_fast._core.matrices import as_dense
from resample_fast._core.params import SEARCH_RULES, integer, number, one_of
from resample_fast._core.routes import Distance, Route
from resample_fast._core.seeds import next_seed
from resample_fast._core.threads import slices
from resample_fast._core.types import Array, RandomStateLike, SamplingStrategy

_VALUES_IN_CACHE = 1 << 16


@shared_entries
class GeometricSMOTE(extend.BaseOverSampler):
    """Draw new rows from a ball around each seed, not from a line (Douzas and Bacao, 2019).

    The ball reaches to a surface row, and can be cut and flattened toward it. Categories are voted on by
    the seed and its same-class neighbours.

    Parameters
    ----------
    {over_strategy}
    random_state : int, RandomState or None, default=None
        The seed.
    k_neighbors : int, default=5
        How many same-class neighbours may be the surface row. It is lowered for a class too small for it.
    truncation_factor : float from -1 to 1, default=1.0
        1 keeps the half of the ball that faces the surface row, -1 the other half, and 0 all of it.
    deformation_factor : float from 0 to 1, default=0.0
        1 flattens the ball to SMOTE's line.
    selection_strategy : {{"combined", "minority", "majority"}}, default="combined"
        The surface row is a random same-class neighbour ("minority"), the nearest other-class row
        ("majority"), or the nearer of those two.
    {search_options}

    Attributes
    ----------
    {fitted}

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import make_blobs
    >>> from resample_fast.over_sampling import GeometricSMOTE
    >>> X, y = make_blobs([90, 10], centers=[[0, 0], [2, 2]], random_state=0)
    >>> np.bincount(GeometricSMOTE(random_state=0).fit_resample(X, y)[1])
    array([90, 90])
    """

    _parameter_rules = {
        **extend.BaseOverSampler._parameter_rules,
        **SEARCH_RULES,
        "k_neighbors": integer(1),
        "truncation_factor": number(-1, 1),
        "deformation_factor": number(0, 1),
        "selection_strategy": one_of("combined", "minority", "majority"),
    }
    _takes_windows = True
    needs = extend.Needs(at_once="class", neighbor_parameters=("k_neighbors",))

    def __init__(
        self,
        *,
        sampling_strategy: SamplingStrategy = "auto",
        random_state: RandomStateLike = None,
        k_neighbors: int = 5,
        truncation_factor: float = 1.0,
        deformation_factor: float = 0.0,
        selection_strategy: Literal["combined", "minority", "majority"] = "combined",
        metric: Distance = "euclidean",
        n_jobs: int | None = None,
        search: Route = "exact",
        verbose: bool = False,
    ) -> None:
        super().__init__(sampling_strategy)
        self.random_state, self.k_neighbors = random_state, k_neighbors
        self.truncation_factor, self.deformation_factor = truncation_factor, deformation_factor
        self.selection_strategy = selection_strategy
        self.metric, self.n_jobs, self.search, self.verbose = metric, n_jobs, search, verbose

    def make_rows(self, data: extend.Dataset, group: extend.Group) -> extend.Part:
        own = data.same_class_neighbors(group, max(1, min(self.k_neighbors, group.size - 1)))
        surfaces = own.rows
        if self.selection_strategy != "minority":
            other = data.other_class_neighbors(group, 1)
            takes_other = (other.squared_distances < own.squared_distances) | (
                self.selection_strategy == "majority"
            )
            surfaces = np.where(takes_other, other.rows, own.rows)
        seeds, ranks = np.divmod(data.generator.randint(surfaces.size, size=group.count), surfaces.shape[1])
        offsets = self._offsets(data, group.rows[seeds], surfaces[seeds, ranks])
        donors = extend.vote_on_categories(data, np.column_stack([group.rows, own.rows]))
        moved = extend.shift(data, extend.keep(data, group.rows[seeds]), offsets)
        return extend.take_categories(data, moved, donors[seeds])

    def _offsets(self, data: extend.Dataset, seeds: Array, surfaces: Array) -> Array:
        distinct, places = np.unique([seeds, surfaces], return_inverse=True)
        values, places = (
            as_dense(data.values(distinct)[:, : data.n_numbers]).astype(float),
            places.reshape(2, -1),
        )
        generator, columns = np.random.default_rng(next_seed(data.generator)), max(1, data.n_numbers)
        reaches = generator.random(len(seeds)) ** (1 / columns)
        offsets = generator.standard_normal((len(seeds), data.n_numbers))
        for some in slices(len(seeds), max(1, _VALUES_IN_CACHE // columns)) if data.n_numbers else ():
            in_ball = offsets[some] * (reaches[some] / _lengths(offsets[some]))[:, None]
            offsets[some] = self._shaped(in_ball, values[places[1, some]] - values[places[0, some]])
        return offsets

    def _shaped(self, in_ball: Array, toward: Array) -> Array:
        """Points of the unit ball, after it is cut, flattened and scaled to reach the surface row."""
        radii, cut, kept = _lengths(toward), self.truncation_factor, 1 - self.deformation_factor
        along = np.einsum("ij,ij->i", in_ball, toward) / np.where(radii > 0, radii, 1)
        is_cut_off = along < cut - 1 if cut > 0 else along > cut + 1
        return (kept * radii)[:, None] * in_ball + (np.where(is_cut_off, -along, along) - kept * along)[
            :, None
        ] * toward


def _lengths(vectors: Array) -> Array:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
