"""What a comparison found."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np
from scipy.special import stdtrit

from resample_fast._core.types import Label
from resample_fast.evaluation._render import HEADINGS, as_html, as_text

BASELINE = "No sampling"


class Curve(NamedTuple):
    """The points of a curve by rising ``x``, and the threshold that gives each.

    Examples
    --------
    >>> chance = Curve(x=np.array([0, 1]), y=np.array([0, 1]), thresholds=np.array([np.inf, 0]))
    >>> print(np.trapezoid(chance.y, chance.x))
    0.5
    """

    x: np.ndarray
    y: np.ndarray
    thresholds: np.ndarray


@dataclass(frozen=True, eq=False)
class SamplerResult:
    """One row of a :class:`Comparison`.

    Attributes
    ----------
    name : str
    scores : dict of str to ndarray of shape (n_folds,)
        ``roc_auc``, ``average_precision``; ``precision``, ``recall`` and ``f1`` at 0.5; the tuned
        ``threshold``, with ``tuned_precision``, ``tuned_recall`` and ``tuned_f1``; and the ``seconds`` to
        resample, fit and predict once. Empty after a failure.
    roc : Curve or None
        True against false positive rate, over the test rows of all folds.
    precision_recall : Curve or None
        Precision against recall, likewise.
    error : str or None
        Why the sampler failed.

    Examples
    --------
    >>> SamplerResult("SMOTE", {"f1": np.array([0.25, 0.5, 0.75])}).summary("f1")
    (0.5, 0.25)
    """

    name: str
    scores: dict[str, np.ndarray] = field(default_factory=dict)
    roc: Curve | None = field(default=None, repr=False)
    precision_recall: Curve | None = field(default=None, repr=False)
    error: str | None = None

    def summary(self, score: str) -> tuple[float, float]:
        """A score's mean and standard deviation over the folds. NaN after a failure."""
        if self.error is not None:
            return np.nan, np.nan
        return float(self.scores[score].mean()), float(self.scores[score].std(ddof=1))


class Comparison(Mapping[str, SamplerResult]):
    """The result of :func:`compare_samplers`: each :class:`SamplerResult` by name, the baseline first.

    It prints as a table, followed by its verdict.

    Attributes
    ----------
    pos_label : label
        The class that was scored.
    prevalence : float
        Its share of the rows, which is the precision of guessing.
    test_to_train : float
        Test rows per training row in a fold.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from resample_fast.evaluation import compare_samplers
    >>> comparison = compare_samplers(*load_breast_cancer(return_X_y=True), samplers=[], cv=3)
    >>> comparison["No sampling"].summary("roc_auc")[0] > 0.98
    True
    """

    def __init__(
        self, results: Iterable[SamplerResult], *, pos_label: Label, prevalence: float, test_to_train: float
    ) -> None:
        self._results = {result.name: result for result in results}
        self.pos_label = pos_label
        self.prevalence = prevalence
        self.test_to_train = test_to_train

    def __getitem__(self, name: str) -> SamplerResult:
        return self._results[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    def __repr__(self) -> str:
        return as_text(self)

    @property
    def baseline(self) -> SamplerResult:
        """The result without a sampler."""
        return self[BASELINE]

    def _gains(self) -> dict[str, np.ndarray]:
        """Each working sampler's gain in tuned F1 over the baseline, fold by fold; best first."""
        gains = {
            name: result.scores["tuned_f1"] - self.baseline.scores["tuned_f1"]
            for name, result in self.items()
            if name != BASELINE and result.error is None
        }
        return dict(sorted(gains.items(), key=lambda item: -item[1].mean()))

    @property
    def winners(self) -> list[str]:
        """The samplers whose tuned F1 beats the baseline's by more than fold-to-fold noise, best first.

        The test is a one-sided paired t-test at 5%, its variance widened because folds share training rows.
        """
        n_folds = len(self.baseline.scores["tuned_f1"])
        margin = stdtrit(n_folds - 1, 0.95) * np.sqrt(1 / n_folds + self.test_to_train)
        return [name for name, gain in self._gains().items() if gain.mean() > margin * gain.std(ddof=1)]

    @property
    def verdict(self) -> str:
        """Whether resampling is worth it, in plain words."""
        gains = {name: gain.mean() for name, gain in self._gains().items()}
        baseline = f"the baseline with a tuned threshold (F1 {self.baseline.summary('tuned_f1')[0]:.3f})"
        if not gains:
            return f"No sampler ran, so there is nothing to compare with {baseline}."
        if winners := self.winners:
            return f"Better than {baseline}: {', '.join(f'{name} by {gains[name]:.3f}' for name in winners)}."
        best = next(iter(gains))
        close = (
            f" {best} is ahead by {gains[best]:.3f}, which is within the noise."
            if gains[best] >= 5e-4
            else ""
        )
        return f"No sampler beats {baseline}.{close} Tune the threshold and skip resampling."

    def to_records(self) -> list[dict[str, Any]]:
        """A dict per row: ``sampler``, each score's mean and ``<score>_std``, and ``error``."""
        records = []
        for name, result in self.items():
            record: dict[str, Any] = {"sampler": name}
            for score in HEADINGS:
                record[score], record[f"{score}_std"] = result.summary(score)
            records.append(record | {"error": result.error})
        return records

    def to_frame(self, backend: Any = "pandas") -> Any:
        """The records as a table of "pandas", "polars" or "pyarrow", which must be installed."""
        records = self.to_records()
        columns = {key: [record[key] for record in records] for key in records[0]}
        return nw.from_dict(columns, backend=backend).to_native()

    def to_html(self, path: str | PathLike[str] | None = None, *, title: str = "Sampler comparison") -> str:
        """One self-contained page with the verdict, table and curves. It is also written to ``path``."""
        page = as_html(self, title)
        if path is not None:
            Path(path).write_text(page, encoding="utf-8")
        return page
