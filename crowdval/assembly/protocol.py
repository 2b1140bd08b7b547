"""A study's protocol: the instrument, the handling of data and the analysis plan."""

import re
from collections import Counter
from dataclasses import dataclass

from crowdval.analysis.inference import ALPHA
from crowdval.analysis.validation import rule as validation_rule
from crowdval.assembly.documents import task_template
from crowdval.recruiters import recruiter_of
from crowdval.store.plan_record import plan_record
from crowdval.study import Study
from crowdval.study.origin import read_origin
from crowdval.study.protocol import PlanRecord, plan_hash
from crowdval.tasks import TASKS
from crowdval.vocabulary import FEWEST_GOLD

_MARKUP = re.compile(r"[\\`*\[\]<>|#&~]|\$(?!\d)|(?<!\w)_|_(?!\w)")


@dataclass(frozen=True)
class Protocol:
    """A study's protocol.

    Attributes:
        text: The document, in Markdown.
        hash: The hash of the plan as it stands now.
        fixed: The plan as it stood at the first real rating, if there has been one.
        placeholders: Text that is still to be filled in.
    """

    text: str
    hash: str
    fixed: PlanRecord | None
    placeholders: tuple[str, ...]


def write_protocol(study: Study) -> Protocol:
    """Describe a study as it stands, with any departure from the plan that its ratings fixed."""
    plan, recruiter = study.settings.analysis, recruiter_of(study)
    digest, origin = plan_hash(study), read_origin(study.folder)
    fixed = plan_record(study, margin=plan.margin, balance=plan.balance)
    text = task_template(TASKS[study.settings.task], "protocol.md.jinja", _plain).render(
        settings=study.all_settings(),
        items=study.items,
        items_each=study.items_each,
        items_per_page=study.task_settings.items_per_page,
        item_groups=Counter(item.item_group for item in study.items if item.item_group),
        gold=study.gold,
        gold_each=study.gold_each,
        fewest_gold=FEWEST_GOLD,
        terms=recruiter.terms(),
        id_name=recruiter.id_name,
        origin=origin,
        sample=origin.sample if origin else None,
        rule=validation_rule,
        alpha=ALPHA,
        hash=digest,
        fixed=fixed,
    )
    return Protocol(text, digest, fixed, tuple(study.placeholders()))


def _plain(value: object) -> str:
    """Put any text on one line of Markdown, to be shown as it is."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(str(value).split()))
