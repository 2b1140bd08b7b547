"""A sampled study's plan in words."""

from crowdval.planning.sampled.plan import AGREEMENT, SamplePlan
from crowdval.planning.sampled.precision import AUTHOR_LIKENESS
from crowdval.reporting.wording import count


def assumptions(plan: SamplePlan) -> str:
    """Say what the forecast takes for granted."""
    own = plan.variation
    source = "Assumed, until --agreement or --pilot gives your own"
    if plan.pilot:
        source = plan.pilot.source
    return (
        f"{source}: {plan.claims[AGREEMENT]} {own.agreement:.2f}; SD {own.items**0.5:.2f} for "
        f"items, {own.raters**0.5:.2f} for raters and {own.noise**0.5:.2f} for noise; the model "
        f"explains {own.explained / own.items:.0%} of the items' variance. The model's successes "
        f"on one author's items are taken to correlate by {AUTHOR_LIKENESS}. "
        f"{plan.recruiting.describe(plan.minutes)}"
    )


def advice(plan: SamplePlan) -> str:
    """Say what the suggested design achieves, and how to adopt it."""
    then = plan.suggested
    if then is None:
        return "Add --half-width or --budget to solve for the number of items."
    text = "The suggested sample is the largest that the budget pays for."
    if not plan.target and then.items == plan.record.units:
        text = "The budget pays for the whole corpus."
    if plan.target:
        goal = f"an interval of plus or minus {plan.target:g} on the {plan.claim}"
        text = f"The suggested sample is the smallest with {goal}."
        if not plan.reached:
            within = " within the budget" if plan.budget else ""
            text = f"No sample{within} has {goal}; the suggested one comes closest."
    if then.items != plan.current.items:
        text += f" To draw it, repeat your `build-items --sample` command with --size {then.items}."
    return text


def summary(plan: SamplePlan) -> str:
    """Say in one sentence what the study as it stands should give."""
    now = plan.current
    widths = " and ".join(
        f"{now.half_width[claim]:.2f} on {text}" for claim, text in plan.claims.items()
    )
    return (
        f"With {count(now.participants, 'usable participant')}, expect intervals of about plus or "
        f"minus {widths}, if raters vary as `crowdval plan` assumes."
    )
