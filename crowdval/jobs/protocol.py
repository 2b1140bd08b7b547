"""Write out a study for an ethics board or a preregistration."""

import re
from collections import Counter
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from crowdval.analysis.inference import ALPHA
from crowdval.prolific.departures import PlanRecord, plan_hash, plan_record
from crowdval.prolific.offer import Offer, participant_cap, planned_places
from crowdval.study import load_study
from crowdval.study.origin import read_origin
from crowdval.tables import write_atomically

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


def protocol(study: str | Path = "instance", *, output: str | Path | None = None) -> Protocol:
    """Describe the instrument, the handling of data and the analysis plan, with the plan's hash.

    Args:
        study: The study folder.
        output: A Markdown file to write it to.
    """
    loaded = load_study(study)
    settings = loaded.settings
    digest = plan_hash(settings, loaded.items)
    fixed = plan_record(loaded, margin=settings.analysis.margin, balance=settings.analysis.balance)
    environment = Environment(
        trim_blocks=True, keep_trailing_newline=True, undefined=StrictUndefined, finalize=_plain
    )
    template = files("crowdval.prolific").joinpath("protocol.md.jinja").read_text(encoding="utf-8")
    text = environment.from_string(template).render(
        settings=settings,
        items=loaded.items,
        item_groups=Counter(item.item_group for item in loaded.items if item.item_group),
        offer=Offer(loaded, planned_places(loaded)),
        cap=participant_cap(loaded),
        origin=read_origin(loaded.folder),
        alpha=ALPHA,
        hash=digest,
        fixed=fixed,
    )
    if output is not None:
        write_atomically(output, text.encode())
    return Protocol(text, digest, fixed, tuple(settings.placeholders()))


def _plain(value: object) -> str:
    """Put any text on one line of Markdown, to be shown as it is."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(str(value).split()))
