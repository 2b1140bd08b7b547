"""A study's stored data as the typed tables that its report and its archive are made from."""

from statistics import median

import pandas as pd

from crowdval.analysis.dataset import AskedOfRater, Dataset, StudyFacts, listed_items, model_label
from crowdval.analysis.options import Options
from crowdval.analysis.provenance import software
from crowdval.assembly.unchecked import unchecked_cautions
from crowdval.errors import CrowdvalError
from crowdval.recruiters import recruiter_of
from crowdval.store.plan_record import plan_record
from crowdval.store.records import Rater, open_records
from crowdval.study import Study
from crowdval.study.origin import read_origin
from crowdval.tasks import task_of
from crowdval.vocabulary import Status, describe_balance


def read_study_data(study: Study, simulated: bool, options: Options) -> Dataset:
    """Read a study under pseudonyms, with no comment and none of the recruiter's ids.

    Of those who took their consent back, only the fact and the reason are kept. `options` are
    those of the analysis, which is compared with the protocol.
    """
    task = task_of(study)
    with open_records(study, simulated) as records:
        raters = records.raters()
        pages = records.answered_pages(rater for rater in raters if not rater.took_consent_back)
        answers = pd.DataFrame(task.answer_rows(pages), columns=list(task.answer_columns))
    if not any(rater.status == Status.COMPLETE and rater.rated for rater in raters):
        if simulated:
            raise CrowdvalError(
                f"{study.folder} has no simulated ratings from a usable rater; run "
                "`crowdval simulate` first."
            )
        raise CrowdvalError(
            f"{study.folder} has no ratings from a usable rater; see `crowdval status`, or add "
            "--simulated for a rehearsal's ratings."
        )
    # Pseudonyms are random, so their order says nothing of who came when.
    raters.sort(key=lambda rater: rater.participant)
    answers = answers.sort_values("participant", kind="stable", ignore_index=True)
    asked = [demographic.name for demographic in study.settings.demographics]
    people = pd.DataFrame([_described(rater, asked) for rater in raters])
    texts = ["rater_group", "flags", *asked]
    counts = ["skipped", "checks", "checks_failed", "pages_revised", "about_revised"]
    people[counts] = people[counts].astype("Int64")
    people[texts] = people[texts].fillna("")
    people = people.astype({"gold_pages": "Int64", "gold_accuracy": float})
    if not study.gold:
        people = people.drop(columns=["gold_pages", "gold_accuracy"])
    facts = _facts(study, simulated, options, raters)
    return Dataset(
        name=facts.title,
        ratings=answers,
        scales=facts.scales,
        participants=people.assign(simulated=simulated),
        study=facts,
        model=facts.model,
        items=listed_items(study.items),
    )


def planned_options(study: Study) -> Options:
    """Return the analysis that a study's settings ask for."""
    return Options(study.settings.analysis.balance, study.settings.analysis.margin)


def _described(rater: Rater, asked: list[str]) -> dict[str, object]:
    row: dict[str, object] = {
        "participant": rater.participant,
        "status": rater.status.value,
        "exclusion": rater.exclusion,
    }
    if rater.took_consent_back:
        return row
    return row | {
        "rater_group": rater.rater_group,
        "flags": "; ".join(rater.flags),
        "seconds": rater.seconds,
        "skipped": rater.skipped,
        "checks": rater.checks,
        "checks_failed": rater.checks_failed,
        "gold_pages": rater.gold_pages,
        "gold_accuracy": rater.gold_accuracy,
        "pages_revised": rater.pages_revised,
        "about_revised": rater.about_revised,
        **{name: rater.demographics.get(name, "") for name in asked},
    }


def _facts(study: Study, simulated: bool, options: Options, raters: list[Rater]) -> StudyFacts:
    margin, balance = options.margin, describe_balance(options.balance)
    settings, origin = study.settings, read_origin(study.folder)
    recruiter = recruiter_of(study)
    seconds = [rater.seconds or 0 for rater in raters if rater.status == Status.COMPLETE]
    cautions = [] if simulated else unchecked_cautions(recruiter, raters)
    return StudyFacts(
        task=settings.task,
        recruiter=recruiter.title,
        title=settings.title,
        simulated=simulated,
        questions=task_of(study).analyst().questions(study),
        demographics={
            d.name: AskedOfRater.model_validate(d.model_dump()) for d in settings.demographics
        },
        items_per_participant=settings.items_per_participant,
        attention_checks=settings.attention_checks,
        failed_checks_to_exclude=settings.analysis.failed_checks_to_exclude,
        min_gold_accuracy=settings.analysis.min_gold_accuracy,
        margin=margin,
        balance=balance,
        model=model_label(origin.model, origin.fingerprint) if origin and origin.model else None,
        last_sync=None if simulated else recruiter.last_sync(),
        cautions=tuple(cautions),
        median_minutes=round(median(seconds) / 60, 1),
        sample=origin.sample if origin else None,
        plan=None if simulated else plan_record(study, margin=margin, balance=balance),
        versions=software(),
    )
