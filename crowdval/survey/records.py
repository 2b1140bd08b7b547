"""Read what the survey has stored. Previews are never included."""

import json
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, and_, case, func, select

from crowdval.study import Study
from crowdval.survey.database import database_url, open_database
from crowdval.survey.instrument import refuse_changed_meaning
from crowdval.survey.schema import Outcome, Stage, pages, participants, ratings, stored_items

UNSURE = "unsure"
MIN_ITEMS_TO_FLAG = 5
"""With fewer rated items, speed and sameness say nothing about a rater."""

_REAL = ~participants.c.preview


class Status(StrEnum):
    """Whether a participant's ratings are used. Only ``complete`` ones are."""

    COMPLETE = "complete"
    EXCLUDED = "excluded"
    UNFINISHED = "unfinished"
    WITHDRAWN = "withdrawn"
    GROUP_FULL = "group_full"


@dataclass(frozen=True)
class Rater:
    """One participant.

    Attributes:
        participant: Their pseudonym.
        rater_group: Empty if they gave none.
        status: ``excluded`` is for those who answered every page and have an ``exclusion``.
        exclusion: Every reason to leave them out of the analysis; empty if there is none.
        answered_all: Whether every item page is saved. This decides pay, whatever the status.
        stage: The page they are on, or their exit; ``finished`` means they were shown the code.
        demographics: Answers by question name. ``rater_group_answer`` is the group question's.
        flags: Any of ``speeding``, ``straight-lining``, ``mostly skipped``, ``failed a check``.
        started_at: When they consented.
        last_seen_at: When they last saved a page; after an exit, when they reached it.
    """

    participant: str
    rater_group: str
    status: Status
    exclusion: str
    answered_all: bool
    stage: Stage
    demographics: dict[str, str]
    flags: tuple[str, ...]
    rated: int
    skipped: int
    checks: int
    checks_failed: int
    consent_version: str
    started_at: datetime
    last_seen_at: datetime
    comment: str
    prolific_id: str | None
    prolific_study_id: str | None
    session_id: str | None
    prolific_status: str | None
    prolific_exclusion: str | None

    @property
    def seconds(self) -> float | None:
        """The time from consent to the end, for someone who answered every page."""
        return (self.last_seen_at - self.started_at).total_seconds() if self.answered_all else None


class RatingRow(NamedTuple):
    """A row of the ratings table. ``order`` counts pages from 1; ``seconds`` is the page's."""

    participant: str
    rater_group: str
    theme: str
    item: str
    item_group: str
    question: str
    value: int | str
    distance: float | None
    score: float | None
    picked_by: str
    status: str
    simulated: bool
    order: int
    seconds: float


