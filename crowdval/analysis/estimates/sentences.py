"""Corrected estimates in words."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from crowdval.analysis.estimates.correction import Evidence
from crowdval.analysis.estimates.draw import BEYOND_CHANCE, imbalance
from crowdval.analysis.estimates.evidence import is_comparison
from crowdval.analysis.estimates.table import OWN_SCALE, TOO_FEW, made_the_strata
from crowdval.analysis.estimates.targets import WHOLE
from crowdval.analysis.validation.matching import RatedSample
from crowdval.reporting.wording import count, figure, quoted

Record = dict[Any, Any]
_MOST_IN_A_LINE = 4


@dataclass(frozen=True, eq=False)
class QuestionEstimates:
    """One question's rows of ``estimates.csv``, and what they rest on."""

    sample: RatedSample
    evidence: Evidence
    frame: pd.DataFrame

    @property
    def model(self) -> str:
        """The model of the sentences: the first, since picking the best would flatter it."""
        return self.sample.models[0].name

    @property
    def corpus(self) -> str:
        """ "711 items"."""
        return count(int(self.evidence.draw.covered.sum()), self.sample.predictions.unit)

    @property
    def all_rated(self) -> bool:
        return bool((self.evidence.draw.chance == 1).all())

    def rows(self, kind: str) -> pd.DataFrame:
        """Give the first model's means or differences; among labels, the most common one's."""
        rows = self.frame[(self.frame["model"] == self.model) & (self.frame["kind"] == kind)]
        if labels := self.sample.crowd.labels:
            commonest = labels[int(self.evidence.answers.means.sum(axis=0).argmax())]
            return rows[rows["quantity"] == commonest]
        return rows

    @property
    def whole(self) -> dict[str, Record]:
        """Of those means, the whole corpus's by method. Comparisons have none."""
        rows = self.rows("mean")
        return {row["method"]: row for row in rows[rows["group"] == WHOLE].to_dict("records")}

    def write(self, value: float, kind: str = "mean") -> str:
        """Write a share as a percentage, a difference of shares in points, or a number."""
        if self.sample.crowd.labels and kind != "coefficient":
            return figure(100 * value, 1) + ("%" if kind == "mean" else "")
        if kind == "coefficient" and 0 < abs(value) < 0.01:
            return figure(value, min(1 - math.floor(math.log10(abs(value))), 8))
        return figure(value, 3 if kind == "coefficient" else 2)

    def ends(self, row: Record, prefix: str = "ci") -> str:
        """Write "2.93 to 3.15"."""
        return " to ".join(
            self.write(row[f"{prefix}_{end}"], row["kind"]) for end in ("low", "high")
        )

    def stated(self, row: Record, level: str = "95% interval ") -> str:
        """Write an estimate with its interval, if it has one."""
        value = self.write(row["estimate"], row["kind"])
        if row["kind"] == "difference" and self.sample.crowd.labels:
            value += " points"
        return value if math.isnan(row["ci_low"]) else f"{value} ({level}{self.ends(row)})"


def headline(result: QuestionEstimates, formula: str | None) -> list[str]:
    """Give the corrected estimate beside the other two, what the model saved, and the groups."""
    lines = []
    if rows := result.whole:
        if math.isnan(rows["corrected"]["estimate"]):
            return [f"No corrected estimate for the corpus: {TOO_FEW}."]
        lines = [_whole(result, rows), _saving(result, rows["corrected"])]
    means, differences, frame = result.rows("mean"), result.rows("difference"), result.frame
    what = "net wins a showing" if is_comparison(result.sample.crowd) else "mean"
    if result.sample.crowd.labels:
        what = f"share of {quoted(means['quantity'].iloc[0])}"
    slopes = frame[(frame["model"] == result.model) & (frame["kind"] == "coefficient")]
    slopes = slopes[~slopes["quantity"].str.endswith("Intercept")]
    lines += [
        *_in_a_line(result, f"Corrected {what} by group", means[means["group"] != WHOLE], "group"),
        *_in_a_line(result, f"Corrected difference in {what}", differences, "group"),
        *_in_a_line(result, f"Corrected coefficients of {formula}", slopes, "quantity"),
    ]
    if lines and len(result.sample.models) > 1 and not result.all_rated:
        lines.append(
            f"These estimates use {result.model}, the first model. estimates.csv has the others'."
        )
    return lines or [f"The report has corrected estimates for the corpus of {result.corpus}."]


def _in_a_line(result: QuestionEstimates, title: str, rows: pd.DataFrame, name: str) -> list[str]:
    """List the first few corrected estimates that there are, each after its cell in `name`."""
    rows = rows[rows["method"] == "corrected"]
    told = rows.dropna(subset="estimate")
    parts = [
        f"{row[name]}, {result.stated(row, level='' if place else '95% interval ')}"
        for place, row in enumerate(told.head(_MOST_IN_A_LINE).to_dict("records"))
    ]
    if len(told) > _MOST_IN_A_LINE:
        parts.append(f"{len(told) - _MOST_IN_A_LINE:,} more in estimates.csv")
    if len(rows) > len(told):
        parts.append(f"too few rated items for {len(rows) - len(told):,} of the {len(rows):,}")
    return [f"{title}: {'; '.join(parts)}."] if parts else []


def _claim(result: QuestionEstimates, row: Record) -> str:
    raters = "raters"
    if not result.evidence.new_raters:
        number = result.evidence.answers.raters
        raters = f"these {number} raters" if number > 1 else "this rater"
    verb = "gave" if result.all_rated else "would give"
    if result.sample.crowd.labels:
        return (
            f"{raters} {verb} the label {quoted(row['quantity'])} a share of {result.stated(row)}"
        )
    return f"{raters} {verb} a mean of {result.stated(row)}"


