"""SMOTER and SMOGN."""

import numpy as np
from sklearn.preprocessing import normalize

from resample_fast import extend
from resample_fast._core.docs import shared_entries
from resample_fast._core.matrices import as_dense
from resample_fast._core.params import BOOLEAN, SEARCH_RULES, integer, number
from resample_fast._core.routes import Distance, Route
from resample_fast._core.seeds import next_seed
from resample_fast._core.threads import thread_count
from resample_fast._core.types import Array, RandomStateLike
from resample_fast.regression._medians import MedianDistances
from resample_fast.regression._relevance import RULES, BinnedSampler, ControlPoints


@shared_entries
class SMOTER(BinnedSampler):
    """SMOTE for a numeric target (Torgo et al., 2013): each bin of values gets an equal share of the rows.

    A new row lies between a row and a neighbour in its bin. Its y is their mean, weighted by nearness.

    Parameters
    ----------
    {bins}
    k_neighbors : int, default=5
        The neighbours within a bin. It is lowered for a bin too small for it.
    undersample : bool, default=True
        Whether the large bins lose random rows, so that all bins end equal.
    {seed}
    {search_options}

    Attributes
    ----------
    {fitted_bins}

    Examples
    --------
    >>> import numpy as np
    >>> from resample_fast.regression import SMOTER
    >>> y = np.r_[np.arange(90.0), 200:210]
    >>> y_new = SMOTER(control_points=[(100, 0), (200, 1)], random_state=0).fit_resample(y[:, None], y)[1]
    >>> print(len(y_new), sum(y_new > 100))
    100 50
    """

    _parameter_rules = {**RULES, **SEARCH_RULES, "k_neighbors": integer(1), "undersample": BOOLEAN}
    _takes_windows = True
    needs = extend.Needs(neighbor_parameters=("k_neighbors",), bytes_per_row=120, bytes_per_new_row=0)

    def __init__(
        self,
        *,
        control_points: ControlPoints = None,
        threshold: float = 0.5,
        k_neighbors: int = 5,
        undersample: bool = True,
        random_state: RandomStateLike = None,
        metric: Distance = "euclidean",
        n_jobs: int | None = None,
        search: Route = "exact",
        verbose: bool = False,
    ) -> None:
        self.control_points, self.threshold, self.k_neighbors = control_points, threshold, k_neighbors
        self.undersample, self.random_state = undersample, random_state
        self.metric, self.n_jobs, self.search, self.verbose = metric, n_jobs, search, verbose

    def plan(self, data: extend.Dataset) -> list[extend.Part]:
        share = round(data.n_rows / len(self.note_bins(data)))
        is_kept, made = np.ones(data.n_rows, bool), []
        for group in data.all_groups:
            if group.size > share and self.undersample:
                is_kept[data.generator.permutation(group.rows)[share:]] = False
            elif group.size == 1:
                made.append(extend.repeat(data, group.rows, share - 1))
            elif group.size < share:
                neighbors = data.same_class_neighbors(group, min(self.k_neighbors, group.size - 1)).rows
                seeds, ranks = np.divmod(
                    data.generator.randint(neighbors.size, size=share - group.size), neighbors.shape[1]
                )
                made += self._new_rows(data, group, neighbors, seeds, ranks)
        return [extend.keep(data, np.flatnonzero(is_kept)), *made]

    def _new_rows(
        self, data: extend.Dataset, group: extend.Group, neighbors: Array, seeds: Array, ranks: Array
    ) -> list[extend.Part]:
        """One for each seed, which is a place in the bin, with its neighbour of that rank."""
        parents = np.column_stack([group.rows[seeds], neighbors[seeds, ranks]])
        made = extend.interpolate(
            data, parents[:, 0], parents[:, 1], data.generator.random_sample(len(seeds))
        )
        if not data.n_categories:  # The step itself then weighs the parents by nearness.
            return [made]
        weights = extend.distances_from(data, made, parents)[:, ::-1]
        weights[~weights.any(axis=1)] = 1
        y = np.average(np.ravel(data.y)[parents], axis=1, weights=weights) if len(seeds) else np.empty(0)
        return [extend.with_target(data, made, y.reshape(-1, *data.y.shape[1:]))]


