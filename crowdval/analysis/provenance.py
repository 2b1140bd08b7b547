"""Where a report's numbers came from, and how that qualifies them."""

from dataclasses import replace
from datetime import datetime
from importlib.metadata import version

from crowdval.analysis.dataset import Dataset
from crowdval.analysis.options import Options
from crowdval.analysis.validation.options import ValidationOptions
from crowdval.analysis.validation.rule import USUAL_EPSILON
from crowdval.reporting.wording import count
from crowdval.vocabulary import describe_balance


def cautions(dataset: Dataset) -> list[str]:
    """List what a reader of the finding must also know."""
    study = dataset.study
    if study is None:
        return []
    departures = study.plan.departures if study.plan else ()
    return [*study.cautions, *(f"Departure from the protocol: {text}" for text in departures)]


def history(dataset: Dataset, seed: int) -> list[str]:
    """Say which check on the raters, which plan and which software stand behind a report."""
    lines = []
    if study := dataset.study:
        if study.last_sync:
            lines.append(f"Last synced with {study.recruiter}: {_moment(study.last_sync)}.")
        lines += study.cautions
        if plan := study.plan:
            day = f"{plan.fixed_at:%Y-%m-%d}"
            fixed = f"Protocol {plan.hash}, as it stood at the first rating ({day})"
            lines.append(f"{fixed}: {count(len(plan.departures), 'departure')}.")
            lines += plan.departures
    packages = ", ".join(f"{name} {number}" for name, number in software().items())
    return [*lines, f"Seed {seed}; {packages}."]


def with_departures(
    dataset: Dataset, options: Options, validation: ValidationOptions, rescored: bool
) -> Dataset:
    """Add the departures from a study's protocol that only this run's options make."""
    facts = dataset.study
    if facts is None or facts.plan is None:
        return dataset
    balance = describe_balance(options.balance)
    changes = {
        f"The balance is {balance}; the archive's is {facts.balance}.": balance != facts.balance,
        f"The margin is {options.margin:g}; the archive's is {facts.margin:g}.": (
            options.margin != facts.margin
        ),
        f"The item group {options.target} was named as the target at analysis.": options.target
        is not None,
        f"The items were scored anew by the model {dataset.model}.": (
            rescored and dataset.model != facts.model
        ),
    }
    if facts.sample:
        scales = ", ".join(validation.prediction_scale)
        changes[f"The predictions' scale was stated at analysis: {scales}."] = bool(scales)
        epsilon = (
            f"The alt-test's epsilon is {validation.allowance:g}; the plan had {USUAL_EPSILON}."
        )
        changes[epsilon] = validation.allowance != USUAL_EPSILON
    departures = (*facts.plan.departures, *(text for text, made in changes.items() if made))
    plan = facts.plan.model_copy(update={"departures": departures})
    return replace(dataset, study=facts.model_copy(update={"plan": plan}))


def software() -> dict[str, str]:
    """Return the versions of the packages that the numbers depend on."""
    return {
        name: version(name)
        for name in ("crowdval", "numpy", "pandas", "scipy", "simplemma", "statsmodels")
    }


def _moment(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M} UTC"
