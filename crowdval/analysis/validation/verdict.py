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
class Standing:
    """One model's measures on one question, by their names, and what follows from them."""

    sample: RatedSample
    model: ModelAnswers
    rows: dict[str, dict[str, Any]]

    @classmethod
    def of(cls, sample: RatedSample, model: ModelAnswers, rows: Iterable[Row]) -> "Standing":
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


def best_first(standings: Iterable[Standing]) -> list[Standing]:
    """Order models by their verdicts, and then by their main measure."""
    return sorted(
        standings,
        key=lambda own: (VERDICTS.index(own.verdict), -np.nan_to_num(own.get(own.main), nan=-2)),
    )
