"""A study's forecast and cost, beside other ways to run it."""

from dataclasses import dataclass

from statsmodels.stats.proportion import proportion_confint

from crowdval.analysis.inference import one_thread
from crowdval.errors import CrowdvalError
from crowdval.planning.costs import Pilot, Prices, read_pilot
from crowdval.recruiters import recruiter_of
from crowdval.recruiters.pay import Pay
from crowdval.reporting.wording import listed
from crowdval.study import Study
from crowdval.study.origin import SampleRecord, read_origin
from crowdval.tasks import task_of
from crowdval.tasks.planner import MAX_PARTICIPANTS, Prospect
from crowdval.tasks.rater_model import RaterModel

DEFAULT_POWER = 0.8
_QUICK_RUNS = 200


@dataclass(frozen=True)
class PlannedDesign(Prospect):
    """One way to run the study, and what to expect of it.

    Attributes:
        items: The number of items in each item group, over all themes.
        per_group: The usable participants from each rater group; expected numbers without quotas.
        cost: Rewards, any paid screen-outs and the recruiter's fee, before VAT, in the account's
            currency (not in cents).
    """

    cost: float

    def power_interval(self, claim: str) -> tuple[float, float]:
        """Wilson's 95% interval for a power, which is only as exact as the runs are many."""
        low, high = proportion_confint(self.power[claim] * self.runs, self.runs, method="wilson")
        return float(low), float(high)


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
        model: In a Likert study, the assumed raters, on a scale from -1 to 1.
        assumed: What is assumed of raters and items, in words.
        minutes: The time that a participant is paid for.
        notes: What the pilot leaves in doubt, and what the recruiter says of the design.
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
    assumed: str
    minutes: int
    recruiting: Pay
    pilot: Pilot | None
    notes: tuple[str, ...] = ()


@one_thread()
def make_plan(
    study: Study,
    pilot: Study | None,
    *,
    power: float | None,
    budget: float | None,
    claim: str | None,
    effect: float | None,
    runs: int,
    seed: int,
) -> Plan:
    """Forecast a study, and solve for a power or a budget. `crowdval.plan` has the arguments."""
    if study.participants_needed > MAX_PARTICIPANTS:
        raise CrowdvalError(
            f"The study needs {study.participants_needed:,} participants, over the "
            f"{MAX_PARTICIPANTS:,} that plan can simulate; lower ratings_per_group or raise "
            "items_per_participant."
        )
    planner = task_of(study).planner(runs, seed)
    check_number("effect", effect, planner.largest_effect, "0.27")
    claims = planner.claims
    if claim not in (None, *claims) or (power and not claims):
        able = f"choose from {listed(claims)}" if claims else "give its items two item groups"
        raise CrowdvalError(f"This study cannot make the claim {claim or 'difference'!r}; {able}.")
    claim = claim or next(iter(claims), None)
    facts, piloted = None, None
    if pilot:
        facts, dataset = read_pilot(pilot, study)
        piloted = pilot, dataset
    prices = Prices.of(study, facts, budget)
    pay, cost = prices.pay, prices.cost
    planner.assume(effect, piloted)

    def priced(prospect: Prospect, has_quotas: bool = True) -> PlannedDesign:
        return PlannedDesign(**vars(prospect), cost=cost(prospect.participants, has_quotas))

    current = priced(planner.current())
    weak = claim and budget is None and current.power[claim] < DEFAULT_POWER
    target = power or (DEFAULT_POWER if weak else None)
    suggested = None
    if target or budget:
        each = cost(MAX_PARTICIPANTS) / MAX_PARTICIPANTS
        most = int(budget / each + 1e-9) if budget else MAX_PARTICIPANTS
        found = planner.solve(claim, target, most)
        if found is None:
            raise CrowdvalError(
                f"A budget of {pay.money((budget or 0) * 100)} pays {most:,} participants, "
                "too few to rate every item twice; raise it, or use fewer items."
            )
        suggested = priced(found)
    paper = planner.paper()
    return Plan(
        current=current,
        paper=priced(paper, has_quotas=False) if paper else None,
        suggested=suggested,
        claims=claims,
        claim=claim,
        target_power=target,
        budget=budget,
        reached=not (suggested and claim and target and suggested.power[claim] < target),
        question=planner.question,
        themes=max(len({item.theme for item in study.items} - {""}), 1),
        model=planner.model,
        assumed=planner.assumptions(),
        minutes=prices.minutes,
        recruiting=pay,
        pilot=facts,
        notes=(*planner.cautions, *recruiter_of(study).design_notes(), *prices.notes),
    )


def sample_record(study: Study) -> SampleRecord | None:
    """Say how a study's items were drawn, if they are a sample of a corpus."""
    origin = read_origin(study.folder)
    return origin.sample if origin else None


@one_thread()
def quick_power(study: Study, seed: int = 0) -> tuple[float | None, str]:
    """Give the power of a study's main claim under default assumptions, and a sentence on it."""
    if record := sample_record(study):
        from crowdval.planning.sampled.advice import summary
        from crowdval.planning.sampled.plan import plan_sample

        return None, summary(plan_sample(study, record))
    planner = task_of(study).planner(_QUICK_RUNS, seed)
    if not planner.claims:
        return None, "The study compares no item groups, so it has no power to state."
    power, claim = planner.quick_power(), next(iter(planner.claims.values()))
    return power, (
        f"With {study.participants_needed:,} usable participants, the chance of showing that "
        f"{claim} is about {power:.0%}, if that is true and raters vary as `crowdval plan` assumes."
    )


def check_number(name: str, value: float | None, limit: float, example: str) -> None:
    """Refuse an option that does not lie between 0 and its limit."""
    if value is not None and not 0 < value < limit:
        raise CrowdvalError(
            f"The {name} is {value:g}, but must be between 0 and {limit:,.0f}, such as {example}."
        )
