"""From the first item to an exit. Each step is committed when it returns, and safe to repeat."""

import time
from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import and_, bindparam, delete, insert, select, update
from sqlalchemy.engine.interfaces import DBAPICursor

from crowdval.store import tally
from crowdval.store.database import STORED_EDITION, Compiled, Database
from crowdval.store.enrollment import OPEN_STAGES
from crowdval.store.instrument import take_snapshot
from crowdval.store.schema import Outcome, Stage, pages, participants, shown_items, stored_answers
from crowdval.study import Study
from crowdval.study.pages import PlannedPage
from crowdval.vocabulary import NO_GROUP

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
        _who.visitor_id,
        pages.c.expected,
        pages.c.layout,
        shown_items.c.item_id,
        STORED_EDITION,
    )
    .outerjoin(pages, and_(pages.c.participant_id == _who.id, pages.c.position == _who.position))
    .outerjoin(
        shown_items,
        and_(shown_items.c.participant_id == _who.id, shown_items.c.position == _who.position),
    )
    .where(_who.token == bindparam("token"))
    .order_by(shown_items.c.slot)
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
    .values(outcome=bindparam("result"), seconds=bindparam("took"), is_right=bindparam("right"))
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
    visitor_id: str | None
    page: PlannedPage


class Answering:
    """Moves the participants of one study along."""

    def __init__(self, study: Study, database: Database, item_ids: list[int]) -> None:
        self._database = database
        self._study = study
        self._index_of = {item_id: index for index, item_id in enumerate(item_ids)}
        self._has_snapshot = False
        self._place = Compiled(_PLACE, database)
        self._advance = Compiled(_ADVANCE, database)
        self._close_page = Compiled(_CLOSE_PAGE, database)
        self._add_answer = Compiled(insert(stored_answers), database)

    def place(self, token: str) -> Place | None:
        """Find a participant by the token in their address."""
        rows = self._database.read_rows(self._place, {"token": token})
        if not rows:
            return None
        *who, expected, layout, _ = rows[0]
        items = tuple(self._index_of[row[-1]] for row in rows if row[-1] is not None)
        return Place._make((*who, PlannedPage(items, expected, layout or "")))

    def save_page(
        self,
        place: Place,
        outcome: Outcome,
        answers: Mapping[str, str],
        is_right: bool | None = None,
    ) -> bool:
        """Store the current page and return True, unless another request already has.

        Args:
            place: As it was read for this request.
            outcome: What became of it.
            answers: By field. Only those of a rated page are kept.
            is_right: The verdict on them, if the page has a gold item.
        """
        now = time.time()
        is_last = place.position + 1 == place.page_count
        is_real_rating = outcome == Outcome.RATED and not place.preview
        leaves_tally = place.counted and outcome in (Outcome.RATED, Outcome.PASSED)
        if leaves_tally and self._has_snapshot and not is_last:
            stored: list[bool] = []
            self._database.write_own_rows(
                lambda cursor: stored.append(
                    self._store(cursor, place, outcome, answers, is_right, now)
                )
            )
            return stored[-1]
        settings = self._study.settings
        with (
            self._database.write() as connection,
            tally.recounting(connection, place.participant, settings, now),
        ):
            if not self._store(
                connection.connection.cursor(), place, outcome, answers, is_right, now
            ):
                return False
            if outcome == Outcome.FAILED:
                connection.execute(_FAIL_CHECK, {"participant": place.participant})
            if is_last:
                connection.execute(_COMPLETE, {"participant": place.participant})
            if is_real_rating:
                take_snapshot(connection, self._study)
        self._has_snapshot |= is_real_rating
        return True

    def finish(self, place: Place, comment: str) -> bool:
        """Store the debrief page and return True, unless they have already reached an exit."""
        changes = {"stage": Stage.FINISHED, "comment": comment, "last_seen_at": time.time()}
        with self._database.write() as connection:
            finished = connection.execute(_FINISH, {"participant": place.participant, **changes})
            return finished.rowcount > 0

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
                connection.execute(delete(pages).where(pages.c.participant_id == who))
        self._database.fold_log()

    def _store(
        self,
        cursor: DBAPICursor,
        place: Place,
        outcome: Outcome,
        answers: Mapping[str, str],
        is_right: bool | None,
        now: float,
    ) -> bool:
        page = {"participant": place.participant, "answered": place.position}
        if not self._advance.run(cursor, {**page, "now": now}).rowcount:
            return False
        took = round(max(0, now - place.last_seen_at), 3)
        self._close_page.run(
            cursor, {**page, "result": outcome.value, "took": took, "right": is_right}
        )
        if outcome == Outcome.RATED:
            key = {"participant_id": place.participant, "position": place.position}
            for field, value in answers.items():
                self._add_answer.run(cursor, {**key, "field": field, "value": value})
        return True
