"""``resample-fast compare``."""

from argparse import Namespace

from resample_fast import batch  # noqa: F401 (first, as it names the extra if that is missing)
from resample_fast._core.types import Label
from resample_fast._data.labels import Labels
from resample_fast.batch._files import CsvOptions, open_source
from resample_fast.batch._files.destination import atomic, check_writable
from resample_fast.batch._files.locations import Location
from resample_fast.batch._whole import read_whole
from resample_fast.cli._methods import make_sampler
from resample_fast.cli._parser import CSV_OPTIONS
from resample_fast.evaluation import compare_samplers


def _label_named(text: str, labels: Labels) -> Label:
    by_text = {str(label): label for label in labels.classes.tolist()}
    if text not in by_text:
        raise ValueError(f"--positive {text} is no label: the labels are {list(by_text)[:20]}")
    return by_text[text]


def run(options: Namespace) -> None:
    report = options.report and Location.of(options.report)
    if report:
        check_writable(report, options.source, overwrite=options.overwrite)
    with open_source(
        options.source,
        target=options.target,
        categorical=options.categorical,
        passthrough=options.passthrough,
        csv=CsvOptions(**{name: getattr(options, name) for name in CSV_OPTIONS}),
    ) as source:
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
