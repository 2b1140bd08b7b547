"""The rule that says whether people agree with a model."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from crowdval.analysis.frames import Row
from crowdval.analysis.validation.agreement import main_measure
from crowdval.analysis.validation.matching import RatedSample
from crowdval.analysis.validation.models import ModelAnswers
from crowdval.analysis.validation.rule import FLOOR, ITEMS_TO_JUDGE, LARGEST_BIAS, LARGEST_GAP

AGREE, IN_PART, UNDECIDED, DISAGREE = VERDICTS = ("agree", "in part", "undecided", "disagree")
"""From the best to the worst."""


@dataclass(frozen=True, eq=False)
class ModelStanding:
    """One model's measures on one question, by their names, and what follows from them."""

    sample: RatedSample
    model: ModelAnswers
    rows: dict[str, dict[str, Any]]

    @classmethod
    def of(cls, sample: RatedSample, model: ModelAnswers, rows: Iterable[Row]) -> "ModelStanding":
        return cls(sample, model, {str(row["measure"]): row for row in rows})

    def get(self, measure: str, field: str = "value") -> float:
        """Give a number, or NaN if there is none. Any comparison with NaN is false."""
        return float(self.rows.get(measure, {}).get(field, np.nan))

    def has(self, measure: str) -> bool:
        return bool(np.isfinite(self.get(measure)))

    @property
    def main(self) -> str:
        return main_measure(self.sample)

    @property
    def compared(self) -> str:
        """The measure on which the model is set beside a held-out rater."""
        return self.main if self.sample.crowd.preferences is None else "accuracy"

    @property
    def n_items(self) -> int:
        """How many rated items have a prediction."""
        return int(np.isfinite(self.model.values[self.sample.row]).sum())

    @property
    def is_constant(self) -> bool:
        predicted = self.model.values[self.sample.row]
        return len(np.unique(predicted[np.isfinite(predicted)])) == 1

    @property
    def is_biased(self) -> bool:
        scale = self.sample.crowd.scale
        is_clear = self.get("bias", "ci_low") > 0 or self.get("bias", "ci_high") < 0
        if scale is None or not is_clear:
            return False
        return abs(self.get("bias")) > LARGEST_BIAS * (scale.high - scale.low)

    @property
    def possible_bias(self) -> float:
        """The large bias that scores on an unknown scale would have if they were points, or 0."""
        scale, predicted = self.sample.crowd.scale, self.model.values[self.sample.row]
        if scale is None or self.model.on_scale or self.model.is_stated or not self.has("spearman"):
            return 0.0
        known = np.isfinite(predicted)
        own, crowd = (
            float(np.average(values[known], weights=self.sample.weight[known]))
            for values in (predicted, self.sample.crowd.means)
        )
        is_large = abs(own - crowd) > LARGEST_BIAS * (scale.high - scale.low)
        return own - crowd if is_large and scale.low < own < scale.high else 0.0

    @property
    def foreign_share(self) -> float:
        """The share of the rated items' predictions that are labels which no rater gave."""
        labels, predicted = self.sample.crowd.labels, self.model.values[self.sample.row]
        return np.sum(predicted == len(labels)) / max(self.n_items, 1) if labels else 0.0

    @property
    def is_behind_a_rater(self) -> bool:
        allowed = LARGEST_GAP / 2 if self.compared == "accuracy" else LARGEST_GAP
        return self.get(f"{self.compared}_gap") < -allowed

    @property
    def verdict(self) -> str:
        low, high = self.get(self.main, "ci_low"), self.get(self.main, "ci_high")
        crowd_is_constant = "the crowd" in self.rows[self.main].get("reason", "")
        if self.n_items < ITEMS_TO_JUDGE or crowd_is_constant:
            return UNDECIDED
        if self.is_constant or high < FLOOR:
            return DISAGREE
        if low > FLOOR and not self.is_biased and not self.is_behind_a_rater:
            return AGREE
        return IN_PART if low > 0 else UNDECIDED


def best_first(standings: Iterable[ModelStanding]) -> list[ModelStanding]:
    """Order models by their verdicts, and then by their main measure."""
    return sorted(
        standings,
        key=lambda own: (VERDICTS.index(own.verdict), -np.nan_to_num(own.get(own.main), nan=-2)),
    )
