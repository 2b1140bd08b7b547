"""What the user asked of ``build-items --sample``."""

from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from crowdval.errors import CrowdvalError
from crowdval.study.items import MAX_ITEMS
from crowdval.study.origin import Unit
from crowdval.tables import TableOrigin, normalize_name
from crowdval.vocabulary import check_rater_groups

LIKERT, CATEGORY, PAIRS, BEST_WORST = "likert", "category", "pairs", "best-worst"
FEWEST_ITEMS = 4


@dataclass(frozen=True)
class SampleRequest:
    """The arguments of `crowdval.sample_items`, which explains them."""

    corpus: TableOrigin
    size: int | None
    unit: Unit
    prediction_columns: tuple[str, ...]
    model: str | Path | None
    task: str | None
    questions: tuple[str, ...]
    labels: tuple[str, ...]
    rater_groups: str | None
    blind: bool
    text_column: str
    author_column: str | None
    name_column: str | None
    seed: int
    recruiter: str | None
    language: str | None

    def __post_init__(self) -> None:
        if self.unit not in get_args(Unit):
            raise CrowdvalError(f"The unit is {self.unit!r}; use sentence, passage or document.")
        if self.size is not None and not FEWEST_ITEMS <= self.size <= MAX_ITEMS:
            raise CrowdvalError(f"--size is {self.size:,}; choose {FEWEST_ITEMS} to {MAX_ITEMS:,}.")
        check_rater_groups(self.rater_groups)
        if self.task not in (None, LIKERT, CATEGORY, PAIRS, BEST_WORST):
            raise CrowdvalError(
                f"A sample cannot serve the task {self.task}; use {LIKERT}, {CATEGORY}, {PAIRS} "
                f"or {BEST_WORST}."
            )
        named = [normalize_name(name) for name in (self.text_column, *self.prediction_columns)]
        if len(set(named)) < len(named):
            raise CrowdvalError(
                "--prediction-column names the text, or one column twice; name each model once."
            )

    @property
    def uses_model(self) -> bool:
        """Whether a crowdval model scores the units."""
        return self.model is not None or not self.prediction_columns
