"""A plan's lineage as plain values and arrays, which is how a pickle holds provenance.

Only what provenance needs is saved: no noise, no donors and no values of X. The keys here are part of the
pickle format, so changing one needs a new format number and a migration.
"""

from functools import partial
from typing import Any, TypeAlias

import numpy as np

from resample_fast._plan.drawn_parts import Interpolated, Repeated, WithDonors, WithNoise
from resample_fast._plan.operations import Interpolate, Recipe
from resample_fast._plan.parts import AllBut, Explicit, Part, Selection, WithOperation, copies_of
from resample_fast._plan.streams import Draw, Stream, fractions, integers

Saved: TypeAlias = dict[str, Any]


def _save_stream(stream: Stream) -> Saved:
    values = None if stream.states else stream.held[0]
    return {"count": stream.count, "chunk_size": stream.chunk_size, "states": stream.states, "values": values}


def _load_stream(saved: Saved, draw: Draw) -> Stream:
    held = {} if saved["values"] is None else {0: saved["values"]}
    return Stream(draw, saved["count"], saved["chunk_size"], saved["states"], held)


def save_part(part: Part) -> Saved:
    return _fields(part) | {"is_synthetic": part.is_synthetic}


def _fields(part: Part) -> Saved:
    match part:
        case Explicit(whole=Recipe(source=range(start=start, stop=stop), operations=())):
            return {"kind": "range", "start": start, "stop": stop}
        case Explicit(whole=whole):
            line = whole.find(Interpolate)
            moves = {"neighbor": line.neighbor, "step": line.whole_step} if line else {}
            return {"kind": "rows", "source": np.asarray(whole.source), **moves}
        case AllBut():
            return {"kind": "all but", "count": part.count, "dropped": part.dropped}
        case Repeated():
            return {"kind": "repeated", "seeds": part.seeds, "picks": _save_stream(part.picks)}
        case Interpolated():
            streams = {"picks": part.picks, "steps": part.steps, "shrinks": part.shrinks}
            return {
                "kind": "interpolated",
                **{
                    name: getattr(part, name)
                    for name in ("seeds", "neighbors", "max_step", "quota_ends", "shortened")
                },
                **{name: stream and _save_stream(stream) for name, stream in streams.items()},
            }
        case Selection():
            return {"kind": "selection", "base": save_part(part.base), "positions": part.positions}
        case WithNoise() | WithDonors() | WithOperation():
            return _fields(part.base)
    raise TypeError(f"{type(part).__name__} cannot be saved: make parts with resample_fast.extend.")


def load_part(saved: Saved) -> Part:
    part = _built(saved)
    part.is_synthetic = saved["is_synthetic"]
    return part


def _built(saved: Saved) -> Part:
    match saved:
        case {"kind": "range", "start": start, "stop": stop}:
            return copies_of(range(start, stop))
        case {"kind": "rows", "source": source, "neighbor": neighbor, "step": step}:
            return Explicit(Recipe(source, (Interpolate(neighbor, step),)))
        case {"kind": "rows", "source": source}:
            return copies_of(source)
        case {"kind": "all but", "count": count, "dropped": dropped}:
            return AllBut(count + len(dropped), dropped)
        case {"kind": "repeated", "seeds": seeds, "picks": picks}:
            return Repeated(seeds, _load_stream(picks, partial(integers, len(seeds))))
        case {"kind": "interpolated", "neighbors": neighbors, "quota_ends": ends}:
            choices = neighbors.size if ends is None else neighbors.shape[1]
            picks = _load_stream(saved["picks"], partial(integers, choices))
            steps = _load_stream(saved["steps"], fractions)
            part = Interpolated(
                saved["seeds"], neighbors, picks, steps, saved["max_step"], ends, saved["shortened"]
            )
            if saved["shrinks"]:
                part.shrinks = _load_stream(saved["shrinks"], part.draw_shrinks)
            return part
        case {"kind": "selection", "base": base, "positions": positions}:
            return Selection(load_part(base), positions)
    raise ValueError(f"A saved plan has a part of the unknown kind {saved.get('kind')!r}.")
