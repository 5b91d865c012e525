"""What the ensembles share: parameter rules, warm starts, and fitting members side by side."""

import warnings
from collections.abc import Callable, Sequence
from copy import copy
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn import config_context, get_config
from sklearn.utils import check_random_state
from sklearn.utils.parallel import Parallel, delayed

from resample_fast._core.params import BOOLEAN, N_JOBS, NONE, RANDOM_STATE, has_methods, integer, number
from resample_fast._core.seeds import SEED_LIMIT, next_seed, seeded_clone
from resample_fast._core.threads import run_tasks, thread_count
from resample_fast._core.tracking import untracked
from resample_fast._core.types import Array, Estimator, Table
from resample_fast._data.labels import Labels
from resample_fast._data.strategy import RULES, UNDER
from resample_fast._learn.leaves import is_plain_tree
from resample_fast.ensemble._stump_boost import StumpBoostClassifier
from resample_fast.ensemble._trees import grow

FRACTION = number(0, 1, open_low=True)
CLASSIFIER = has_methods("fit", "predict") | NONE
ENSEMBLE_RULES = {
    "estimator": CLASSIFIER,
    "n_estimators": integer(1),
    "sampling_strategy": RULES[UNDER],
    "replacement": BOOLEAN,
    "random_state": RANDOM_STATE,
}
PARALLEL_RULES = {"warm_start": BOOLEAN, "n_jobs": N_JOBS, "verbose": BOOLEAN | integer(0)}


def count_of(amount: float, total: int) -> int:
    """An int as it stands, or a float as a share of the total."""
    return int(amount) if isinstance(amount, Integral) else max(1, int(amount * total))


def new_member(template: Estimator, generator: np.random.RandomState) -> Estimator:
    """`seeded_clone` of an unfitted classifier. Cloning a tree would take half as long as fitting a stump."""
    if not is_plain_tree(template):
        return seeded_clone(template, generator)
    tree = copy(template)
    tree.random_state = next_seed(generator)
    return tree


@untracked()
def fit_classifier(classifier: Estimator, X: Table, y: Array, weights: Array | None) -> Estimator:
    if is_plain_tree(classifier):
        return grow(classifier, X, y, weights)
    classifier.fit(X, y, **({} if weights is None else {"sample_weight": weights}))
    return classifier


def class_shares(member: Estimator, X: Table, n_classes: int) -> Array:
    """A member's probabilities, or else its vote. It knows the classes by position, and may lack some."""
    shares = np.zeros((X.shape[0], n_classes))
    if hasattr(member, "predict_proba"):
        shares[:, member.classes_] = member.predict_proba(X)
    else:
        shares[np.arange(len(shares)), member.predict(X)] = 1
    return shares


def new_seeds(ensemble: Estimator, labels: Labels, per_member: int) -> list[list[int]]:
    """Seeds for the members still to fit. A warm start continues where a single fit would be."""
    kept = len(getattr(ensemble, "estimators_", ())) if ensemble.warm_start else 0
    if ensemble.n_estimators < kept:
        raise ValueError(
            f"With warm_start=True, n_estimators must be larger or equal to the {kept} members already "
            f"fitted. Got {ensemble.n_estimators}."
        )
    if kept and not np.array_equal(ensemble.classes_, labels.classes):
        raise ValueError(
            f"A warm start needs the fitted classes {ensemble.classes_}, but y has {labels.classes}."
        )
    if ensemble.n_estimators == kept:
        warnings.warn(
            "Warm-start fitting without increasing n_estimators does not add a member.", stacklevel=3
        )
    generator = check_random_state(ensemble.random_state)
    return generator.randint(SEED_LIMIT, size=(ensemble.n_estimators, per_member))[kept:].tolist()


def add_members(ensemble: Estimator, members: Sequence[tuple[Any, ...]], *names: str) -> None:
    """Store field i of each new member in the list ``names[i]``, after those that a warm start keeps."""
    for field, name in enumerate(names):
        kept = getattr(ensemble, name, []) if ensemble.warm_start else []
        setattr(ensemble, name, [*kept, *(member[field] for member in members)])


class MemberFit(NamedTuple):
    """A call that holds one member's rows only, so it is cheap to send to another process."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    records: tuple[Any, ...]  # what the ensemble stores beside the fitted member

    def run(self) -> tuple[Any, ...]:
        return self.function(*self.arguments), *self.records


def suits_threads(classifier: Estimator) -> bool:
    """Other classifiers may hold the GIL, or share one global random generator as liblinear does."""
    return is_plain_tree(classifier) or type(classifier) is StumpBoostClassifier


def fit_members(
    ensemble: Estimator, prepare: Callable[[Any], MemberFit], items: Sequence[Any], threads: bool
) -> list[Any]:
    """Run the job that ``prepare`` makes of each item, on threads or else through joblib."""
    if ensemble.verbose or not threads:
        pool = Parallel(ensemble.n_jobs, verbose=ensemble.verbose, prefer="threads" if threads else None)
        return pool(delayed(MemberFit.run)(prepare(item)) for item in items)
    config = get_config()

    def fit(item: Any) -> Any:
        with config_context(**config):  # scikit-learn keeps its settings per thread
            return prepare(item).run()

    return run_tasks(fit, items, thread_count(ensemble.n_jobs))
