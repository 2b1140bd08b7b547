"""Plan a study: participants, precision, power and cost, by simulation."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
from statsmodels.stats.proportion import proportion_confint

from crowdval.analysis.balance import settle_balance
from crowdval.analysis.inference import one_thread
from crowdval.analysis.question import Question
from crowdval.analysis.ratings import read_ratings
from crowdval.analysis.sample import rated_groups
from crowdval.analysis.wording import listed
from crowdval.errors import CrowdvalError
from crowdval.simulation.model import RaterModel
from crowdval.simulation.planning import (
    MAX_PARTICIPANTS,
    Forecast,
    assumed_model,
    forecast,
    papers_way,
    solve,
)
from crowdval.simulation.planning_claims import claims_of
from crowdval.simulation.planning_design import Design
from crowdval.simulation.planning_pilot import fit_pilot
from crowdval.study import Study, load_study
from crowdval.study.recruiting import Recruiting, expected_minutes

DEFAULT_POWER = 0.8


@dataclass(frozen=True)
class PlannedDesign(Forecast):
    """One way to run the study, and what to expect of it.

    Attributes:
        items: The number of items in each item group, over all themes.
        per_group: The usable participants from each rater group; expected numbers without quotas.
        cost: Rewards and Prolific's fee, before VAT, in the account's currency (not in cents).
    """

    items: dict[str, int]
    ratings_per_group: int
    per_group: dict[str, int]
    participants: int
    cost: float

    def power_interval(self, claim: str) -> tuple[float, float]:
        """Wilson's 95% interval for a power, which is only as exact as the runs are many."""
        low, high = proportion_confint(self.power[claim] * self.runs, self.runs, method="wilson")
        return float(low), float(high)


@dataclass(frozen=True)
class Pilot:
    """What was taken from a pilot. A rehearsal's ratings are `simulated`, and give no time."""

    raters: int
    simulated: bool
    minutes: float | None


@dataclass(frozen=True)
class Plan:
    """A study's forecast, beside the paper's way of recruiting and a suggested design.

    Attributes:
        current: The study as its files stand.
        paper: The same items with the paper's recruiting; None for other rater groups than its.
        suggested: The design that meets `target_power` or `budget`, or comes closest; None if
            there is neither.
        claims: What each key of a design's `power` claims.
        claim: The key that was solved for.
        reached: Whether `suggested` has the target power; true if there is no target.
        themes: How many themes the items are spread over.
        model: The assumed raters, on a scale from -1 to 1.
        minutes: The time that a participant is paid for.
    """

    current: PlannedDesign
    paper: PlannedDesign | None
    suggested: PlannedDesign | None
    claims: dict[str, str]
    claim: str | None
    target_power: float | None
    budget: float | None
    reached: bool
    question: str
    themes: int
    model: RaterModel
    minutes: int
    recruiting: Recruiting
    pilot: Pilot | None


