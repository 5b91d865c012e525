"""What a comparison found."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, Literal, NamedTuple

import narwhals as nw
import numpy as np
from scipy.special import logit
from sklearn.base import clone
from sklearn.model_selection import FixedThresholdClassifier

from resample_fast._core.types import Estimator, Frame, Label
from resample_fast.evaluation._candidates import BASELINE
from resample_fast.evaluation._gains import NEGLIGIBLE, Gain, Outcome, find_gains, in_digits, overall
from resample_fast.evaluation._html import as_html
from resample_fast.evaluation._tables import as_text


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
        The ``score`` that the verdict goes by; ``roc_auc`` and ``average_precision``; ``precision``,
        ``recall`` and ``f1`` at 0.5; the tuned ``threshold``, with ``tuned_precision``, ``tuned_recall`` and
        ``tuned_f1``; ``brier`` and ``mean_probability``, and each again after ``corrected_``; and the
        ``seconds`` to resample, fit and predict once. Empty after a failure.
    roc : Curve or None
        True against false positive rate, over the test rows of all folds.
    precision_recall : Curve or None
        Precision against recall, likewise.
    error : str or None
        Why the candidate failed.
    calibration, corrected_calibration : Curve or None
        The observed rate against the mean probability in each bin, with the bins' lower edges.
    threshold : float
        The best one over the test rows of all folds, which is the one to deploy.
    estimator : classifier or None
        The whole model, unfitted.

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
    calibration: Curve | None = field(default=None, repr=False)
    corrected_calibration: Curve | None = field(default=None, repr=False)
    threshold: float = np.nan
    estimator: Estimator | None = field(default=None, repr=False)

    def summary(self, score: str) -> tuple[float, float]:
        """A score's mean and standard deviation over the folds that have it. NaN after a failure."""
        values = np.empty(0) if self.error else self.scores.get(score, np.empty(0))
        values = values[~np.isnan(values)]
        mean = float(values.mean()) if len(values) else np.nan
        return mean, float(values.std(ddof=1)) if len(values) > 1 else np.nan


