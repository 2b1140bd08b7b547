"""``crowdval plan``."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING

import click

from crowdval.cli._options import seed_option, study_option

if TYPE_CHECKING:
    from crowdval.jobs.plan import Plan, PlannedDesign


@click.command("plan")
@study_option
@click.option("--power", type=float, help="Find the cheapest design with this power, such as 0.9.")
@click.option("--budget", type=float, help="The most to spend, fees included, such as 900.")
@click.option(
    "--claim",
    type=click.Choice(["neutral", "kind", "controls", "difference", "theme"]),
    help="The claim to solve for.  [default: the first that the study can make]",
)
@click.option(
    "--effect", type=float, help="The true gap between item groups.  [default: the paper's 0.27]"
)
@click.option(
    "--pilot",
    type=click.Path(file_okay=False, path_type=Path),
    help="A pilot's study folder, for its variances and median time.",
)
@click.option("--runs", default=400, show_default=True, help="Simulated studies for each design.")
@seed_option
def command(
    study: Path,
    power: float | None,
    budget: float | None,
    claim: str | None,
    effect: float | None,
    pilot: Path | None,
    runs: int,
    seed: int,
) -> None:
    """Forecast participants, precision, power and cost, by simulation.

    It also suggests the words and ratings that reach a power or fit a budget. No file is changed.

    \b
    Example:
      crowdval plan --study instance --power 0.9
    """
    from crowdval.jobs.plan import plan

    result = plan(
        study,
        power=power,
        budget=budget,
        claim=claim,
        effect=effect,
        pilot=pilot,
        runs=runs,
        seed=seed,
    )
    click.echo(
        f"A forecast for {result.question}, from {result.current.runs:,} SIMULATED studies.\n"
    )
    _print_designs(result)
    for paragraph in (_assumptions(result), _advice(result)):
        click.echo("\n" + fill(paragraph, 100))
    if lines := _settings(result):
        click.echo("\nIn study.toml:\n" + "\n".join(f"  {line}" for line in lines))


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
    row("  of the shrunk mean", lambda own: f"{own.shrunk_rmse:.4f}")
    row("95% interval per item, plus or minus", lambda own: f"{own.half_width:.3f}")

    def power(design: "PlannedDesign", claim: str) -> str:
        low, high = design.power_interval(claim)
        return f"{design.power[claim]:.0%} ({low * 100:.0f}-{high * 100:.0f})"

    if plan.claims:
        row("Power (95% interval) to show that", lambda _: "")
    for claim, text in plan.claims.items():
        row(f"  {text} [{claim}]", partial(power, claim=claim))
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for label, *cells in lines:
        click.echo("  ".join([label.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip())


def _assumptions(plan: "Plan") -> str:
    model, pilot = plan.model, plan.pilot
    source = "Assumed, until --pilot gives your own"
    if pilot:
        source = f"From the pilot's {pilot.raters:,} {'SIMULATED ' * pilot.simulated}raters"
    reward = plan.recruiting.money(plan.recruiting.reward(plan.minutes))
    centers = ", ".join(f"{name} {model.centers[name]:+.2f}" for name in plan.current.items)
    text = (
        f"{source}, on a scale from -1 to 1: SD {model.item_sd:.2f} for items, "
        f"{model.rater_sd:.2f} for raters and {model.noise_sd:.2f} for noise; true means "
        f"{centers}. Each participant is paid {reward} for {plan.minutes} minutes. "
        "Excluded raters are paid too, and are not counted here."
    )
    if plan.claims:
        text += (
            " Power is for one test at 5%. The report also adjusts comparisons for their number, "
            "which costs most within themes."
        )
    if plan.paper:
        text += " The paper's design has no quotas, gives random items and drops surplus ratings."
    return text


def _advice(plan: "Plan") -> str:
    now, then = plan.current, plan.suggested
    if then is None:
        return "Add --power or --budget to solve for the number of words and ratings."
    text = "The suggested design is the best that the budget pays for."
    if plan.claim and plan.target_power:
        goal = f"{plan.target_power:.0%} power to show that {plan.claims[plan.claim]}"
        text = f"The suggested design is the cheapest found with {goal}."
        if not plan.reached:
            within = " within the budget" * bool(plan.budget)
            text = f"No design{within} has {goal}; the suggested one comes closest."
    elif plan.claim and then.power[plan.claim] < 0.5:
        text += f" Even so, it is unlikely to show that {plan.claims[plan.claim]}."
    if changed := [(name, n) for name, n in then.items.items() if n != now.items[name]]:
        words = ", ".join(f"{n / plan.themes:.3g} {name}" for name, n in changed)
        text += (
            f" It has {words} items{' a theme' * (plan.themes > 1)}; see `crowdval build-items`."
        )
    if then.item_rmse > 1.1 * now.item_rmse:
        text += " Its single items are less precise than this study's."
    return text


def _settings(plan: "Plan") -> list[str]:
    lines = []
    if plan.suggested:
        lines.append(
            f"ratings_per_group = {plan.suggested.ratings_per_group}  # for the suggested design"
        )
    if plan.pilot and plan.pilot.minutes:
        lines.append(f"minutes = {plan.minutes}  # under [prolific]; from the pilot's median time")
    return lines
