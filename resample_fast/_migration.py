"""Opens pickles of format 1. This is the only module that knows the names and the state that they hold.

Such a pickle names private classes that are gone. Each gets a stand-in that only holds its state, and
`upgrade` turns that into the plain values of the current format. This module loads with the package, so it
imports nothing heavy.
"""

import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, Self

_State = dict[str, Any]

# By old module: the names that get a stand-in, and the public classes that now live elsewhere.
_STAND_INS = {
    "_plan": ("Plan", "Keep", "KeepAllBut", "_Selection"),
    "_draws": ("Stream", "integers", "fractions", "normals"),
    "_rows": ("DenseRows", "SparseRows"),
    "over_sampling._parts": ("Resampled", "Smoothed", "Voted", "Interpolated", "_shrinks"),
    "under_sampling._centroids": ("_Centroids",),
}
_TUPLES = {
    "kernels.distance": ("Metric",),
    "ensemble._bags": ("Bag", "Pick"),
    "ensemble._stumps": ("Stump", "Cut"),
}
_MOVED = {
    ("_provenance", "Provenance"): "provenance",
    ("under_sampling._centroids", "ClusterCentroids"): "under_sampling",
    ("ensemble._stumps", "StumpBoostClassifier"): "ensemble",
    ("_params", "InvalidParameterError"): "exceptions",
}
_PACKAGE = "resample_fast."


class _OldObject:
    """Pickle fills in its attributes."""


class _OldTuple(tuple[Any, ...]):
    def __new__(cls, *fields: object) -> Self:
        return super().__new__(cls, fields)


def _old_name(module: str, name: str) -> type:
    if (module, name) in _MOVED:
        moved: type = getattr(importlib.import_module(_PACKAGE + _MOVED[module, name]), name)
        return moved
    if name in _STAND_INS.get(module, ()):
        return type(name, (_OldObject,), {})
    if name in _TUPLES.get(module, ()):
        return type(name, (_OldTuple,), {})
    raise AttributeError(f"module {_PACKAGE + module!r} has no attribute {name!r}")


class _OldModules:
    """An import hook for the modules that are gone. Python asks it only after its own finders fail."""

    _NAMES = {_PACKAGE + module for module in (*_STAND_INS, *_TUPLES, *(module for module, _ in _MOVED))}

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        loader: Any = self
        return ModuleSpec(name, loader) if name in self._NAMES else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = lambda name: _old_name(module.__name__.removeprefix(_PACKAGE), name)


def install() -> None:
    """Make the old names importable."""
    sys.meta_path.append(hook := _OldModules())
    # The old module `_plan` is a package now, which holds none of those names.
    hook.exec_module(importlib.import_module(f"{_PACKAGE}_plan"))


def upgrade(owner: object, state: _State) -> _State:
    """The state of an estimator or a provenance, from format 1 to format 2."""
    kinds = {kind.__name__ for kind in type(owner).__mro__ if kind.__module__.startswith(_PACKAGE)}
    if "Provenance" in kinds:
        return {"parts": list(map(_part, state["_plan"].parts)), "n_rows": state["_n_rows"]}
    if "NearestNeighbors" in kinds and "_rows" in state:
        rows = vars(state.pop("_rows"))
        state["_fit_X"] = rows["_array"] if "_array" in rows else rows["_matrix"]
    if "TableSampler" in kinds:
        state["numeric"] = ()
        if "numeric_columns_" in state:
            state["inferred_columns_"] = {}
    if "BaseBalancedBagging" in kinds and "_bags" in state:
        state["_bags"] = [(seed, tuple(columns), tuple(rows), n) for seed, columns, rows, n in state["_bags"]]
    if "BaseBalancedBagging" in kinds and "_seeds" in state:  # imbalanced-learn's own pickle
        columns = (state["_max_features"], state["n_features_in_"], state["bootstrap_features"])
        drawn = (state["_max_samples"], state["_n_samples"], state["bootstrap"])
        state["_bags"] = [(int(seed), columns, drawn, 0) for seed in state.pop("_seeds")]
    if "StumpBoostClassifier" in kinds and "_stumps" in state:
        state["_stumps"] = list(map(_stump, state["_stumps"]))
    return state


def _stump(old: _OldTuple) -> _State:
    column, threshold, classes, origin = old
    if isinstance(origin, _OldTuple):
        origin = dict(zip(("edges", "masses", "sizes", "seed"), origin, strict=True))
    return {"column": column, "threshold": threshold, "classes": classes, "origin": origin}


def _stream(old: _OldObject) -> _State:
    state = vars(old)
    values = None if state["_states"] else state["_held"][0]
    count = state["_chunks"][-1].stop
    return {"count": count, "chunk_size": state["_size"], "states": state["_states"], "values": values}


def _part(old: _OldObject) -> _State:
    kind, state = type(old).__name__, vars(old)
    is_synthetic = state.get("is_synthetic", kind in ("Smoothed", "Voted", "Interpolated", "_Centroids"))
    return _part_fields(kind, state) | {"is_synthetic": is_synthetic}


def _part_fields(kind: str, state: _State) -> _State:
    match kind:
        case "Keep" if isinstance(rows := state["rows"], range):
            return {"kind": "range", "start": rows.start, "stop": rows.stop}
        case "Keep":
            return {"kind": "rows", "source": state["rows"]}
        case "_Centroids":
            return {"kind": "rows", "source": state["_nearest"]}
        case "KeepAllBut":
            before = state["_kept_before"]
            # That was each dropped row less the number of those before it.
            dropped = before + before.argsort(kind="stable")
            return {"kind": "all but", "count": state["count"], "dropped": dropped}
        case "_Selection":
            return {"kind": "selection", "base": _part(state["_part"]), "positions": state["_positions"]}
        case "Interpolated":
            neighbors, shrinks = state["_neighbors"].reshape(-1, state["_k"]), state["_shrinks"]
            return {
                "kind": "interpolated",
                "seeds": state["_origins"],
                "neighbors": neighbors,
                "max_step": state["_reach"],
                "quota_ends": state["_quota_ends"],
                "shortened": shrinks and shrinks._draw.args[0].reshape(neighbors.shape),
                "picks": _stream(state["_picks"]),
                "steps": _stream(state["_steps"]),
                "shrinks": shrinks and _stream(shrinks),
            }
    return {"kind": "repeated", "seeds": state["_origins"], "picks": _stream(state["_picks"])}
