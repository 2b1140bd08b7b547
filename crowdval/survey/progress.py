"""From the first item to an exit. Each step is committed when it returns, and safe to repeat."""

import time
from typing import NamedTuple

from sqlalchemy import and_, bindparam, delete, insert, select, update
from sqlalchemy.engine.interfaces import DBAPICursor

from crowdval.survey import tally
from crowdval.survey.database import Compiled, Database
from crowdval.survey.deployment import Deployment
from crowdval.survey.instrument import take_snapshot
from crowdval.survey.schema import NO_GROUP, Outcome, Stage, pages, participants, ratings

OPEN_STAGES = (Stage.DEMOGRAPHICS, Stage.RATING, Stage.DEBRIEF)

_who = participants.c
_ONE = _who.id == bindparam("participant")
_PLACE = (
    select(
        _who.id,
        _who.stage,
        _who.preview,
        _who.counted,
        _who.position,
        _who.page_count,
        _who.last_seen_at,
        pages.c.item_id,
        pages.c.check_answer,
    )
    .outerjoin(pages, and_(pages.c.participant_id == _who.id, pages.c.position == _who.position))
    .where(_who.token == bindparam("token"))
)
_ADVANCE = (
    update(participants)
    .where(_ONE, _who.stage == Stage.RATING.value, _who.position == bindparam("answered"))
    .values(position=_who.position + 1, last_seen_at=bindparam("now"))
)
_CLOSE_PAGE = (
    update(pages)
    .where(
        pages.c.participant_id == bindparam("participant"),
        pages.c.position == bindparam("answered"),
    )
    .values(outcome=bindparam("result"), seconds=bindparam("took"))
)
_FAIL_CHECK = update(participants).where(_ONE).values(checks_failed=_who.checks_failed + 1)
_COMPLETE = update(participants).where(_ONE).values(stage=Stage.DEBRIEF)
_FINISH = update(participants).where(_ONE, _who.stage == Stage.DEBRIEF)


class Place(NamedTuple):
    """Where a participant is, and what is on their current page."""

    participant: int
    stage: str
    preview: bool
    counted: bool
    position: int
    page_count: int
    last_seen_at: float
    item_id: int | None
    check_answer: int | None


class Progress:
    """Moves the participants of one study along."""

    def __init__(self, deployment: Deployment, database: Database) -> None:
        self._database = database
        self._study = deployment.study
        self._has_snapshot = False
        self._place = Compiled(_PLACE, database)
        self._advance = Compiled(_ADVANCE, database)
        self._close_page = Compiled(_CLOSE_PAGE, database)
        self._add_rating = Compiled(insert(ratings), database)

    def place(self, token: str) -> Place | None:
        """Find a participant by the token in their address."""
        row = self._database.read_row(self._place, {"token": token})
        return Place(*row) if row else None

    def save_page(self, place: Place, values: list[int | None] | None) -> None:
        """Store the current page, unless another request already has.

        Args:
            place: As it was read for this request.
            values: A scale point, or None for "don't know", for each question; None for a skip.
        """
        now = time.time()
        outcome = _outcome(place, values)
        is_last = place.position + 1 == place.page_count
        is_real_rating = outcome == Outcome.RATED and not place.preview
        leaves_tally = place.counted and outcome in (Outcome.RATED, Outcome.PASSED)
        if leaves_tally and self._has_snapshot and not is_last:
            self._database.write_own_rows(
                lambda cursor: self._store(cursor, place, outcome, values, now)
            )
            return
        settings = self._study.settings
        with (
            self._database.write() as connection,
            tally.recounting(connection, place.participant, settings, now),
        ):
            if not self._store(connection.connection.cursor(), place, outcome, values, now):
                return
            if outcome == Outcome.FAILED:
                connection.execute(_FAIL_CHECK, {"participant": place.participant})
            if is_last:
                connection.execute(_COMPLETE, {"participant": place.participant})
            if is_real_rating:
                take_snapshot(connection, self._study)
        self._has_snapshot |= is_real_rating

    def finish(self, place: Place, comment: str) -> None:
        """Store the debrief page, after which the completion code may be shown."""
        changes = {"stage": Stage.FINISHED, "comment": comment, "last_seen_at": time.time()}
        with self._database.write() as connection:
            connection.execute(_FINISH, {"participant": place.participant, **changes})

    def withdraw(self, place: Place) -> None:
        """Delete a participant's answers. Their ids stay, so that they keep the same exit."""
        who, now = place.participant, time.time()
        blank = {"rater_group": NO_GROUP, "demographics": "{}", "checks_failed": 0}
        with (
            self._database.write() as connection,
            tally.recounting(connection, who, self._study.settings, now),
        ):
            leave = update(participants).where(_who.id == who, _who.stage.in_(OPEN_STAGES))
            changes = {**blank, "stage": Stage.WITHDRAWN, "last_seen_at": now}
            if connection.execute(leave, changes).rowcount:
                connection.execute(delete(ratings).where(ratings.c.participant_id == who))
                connection.execute(delete(pages).where(pages.c.participant_id == who))

    def _store(
        self,
        cursor: DBAPICursor,
        place: Place,
        outcome: Outcome,
        values: list[int | None] | None,
        now: float,
    ) -> bool:
        page = {"participant": place.participant, "answered": place.position}
        if not self._advance.run(cursor, {**page, "now": now}).rowcount:
            return False
        took = round(max(0, now - place.last_seen_at), 3)
        self._close_page.run(cursor, {**page, "result": outcome.value, "took": took})
        if outcome == Outcome.RATED and values:
            rated = {"participant_id": place.participant, "item_id": place.item_id}
            for question, value in zip(self._study.settings.questions, values, strict=True):
                answer = {"question": question.name, "value": value, "points": question.points}
                self._add_rating.run(cursor, rated | answer)
        return True


def _outcome(place: Place, values: list[int | None] | None) -> Outcome:
    if place.check_answer is None:
        return Outcome.RATED if values else Outcome.SKIPPED
    passed = values and all(value == place.check_answer for value in values)
    return Outcome.PASSED if passed else Outcome.FAILED
