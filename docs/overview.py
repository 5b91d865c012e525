"""Draw the README's picture: python docs/overview.py"""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.datasets import make_blobs
from sklearn.svm import SVC

from resample_fast.combine import SMOTEENN
from resample_fast.plotting import ResamplingDisplay


def draw(path: Path) -> None:
    X, y = make_blobs(
        [280, 28], centers=[[0, 0], [1.9, 0.5]], cluster_std=[1, 0.7], random_state=3
    )
    y = np.array(["common", "rare"])[y]
    figure = Figure((8.4, 2.6), dpi=100, layout="constrained")
    titles = {
        "before": "A model of the original rows",
        "changes": "The same model after SMOTEENN",
    }
    for ax, (view, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
        ax.set_xlim(-6.6, 3.6)  # leaves room for the legend
        ResamplingDisplay.from_sampler(
            SMOTEENN(random_state=0), X, y, view=view, estimator=SVC(), ax=ax
        )
        ax.set(title=title, xlabel="", ylabel="", xticks=[], yticks=[])
        ax.get_legend().set_loc("lower left")
    figure.savefig(path)


if __name__ == "__main__":
    draw(Path(__file__).with_suffix(".png"))
