"""The search alone, all pairs with k = 5, beside scikit-learn, FAISS flat and pykdtree.

pip install faiss-cpu pykdtree
python -m bench.search_peers
"""

import time

import faiss
import numpy as np
import sklearn.neighbors
from pykdtree.kdtree import KDTree

from resample_fast import warm_up
from resample_fast.neighbors import NearestNeighbors

from .suite.workloads import best_time

SHAPES = [(200_000, 3), (100_000, 6), (50_000, 12), (50_000, 32), (30_000, 128), (15_000, 768)]
K = 6  # the row itself, and five others


def flat(X):
    index = faiss.IndexFlatL2(X.shape[1])
    index.add(X)
    return index.search(X, K)


def main():
    warm_up()
    for rows, columns in SHAPES:
        X = np.random.default_rng(0).normal(size=(rows, columns)).astype(np.float32)
        contestants = {
            "ours": lambda X=X: NearestNeighbors(K).fit(X).kneighbors(X),
            "scikit-learn": lambda X=X: (
                sklearn.neighbors.NearestNeighbors(n_neighbors=K, n_jobs=-1).fit(X).kneighbors(X)
            ),
            "FAISS": lambda X=X: flat(X),
        }
        if columns <= 12:  # a k-d tree is hopeless beyond
            contestants["pykdtree"] = lambda X=X: KDTree(X).query(X, K)
        contestants["ours"]()
        times = {}
        for who, run in contestants.items():
            time.sleep(0.3)  # lets the last contestant's threads stop spinning
            times[who] = best_time(run, 1)
        ours = times.pop("ours")
        ratios = "  ".join(f"{who} {seconds / ours:6.1f}x" for who, seconds in times.items())
        print(
            f"{rows} x {columns}: {ours:.3f} s, {2e-9 * rows**2 * columns / ours:6.0f} GOP/s  {ratios}",
            flush=True,
        )


if __name__ == "__main__":
    main()
