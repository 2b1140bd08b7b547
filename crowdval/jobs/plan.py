"""Plan a study: participants, precision, power and cost, by simulation."""

from pathlib import Path

from crowdval.assembly.loading import load_study
from crowdval.errors import CrowdvalError
from crowdval.planning.plan import Plan, check_number, make_plan, sample_record
from crowdval.planning.sampled.plan import SamplePlan, plan_sample


def plan(
    study: str | Path = "instance",
    *,
    power: float | None = None,
    budget: float | None = None,
    claim: str | None = None,
    effect: float | None = None,
    half_width: float | None = None,
    agreement: float | None = None,
    pilot: str | Path | None = None,
    runs: int = 400,
    seed: int = 0,
) -> Plan | SamplePlan:
    """Simulate a study with the survey's own assignment and the report's own statistics.

    A study of a corpus sample gets a `SamplePlan` instead: the intervals to expect on the model's
    agreement and on the corrected estimate.

    Args:
        study: The study folder. Nothing in it is changed.
        power: Find the fewest participants with this chance of showing the claim. Without it
            or `budget`, 0.8 is solved for if the study falls short of that.
        budget: Spend at most this, in the account's currency, fees included.
        claim: A key of the plan's `claims`; by default the first. Those of a Likert study are
            `neutral`, `kind`, `controls`, `difference` and `theme`; those of a sample, `agreement`
            and `estimate`.
        effect: The true difference between the item groups that are compared, rescaled as in the
            report. By default the pilot's, or the task's: for Likert, the paper's 0.27 on [-1, 1].
        half_width: For a sample: find the fewest items with a 95% interval of plus or minus this
            on the claim. An estimate is in scale points, or a share from 0 to 1.
        agreement: For a sample: the accuracy or Spearman correlation that you expect of the model.
        pilot: A pilot's study folder, for its variances, group means and median time.
        runs: Simulated studies for each design; fewer are run of a very large one.
        seed: Seeds the simulation.
    """
    loaded, piloted = load_study(study), load_study(pilot) if pilot else None
    check_number("power", power, 1, "0.8")
    check_number("budget", budget, 1e9, "900")
    check_number("half-width", half_width, 100, "0.05")
    check_number("agreement", agreement, 1, "0.7")
    check_number("number of runs", runs, 100_001, "400")
    if record := sample_record(loaded):
        if power or effect is not None:
            raise CrowdvalError("A sample is planned by --half-width, not by --power or --effect.")
        return plan_sample(
            loaded,
            record,
            piloted,
            half_width=half_width,
            budget=budget,
            claim=claim,
            agreement=agreement,
        )
    if half_width or agreement:
        raise CrowdvalError(
            "--half-width and --agreement are for a study made by `build-items --sample`; for "
            "this one, use --power."
        )
    return make_plan(
        loaded,
        piloted,
        power=power,
        budget=budget,
        claim=claim,
        effect=effect,
        runs=runs,
        seed=seed,
    )
