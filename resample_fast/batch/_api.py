"""`resample_file`: checks its arguments, and connects a job to its output."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from numbers import Real
from os import PathLike
from time import perf_counter
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from sklearn.base import clone
from sklearn.utils import check_random_state

from resample_fast._core.params import (
    BOOLEAN,
    COLUMNS,
    NONE,
    RANDOM_STATE,
    Rule,
    check_arguments,
    check_params,
    has_methods,
    instance,
    integer,
)
from resample_fast._core.seeds import set_seeds
from resample_fast._core.spill import lists_on_disk
from resample_fast._core.types import Estimator, RandomStateLike
from resample_fast._data.roles import ListedColumns
from resample_fast._plan.parts import Part
from resample_fast.base._inspect import can_plan, needs_of, target_kind_of
from resample_fast.batch._budget import in_bytes, whole_budget
from resample_fast.batch._files import CsvOptions, check_destination, open_source, open_writer
from resample_fast.batch._files.csv_text import Quoting
from resample_fast.batch._files.destination import FILE_SUFFIXES, overlap
from resample_fast.batch._files.locations import Location
from resample_fast.batch._holdout import Holdout
from resample_fast.batch._job import FileJob, reads_features
from resample_fast.batch._output import PROVENANCE, with_provenance
from resample_fast.batch._summary import Summary
from resample_fast.batch._targets import Counts
from resample_fast.tables import TableSampler

_TEXT = instance("a str", str)
_PATH = instance("a path", str, PathLike)
_NAMES = _TEXT | Rule("a list of names", lambda v: COLUMNS.accepts(v) and all(map(_TEXT.accepts, v)))
_FRACTION = Rule("a number between 0 and 1", lambda v: isinstance(v, Real) and 0 < float(v) < 1)
_SAMPLER = Rule(
    "a sampler such as SMOTE(), without a TableSampler around it",
    lambda v: has_methods("fit_resample", "get_params").accepts(v) and not isinstance(v, type | TableSampler),
)


def resample_file(
    source: str | PathLike[str],
    destination: str | PathLike[str],
    *,
    target: str | Sequence[str],
    sampler: Estimator,
    categorical: str | Sequence[str] = (),
    passthrough: str | Sequence[str] = (),
    numeric: str | Sequence[str] = (),
    scale: bool = True,
    memory_limit: int | str | None = None,
    provenance: bool = False,
    shuffle: bool = False,
    holdout: float | None = None,
    holdout_file: str | PathLike[str] | None = None,
    group: str | None = None,
    time: str | None = None,
    part_size: int | str | None = None,
    random_state: RandomStateLike = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: bool = False,
    separator: str | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
    decimal: str | None = None,
    day_first: bool | None = None,
    quoting: Quoting | None = None,
) -> Summary:
    """Resample a Parquet, Feather or CSV file into another, in bounded memory.

    The rows and their order are those that :class:`~resample_fast.tables.TableSampler` gives for the whole
    table, whatever the memory limit.

    Parameters
    ----------
    source : path or URI
        A file, or a folder or a glob of parts. A URI such as ``s3://bucket/key`` goes to `pyarrow.fs`.
    destination : path or URI
        Ends in .parquet, .feather, .csv or .tsv; the last two may add .gz, .zst, .bz2, .lz4 or .br. It
        appears only once it is complete. Use it for training only.
    target : str or list of str
        The column of labels, or of numbers for a sampler from :mod:`~resample_fast.regression`. A sampler
        from :mod:`~resample_fast.multilabel` takes a list, with a column of 0 and 1 for each label.
    sampler : sampler
        It is cloned. The random samplers, SMOTE, BorderlineSMOTE, ADASYN, NearMiss, TomekLinks,
        EditedNearestNeighbours, SMOTEENN and SMOTETomek work out of core; others need the table to fit.
    categorical : list of str, default=()
        Columns of numbers that are categories, beyond those with leading zeros or named like a code.
    passthrough : list of str, default=()
        Columns that play no part in distances, and are copied from each row's source: ids, free text.
    numeric : list of str, default=()
        Columns that are quantities, though they look like codes, ids or dates.
    scale : bool, default=True
        Whether numbers are divided by their standard deviations, for the distances alone.
    memory_limit : int, str or None, default=None
        Bytes, or a size such as "1GB", for a process that does nothing else. None is half of what is free.
    provenance : bool, default=False
        Add the columns ``resample_source``, ``resample_neighbor``, ``resample_step`` and
        ``resample_is_synthetic``, which hold the sampler's ``provenance_``.
    shuffle : bool, default=False
        Write the rows in a random order.
    holdout : float or None, default=None
        The share of the rows to write to ``holdout_file`` as they are, for testing. They play no part in the
        resampling. Each class gives that share, unless ``group`` or ``time`` is set.
    holdout_file : path, URI or None, default=None
        Where those rows go.
    group : str or None, default=None
        Hold out whole groups: rows with the same value in this column stay on one side.
    time : str or None, default=None
        Hold out the latest rows by this column.
    part_size : int, str or None, default=None
        Make ``destination`` a folder of Parquet parts, each of up to about so many bytes, or "256MB".
    random_state : int, RandomState or None, default=None
        Seeds the sampler, the holdout and the shuffle. With None, the sampler's own ``random_state`` does.
    scheduler : str or None, default=None
        The address of a Dask scheduler, whose workers then run the searches.
    overwrite : bool, default=False
        Replace ``destination`` if it exists. It can never be the input.
    progress : bool, default=False
        Show progress bars.
    separator, header, encoding, decimal, day_first, quoting
        How a CSV is written. All but the encoding are detected unless given.

    Returns
    -------
    Summary
        The class counts before and after, and how each column was treated.

    Raises
    ------
    MemoryError
        If the job cannot be done within ``memory_limit``.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> from resample_fast.batch import resample_file
    >>> from resample_fast.over_sampling import SMOTE
    >>> with TemporaryDirectory() as folder:
    ...     claims, balanced = Path(folder, "claims.csv"), Path(folder, "balanced.csv")
    ...     _ = claims.write_text("age,fraud\\n20,no\\n25,no\\n30,no\\n60,yes\\n70,yes\\n")
    ...     smote = SMOTE(k_neighbors=1, random_state=0)
    ...     summary = resample_file(claims, balanced, target="fraud", sampler=smote)
    ...     balanced.read_text().split()[-1]
    '66,yes'
    >>> summary.counts_after
    {'no': 3, 'yes': 3}
    """
    started = perf_counter()
    check_arguments(
        "resample_file",
        source=(source, _PATH),
        destination=(destination, _PATH),
        target=(target, _NAMES),
        sampler=(sampler, _SAMPLER),
        categorical=(categorical, _NAMES),
        passthrough=(passthrough, _NAMES),
        numeric=(numeric, _NAMES),
        memory_limit=(memory_limit, integer(1) | _TEXT | NONE),
        random_state=(random_state, RANDOM_STATE),
        scheduler=(scheduler, _TEXT | NONE),
        holdout=(holdout, _FRACTION | NONE),
        holdout_file=(holdout_file, _PATH | NONE),
        group=(group, _TEXT | NONE),
        time=(time, _TEXT | NONE),
        part_size=(part_size, integer(1) | _TEXT | NONE),
        encoding=(encoding, _TEXT),
        scale=(scale, BOOLEAN),
        shuffle=(shuffle, BOOLEAN),
        overwrite=(overwrite, BOOLEAN),
        provenance=(provenance, BOOLEAN),
        separator=(separator, _TEXT | NONE),
        header=(header, BOOLEAN | NONE),
        day_first=(day_first, BOOLEAN | NONE),
    )
    sampler, budget = _prepared(sampler, random_state, progress), whole_budget(memory_limit)
    options = CsvOptions(separator, header, encoding, decimal, day_first, quoting)
    split = _holdout(holdout, holdout_file, group, time)
    origin, part_bytes = Location.of(source), None if part_size is None else in_bytes(part_size, "part_size")
    output, test_output = _outputs(origin, destination, holdout_file, part_bytes, overwrite)
    seed = getattr(sampler, "random_state", None) if random_state is None else random_state
    if scheduler is not None:
        from resample_fast import distributed  # noqa: F401 (a missing extra is reported before the first pass)
    targets, numeric, categorical, passthrough = (
        [v] if isinstance(v, str) else list(v) for v in (target, numeric, categorical, passthrough)
    )
    _check_targets(sampler, targets)
    own = needs_of(sampler).categories
    # Named to the reader too, so that a CSV's are read as labels and not as quantities.
    named = [] if isinstance(own, str) else [key for key in own if isinstance(key, str)]
    extra = PROVENANCE if provenance else ()
    with ExitStack() as stack, lists_on_disk():
        table = stack.enter_context(
            open_source(
                origin,
                target=targets[0],
                categorical=categorical + named,
                passthrough=passthrough,
                csv=options,
                only_copied=not reads_features(sampler),
                ordered=targets[1:] + ([] if time is None else [time]),
                has_numeric_target=target_kind_of(sampler) == "numbers",
                require=budget.require,
            )
        )
        listed = ListedColumns(numeric, categorical, passthrough)
        job = FileJob(table, sampler, targets, listed, budget, progress)
        writer = partial(open_writer, source=table, overwrite=overwrite, published_by=stack)
        held_out = Counts(0, {})
        with writer(output.place, extra=extra, part_bytes=output.part_bytes) as write:
            if split is not None and test_output is not None:
                with writer(test_output.place, part_bytes=test_output.part_bytes) as write_away:
                    held_out = job.hold_out(split, _generator(seed, stream=1), write_away)
            y = job.prepare()
            schema = pa.schema([*table.cell_schema, *extra])
            shuffler = stack.enter_context(job.shuffler(schema, _generator(seed))) if shuffle else None
            add = write if shuffler is None else shuffler.add

            def emit(cells: pa.Table, part: Part) -> None:
                cells = y.written(cells, part)
                add(with_provenance(cells, part, job.in_input) if provenance else cells)

            plan = job.run(y, scale, scheduler, emit, early=not shuffle)
            if shuffler is not None:
                with job.bar("Shuffling", len(plan)) as advance:
                    for cells in shuffler.batches():
                        write(cells)
                        advance(len(cells))
    return Summary(
        output.place.for_user(),
        sampler,
        *y.input_counts(),
        *y.counts(plan),
        {name: job.describe(name) for name in table.schema.names},
        table.notes,
        perf_counter() - started,
        None if test_output is None else test_output.place.for_user(),
        *held_out,
    )


class _Output(NamedTuple):
    place: Location
    part_bytes: int | None


def _outputs(
    source: Location,
    destination: str | PathLike[str],
    holdout_file: str | PathLike[str] | None,
    part_bytes: int | None,
    overwrite: bool,
) -> tuple[_Output, _Output | None]:
    """Checked before anything is read. The holdout is a folder too, unless it is named like a file."""
    output, test_output = _Output(Location.of(destination), part_bytes), None
    if holdout_file is not None:
        place = Location.of(holdout_file)
        test_output = _Output(place, None if place.suffix in FILE_SUFFIXES else part_bytes)
        if overlap(output.place, place):
            raise ValueError(f"holdout_file {place} is the output or a part of it: choose another path")
    for one in filter(None, (output, test_output)):
        check_destination(one.place, source, overwrite=overwrite, is_folder=one.part_bytes is not None)
    return output, test_output


def _check_targets(sampler: Estimator, targets: list[str]) -> None:
    name, is_multilabel = type(sampler).__name__, target_kind_of(sampler) == "multilabel"
    if is_multilabel and len(targets) < 2:
        raise ValueError(f"{name} takes several labels, so target must list their columns: got {targets}")
    if not is_multilabel and len(targets) != 1:
        raise ValueError(
            f"{name} takes one target column, not {targets}: for several labels use MLROS, MLSMOTE or MLSOL"
        )


def _holdout(fraction: float | None, file: object, group: str | None, time: str | None) -> Holdout | None:
    if (fraction is None) != (file is None):
        raise ValueError(
            "holdout and holdout_file go together: give the share of the rows, and a file for them"
        )
    if fraction is None and (group, time) != (None, None):
        raise ValueError("group and time say which rows to hold out: set holdout and holdout_file too")
    if group is not None and time is not None:
        raise ValueError("the holdout is either whole groups or the latest rows: set group or time, not both")
    return None if fraction is None else Holdout(float(fraction), group, time)


def _generator(seed: RandomStateLike, stream: int = 0) -> np.random.Generator:
    """Each ``stream`` of one seed has numbers of its own."""
    return np.random.default_rng(check_random_state(seed).randint(2**31, size=4 + stream))


def _prepared(sampler: Estimator, random_state: RandomStateLike, progress: bool) -> Estimator:
    sampler = clone(sampler)
    if random_state is not None:
        set_seeds(sampler, lambda: random_state)
    if progress and "verbose" in sampler.get_params():
        sampler.set_params(verbose=True)
    if can_plan(sampler):
        check_params(sampler)
    return sampler
