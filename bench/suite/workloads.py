"""The one table of workloads, which the asv suite and the sweep both run."""

import functools
import importlib
import time
import warnings
from dataclasses import dataclass, field, replace
from importlib.util import find_spec

from sklearn.neighbors import NearestNeighbors

from .inputs import CONTAINERS, SHAPES, Made, Real

MODULES = ("over_sampling", "under_sampling", "combine", "ensemble", "regression", "multilabel")


@functools.cache
def warm_up():
    """asv runs these benchmarks on earlier commits too, which have no such function."""
    getattr(importlib.import_module("resample_fast"), "warm_up", lambda: None)()


@dataclass(frozen=True)
class Workload:
    estimator: str
    data: Made | Real = field(default_factory=Made)
    params: dict = field(default_factory=dict)
    wrapper: str = ""  # "pipeline" or "table"

    @property
    def name(self):
        settings = " ".join([self.wrapper, *(f"{name}={value}" for name, value in self.params.items())])
        return " ".join(f"{self.estimator} {settings} on {self.data}".split())

    def build(self, package):
        paths = (f"{package}.{name}" for name in MODULES)
        modules = (importlib.import_module(path) for path in paths if find_spec(path))
        cls = next((getattr(m, self.estimator) for m in modules if hasattr(m, self.estimator)), None)
        if cls is None or (self.wrapper == "table" and package != "resample_fast"):
            raise NotImplementedError(f"{package} has no such estimator")
        params = dict(self.params)
        if package != "resample_fast" and "metric" in params:  # imbalanced-learn takes it through an object
            name = CORE[self.estimator]
            params = {name: NearestNeighbors(n_neighbors=getattr(cls(), name) + 1, **params)}
        estimator = cls(**params)
        known = estimator.get_params(deep=False)
        estimator.set_params(**{k: v for k, v in {"random_state": 0, "n_jobs": -1}.items() if k in known})
        if self.wrapper == "table":
            estimator = importlib.import_module("resample_fast.tables").TableSampler(estimator)
        elif self.wrapper == "pipeline":
            estimator = importlib.import_module(f"{package}.pipeline").make_pipeline(estimator)
        return estimator

    def prepare(self, package):
        """A function that runs this once. NotImplementedError means that the package cannot."""
        warnings.simplefilter("ignore")
        ours = package == "resample_fast"
        if ours:
            warm_up()
        if self.estimator == "NearestNeighbors":
            cls = importlib.import_module(
                "resample_fast.neighbors" if ours else "sklearn.neighbors"
            ).NearestNeighbors
            X, _ = self.data.load()
            return lambda: cls(n_jobs=-1, **self.params).fit(X).kneighbors()
        estimator = self.build(package)
        X, y = self.data.load()
        if not ours and getattr(self.data, "container", "") == "polars":
            X = X.to_pandas()
        method = estimator.fit_resample if hasattr(estimator, "fit_resample") else estimator.fit
        return lambda: method(X, y)


def best_time(run, seconds=0.3):
    """The shortest of as many runs as fit into so many seconds."""
    times = []
    while sum(times) < seconds and len(times) < 50:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return min(times)


