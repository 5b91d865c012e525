"""``resample-fast compare``."""

from argparse import Namespace
from itertools import pairwise

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

from resample_fast import batch  # noqa: F401 (first, as it names the extra if that is missing)
from resample_fast._core.types import Array, Estimator, Label
from resample_fast._data.labels import Labels
from resample_fast.batch._files import CsvOptions, Source, open_source
from resample_fast.batch._files.destination import atomic, check_writable
from resample_fast.batch._files.locations import Location
from resample_fast.batch._holdout import time_pieces
from resample_fast.batch._whole import read_groups, read_whole
from resample_fast.cli._methods import make_sampler
from resample_fast.cli._parser import CSV_OPTIONS
from resample_fast.evaluation import compare_samplers


def _label_named(text: str, labels: Labels) -> Label:
    by_text = {str(label): label for label in labels.classes.tolist()}
    if text not in by_text:
        raise ValueError(f"--positive {text} is no label: the labels are {list(by_text)[:20]}")
    return by_text[text]


def _model(name: str, seed: int) -> Estimator | None:
    models = {"forest": RandomForestClassifier, "gradient-boosting": HistGradientBoostingClassifier}
    return models[name](random_state=seed) if name in models else None


def _forward_folds(source: Source, name: str, count: int) -> list[tuple[Array, Array]]:
    """Each fold tests a later stretch than it trains on. Rows with the same time stay together."""
    times = np.concatenate([values for _, values in time_pieces(source, source.find_column(name))])
    order = np.argsort(times, kind="stable")
    ends = [
        *np.searchsorted(times[order], times[order][len(times) * np.arange(1, count + 1) // (count + 1)]),
        len(times),
    ]
    if count < 2 or len({0, *ends}) < count + 2:
        raise ValueError(
            f"the times in column {name!r} cannot be cut into {count + 1} stretches for {count} folds"
        )
    return [(order[:start], order[start:stop]) for start, stop in pairwise(ends)]


def run(options: Namespace) -> None:
    if options.time is not None and options.repeats > 1:
        raise ValueError("--time has only one order, so it cannot be repeated: raise --folds instead")
    report = options.report and Location.of(options.report)
    if report:
        check_writable(report, options.source, overwrite=options.overwrite)
    with open_source(
        options.source,
        target=options.target,
        categorical=options.categorical,
        passthrough=options.passthrough,
        ordered=[] if options.time is None else [options.time],
        csv=CsvOptions(**{name: getattr(options, name) for name in CSV_OPTIONS}),
    ) as source:
        # The column that parts the folds is no feature: a model could only learn it by heart.
        parting = [name for name in (options.group, options.time) if name is not None]
        features, labels = read_whole(source, options.categorical, [*options.passthrough, *parting])
        groups = None if options.group is None else read_groups(source, options.group)
        folds = options.folds if options.time is None else _forward_folds(source, options.time, options.folds)
    comparison = compare_samplers(
        features,
        labels.values(),
        options.method and {method: make_sampler(method, {}, options.seed) for method in options.method},
        _model(options.model, options.seed),
        folds,
        groups=groups,
        scoring=options.scoring,
        n_repeats=options.repeats,
        pos_label=None if options.positive is None else _label_named(options.positive, labels),
        random_state=options.seed,
        verbose=options.progress,
    )
    print(comparison)
    if report:
        with atomic(report, options.overwrite) as temporary:
            comparison.to_html(temporary, title=f"Samplers on {source.path.name}")
        print(f"\nWrote {report}.")
