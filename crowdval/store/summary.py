"""The state of a study in a few figures, for ``status`` and the dashboard."""

from collections import Counter
from dataclasses import dataclass
from statistics import median

from sqlalchemy import func, select

from crowdval.reporting.wording import count, listed
from crowdval.store.coverage import GroupCoverage, read_coverage
from crowdval.store.records import Rater, Records
from crowdval.store.schema import Stage, refusals
from crowdval.study import Item
from crowdval.vocabulary import SPECTRUM, Status


@dataclass(frozen=True)
class Summary:
    """A study's progress.

    Attributes:
        funnel: How many people reached each point, in order.
        losses: How many left, or are not used, for each reason. Reasons with nobody are omitted.
        coverage: Each rater group's ratings, in the order of ``items``.
        median_minutes: From consent to the end, among those who answered every page.
        cautions: What the recruiter's records leave in doubt.
    """

    title: str
    simulated: bool
    items: tuple[Item, ...]
    raters: list[Rater]
    funnel: dict[str, int]
    losses: dict[str, int]
    coverage: list[GroupCoverage]
    median_minutes: float | None
    cautions: tuple[str, ...] = ()

    @property
    def flags(self) -> dict[str, int]:
        """How many raters have each flag."""
        return dict(Counter(flag for rater in self.raters for flag in rater.flags))

    @property
    def flagged(self) -> list[Rater]:
        """The raters who have a flag or an exclusion."""
        return [rater for rater in self.raters if rater.flags or rater.exclusion]

    @property
    def gold(self) -> str:
        """How raters fare on gold items, in a sentence; empty if nobody has answered one."""
        judged = [rater for rater in self.raters if rater.gold_pages]
        if not judged:
            return ""
        right, pages = sum(r.gold_right for r in judged), sum(r.gold_pages for r in judged)
        poor = sum(2 * rater.gold_right < rater.gold_pages for rater in judged)
        return (
            f"Of {count(pages, 'page')} with a gold item, {right / pages:.0%} were answered "
            f"rightly. Raters with under half right: {poor:,} of {len(judged):,}."
        )

    @property
    def advice(self) -> str:
        """Whom to recruit next, in a sentence."""
        short = [_more(group.needed, group.rater_group) for group in self.coverage if group.needed]
        if short:
            return f"Recruit {listed(short, most=len(short))}."
        if any(min(group.usable) < group.target for group in self.coverage):
            return "Recruit nobody for now: the people who are rating will reach the target."
        return "Every item has reached its target."

    def usable_raters(self, rater_group: str) -> int:
        """Count a group's complete raters who are not excluded."""
        return sum(
            r.status == Status.COMPLETE and r.rater_group == rater_group for r in self.raters
        )


def summarize(records: Records) -> Summary:
    """Sum up a study at one moment."""
    settings, raters = records.study.settings, records.raters()
    declined = records.connection.scalar(select(func.count()).select_from(refusals)) or 0
    statuses = Counter(rater.status for rater in raters)
    idle_before = records.now - 60 * settings.reservation_minutes
    active = sum(
        rater.status == Status.UNFINISHED and rater.last_seen_at.timestamp() >= idle_before
        for rater in raters
    )
    seconds = [rater.seconds for rater in raters if rater.seconds is not None]
    funnel = {
        "Answered the consent form": len(raters) + declined,
        "Consented": len(raters),
        "Began rating": sum(rater.answered_all or rater.stage == Stage.RATING for rater in raters),
        "Answered every page": len(seconds),
        "Usable": statuses[Status.COMPLETE],
    }
    losses = {
        "Declined consent": declined,
        "In the survey now": active,
        "Stopped partway": statuses[Status.UNFINISHED] - active,
        "Withdrew": statuses[Status.WITHDRAWN],
        "Found their group full": statuses[Status.GROUP_FULL],
        "Excluded": statuses[Status.EXCLUDED],
    }
    coverage = [
        group
        for group in read_coverage(records)
        if group.target or any(group.usable) or any(group.reserved)
    ]
    return Summary(
        title=settings.title,
        simulated=records.simulated,
        items=records.study.items,
        raters=raters,
        funnel=funnel,
        losses={reason: count for reason, count in losses.items() if count},
        coverage=coverage,
        median_minutes=median(seconds) / 60 if seconds else None,
    )


def _more(needed: int, rater_group: str) -> str:
    if rater_group in SPECTRUM:
        noun = rater_group
    else:
        noun = f'"{rater_group}" rater' if rater_group else "rater"
    return count(needed, f"more {noun}")
