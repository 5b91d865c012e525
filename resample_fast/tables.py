"""Any sampler on any table."""

from sklearn.base import clone
from sklearn.utils import Tags

from resample_fast._core.params import BOOLEAN, COLUMNS, has_methods, instance, one_of
from resample_fast._core.threads import thread_count
from resample_fast._core.types import ClassSizes, ColumnList, Container, Estimator
from resample_fast._data.containers import Data
from resample_fast._data.containers.arrays import SparseData
from resample_fast._data.feature_space import FeatureSpace
from resample_fast._data.roles import Decision, ListedColumns, Role, assign_roles
from resample_fast._data.row_sources import RowSource
from resample_fast._data.statistics import measure_table
from resample_fast._data.targets import ClassTarget, Target, TargetKind, WritableTarget
from resample_fast._plan.plan import Plan
from resample_fast.base import BaseSampler
from resample_fast.base._inspect import make_plan, needs_of, target_kind_of

__all__ = ["TableSampler"]


class TableSampler(BaseSampler):
    """Give a sampler a table with categories, missing values, dates and ids.

    The sampler plans in a space built from the table, and its plan is applied to the original columns.
    Numbers, dates and durations are interpolated in their own units and rounded to their own type. A new
    row takes its categories, and any number that a parent lacks, from its nearer parent.

    Codes, ids and dates written as 20240131 are recognised, so that no new row gets a code that no parent
    has. A column that you list is treated as you say.

    Parameters
    ----------
    sampler : sampler
        Any of this package's samplers, or another that sets ``sample_indices_``.
    categorical : "auto", or list of str, int or bool, default="auto"
        Category, string and bool columns are categories, as are integers named like a code. A list adds
        others.
    passthrough : list of str, int or bool, default=()
        Columns that play no part in distances, and are copied from each row's source: ids, free text.
    numeric : list of str, int or bool, default=()
        Columns that are quantities, though they look like codes, ids or dates.
    scale : bool, default=True
        Whether numbers are divided by their standard deviations, for the distances alone.

    Attributes
    ----------
    sampler_ : sampler
        The fitted clone of ``sampler``.
    numeric_columns_, categorical_columns_, passthrough_columns_ : list
        The columns' names, by how they were treated.
    inferred_columns_ : dict
        By name, the reason for each role that was taken from a column's name or values.
    sampling_strategy_ : dict
        The sampler's.
    provenance_ : Provenance
        The input rows behind each output row.

    Examples
    --------
    >>> import pandas as pd
    >>> from resample_fast.over_sampling import SMOTE
    >>> from resample_fast.tables import TableSampler
    >>> X = pd.DataFrame({"id": [1, 2, 3, 4, 5], "age": [20, None, 25, 60, 70], "town": list("aaabb")})
    >>> sampler = TableSampler(SMOTE(k_neighbors=1, random_state=0), passthrough=["id"])
    >>> sampler.fit_resample(X, [0, 0, 0, 1, 1])[0].tail(1).round()
       id   age town
    5   4  66.0    b
    """

    _sampling_type = "bypass"
    _parameter_rules = {
        "sampler": has_methods("fit_resample"),
        "categorical": one_of("auto") | COLUMNS,
        "passthrough": instance("a column's name", str) | COLUMNS,
        "numeric": instance("a column's name", str) | COLUMNS,
        "scale": BOOLEAN,
    }
    sampling_strategy = "auto"

    def __init__(
        self,
        sampler: Estimator,
        *,
        categorical: ColumnList = "auto",
        passthrough: ColumnList = (),
        numeric: ColumnList = (),
        scale: bool = True,
    ) -> None:
        self.sampler = sampler
        self.categorical = categorical
        self.passthrough = passthrough
        self.numeric = numeric
        self.scale = scale

    @property
    def _has_sample_indices(self) -> bool:
        return getattr(self.sampler, "_has_sample_indices", False)

    @property
    def _keeps_index(self) -> bool:  # type: ignore[override]
        return getattr(self.sampler, "_keeps_index", False)

    def _threads(self) -> int:
        return thread_count(getattr(self.sampler, "n_jobs", None))

    def _steps(self) -> dict[str, Estimator]:
        return {"sampler": clone(self.sampler)}

    def _read_target(self, y: Container) -> WritableTarget:
        return self.sampler._read_target(y) if isinstance(self.sampler, BaseSampler) else ClassTarget(y)

    def _target_kind(self) -> TargetKind:
        return target_kind_of(self.sampler)

    def _feature_space(self, data: Data) -> FeatureSpace:
        if isinstance(data, SparseData):
            raise TypeError(
                "TableSampler takes tables, not sparse matrices: give those to the sampler itself."
            )
        decisions = self._assign_roles(data, data.shape[0])
        statistics = measure_table(data.columns(), decisions, self._threads())
        return FeatureSpace.from_statistics(decisions, statistics, self.scale)

    def _assign_roles(self, head: Data, n_rows: int) -> list[Decision]:
        categorical = () if isinstance(self.categorical, str) else self.categorical
        listed = ListedColumns(self.numeric, categorical, self.passthrough)
        decisions = assign_roles(
            head.columns(), head.names, n_rows, listed, needs_of(self.sampler).categories
        )
        named = [(column.name, decision) for column, decision in zip(head.columns(), decisions, strict=True)]
        self.numeric_columns_, self.categorical_columns_, self.passthrough_columns_ = (
            [name for name, decision in named if decision.role == role] for role in Role
        )
        self.inferred_columns_ = {name: decision.reason for name, decision in named if decision.reason}
        return decisions

    def _plan(self, rows: RowSource, target: Target, sizes: ClassSizes) -> Plan:
        self.sampler_ = clone(self.sampler)
        plan = make_plan(self.sampler_, rows, target)
        self.sampling_strategy_ = getattr(self.sampler_, "sampling_strategy_", self.sampling_strategy)
        return plan

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse, tags.input_tags.string, tags.input_tags.allow_nan = False, True, True
        return tags
