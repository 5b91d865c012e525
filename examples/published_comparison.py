"""Repeat a published comparison of samplers on the us_crime and abalone_19 data sets.

The original is by massquantity, "机器学习之类别不平衡问题 (3)", cnblogs, 2018.

    python examples/published_comparison.py [--data-home FOLDER] [--output FOLDER]

It prints the scores on the original's single split, then cross-validates the same models with thresholds
tuned on training rows, and writes a page of curves for each data set.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score
from sklearn.model_selection import train_test_split

from resample_fast.combine import SMOTEENN, SMOTETomek
from resample_fast.datasets import fetch_datasets
from resample_fast.ensemble import BalanceCascade, EasyEnsemble
from resample_fast.evaluation import compare_samplers
from resample_fast.over_sampling import ADASYN, SMOTE, BorderlineSMOTE
from resample_fast.under_sampling import NearMiss

SEED = 42
THRESHOLDS = (0.3, 0.5, 0.7, 0.9)
SAMPLERS = {
    "SMOTE": SMOTE(random_state=SEED),
    "Borderline-SMOTE": BorderlineSMOTE(random_state=SEED),
    "ADASYN": ADASYN(random_state=SEED),
    "EasyEnsemble": EasyEnsemble(random_state=SEED),
    "BalanceCascade": BalanceCascade(random_state=SEED),
    "NearMiss-2": NearMiss(version=2),
    "NearMiss-3": NearMiss(version=3),
    "SMOTE+ENN": SMOTEENN(random_state=SEED),
    "SMOTE+Tomek": SMOTETomek(random_state=SEED),
}


def make_classifier() -> LogisticRegression:
    return LogisticRegression(solver="liblinear")


def minority_probabilities(sampler: Any, X: np.ndarray, y: np.ndarray, X_test: np.ndarray) -> np.ndarray:
    """One row per model: a subset sampler gets a model for each subset."""
    if sampler is None:
        training_sets = [(X, y)]
    elif hasattr(sampler, "split"):
        training_sets = [(X[rows], y[rows]) for rows in sampler.split(X, y)]
    else:
        training_sets = [sampler.fit_resample(X, y)]
    return np.array([make_classifier().fit(*rows).predict_proba(X_test)[:, 1] for rows in training_sets])


def print_single_split(X: np.ndarray, y: np.ndarray) -> None:
    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.5, random_state=SEED, stratify=y)
    print(f"{'Precision / recall at':22}", *(f"{threshold:>13}" for threshold in THRESHOLDS), "  ROC AUC")
    for name, sampler in {"No sampling": None, **SAMPLERS}.items():
        probabilities = minority_probabilities(sampler, X_train, y_train, X_test)
        cells = []
        for threshold in THRESHOLDS:
            vote = (probabilities > threshold).mean(axis=0) >= 0.5  # a tie goes to the minority
            precision, recall, _, _ = precision_recall_fscore_support(
                y_test == 1, vote, average="binary", zero_division=0
            )
            cells.append(f"  {precision:.2f} / {recall:.2f}")
        print(f"{name:22}", *cells, f"{roc_auc_score(y_test, probabilities.mean(axis=0)):9.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Repeat a published comparison of samplers.")
    parser.add_argument("--data-home", help="where the data sets are cached (default: scikit-learn's folder)")
    parser.add_argument(
        "--output", type=Path, default=Path(), help="where to write the pages (default: here)"
    )
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)

    datasets = fetch_datasets(data_home=arguments.data_home, filter_data=("us_crime", "abalone_19"))
    for name, dataset in datasets.items():
        print(f"\n{name}: the published split\n")
        print_single_split(dataset.data, dataset.target)
        comparison = compare_samplers(
            dataset.data, dataset.target, SAMPLERS, make_classifier(), random_state=SEED
        )
        page = arguments.output / f"{name}.html"
        comparison.to_html(page, title=f"Samplers on {name}")
        print(f"\n{name}: cross-validated\n\n{comparison}\nCurves: {page}")


if __name__ == "__main__":
    main()
