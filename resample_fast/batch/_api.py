"""`resample_file`: checks its arguments, and connects a job to its output."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from os import PathLike

import pyarrow as pa
from sklearn.base import clone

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
from resample_fast._core.types import Estimator, RandomStateLike
from resample_fast._data.roles import ListedColumns
from resample_fast._plan.parts import Part
from resample_fast.base._inspect import can_plan, needs_of, target_kind_of
from resample_fast.batch._budget import whole_budget
from resample_fast.batch._files import CsvOptions, check_destination, open_source, open_writer
from resample_fast.batch._files.names import user_path
from resample_fast.batch._job import FileJob
from resample_fast.batch._output import PROVENANCE, with_provenance
from resample_fast.batch._summary import Summary, counts_by_label
from resample_fast.tables import TableSampler

_TEXT = instance("a str", str)
_PATH = instance("a path", str, PathLike)
_NAMES = _TEXT | Rule("a list of names", lambda v: COLUMNS.accepts(v) and all(map(_TEXT.accepts, v)))
_SAMPLER = Rule(
    "a sampler such as SMOTE(), without a TableSampler around it",
    lambda v: has_methods("fit_resample", "get_params").accepts(v) and not isinstance(v, type | TableSampler),
)


def resample_file(
    source: str | PathLike[str],
    destination: str | PathLike[str],
    *,
    target: str,
    sampler: Estimator,
    categorical: str | Sequence[str] = (),
    passthrough: str | Sequence[str] = (),
    numeric: str | Sequence[str] = (),
    scale: bool = True,
    memory_limit: int | str | None = None,
    provenance: bool = False,
    shuffle: bool = False,
    random_state: RandomStateLike = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: bool = False,
    separator: str | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
    decimal: str | None = None,
    day_first: bool | None = None,
) -> Summary:
    """Resample a Parquet or CSV file into another, in bounded memory.

    The rows and their order are those that :class:`~resample_fast.tables.TableSampler` gives for the whole
    table, whatever the memory limit.

    Parameters
    ----------
    source : path
        A CSV file, a Parquet file or a folder of Parquet parts.
    destination : path
        Ends in .parquet, .csv, .tsv, .csv.gz or .tsv.gz. It appears only once it is complete.
    target : str
        The column of labels.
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
    random_state : int, RandomState or None, default=None
        Seeds the sampler and the shuffle. With None, the sampler's own ``random_state`` does.
    scheduler : str or None, default=None
        The address of a Dask scheduler, whose workers then run the searches.
    overwrite : bool, default=False
        Replace ``destination`` if it exists. It can never be the input.
    progress : bool, default=False
        Show progress bars.
    separator, header, encoding, decimal, day_first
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
    started = time.perf_counter()
    check_arguments(
        "resample_file",
        source=(source, _PATH),
        destination=(destination, _PATH),
        target=(target, _TEXT),
        sampler=(sampler, _SAMPLER),
        categorical=(categorical, _NAMES),
        passthrough=(passthrough, _NAMES),
        numeric=(numeric, _NAMES),
        memory_limit=(memory_limit, integer(1) | _TEXT | NONE),
        random_state=(random_state, RANDOM_STATE),
        scheduler=(scheduler, _TEXT | NONE),
        scale=(scale, BOOLEAN),
        shuffle=(shuffle, BOOLEAN),
        overwrite=(overwrite, BOOLEAN),
        provenance=(provenance, BOOLEAN),
        separator=(separator, _TEXT | NONE),
        header=(header, BOOLEAN | NONE),
        day_first=(day_first, BOOLEAN | NONE),
    )
    sampler, budget = _prepared(sampler, random_state, progress), whole_budget(memory_limit)
    check_destination(destination, source, overwrite=overwrite)
    if scheduler is not None:
        from resample_fast import distributed  # noqa: F401 (a missing extra is reported before the first pass)
    numeric, categorical, passthrough = (
        [v] if isinstance(v, str) else list(v) for v in (numeric, categorical, passthrough)
    )
    own = needs_of(sampler).categories
    # Named to the reader too, so that a CSV's are read as labels and not as quantities.
    named = [] if isinstance(own, str) else [key for key in own if isinstance(key, str)]
    table = open_source(
        source,
        target=target,
        categorical=categorical + named,
        passthrough=passthrough,
        csv=CsvOptions(separator, header, encoding, decimal, day_first),
    )
    job = FileJob(table, sampler, ListedColumns(numeric, categorical, passthrough), budget, progress)
    extra = PROVENANCE if provenance else ()
    with open_writer(destination, table, extra=extra, overwrite=overwrite) as write, ExitStack() as stack:
        labels = job.read_labels()
        if shuffle:
            seed = getattr(sampler, "random_state", None) if random_state is None else random_state
            schema = pa.schema([*table.cell_schema, *extra])
            shuffler = stack.enter_context(job.shuffler(schema, seed))
        add = shuffler.add if shuffle else write

        def emit(cells: pa.Table, part: Part) -> None:
            add(with_provenance(cells, part) if provenance else cells)

        plan = job.run(labels, scale, scheduler, emit, early=not shuffle)
        if shuffle:
            with job.bar("Shuffling", len(plan)) as advance:
                for cells in shuffler.batches(job.batch_rows):
                    write(cells)
                    advance(len(cells))
    return Summary(
        user_path(destination),
        sampler,
        *counts_by_label(labels, plan),
        {name: job.describe(name) for name in table.schema.names},
        table.notes,
        time.perf_counter() - started,
    )


def _prepared(sampler: Estimator, random_state: RandomStateLike, progress: bool) -> Estimator:
    sampler = clone(sampler)
    if (kind := target_kind_of(sampler)) != "classes":
        raise ValueError(f"A file's target must hold classes, but {type(sampler).__name__} takes {kind}.")
    if random_state is not None:
        set_seeds(sampler, lambda: random_state)
    if progress and "verbose" in sampler.get_params():
        sampler.set_params(verbose=True)
    if can_plan(sampler):
        check_params(sampler)
    return sampler
