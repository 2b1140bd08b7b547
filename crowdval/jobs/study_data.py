"""A study's stored data as the tables that both its report and its archive are made from."""

from dataclasses import dataclass

import pandas as pd

from crowdval.analysis.raters import took_back
from crowdval.analysis.report.methods import software
from crowdval.analysis.sources.dataset import Asked, Demographic, Plan, StudyFacts, model_label
from crowdval.errors import CrowdvalError
from crowdval.prolific.departures import plan_record
from crowdval.prolific.ledger import last_sync
from crowdval.study import Study
from crowdval.study.origin import read_origin
from crowdval.survey.records import Rater, RatingRow, Status, open_records


@dataclass(frozen=True, eq=False)
class StudyData:
    """A study under pseudonyms, with no comment and nothing that Prolific knows a person by."""

    facts: StudyFacts
    ratings: pd.DataFrame
    participants: pd.DataFrame


def read_study_data(study: Study, simulated: bool, margin: float, balance: str) -> StudyData:
    """Read a study, and compare an analysis by `margin` and `balance` with its protocol.

    Of those who took their consent back, only the fact and the reason are kept.
    """
    with open_records(study, simulated) as records:
        raters, rows = records.raters(), records.ratings(everyone=True)
    gone = {rater.participant for rater in raters if _took_consent_back(rater)}
    ratings = pd.DataFrame(
        [r for r in rows if r.participant not in gone], columns=RatingRow._fields
    )
    if not (ratings["status"] == Status.COMPLETE).any():
        kind, remedy = (
            ("simulated ", "run `crowdval simulate` first")
            if simulated
            else (
                "",
                "see `crowdval status`, or add --simulated for a rehearsal's ratings",
            )
        )
        raise CrowdvalError(f"{study.folder} has no {kind}ratings from a usable rater; {remedy}.")
    asked = [demographic.name for demographic in study.settings.demographics]
    people = pd.DataFrame([_described(r, asked, r.participant in gone) for r in raters])
    texts = ["rater_group", "flags", *asked]
    counts = ["skipped", "checks", "checks_failed"]
    people[counts] = people[counts].astype("Int64")
    people[texts] = people[texts].fillna("")
    facts = _facts(study, simulated, margin, balance)
    return StudyData(facts, ratings, people.assign(simulated=simulated))


def _took_consent_back(rater: Rater) -> bool:
    return rater.status == Status.WITHDRAWN or took_back(rater.exclusion)


def _described(rater: Rater, asked: list[str], gone: bool) -> dict[str, object]:
    row: dict[str, object] = {
        "participant": rater.participant,
        "status": rater.status.value,
        "exclusion": rater.exclusion,
    }
    return (
        row
        if gone
        else row
        | {
            "rater_group": rater.rater_group,
            "flags": "; ".join(rater.flags),
            "seconds": rater.seconds,
            "skipped": rater.skipped,
            "checks": rater.checks,
            "checks_failed": rater.checks_failed,
            "consent_version": rater.consent_version,
            **{name: rater.demographics.get(name, "") for name in asked},
        }
    )


def _facts(study: Study, simulated: bool, margin: float, balance: str) -> StudyFacts:
    settings, origin = study.settings, read_origin(study.folder)
    plan = None if simulated else plan_record(study, margin=margin, balance=balance)
    return StudyFacts(
        title=settings.title,
        simulated=simulated,
        questions={q.name: Asked.model_validate(q.model_dump()) for q in settings.questions},
        demographics={
            d.name: Demographic.model_validate(d.model_dump()) for d in settings.demographics
        },
        items_per_participant=settings.items_per_participant,
        attention_checks=settings.attention_checks,
        failed_checks_to_exclude=settings.analysis.failed_checks_to_exclude,
        margin=margin,
        balance=balance,
        model=model_label(origin.model, origin.fingerprint) if origin and origin.model else None,
        last_sync=None if simulated else last_sync(study.folder),
        plan=plan and Plan.model_validate(plan, from_attributes=True),
        versions=software(),
    )
