"""From rated samples to every table of a validation."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from crowdval.analysis.frames import Row
from crowdval.analysis.inference import TooLittleData, holm, one_thread
from crowdval.analysis.validation import breakdowns
from crowdval.analysis.validation.agreement import Agreement
from crowdval.analysis.validation.matching import RatedSample
from crowdval.analysis.validation.options import ValidationOptions
from crowdval.analysis.validation.uncertainty import Clusters
from crowdval.analysis.validation.verdict import ModelStanding, best_first

COLUMNS = {
    "validation": "question model measure value ci_low ci_high se df p_value n_items n_raters "
    "reason",
    "verdicts": "question model verdict n_items n_missing on_scale",
    "model_tests": "question measure model_a model_b difference ci_low ci_high se df p_value "
    "p_adjusted n_items reason",
    "confusion_matrix": "question model crowd_label model_label n share",
    "by_label": "question model label measure value ci_low ci_high n_items reason",
    "by_author": "question model author measure value ci_low ci_high n_items",
    "by_rater_group": "question model rater_group measure value ci_low ci_high n_items n_raters "
    "reason",
    "disagreements": "question model item author prediction crowd difference n weight display",
}


@dataclass(frozen=True, eq=False)
class CrowdValidation:
    """Every statistic of a validation.

    Attributes:
        standings: For each question, the main one first, its models from the best to the worst.
        clusters: What the main question's intervals allow for.
        frames: By the names in `COLUMNS`. Some may have no rows.
    """

    standings: list[list[ModelStanding]]
    clusters: Clusters
    frames: dict[str, pd.DataFrame]
    options: ValidationOptions

    @property
    def lead(self) -> ModelStanding:
        """The best model on the main question."""
        return self.standings[0][0]

    def rows(self, frame: str, standing: ModelStanding) -> pd.DataFrame:
        """Give a frame's rows for one model and question."""
        rows = self.frames[frame]
        is_asked = rows["question"] == standing.sample.crowd.question
        return rows[is_asked & (rows["model"] == standing.model.name)]


@one_thread()
def validate(samples: Sequence[RatedSample], options: ValidationOptions) -> CrowdValidation:
    """Measure each model on each question."""
    agreements = [Agreement(sample) for sample in samples]
    standings = [_standings(agreement, options) for agreement in agreements]
    parts: dict[str, list[pd.DataFrame]] = {name: [] for name in COLUMNS}
    for sample, agreement, own in zip(samples, agreements, standings, strict=True):
        for name, frame in _frames(sample, agreement, own):
            if len(frame):
                parts[name].append(frame.assign(question=sample.crowd.question))
    frames = {name: _joined(own, COLUMNS[name].split()) for name, own in parts.items()}
    ranked = [best_first(own) for own in standings]
    return CrowdValidation(ranked, Clusters(agreements[0].sample), frames, options)


def _standings(agreement: Agreement, options: ValidationOptions) -> list[ModelStanding]:
    standings = []
    for model in agreement.sample.models:
        rows = [
            *agreement.against_crowd(model),
            *agreement.like_for_like(model),
            *agreement.alt_test(model, options.allowance),
            *breakdowns.over_authors(agreement, model),
        ]
        standings.append(ModelStanding.of(agreement.sample, model, rows))
    return standings


def _frames(
    sample: RatedSample, agreement: Agreement, standings: Sequence[ModelStanding]
) -> list[tuple[str, pd.DataFrame]]:
    frames = [
        ("verdicts", pd.DataFrame(map(_verdict, standings))),
        ("model_tests", _tests(agreement.paired_tests())),
        ("by_author", pd.DataFrame(breakdowns.by_author(agreement))),
        ("by_rater_group", pd.DataFrame(breakdowns.by_rater_group(sample))),
    ]
    for standing in standings:
        model = standing.model
        own = [("validation", pd.DataFrame(standing.rows.values()))]
        with suppress(TooLittleData):
            own.append(("disagreements", breakdowns.item_table(agreement, model)))
            if sample.crowd.labels:
                own.append(("confusion_matrix", breakdowns.confusion_matrix(agreement, model)))
                own.append(("by_label", pd.DataFrame(agreement.by_label(model))))
        frames += [(name, frame.assign(model=model.name)) for name, frame in own]
    return frames


def _verdict(standing: ModelStanding) -> Row:
    return {
        "model": standing.model.name,
        "verdict": standing.verdict,
        "n_items": standing.n_items,
        "n_missing": len(standing.sample.row) - standing.n_items,
        "on_scale": standing.model.on_scale,
    }


def _tests(rows: Iterable[Row]) -> pd.DataFrame:
    """Adjust by Holm's method, with each measure as one family."""
    tests = pd.DataFrame(rows).rename(columns={"value": "difference"})
    tests = tests.reindex(columns=COLUMNS["model_tests"].split())
    p_values, adjusted = tests["p_value"].to_numpy(float), np.full(len(tests), np.nan)
    for family in tests.groupby("measure").indices.values():
        adjusted[family] = holm(p_values[family])
    return tests.assign(p_adjusted=adjusted)


def _joined(parts: Sequence[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    frame = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
    frame = frame.reindex(columns=columns)
    if "reason" in frame:
        frame["reason"] = frame["reason"].astype(object).fillna("").astype(str)
    return frame.astype({name: "Int64" for name in columns if name.startswith("n_")})
