"""``resample-fast resample``."""

from argparse import Namespace

from resample_fast.base._inspect import target_kind_of
from resample_fast.batch import resample_file
from resample_fast.cli._methods import make_sampler
from resample_fast.cli._parser import CSV_OPTIONS, split_names
from resample_fast.strategies import at_least, at_most

_SAME_NAMES = (
    *("source", "destination", "target", "categorical", "passthrough", "numeric", "scale", "memory_limit"),
    *("holdout", "holdout_file", "group", "time", "part_size"),
    *("provenance", "shuffle", "scheduler", "overwrite", "progress", *CSV_OPTIONS),
)


def run(options: Namespace) -> None:
    limits = ((at_least, options.at_least), (at_most, options.at_most))
    strategy = next((limit(size) for limit, size in limits if size is not None), options.strategy)
    flags = {"sampling_strategy": strategy, "metric": options.metric, "search": options.search}
    parameters = dict(options.param) | {name: value for name, value in flags.items() if value is not None}
    seed = parameters.get("random_state", options.seed)
    sampler = make_sampler(options.method, parameters, seed)
    arguments = {name: getattr(options, name) for name in _SAME_NAMES}
    if target_kind_of(sampler) == "multilabel":  # Otherwise a comma is part of the name.
        arguments["target"] = split_names(options.target)
    print(resample_file(**arguments, sampler=sampler, random_state=seed))
