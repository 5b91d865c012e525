"""Questions about any sampler, whether it is ours or from another library."""

from collections.abc import Collection

from sklearn.utils import get_tags

from resample_fast._core.needs import IN_MEMORY, Needs
from resample_fast._core.params import check_params
from resample_fast._core.types import Estimator
from resample_fast._data.row_sources import RowSource
from resample_fast._data.targets import Target, TargetKind
from resample_fast._plan.plan import Plan
from resample_fast.base._sampler import BaseSampler
from resample_fast.neighbors._options import is_our_search
from resample_fast.provenance import declared_rows


def is_sampler(estimator: object) -> bool:
    """Whether an estimator is a sampler.

    Examples
    --------
    >>> from resample_fast.base import FunctionSampler, is_sampler
    >>> is_sampler(FunctionSampler())
    True
    """
    if getattr(estimator, "_estimator_type", None) == "sampler":
        return True
    tagged = hasattr(estimator, "__sklearn_tags__")
    return tagged and getattr(get_tags(estimator), "sampler_tags", None) is not None


def can_plan(sampler: Estimator) -> bool:
    """Whether a sampler works on any row source, rather than on arrays alone."""
    own_code = isinstance(sampler, BaseSampler) and type(sampler).fit_resample is BaseSampler.fit_resample
    return own_code and sampler._plans() and not sampler._has_own_check()


def needs_of(sampler: Estimator) -> Needs:
    """A sampler from another library is taken to read everything."""
    return sampler.needs if isinstance(sampler, BaseSampler) else IN_MEMORY


def target_kind_of(sampler: Estimator) -> TargetKind:
    return sampler._target_kind() if isinstance(sampler, BaseSampler) else "classes"


def steps_of(sampler: Estimator) -> list[Estimator]:
    """The samplers that do its work, in order. For most, that is the sampler itself."""
    steps = sampler._steps().values() if can_plan(sampler) else ()
    return [inner for step in steps for inner in steps_of(step)] or [sampler]


def why_in_memory(sampler: Estimator, allowed: Collection[str]) -> str | None:
    """Why a sampler must have all of X in one place, if its ``needs.at_once`` may be any of ``allowed``."""
    for step in steps_of(sampler):
        name, needs = type(step).__name__, needs_of(step)
        if needs.at_once not in allowed:
            return f"{name} needs all of X in memory"
        if not can_plan(step):
            return f"{name} has its own code for arrays in memory"
        for parameter in needs.neighbor_parameters:
            if not is_our_search(getattr(step, parameter)):
                return (
                    f"{name}'s {parameter} is a neighbours object that needs all of X in memory; "
                    "give the number of neighbours instead"
                )
    return None


def make_plan(sampler: Estimator, rows: RowSource, target: Target) -> Plan:
    """Fit a sampler on a row source, and return its plan."""
    if can_plan(sampler):
        ours: BaseSampler = sampler
        check_params(ours)
        ours.n_features_in_ = rows.n_columns
        return ours._fit_plan(rows, target, ours._resolve(target.labels))
    X, y = rows.matrix(rows.everything), target.values()
    X_out, y_out = sampler.fit_resample(X, y)[:2]
    kept = declared_rows(sampler, y, y_out)
    if kept is None or X_out.shape[1:] != X.shape[1:] or (X[kept] != X_out).sum():
        raise TypeError(
            f"{type(sampler).__name__} does not say where its rows come from, which is needed here: "
            "use one of resample_fast's own samplers, or one that only chooses rows and sets sample_indices_."
        )
    return Plan.keeping(kept)
