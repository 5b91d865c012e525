"""Rank the workloads by their speed-up over the better peer, worst first.

    python -m bench.sweep [PATTERN] [--hard] [--json FILE]

The peers are imbalanced-learn alone and, where it is installed, patched with scikit-learn-intelex.
Each contestant has its own process, and they take turns on each workload.
"""

import argparse
import importlib.util
import json
import multiprocessing
import re
import statistics
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from joblib.externals.loky import get_reusable_executor

from .suite.workloads import FULL, HARD, QUICK, best_time

WORKLOADS = QUICK | FULL
# Where the time is in scikit-learn's estimators, a patch would speed up both sides alike.
_MODEL_BOUND = re.compile("Classifier|SVM|KMeans|Centroids|Hardness")


def _start(contestant):
    if contestant == "intelex":
        importlib.import_module("sklearnex").patch_sklearn(verbose=False)


def _stop():
    # joblib's idle workers would otherwise hold the process for five minutes.
    get_reusable_executor().shutdown(kill_workers=True)


def _measure(name, contestant):
    try:
        run = WORKLOADS[name].prepare("resample_fast" if contestant == "ours" else "imblearn")
        first = best_time(run, 1e-9)
        return first if first > 1 and contestant != "ours" else best_time(run)
    except (NotImplementedError, ValueError, RuntimeError):
        return None


def speed_up(times):
    """Over the better peer; None if no peer ran, and 0 if only we failed."""
    peer = min((seconds for who, seconds in times.items() if who != "ours" and seconds), default=None)
    return peer and (peer / times["ours"] if times["ours"] else 0.0)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for workload names")
    parser.add_argument("--hard", action="store_true", help="only the kinds on which a filter can collapse")
    parser.add_argument("--json", type=Path, help="also write the times here")
    options = parser.parse_args()
    contestants = ["ours", "imblearn"] + (["intelex"] if importlib.util.find_spec("sklearnex") else [])
    spawn = multiprocessing.get_context("spawn")
    pools = {who: ProcessPoolExecutor(1, spawn, _start, (who,)) for who in contestants}
    results, ratios = {}, {}
    names = [workload.name for workload in HARD] if options.hard else WORKLOADS
    for name in filter(re.compile(options.pattern).search, names):
        running = contestants[:2] if _MODEL_BOUND.search(name) else contestants
        times = results[name] = {who: pools[who].submit(_measure, name, who).result() for who in running}
        print(name, times, file=sys.stderr, flush=True)
        if (ratio := speed_up(times)) is not None:
            ratios[name] = ratio
    for pool in pools.values():
        pool.submit(_stop).result()
    for name in sorted(ratios, key=ratios.get):
        cells = "  ".join(f"{who} {(seconds or 0) * 1e3:9.2f} ms" for who, seconds in results[name].items())
        print(f"{ratios[name]:7.1f}x  {cells:66}  {name}")
    print(
        f"{len(ratios)} workloads, geometric mean "
        f"{statistics.geometric_mean(filter(None, ratios.values())):.1f}x"
    )
    if options.json:
        options.json.write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