W, ENN, SMALL = Workload, "EditedNearestNeighbours", Made(4000)
# The methods whose time is search or copying, by the name of their k.
CORE = {
    "RandomOverSampler": None,
    "RandomUnderSampler": None,
    "SMOTE": "k_neighbors",
    "BorderlineSMOTE": "m_neighbors",
    "ADASYN": "n_neighbors",
    "NearMiss": "n_neighbors",
    "TomekLinks": None,
    ENN: "n_neighbors",
    "SMOTEENN": None,
    "NearestNeighbors": "n_neighbors",
}
EVERY_METHOD = [
    *(W(name) for name in CORE),
    *(W(name) for name in ("SMOTETomek", "RepeatedEditedNearestNeighbours", "AllKNN")),
    *(W(name) for name in ("NeighbourhoodCleaningRule", "OneSidedSelection")),
    W("RandomOverSampler", params={"shrinkage": 1}),
    W("BorderlineSMOTE", params={"kind": "borderline-2"}),
    W("NearMiss", params={"version": 2}),
    W("NearMiss", params={"version": 3}),
    W("CondensedNearestNeighbour", Made(2000)),
    W("SMOTENC", Made(container="table"), {"categorical_features": "auto"}),
    W("SMOTEN", Made(container="categories")),
    W("KMeansSMOTE", params={"cluster_balance_threshold": 0.01}),
    *(W(name, SMALL) for name in ("SVMSMOTE", "ClusterCentroids")),
    W("InstanceHardnessThreshold", Made(1000)),
    *(W(f"{name}Classifier", SMALL) for name in ("BalancedRandomForest", "BalancedBagging", "EasyEnsemble")),
    *(W(name, SMALL) for name in ("RUSBoostClassifier", "BalanceCascadeClassifier", "EasyEnsemble")),
    W("SelfPacedEnsembleClassifier", SMALL),
    *(W(name) for name in ("ProWSyn", "GeometricSMOTE", "MGS")),
    *(W(name, Made(target="numbers")) for name in ("RelevanceOverSampler", "WERCS", "SMOTER", "SMOGN")),
    *(W(name, Made(target="multilabel")) for name in ("MLROS", "MLSMOTE", "MLSOL")),
    W("BalanceCascade", SMALL, {"n_max_subset": 5}),
    W("SMOTEENN", Made(container="table"), wrapper="table"),
    W("SMOTE", wrapper="pipeline"),
]
VARIED_DATA = [
    Made(2000),
    Made(200_000, 4),
    *(Made(columns=columns) for columns in (2, 8, 100)),
    Made(4000, 2000),
    *(Made(ratio=ratio) for ratio in (2, 1000)),
    *(Made(classes=classes, ratio=5) for classes in (5, 50)),
    *(Made(shape=shape) for shape in list(SHAPES)[1:]),
    *(Made(container=container) for container in list(CONTAINERS)[1:7]),
    Made(5000, 200, container="sparse"),
    *(Real(f"zenodo/x{number}data") for number in (1, 3, 15, 17, 21, 23, 25)),
    *(Real(name) for name in ("shuttle", "cifar10_resnet18")),
]
# Kinds of input on which a filter can collapse. `bench/hunt.py` looks for more.
HARD_DATA = [
    Made(10_000, 100, ratio=3, traits="missing-value code"),
    Made(6000, 300, ratio=3, traits="heavy tails"),
    Made(600, 10_000, ratio=3),
    Made(1500, 3000, ratio=3, traits="timestamp"),
    Made(1500, 3000, ratio=3, traits="clusters"),
    Made(4000, 500, ratio=3, traits="one-hot"),
    Made(4000, 2000, ratio=3, container="csr", traits="one-hot + unit rows"),
    Made(6000, 500, ratio=3, container="csr", traits="one-hot + timestamp"),
]
HARD = [
    *(W(name, data) for name in ("SMOTE", ENN, "NearMiss") for data in HARD_DATA),
    W("SMOTE", Made(10_000, ratio=3), {"k_neighbors": 200}),
    W(ENN, Made(10_000, 10, ratio=3, traits="duplicates"), {"n_neighbors": 100}),
    W("TomekLinks", Made(40_000, 16, ratio=2, classes=200)),
    W("SMOTEN", Made(5000, 16, ratio=2, classes=100, container="categories"), {"k_neighbors": 2}),
    W("SMOTE", Made(container="float16")),
    W("SMOTE", Made(4000, 1000, container="pandas sparse", traits="one-hot")),
    *(W(name, Made(columns=100), {"metric": "cosine"}) for name in ("SMOTE", ENN, "NearestNeighbors")),
]
MILLIONS = [
    *(W(name, Made(2_000_000, 20, ratio=200)) for name in list(CORE)[:6]),
    *(W(name, Made(1_000_000, 3)) for name in list(CORE)[6:]),
]

ROUTED = {w.name: w for w in (W(name, Made(100_000, container="pandas")) for name in ("SMOTE", "TomekLinks"))}
QUICK = {workload.name: workload for workload in EVERY_METHOD}
FULL = {
    workload.name: workload
    for workload in [
        *(replace(workload, data=replace(workload.data, rows=200, ratio=5)) for workload in EVERY_METHOD),
        *(W(name, data) for name in CORE for data in VARIED_DATA),
        *(W(name, params={parameter: k}) for name, parameter in CORE.items() if parameter for k in (1, 50)),
        *HARD,
        *MILLIONS,
    ]
}
