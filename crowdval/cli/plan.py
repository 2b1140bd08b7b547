"""``crowdval plan``."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Any

import click

from crowdval.cli._options import seed_option, study_option
from crowdval.cli._tables import print_table

if TYPE_CHECKING:
    from crowdval.planning.plan import Plan, PlannedDesign
    from crowdval.planning.sampled.plan import SampleDesign, SamplePlan


@click.command("plan")
@study_option
@click.option("--power", type=float, help="Find the cheapest design with this power, such as 0.9.")
@click.option("--budget", type=float, help="The most to spend, fees included, such as 900.")
@click.option(
    "--claim",
    metavar="NAME",
    help="The claim to solve for, as the forecast names it in brackets.  [default: the first]",
)
@click.option(
    "--effect",
    type=float,
    help="The true gap between item groups.  [default: the task's; for likert, the paper's 0.27]",
)
@click.option(
    "--half-width",
    type=float,
    help="For a sample: find the fewest items whose interval is plus or minus this, as 0.05.",
)
@click.option(
    "--agreement",
    type=float,
    help="For a sample: the accuracy or Spearman correlation that you expect of the model.",
)
@click.option(
    "--pilot",
    type=click.Path(file_okay=False, path_type=Path),
    help="A pilot's study folder, for its variances and median time.",
)
@click.option("--runs", default=400, show_default=True, help="Simulated studies for each design.")
@seed_option
def command(**options: Any) -> None:
    """Forecast participants, precision, power and cost, by simulation.

    It also suggests the items and ratings that reach a power or fit a budget. For a corpus
    sample, it gives the intervals on the agreement and on the estimate. No file is changed.

    \b
    Example:
      crowdval plan --study instance --power 0.9
      crowdval plan --study sample --half-width 0.03 --claim estimate
    """
    from crowdval.jobs.plan import plan
    from crowdval.planning.advice import advice, assumptions, changed_settings
    from crowdval.planning.sampled.plan import SamplePlan

    result = plan(**options)
    if isinstance(result, SamplePlan):
        _print_sample(result)
        return
    click.echo(f"A forecast for {result.question}, from {result.current.runs:,} SIMULATED studies.")
    _print_designs(result)
    for paragraph in (assumptions(result), advice(result), *result.notes):
        click.echo("\n" + fill(paragraph, 100))
    if lines := changed_settings(result):
        click.echo("\nIn study.toml:\n" + "\n".join(f"  {line}" for line in lines))


def _print_sample(plan: "SamplePlan") -> None:
    from crowdval.planning.sampled.advice import advice, assumptions

    named = {"This study": plan.current, "Suggested": plan.suggested}
    designs = {name: design for name, design in named.items() if design}
    lines = []

    def row(label: str, cell: Callable[["SampleDesign"], str]) -> None:
        lines.append([label, *map(cell, designs.values())])

    row("Items", lambda own: f"{own.items:,}")
    row("Ratings per item", lambda own: f"{own.ratings_per_item:,}")
    row("Participants", lambda own: f"{own.participants:,}")
    row("Cost with fees, before VAT", lambda own: plan.recruiting.money(own.cost * 100))
    row("95% interval, plus or minus, on", lambda _: "")
    for claim, text in plan.claims.items():
        widths = [f"{own.half_width[claim]:.3f}" for own in designs.values()]
        lines.append([f"  {text} [{claim}]", *widths])
    row("    without the model's help", lambda own: f"{own.crowd_half_width:.3f}")
    click.echo(f"A forecast for a sample of {plan.record.units:,} {plan.record.unit}s.")
    print_table(["", *designs], lines, numbers_from=1)
    for paragraph in (assumptions(plan), advice(plan), *plan.notes):
        click.echo("\n" + fill(paragraph, 100))
    if plan.pilot and plan.pilot.minutes:
        click.echo(f"\nIn the recruiter's table of study.toml:\n  minutes = {plan.minutes}")


def _print_designs(plan: "Plan") -> None:
    named = {"This study": plan.current, "Paper's design": plan.paper, "Suggested": plan.suggested}
    designs = {name: design for name, design in named.items() if design}
    lines = [["", *designs]]

    def row(label: str, cell: Callable[["PlannedDesign"], str]) -> None:
        lines.append([label, *(cell(design).replace("nan", "none") for design in designs.values())])

    def breakdown(counts: list[dict[str, int]]) -> None:
        for name in counts[0] if len(counts[0]) > 1 else ():
            lines.append([f"  {name}", *(f"{own[name]:,}" for own in counts)])

    row("Items", lambda own: f"{sum(own.items.values()):,}")
    breakdown([own.items for own in designs.values()])
    row("Ratings per item and rater group", lambda own: f"{own.ratings_per_group:,}")
    row("Participants", lambda own: f"{own.participants:,}")
    breakdown([own.per_group for own in designs.values()])
    row("Cost with fees, before VAT", lambda own: plan.recruiting.money(own.cost * 100))
    row("Error per item (RMSE)", lambda own: f"{own.item_rmse:.4f}")
    if not math.isnan(plan.current.shrunk_rmse):
        row("  of the shrunk mean", lambda own: f"{own.shrunk_rmse:.4f}")
    row("95% interval per item, plus or minus", lambda own: f"{own.half_width:.3f}")

    def power(design: "PlannedDesign", claim: str) -> str:
        low, high = design.power_interval(claim)
        return f"{design.power[claim]:.0%} ({low * 100:.0f}-{high * 100:.0f})"

    if plan.claims:
        row("Power (95% interval) to show that", lambda _: "")
    for claim, text in plan.claims.items():
        row(f"  {text} [{claim}]", partial(power, claim=claim))
    print_table(lines[0], lines[1:], numbers_from=1)