class Comparison(Mapping[str, SamplerResult]):
    """The result of :func:`compare_samplers`: each :class:`SamplerResult` by name, the baseline first.

    It prints as tables, followed by its verdict.

    Attributes
    ----------
    pos_label : label
        The class that was scored.
    prevalence : float
        Its share of the rows, which is the precision of guessing.
    test_to_train : float
        Test rows per training row in a fold.
    scoring : str
        The name of the score that the verdict goes by.
    setup : str
        The model, rows, folds and seed, in words.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from resample_fast.evaluation import compare_samplers
    >>> comparison = compare_samplers(*load_breast_cancer(return_X_y=True), samplers=[], cv=3)
    >>> comparison["No sampling"].summary("roc_auc")[0] > 0.98
    True
    """

    # What a comparison that was pickled without them went by.
    scoring, setup, _key, _is_binary = "tuned F1", "", "tuned_f1", True

    def __init__(
        self,
        results: Iterable[SamplerResult],
        *,
        pos_label: Label,
        prevalence: float,
        test_to_train: float,
        scoring: str = "average_precision",
        setup: str = "",
        is_binary: bool = True,
    ) -> None:
        self._results = {result.name: result for result in results}
        self.pos_label, self.prevalence, self.test_to_train = pos_label, prevalence, test_to_train
        self.scoring, self.setup, self._key, self._is_binary = scoring, setup, "score", is_binary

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

    def score(self, name: str) -> tuple[float, float]:
        """A candidate's mean and standard deviation in the score that the verdict goes by."""
        return self[name].summary(self._key)

    @property
    def gains(self) -> dict[str, Gain]:
        """Each working candidate's gain over the baseline, best first.

        All intervals hold together with 95% confidence, and allow for the training rows that folds share.
        """
        others = {name: r.scores[self._key] for name, r in self.items() if name != BASELINE and not r.error}
        return find_gains(self.baseline.scores[self._key], others, self.test_to_train)

    @property
    def outcome(self) -> Outcome:
        """ "better" if a candidate is, "no better" if all of them are, and otherwise "inconclusive"."""
        return overall(self.gains)

    @property
    def winners(self) -> list[str]:
        """The candidates that are shown to be better than the baseline, best first."""
        return [name for name, gain in self.gains.items() if gain.outcome == "better"]

    @property
    def recommended(self) -> str:
        """The best winner; or else a leader that is a standard error beyond negligible; or the baseline."""
        margin = NEGLIGIBLE * abs(self.score(BASELINE)[0])
        leaders = [name for name, gain in self.gains.items() if gain.mean - gain.standard_error > margin]
        return [*self.winners, *leaders, BASELINE][0]

    @property
    def verdict(self) -> str:
        """Whether resampling is worth it, in plain words."""
        gains, best, level = self.gains, self.recommended, self.score(BASELINE)[0]
        baseline = f"the baseline ({self.scoring.replace('_', ' ')} {in_digits(level, level)})"
        narrow = "More repeats or more rows would narrow the intervals."
        if not gains:
            return f"No sampler ran, so there is nothing to compare with {baseline}."
        if self.outcome == "better":
            others = f" Also better: {', '.join(self.winners[1:])}." if self.winners[1:] else ""
            return f"Better: {best} beats {baseline} by {gains[best]}.{others}"
        if self.outcome == "no better":
            return (
                f"No better: no candidate gains even {NEGLIGIBLE:.0%} on {baseline}. "
                "Tune the threshold and skip resampling."
            )
        if best != BASELINE:
            return (
                f"Inconclusive: {best} leads {baseline} by {gains[best]}, which could still be chance. "
                f"It is the best guess so far. {narrow}"
            )
        leader, gain = next(iter(gains.items()))
        return (
            f"Inconclusive: no candidate has a steady lead over {baseline}, so that is the best guess. "
            f"But the folds differ too much to rule out a gain. The best candidate, {leader}, "
            f"differs by {gain}. {narrow}"
        )

    def best_estimator(self) -> Estimator:
        """The `recommended` model with its threshold, ready to fit.

        Returns
        -------
        FixedThresholdClassifier
            With more than two classes, the model alone, since a threshold parts only two.
        """
        best = self[self.recommended]
        model = clone(best.estimator)
        if not self._is_binary:
            return model
        method = "predict_proba" if hasattr(model, "predict_proba") else "decision_function"
        threshold = best.threshold if method == "predict_proba" else float(logit(min(best.threshold, 1)))
        return FixedThresholdClassifier(
            model, threshold=threshold, pos_label=self.pos_label, response_method=method
        )

    def to_records(self) -> list[dict[str, Any]]:
        """A dict per row: ``sampler``, each score's mean and ``<score>_std``, the gain, and ``error``."""
        records, gains = [], self.gains
        for name, result in self.items():
            record: dict[str, Any] = {"sampler": name}
            for score in self.baseline.scores:
                record[score], record[f"{score}_std"] = result.summary(score)
            gain = gains.get(name, (np.nan, np.nan, np.nan, None))
            record |= zip(("gain", "gain_low", "gain_high", "outcome"), gain[:4], strict=True)
            records.append(record | {"error": result.error})
        return records

    def to_frame(self, backend: Literal["pandas", "polars", "pyarrow"] = "pandas") -> Frame:
        """The records as a table of that library, which must be installed."""
        records = self.to_records()
        columns = {key: [record[key] for record in records] for key in records[0]}
        return nw.from_dict(columns, backend=backend).to_native()

    def to_html(self, path: str | PathLike[str] | None = None, *, title: str = "Sampler comparison") -> str:
        """One self-contained page with the verdict, tables and plots. It is also written to ``path``."""
        page = as_html(self, title)
        if path is not None:
            Path(path).write_text(page, encoding="utf-8")
        return page
