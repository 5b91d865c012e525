"""Draw the sweep's speed-ups: python -m bench.chart sweep.json docs/speedups.svg"""

import json
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median

import matplotlib.pyplot as plt
import numpy as np

from .sweep import speed_up


def main(results, picture):
    ratios = defaultdict(list)
    for name, times in json.loads(Path(results).read_text()).items():
        if ratio := speed_up(times):
            ratios[name.split()[0]].append(ratio)
    methods = sorted(ratios, key=lambda method: median(ratios[method]))
    plt.rcParams["svg.fonttype"] = "none"
    figure, axes = plt.subplots(figsize=(8, 0.26 * len(methods) + 1), layout="constrained")
    jitter = np.random.default_rng(0)
    for place, method in enumerate(methods):
        axes.plot(ratios[method], place + jitter.uniform(-0.2, 0.2, len(ratios[method])), "C0.", alpha=0.6)
    axes.set_xscale("log")
    axes.set_xticks(ticks := [1, 2, 5, 10, 20, 50, 100, 200, 500], [f"{tick}x" for tick in ticks])
    axes.set_yticks(range(len(methods)), methods)
    axes.set_xlabel("Speed-up over the better peer; one dot a workload")
    axes.grid(axis="x", alpha=0.3)
    figure.savefig(picture)


if __name__ == "__main__":
    main(*sys.argv[1:])
