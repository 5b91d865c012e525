"""Whether the SMOTE variants, and the samplers for numbers and for several labels, help on real data.

    python -m bench.usefulness FOLDER

FOLDER has zenodo/*.npz as `fetch_datasets` stores them, regression/*.parquet with the target last, and
multilabel/*.npz with X and Y. Each score is the mean over three folds.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import (
    ExtraTreesClassifier,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
)
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import average_precision_score, f1_score
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_score, cross_validate
from sklearn.preprocessing import StandardScaler

from resample_fast.metrics import make_sera_scorer
from resample_fast.multilabel import MLROS, MLSMOTE, MLSOL
from resample_fast.over_sampling import MGS, SMOTE, GeometricSMOTE, ProWSyn
from resample_fast.pipeline import make_pipeline
from resample_fast.preprocessing import TableEncoder
from resample_fast.regression import SMOGN, SMOTER, WERCS, RelevanceOverSampler, box_plot_points
from resample_fast.tables import TableSampler

FOLDS = KFold(3, shuffle=True, random_state=0)


def seeded(*kinds):
    return {"No sampling": "passthrough", **{kind.__name__: kind(random_state=0) for kind in kinds}}


def classes(folder):
    sets = [
        (X, y)
        for X, y in (np.load(path).values() for path in sorted(folder.glob("zenodo/*.npz")))
        if X.shape[1] <= 100
    ]
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    for model in (HistGradientBoostingClassifier(random_state=0), LogisticRegression(max_iter=1000)):
        scores = pd.DataFrame(
            {
                name: [
                    cross_val_score(
                        make_pipeline(StandardScaler(), sampler, model),
                        X,
                        y,
                        cv=folds,
                        scoring="average_precision",
                        n_jobs=-1,
                    ).mean()
                    for X, y in sets
                ]
                for name, sampler in seeded(SMOTE, ProWSyn, GeometricSMOTE, MGS).items()
            }
        )
        wins = scores.gt(scores["No sampling"], axis=0).sum()
        print(
            type(model).__name__,
            pd.DataFrame({"mean": scores.mean().round(3), f"wins of {len(sets)}": wins}),
            sep="\n",
        )


def numbers(folder):
    for path in sorted(folder.glob("regression/*.parquet")):
        table = pd.read_parquet(path)
        X, y = table.iloc[:, :-1], table.iloc[:, -1].astype(float)
        scoring = {"SERA": make_sera_scorer(box_plot_points(y)), "MSE": "neg_mean_squared_error"}
        for model in (HistGradientBoostingRegressor(random_state=0), Ridge()):
            scores = {}
            for name, sampler in seeded(RelevanceOverSampler, WERCS, SMOTER, SMOGN).items():
                step = sampler if isinstance(sampler, str) else TableSampler(sampler)
                pipeline = make_pipeline(step, TableEncoder(), StandardScaler(), model)
                found = cross_validate(pipeline, X, y, cv=FOLDS, scoring=scoring, n_jobs=-1)
                scores[name] = {score: found[f"test_{score}"].mean() for score in scoring}
            ratios = pd.DataFrame(scores)
            print(
                path.stem, type(model).__name__, ratios.div(ratios["No sampling"], axis=0).round(2), sep="\n"
            )


def label_scores(model, X, Y):
    occurs = Y.any(axis=0)
    probabilities = np.column_stack([1 - each[:, 0] for each in model.predict_proba(X)])[:, occurs]
    return {
        "average precision": average_precision_score(Y[:, occurs], probabilities),
        "F1": f1_score(Y[:, occurs], probabilities >= 0.5, average="macro"),
    }


def labels(folder):
    for path in sorted(folder.glob("multilabel/*.npz")):
        X, Y = np.load(path).values()
        scores = {}
        for name, sampler in seeded(MLROS, MLSMOTE, MLSOL).items():
            model = make_pipeline(sampler, ExtraTreesClassifier(20, random_state=0))
            found = cross_validate(model, X, Y, cv=FOLDS, scoring=label_scores, n_jobs=-1)
            scores[name] = {
                key[5:]: values.mean() for key, values in found.items() if key.startswith("test_")
            }
        print(path.stem, pd.DataFrame(scores).round(3), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    warnings.simplefilter("ignore")
    for study in (classes, numbers, labels):
        study(parser.parse_args().folder)
