"""The fitted models that are kept in each format, and what must be the same after loading one.

``format_N.pickle.xz`` maps each name to a pickle and its facts. Format 1 was written by commit 175e79b, under
the oldest NumPy, SciPy and scikit-learn that we allow. Its only estimator here is ``GaussianNB``,
since its trees and linear models do not load across its versions.
"""

import numpy as np
from scipy import sparse
from sklearn.naive_bayes import GaussianNB

from resample_fast import combine, ensemble, neighbors, pipeline, tables
from resample_fast import over_sampling as over
from resample_fast import under_sampling as under

y = np.repeat([0, 1, 2], [90, 40, 20])
X = np.random.RandomState(0).randn(150, 3) + 0.7 * y[:, None]
X[:, 2] = np.round(X[:, 2])
LONG = {1: 1300}  # enough draws to be kept as a generator's state


def fitted_models():
    samplers = {
        "SMOTE": over.SMOTE(),
        "SMOTE, long": over.SMOTE(sampling_strategy=LONG),
        "ADASYN": over.ADASYN(sampling_strategy=LONG),
        "Borderline-2": over.BorderlineSMOTE(kind="borderline-2", sampling_strategy=LONG),
        "SMOTENC": over.SMOTENC([2]),
        "SMOTEN": over.SMOTEN(),
        "SVMSMOTE": over.SVMSMOTE(),
        "random": over.RandomOverSampler(sampling_strategy=LONG),
        "smoothed": over.RandomOverSampler(shrinkage=1),
        "centroids": under.ClusterCentroids(),
        "Tomek": under.TomekLinks(sampling_strategy="all"),
        "ENN": under.EditedNearestNeighbours(),
        "SMOTETomek": combine.SMOTETomek(),
        "table": tables.TableSampler(combine.SMOTEENN()),
    }
    for name, sampler in samplers.items():
        sampler.fit_resample(X, y)
        yield name, sampler
    yield "unfitted", tables.TableSampler(over.SMOTE())
    yield "neighbours", neighbors.NearestNeighbors().fit(X)
    yield "sparse neighbours", neighbors.NearestNeighbors().fit(sparse.csr_matrix(X))
    yield "pipeline", pipeline.make_pipeline(over.SMOTE(), GaussianNB()).fit(X, y)
    yield "bagging", ensemble.BalancedBaggingClassifier(GaussianNB(), 2, max_features=2).fit(X, y)
    yield (
        "RUSBoost",
        ensemble.RUSBoostClassifier(GaussianNB(), n_estimators=2, random_state=0).fit(X, y),
    )
    # One stump parts these classes, so on the kernels no round is left to scikit-learn's tree.
    yield "easy", ensemble.EasyEnsembleClassifier(2).fit(X, X[:, 0] > 1)
    yield "cascade", ensemble.BalanceCascadeClassifier(2).fit(X, X[:, 0] > 1)


def facts(model):
    if hasattr(model, "kneighbors"):
        return list(model.kneighbors(X))
    if hasattr(model, "predict_proba"):
        return [model.predict_proba(X), *getattr(model, "estimators_samples_", [])]
    if not hasattr(model, "provenance_"):
        return []
    made = model.provenance_
    return [made.source, made.neighbor, made.step, made.is_synthetic, getattr(model, "sample_indices_", [])]
