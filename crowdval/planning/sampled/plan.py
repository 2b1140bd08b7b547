"""A sampled study's intervals and cost, and the design that gives a wanted interval."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from crowdval.analysis.estimates.variance import effective_number
from crowdval.errors import CrowdvalError
from crowdval.planning.costs import Pilot, Prices, read_pilot
from crowdval.planning.sampled import variation as assumed
from crowdval.planning.sampled.precision import (
    SampleShape,
    Variation,
    agreement_half_width,
    estimate_half_width,
)
from crowdval.recruiters import recruiter_of
from crowdval.recruiters.pay import Pay
from crowdval.study import Study
from crowdval.study.folder import ITEMS_FILE, PREDICTIONS_FILE
from crowdval.study.items import MAX_ITEMS
from crowdval.study.origin import SampleRecord
from crowdval.tables import read_batches
from crowdval.tasks import task_of

AGREEMENT, ESTIMATE = "agreement", "estimate"
_FEWEST_ITEMS = 30


@dataclass(frozen=True)
class SampleDesign:
    """One size of sample, and what to expect of it.

    Attributes:
        cost: Rewards, any paid screen-outs and the recruiter's fee, before VAT.
        half_width: Half the width of the 95% interval on the `agreement` and on the `estimate`.
        crowd_half_width: That on the estimate, from a simple random sample and no model.
    """

    items: int
    ratings_per_item: int
    participants: int
    cost: float
    half_width: dict[str, float]
    crowd_half_width: float


@dataclass(frozen=True)
class SamplePlan:
    """The forecast for a study of a corpus sample.

    Attributes:
        current: The study as its files stand.
        suggested: The fewest items that give the `target`, or the most that the `budget` pays
            for; None if there is neither.
        claims: What the `agreement` and the `estimate` are, in words.
        claim: The one that `target` is for.
        reached: Whether `suggested` meets the target; true if there is none.
        variation: What is assumed of the answers.
        minutes: The time that a participant is paid for.
    """

    current: SampleDesign
    suggested: SampleDesign | None
    claims: dict[str, str]
    claim: str
    target: float | None
    budget: float | None
    reached: bool
    record: SampleRecord
    variation: Variation
    minutes: int
    recruiting: Pay
    pilot: Pilot | None
    notes: tuple[str, ...] = ()


def plan_sample(
    study: Study,
    record: SampleRecord,
    pilot: Study | None = None,
    *,
    half_width: float | None = None,
    budget: float | None = None,
    claim: str | None = None,
    agreement: float | None = None,
) -> SamplePlan:
    """Forecast a sampled study, and solve for its size. `crowdval.plan` has the arguments."""
    if claim not in (None, AGREEMENT, ESTIMATE):
        raise CrowdvalError(f"--claim is {claim!r}; for a sample, choose agreement or estimate.")
    claim = claim or AGREEMENT
    corpus = _read_corpus(study, record)
    claims, variation = _assumptions(study, corpus, agreement)
    is_a_share = claim == AGREEMENT or bool(task_of(study).labels)
    if is_a_share and half_width and half_width >= 1:
        raise CrowdvalError(
            f"--half-width is {half_width:g}, but {claims[claim]} is at most 1; for 5 percentage "
            "points, give 0.05."
        )
    facts = None
    if pilot:
        if agreement:
            raise CrowdvalError("The pilot gives the agreement; leave out --agreement or --pilot.")
        facts, dataset = read_pilot(pilot, study)
        variation = assumed.from_pilot(pilot, dataset)
    prices = Prices.of(study, facts, budget)
    design = _designer(study, record, corpus, variation, prices)

    most = min(record.units, MAX_ITEMS - len(study.gold))
    sizes = range(min(_FEWEST_ITEMS, most), most + 1)
    if budget:
        smallest = design(sizes[0])
        sizes = sizes[: bisect_right(sizes, budget, key=lambda size: design(size).cost)]
        if not sizes:
            raise CrowdvalError(
                f"Even {smallest.items} items cost {prices.pay.money(100 * smallest.cost)}; raise "
                "the budget."
            )
    suggested = design(sizes[-1]) if budget or half_width else None
    reached = not (half_width and suggested and suggested.half_width[claim] > half_width)
    if half_width and reached:
        first = bisect_left(sizes, True, key=lambda n: design(n).half_width[claim] <= half_width)
        suggested = design(sizes[first])
    return SamplePlan(
        current=design(len(study.items) - len(study.gold)),
        suggested=suggested,
        claims=claims,
        claim=claim,
        target=half_width,
        budget=budget,
        reached=reached,
        record=record,
        variation=variation,
        minutes=prices.minutes,
        recruiting=prices.pay,
        pilot=facts,
        notes=(*recruiter_of(study).design_notes(), *prices.notes, *_edits(study, corpus, record)),
    )


def _edits(study: Study, corpus: pd.DataFrame, record: SampleRecord) -> list[str]:
    """Say, before anyone is paid, if items were deleted from the sample or added to it."""
    own = pd.Series([item.item for item in study.items if not item.is_gold])
    gold = pd.Series([item.item for item in study.items if item.is_gold], dtype=str)
    strays = int((~own.isin(corpus["item"])).sum())
    drawn = len(own) - strays + int(gold.isin(corpus["item"]).sum())
    notes = []
    if drawn != record.size:
        notes.append(
            f"{record.size:,} {record.unit}s were drawn, but {ITEMS_FILE} now has {drawn:,}. If "
            "you chose which, the estimates will be biased; draw the sample again."
        )
    if strays:
        notes.append(f"Items that are not in the corpus, and so test nothing: {strays:,}.")
    return notes


def _ratings_each(study: Study) -> int:
    return study.settings.ratings_per_group * max(len(study.settings.rater_group.groups), 1)


def _read_corpus(study: Study, record: SampleRecord) -> pd.DataFrame:
    """Read each unit's name, its author and, where the answers are labels, the first model's."""
    if not (study.folder / PREDICTIONS_FILE).is_file():
        raise CrowdvalError(
            f"{study.folder / PREDICTIONS_FILE} is missing; `crowdval recover` restores it in a "
            "study that was served. Otherwise draw the sample again."
        )
    names = {"item": "item", "author": "author"}
    if task_of(study).labels and record.models:
        names["label"] = record.models[0]
    parts = []
    for batch in read_batches(study.folder / PREDICTIONS_FILE, ["item"]):
        cells = dict(zip(batch.headers, batch.cells, strict=True))
        parts.append(
            pd.DataFrame({key: cells[name] for key, name in names.items() if name in cells})
        )
    return pd.concat(parts).reindex(columns=["item", "author", "label"], fill_value="")


def _assumptions(
    study: Study, corpus: pd.DataFrame, agreement: float | None
) -> tuple[dict[str, str], Variation]:
    task, ratings, slots = task_of(study), _ratings_each(study), study.task_settings.items_per_page
    if task.labels:
        given = corpus["label"].value_counts().reindex(task.labels, fill_value=0) + 1
        claims = {AGREEMENT: "accuracy", ESTIMATE: "the most common label's share"}
        return claims, assumed.assumed_for_labels(
            (given / given.sum()).tolist(), ratings, agreement
        )
    if slots > 1:
        claims = {AGREEMENT: "Spearman", ESTIMATE: "the gap between two halves, in net wins"}
        return claims, assumed.assumed_for_choices(slots, ratings, agreement)
    points = len(next(iter(task.analyst().questions(study).values())).labels)
    claims = {AGREEMENT: "Spearman", ESTIMATE: f"the mean, from 1 to {points}"}
    return claims, assumed.assumed_for_scale(points, ratings, agreement)


def _designer(
    study: Study, record: SampleRecord, corpus: pd.DataFrame, variation: Variation, prices: Prices
) -> Callable[[int], SampleDesign]:
    """Make the function that forecasts this study with any number of items."""
    drawn = [item for item in study.items if not item.is_gold]
    gold = tuple(item for item in study.items if item.is_gold)
    weights = np.array([[1 / item.probability] for item in drawn if item.probability] or [[1.0]])
    weighting = len(weights) / float(effective_number(weights)[0])
    by_author = corpus["author"][corpus["author"] != ""].value_counts()
    authors = float(effective_number(np.array(by_author, np.float64)[:, None])[0])
    has_labels = bool(task_of(study).labels)
    # Each of two halves has twice the variance of the whole, so their difference has twice its SD.
    stretch = 2 if study.task_settings.items_per_page > 1 else 1

    def design(size: int) -> SampleDesign:
        people = replace(study, items=(*[drawn[0]] * size, *gold)).participants_needed
        shape = SampleShape(record.units, size, _ratings_each(study), people, weighting, authors)
        return SampleDesign(
            size,
            _ratings_each(study),
            people,
            prices.cost(people),
            {
                AGREEMENT: agreement_half_width(shape, variation.agreement, has_labels),
                ESTIMATE: stretch * estimate_half_width(shape, variation, bool(record.models)),
            },
            stretch * estimate_half_width(replace(shape, weighting=1), variation, with_model=False),
        )

    return design