@shared_entries
class SMOGN(SMOTER):
    """SMOTER that adds noise to a row whose neighbour is too far to interpolate (Branco et al., 2017).

    A neighbour is too far unless it is within half of the row's median distance to the rest of its bin.

    Parameters
    ----------
    {bins}
    k_neighbors : int, default=5
        The neighbours within a bin. It is lowered for a bin too small for it.
    undersample : bool, default=True
        Whether the large bins lose random rows, so that all bins end equal.
    perturbation : float, default=0.02
        The noise in X and y, in standard deviations of the bin. It is at most that half median distance.
    {seed}
    {search_options}

    Attributes
    ----------
    {fitted_bins}

    Examples
    --------
    >>> import numpy as np
    >>> from resample_fast.regression import SMOGN
    >>> y = np.r_[np.arange(90.0), 200:210]
    >>> y_new = SMOGN(control_points=[(100, 0), (200, 1)], random_state=0).fit_resample(y[:, None], y)[1]
    >>> print(len(y_new), sum(y_new > 100))
    100 50
    """

    _parameter_rules = {**SMOTER._parameter_rules, "perturbation": number(0)}
    needs = extend.Needs(at_once="class", neighbor_parameters=("k_neighbors",))

    def __init__(
        self,
        *,
        control_points: ControlPoints = None,
        threshold: float = 0.5,
        k_neighbors: int = 5,
        undersample: bool = True,
        perturbation: float = 0.02,
        random_state: RandomStateLike = None,
        metric: Distance = "euclidean",
        n_jobs: int | None = None,
        search: Route = "exact",
        verbose: bool = False,
    ) -> None:
        self.control_points, self.threshold, self.k_neighbors = control_points, threshold, k_neighbors
        self.undersample, self.random_state = undersample, random_state
        self.metric, self.n_jobs, self.search, self.verbose = metric, n_jobs, search, verbose
        self.perturbation = perturbation

    def _new_rows(
        self, data: extend.Dataset, group: extend.Group, neighbors: Array, seeds: Array, ranks: Array
    ) -> list[extend.Part]:
        own = data.subset(group.rows)
        points = normalize(own.matrix()) if self.metric == "cosine" else own.matrix()
        medians = MedianDistances(points, thread_count(self.n_jobs))
        used, seed_places = np.unique(seeds, return_inverse=True)
        reaches = medians.between(used, np.searchsorted(group.rows, neighbors[used]))
        is_within = medians.exceed(
            used, 2 * np.column_stack([reaches, np.full(len(used), self.perturbation)])
        )
        is_near = is_within[seed_places, ranks]

        noisy = seeds[~is_near]
        sizes = np.full(group.size, float(self.perturbation))
        tight = np.intersect1d(noisy, used[~is_within[:, -1]])
        sizes[tight] = medians.exact(tight) / 2
        y = np.ravel(data.y)[group.rows].astype(float)
        spreads = np.append(
            as_dense(data.values(group.rows)[:, : data.n_numbers]).std(axis=0, dtype=float), y.std()
        )
        noise = np.random.default_rng(next_seed(data.generator)).standard_normal((len(noisy), len(spreads)))
        noise *= sizes[noisy, None] * spreads
        moved = extend.shift(data, extend.keep(data, group.rows[noisy]), noise[:, :-1])
        return [
            *super()._new_rows(data, group, neighbors, seeds[is_near], ranks[is_near]),
            extend.with_target(data, moved, (y[noisy] + noise[:, -1]).reshape(-1, *data.y.shape[1:])),
        ]
