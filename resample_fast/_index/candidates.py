"""Ranks the candidates that a graph or a GPU proposes, by the exact distance."""

from resample_fast._core.threads import run_tasks, shares
from resample_fast._index.base import Block
from resample_fast.kernels.values import Candidates, Metric, NeighborLists


def rank_candidates(
    queries: Block,
    points: Block,
    found: Candidates,
    metric: Metric,
    sign: float,
    lists: NeighborLists,
    threads: int = 1,
) -> None:
    from resample_fast.kernels.search.candidates import offer_candidates

    rows = queries.for_kernel(), points.for_kernel()

    def rank(some: slice) -> None:
        own = Candidates(found.owners[some], found.starts[some], found.counts[some], found.places)
        offer_candidates(*rows, own, metric, sign, lists)

    cost = (points.matrix.shape[1] + 64) * len(found.places) / max(1, len(found.owners))
    run_tasks(rank, shares(len(found.owners), cost, threads), threads)