@one_thread()
def plan(
    study: str | Path = "instance",
    *,
    power: float | None = None,
    budget: float | None = None,
    claim: str | None = None,
    effect: float | None = None,
    pilot: str | Path | None = None,
    runs: int = 400,
    seed: int = 0,
) -> Plan:
    """Simulate a study with the survey's own assignment and the report's own statistics.

    Args:
        study: The study folder. Nothing in it is changed.
        power: Find the fewest participants with this chance of showing the claim. Without it
            or `budget`, 0.8 is solved for if the study falls short of that.
        budget: Spend at most this, in the account's currency, fees included.
        claim: `neutral`, `kind`, `controls`, `difference` or `theme`; by default the first of
            these that the study can make.
        effect: The true difference between the item groups that are compared, rescaled as in the
            report. By default the pilot's, or the paper's 0.27 on [-1, 1].
        pilot: A pilot's study folder, for its variances, group means and median time.
        runs: Simulated studies for each design; fewer are run of a very large one.
        seed: Seeds the simulation.
    """
    _check_numbers(power, budget, effect, runs)
    loaded = load_study(study)
    design, recruiting = Design.of(loaded), loaded.settings.prolific
    if design.participants > MAX_PARTICIPANTS:
        raise CrowdvalError(
            f"The study needs {design.participants:,} participants, over the {MAX_PARTICIPANTS:,} "
            "that plan can simulate; lower ratings_per_group or raise items_per_participant."
        )
    claims = claims_of(design)
    if claim not in (None, *claims) or (power and not claims):
        able = f"choose from {listed(claims)}" if claims else "give its items two item groups"
        raise CrowdvalError(f"This study cannot make the claim {claim or 'difference'!r}; {able}.")
    claim = claim or next(iter(claims), None)
    fitted, facts = _read_pilot(load_study(pilot), design) if pilot else (None, None)
    model = assumed_model(design, effect, fitted)
    minutes = math.ceil(facts.minutes) if facts and facts.minutes else expected_minutes(loaded)

    def planned(own: Design) -> PlannedDesign:
        groups = own.rater_groups
        shares = own.mix or [1 / len(groups) for _ in groups]
        return PlannedDesign(
            **vars(forecast(own, model, runs, seed)),
            items={
                g: int((own.catalog.group == k).sum()) for k, g in enumerate(own.catalog.groups)
            },
            ratings_per_group=own.ratings_per_group,
            per_group={g: round(own.participants * s) for g, s in zip(groups, shares, strict=True)},
            participants=own.participants,
            cost=recruiting.cost(own.participants, minutes) / 100,
        )

    current = planned(design)
    weak = claim and budget is None and current.power[claim] < DEFAULT_POWER
    target = power or (DEFAULT_POWER if weak else None)
    suggested = None
    if target or budget:
        each = recruiting.cost(MAX_PARTICIPANTS, minutes) / MAX_PARTICIPANTS / 100
        most = int(budget / each + 1e-9) if budget else MAX_PARTICIPANTS
        main = claims[claim] if claim else None
        found = solve(design, main, model, target, most, runs, seed)
        if found is None:
            raise CrowdvalError(
                f"A budget of {recruiting.money((budget or 0) * 100)} pays {most:,} participants, "
                "too few to rate every item twice; raise it, or use fewer items."
            )
        suggested = planned(found)
    paper = papers_way(design)
    return Plan(
        current=current,
        paper=planned(paper) if paper else None,
        suggested=suggested,
        claims={name: own.text for name, own in claims.items()},
        claim=claim,
        target_power=target,
        budget=budget,
        reached=not (suggested and claim and target and suggested.power[claim] < target),
        question=design.question,
        themes=max(len(design.catalog.themes), 1),
        model=model,
        minutes=minutes,
        recruiting=recruiting,
        pilot=facts,
    )


def _check_numbers(
    power: float | None, budget: float | None, effect: float | None, runs: int
) -> None:
    limits = {
        "power": (power, 1.0, "between 0 and 1, such as 0.8"),
        "budget": (budget, 1e9, "an amount above 0, such as 900"),
        "effect": (effect, 2.0, "between 0 and 2, such as 0.27"),
        "number of runs": (runs, 100_001, "from 1 to 100,000"),
    }
    for name, (value, high, rule) in limits.items():
        if value is not None and not 0 < value < high:
            raise CrowdvalError(f"The {name} is {value:g}, but must be {rule}.")


def _read_pilot(pilot: Study, design: Design) -> tuple[RaterModel, Pilot]:
    """Fit the pilot's real ratings or, if it has none, those of its rehearsal."""
    from crowdval.jobs.study_data import read_study_data  # Only a pilot needs the database.
    from crowdval.survey.instrument import has_ratings, read_snapshot

    own = Design.of(pilot)
    if (own.question, own.scale.bipolar) != (design.question, design.scale.bipolar):
        raise CrowdvalError(
            f"The pilot's main question is {own.question}, but this study's is {design.question}, "
            "or only one is bipolar; name a pilot that asked the same."
        )
    simulated = not has_ratings(pilot.folder)
    if simulated and not read_snapshot(pilot.folder, simulated=True):
        raise CrowdvalError(
            f"The pilot {pilot.folder} has no ratings; collect some, or plan without --pilot."
        )
    settings = pilot.settings.analysis
    data = read_study_data(pilot, simulated, settings.margin, settings.balance)
    ratings = read_ratings(data.ratings, data.facts.scales, data.participants, None)
    raters, answers = ratings.raters, ratings.answers[own.question]
    options = replace(own.options, balance=settle_balance("equal", rated_groups(ratings)))
    usable = answers.where(raters.used[answers.rater])
    question = Question(own.question, own.scale, usable, ratings.items, raters, options)
    seconds = pd.to_numeric(data.participants["seconds"]).median()
    # The pilot's time is scaled to this study's pages, so that a short pilot cannot underpay.
    longer = max(design.each / own.each, 1.0)
    minutes = None if simulated or pd.isna(seconds) else float(seconds) / 60 * longer
    return fit_pilot(question, own), Pilot(int(raters.used.sum()), simulated, minutes)