@dataclass(frozen=True)
class Records:
    """A study's database at one moment."""

    study: Study
    simulated: bool
    connection: Connection
    now: float

    def raters(self) -> list[Rater]:
        """List everyone who consented, in order of arrival."""
        quick = pages.c.seconds < self.study.settings.speeding_seconds
        by_page = select(
            pages.c.participant_id,
            _count(pages.c.outcome == Outcome.RATED),
            _count(pages.c.outcome == Outcome.SKIPPED),
            _count(pages.c.check_answer.is_not(None) & pages.c.outcome.is_not(None)),
            _count((pages.c.outcome == Outcome.RATED) & quick),
        ).group_by(pages.c.participant_id)
        counts = {row[0]: row[1:] for row in self.connection.execute(by_page)}
        answer = func.coalesce(ratings.c.value, 0)
        varied = set(
            self.connection.scalars(
                select(ratings.c.participant_id)
                .group_by(ratings.c.participant_id, ratings.c.question)
                .having(func.min(answer) < func.max(answer))
            )
        )
        return [
            self._rater(row, row.id in varied, *counts.get(row.id, (0, 0, 0, 0)))
            for row in self._participants()
        ]

    def ratings(self, everyone: bool = False) -> list[RatingRow]:
        """List the ratings of complete raters or, with ``everyone``, all that are stored."""
        items = {(item.theme, item.item): item for item in self.study.items}
        item_of = {
            row.id: items.get((row.theme, row.item))
            for row in self.connection.execute(select(stored_items))
        }
        names = [question.name for question in self.study.settings.questions]
        answers = defaultdict(list)
        for row in self.connection.execute(_answers_by_page(names)):
            answers[row[0]].append(row)
        table = []
        for rater in self._participants():
            status = self._status(rater).value
            if not everyone and status != Status.COMPLETE:
                continue
            who = rater.pseudonym, rater.rater_group
            for _, position, item_id, seconds, *values in answers[rater.id]:
                item = item_of[item_id]
                if item is None:
                    raise LookupError(f"Item {item_id} has ratings but is not in the study.")
                head = *who, item.theme, item.item, item.item_group
                model = item.distance, item.score, item.picked_by
                tail = *model, status, self.simulated, position + 1, seconds
                for name, value in zip(names, values, strict=True):
                    table.append(RatingRow._make((*head, name, value or UNSURE, *tail)))
        return table

    def _participants(self) -> list[Row[Any]]:
        everyone = select(participants).where(_REAL).order_by(participants.c.id)
        return list(self.connection.execute(everyone))

    def _exclusion(self, row: Row[Any]) -> str:
        failed = row.checks_failed >= self.study.settings.analysis.failed_checks_to_exclude
        reasons = (
            failed and "failed attention checks",
            row.researcher_exclusion,
            row.prolific_exclusion,
        )
        return "; ".join(reason for reason in reasons if reason)

    def _status(self, row: Row[Any]) -> Status:
        if row.stage in (Stage.DEBRIEF, Stage.FINISHED):
            return Status.EXCLUDED if self._exclusion(row) else Status.COMPLETE
        if row.stage in (Stage.WITHDRAWN, Stage.GROUP_FULL):
            return Status(row.stage)
        return Status.UNFINISHED

    def _rater(
        self, row: Row[Any], varied: bool, rated: int, skipped: int, checks: int, quick: int
    ) -> Rater:
        flags = {
            "speeding": rated >= MIN_ITEMS_TO_FLAG and 2 * quick > rated,
            "straight-lining": rated >= MIN_ITEMS_TO_FLAG and not varied,
            "mostly skipped": skipped >= MIN_ITEMS_TO_FLAG and skipped > rated,
            "failed a check": row.checks_failed > 0,
        }
        status = self._status(row)
        return Rater(
            participant=row.pseudonym,
            rater_group=row.rater_group,
            status=status,
            exclusion=self._exclusion(row),
            answered_all=status in (Status.COMPLETE, Status.EXCLUDED),
            stage=Stage(row.stage),
            demographics=json.loads(row.demographics),
            flags=tuple(flag for flag, raised in flags.items() if raised),
            rated=rated,
            skipped=skipped,
            checks=checks,
            checks_failed=row.checks_failed,
            consent_version=row.consent_version,
            started_at=datetime.fromtimestamp(row.started_at, UTC),
            last_seen_at=datetime.fromtimestamp(row.last_seen_at, UTC),
            comment=row.comment,
            prolific_id=row.prolific_id,
            prolific_study_id=row.prolific_study_id,
            session_id=row.session_id,
            prolific_status=row.prolific_status,
            prolific_exclusion=row.prolific_exclusion,
        )


@contextmanager
def open_records(study: Study, simulated: bool = False) -> Iterator[Records]:
    """Read a study's real or simulated data, safely while it is being served.

    A study that was never served reads as empty.

    Raises:
        CrowdvalError: If its files no longer describe what the stored ratings were answers to.
    """
    url = database_url(study.folder, simulated)
    with open_database(url) as database, database.read() as connection:
        refuse_changed_meaning(connection, study, simulated)
        yield Records(study, simulated, connection, time.time())


def _count(condition: ColumnElement[bool]) -> ColumnElement[int]:
    return func.count(case((condition, 1)))


def _answers_by_page(names: list[str]) -> Any:
    """Select each rated page, in order, with a column for each question's answer."""
    same_page = and_(
        ratings.c.participant_id == pages.c.participant_id, ratings.c.item_id == pages.c.item_id
    )
    values = (
        select(ratings.c.value).where(same_page, ratings.c.question == name).scalar_subquery()
        for name in names
    )
    return (
        select(pages.c.participant_id, pages.c.position, pages.c.item_id, pages.c.seconds, *values)
        .where(pages.c.outcome == Outcome.RATED)
        .order_by(pages.c.participant_id, pages.c.position)
    )
