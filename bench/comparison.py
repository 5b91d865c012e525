"""How often `compare_samplers` names a winner: on pure noise, and where a gain was planted.

python -m bench.comparison [--runs 200]
"""

import argparse
import warnings
from collections import Counter

import numpy as np
from joblib import Parallel, delayed
from sklearn.tree import DecisionTreeClassifier

from resample_fast.evaluation import compare_samplers


def outcome(seed: int, is_planted: bool) -> str:
    warnings.simplefilter("ignore")
    random = np.random.default_rng(seed)
    rows = 3000 if is_planted else 600
    X, y = random.normal(size=(rows, 6)), random.random(rows) < 0.1
    # One deep tree ranks badly, so the candidates that average several trees really are better.
    model = DecisionTreeClassifier(random_state=seed) if is_planted else None
    X += 0.8 * is_planted * y[:, None]
    return compare_samplers(X, y, estimator=model, random_state=seed, n_jobs=1).outcome


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    runs = parser.parse_args().runs
    for title, is_planted, count in (("Pure noise", False, runs), ("A planted gain", True, runs // 10)):
        print(title, dict(Counter(Parallel(-1)(delayed(outcome)(seed, is_planted) for seed in range(count)))))