def _whole(result: QuestionEstimates, rows: dict[str, Record]) -> str:
    best, own = rows["corrected"], rows["model"]
    text = f"Over the whole corpus of {result.corpus}, {_claim(result, best)}"
    if not result.evidence.new_raters and not math.isnan(best["new_raters_low"]):
        text += f"; for other raters like them, {result.ends(best, 'new_raters')}"
    text += "."
    if own["note"] != OWN_SCALE and not math.isnan(own["estimate"]):
        text += f" Uncorrected, {result.model} says {result.write(own['estimate'])}."
    return text


def _saving(result: QuestionEstimates, best: Record) -> str:
    if result.all_rated:
        return (
            "Every row of the predictions was rated, so there was nothing to correct. To estimate "
            "a larger corpus, add its unrated rows."
        )
    ratings = len(result.evidence.answers.item)
    if not best["worth"] >= 1.05:
        return f"{result.model} adds next to nothing to the crowd's {ratings:,} ratings."
    alone = result.stated(result.whole["crowd"], level="")
    worth = f"worth {best['worth']:.1f} times as many"
    saved = f"which saved about {_rounded(best['ratings_saved'])} ratings"
    if made_the_strata(result.sample, result.model):
        return (
            f"The {ratings:,} ratings alone say {alone}, and already gain from {result.model}, "
            f"which guided the draw. With all its help they are {worth} from a simple random "
            f"sample, {saved}."
        )
    return (
        f"The {ratings:,} ratings alone say {alone}. With {result.model} they are {worth}, {saved}."
    )


def _rounded(number: float) -> str:
    return f"{float(f'{number:.2g}'):,.0f}"


def doubts(result: QuestionEstimates) -> list[str]:
    """Say if the rated items cannot well have been drawn as is claimed."""
    sample = result.sample
    values = sample.models[0].values
    columns = [values]
    if sample.crowd.labels:
        columns = [(values == place).astype(float) for place in range(len(sample.crowd.labels))]
    draw = result.evidence.draw
    columns = [np.where(draw.covered, column, np.nan) for column in columns]
    if draw.bunches or max(imbalance(draw, column) for column in columns) <= BEYOND_CHANCE:
        return []
    return [
        f"Doubt these estimates: by the predictions of {result.model}, the rated items differ from "
        "the corpus far more than chance allows. Check how they were chosen."
    ]


def notes(result: QuestionEstimates, name_question: bool) -> list[str]:
    """Say what the estimates leave out, and what they had to allow for."""
    draw, corpus, frame = result.evidence.draw, result.sample.predictions, result.frame
    lines, rated, drawn = [], len(draw.rows), round(draw.expected)
    if drawn > rated and (corpus.record or rated < drawn - 2 * math.sqrt(drawn)):
        where = f" for {result.sample.crowd.question}" if name_question else ""
        lines.append(
            f"Of {count(drawn, corpus.unit)} drawn, {drawn - rated:,} have no usable rating{where}."
            " The estimates take them to be like the rated ones with the same predictions."
        )
    if left_out := int((~draw.covered).sum()):
        lines.append(
            f"The estimates leave out {count(left_out, corpus.unit)} with the probability 0, or in "
            "a stratum of which none was rated."
        )
    if draw.bunches:
        lines.append(
            f"The rated items come in bunches of one {draw.bunches[0].name}, more than single "
            "draws would. The intervals allow for that."
        )
    regressed = frame.loc[frame["kind"] == "coefficient", "n_units"]
    if len(regressed) and (blank := int(draw.covered.sum() - regressed.iloc[0])):
        lines.append(f"The regression leaves out {count(blank, corpus.unit)} with a blank term.")
    if corpus.record and corpus.record.inherited:
        lines.append(
            f"Each {corpus.unit} counts once, so long documents weigh more in the estimates."
        )
    return lines


def estimand(result: QuestionEstimates) -> str:
    """Say what is estimated, and what the intervals allow for."""
    crowd, unit = result.sample.crowd, result.sample.predictions.unit
    what = "its raters' mean answer"
    if crowd.labels:
        what = "the share of its raters who give each label"
    elif is_comparison(crowd):
        what = (
            "its net wins a showing: 1 if it is chosen or best, and \u22121 if it is passed over "
            "or worst, against rivals drawn at random from the rated items"
        )
    text = (
        f"The target is what you would find if all {result.corpus} were rated. Each {unit} counts "
        f"once, with {what}. The intervals are about this corpus, not about others like it. "
    )
    if result.evidence.new_raters:
        return text + "They allow for which items were drawn, and for who happened to rate them."
    text += "They allow for which items were drawn, and take so few raters to be the standard."
    if result.evidence.answers.are_several:
        text += " The column for other raters also allows for who happened to rate."
    return text


def for_paper(result: QuestionEstimates) -> str:
    """Give the main estimate as a paper would."""
    row = result.whole.get("corrected")
    if not row or math.isnan(row["ci_low"]) or result.all_rated:
        return ""
    return (
        f"Correcting the predictions of {result.model} with the ratings, we estimate that over all "
        f"{result.corpus}, {_claim(result, row)}."
    )


def methods(result: QuestionEstimates) -> str:
    """Describe the estimator, for a methods section."""
    if result.all_rated:
        return ""
    raters = "treat the raters as fixed"
    if result.evidence.new_raters:
        raters = "include the variance between raters"
    return (
        "Corpus-level quantities were estimated by regression estimation with inverse-probability "
        "weights, a form of prediction-powered inference (Angelopoulos et al. 2023; Egami et al. "
        "2023). The 95% intervals are design-based for the finite corpus, are corrected for small "
        f"samples and skew, and {raters}."
    )
