"""``resample-fast compare``."""

from argparse import Namespace
from typing import Any

from .. import batch  # noqa: F401 (first, as it names the extra if that is missing)
from .._files import CsvOptions, open_source
from .._files.destination import atomic, check_writable
from .._files.names import user_path
from .._labels import Labels
from ..batch._whole import read_whole
from ..evaluation import compare_samplers
from ._methods import make_sampler
from ._parser import CSV_OPTIONS


def _label_named(text: str, labels: Labels) -> Any:
    by_text = {str(label): label for label in labels.classes.tolist()}
    if text not in by_text:
        raise ValueError(f"--positive {text} is no label: the labels are {list(by_text)[:20]}")
    return by_text[text]


def run(options: Namespace) -> None:
    report = options.report and user_path(options.report)
    if report:
        check_writable(report, options.source, overwrite=options.overwrite)
    source = open_source(
        options.source,
        target=options.target,
        categorical=options.categorical,
        passthrough=options.passthrough,
        csv=CsvOptions(**{name: getattr(options, name) for name in CSV_OPTIONS}),
    )
    features, labels = read_whole(source, options.categorical, options.passthrough)
    comparison = compare_samplers(
        features,
        labels.values(),
        options.method and {method: make_sampler(method, {}, options.seed) for method in options.method},
        cv=options.folds,
        pos_label=None if options.positive is None else _label_named(options.positive, labels),
        random_state=options.seed,
        verbose=options.progress,
    )
    print(comparison)
    if report:
        with atomic(report, options.overwrite) as temporary:
            comparison.to_html(temporary, title=f"Samplers on {source.path.name}")
        print(f"\nWrote {report}.")
