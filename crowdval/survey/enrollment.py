"""From consent to a reserved set of items. Each step is safe to repeat."""

import json
import secrets
import time
from dataclasses import dataclass
from random import Random

from sqlalchemy import Connection, bindparam, insert, select, update

from crowdval.study.settings import PLAIN_CHARACTERS
from crowdval.survey import tally
from crowdval.survey.assignment import AttentionCheck, add_checks, choose_items
from crowdval.survey.database import Database
from crowdval.survey.deployment import Deployment
from crowdval.survey.schema import NO_GROUP, Stage, pages, participants, refusals

_who = participants.c
_BY_PROLIFIC_ID = select(_who.id, _who.token, _who.stage, _who.session_id).where(
    _who.prolific_id == bindparam("visitor")
)
_REFUSED = select(refusals.c.visitor).where(refusals.c.visitor == bindparam("visitor"))
_UPDATE = update(participants).where(_who.id == bindparam("participant"))
_AT_DEMOGRAPHICS = select(_who.id, _who.preview, _who.pseudonym).where(
    _who.token == bindparam("token"), _who.stage == Stage.DEMOGRAPHICS
)
_ADD_PARTICIPANT, _ADD_PAGES = insert(participants), insert(pages)


@dataclass(frozen=True)
class Visitor:
    """The ids in an entry link. A preview has none."""

    prolific_id: str | None = None
    study_id: str | None = None
    session_id: str | None = None


@dataclass(frozen=True)
class Decision:
    """A stored answer to the consent question: a participant's token, or None for a refusal."""

    token: str | None
    session_id: str | None = None


class Enrollment:
    """Admits people to one study."""

    def __init__(self, deployment: Deployment, database: Database) -> None:
        self._database = database
        self._keys = deployment.keys
        self._settings = deployment.study.settings
        self._item_ids = deployment.item_ids
        self._strata = [(item.item_group, item.theme) for item in deployment.study.items]

    def earlier_decision(self, visitor: Visitor) -> Decision | None:
        """Return what this visitor has already answered on the consent page, if anything."""
        with self._database.read() as connection:
            return self._decision(connection, visitor)

    def note_session(self, visitor: Visitor) -> None:
        """Follow an unfinished participant who has come back under a new Prolific submission."""
        unfinished = _who.stage.in_([Stage.DEMOGRAPHICS, Stage.RATING])
        with self._database.write() as connection:
            connection.execute(
                update(participants).where(_who.prolific_id == visitor.prolific_id, unfinished),
                {"session_id": visitor.session_id, "prolific_study_id": visitor.study_id},
            )

    def decide(self, visitor: Visitor, consents: bool, consent_version: str) -> Decision:
        """Store a visitor's first answer to the consent question, and return it."""
        now = time.time()
        with self._database.write() as connection:
            if earlier := self._decision(connection, visitor):
                return earlier
            if not consents:
                if visitor.prolific_id:
                    hashed = self._keys.refusal(visitor.prolific_id)
                    refusal = {"visitor": hashed, "consent_version": consent_version}
                    connection.execute(insert(refusals), {**refusal, "refused_at": now})
                return Decision(None)
            token = secrets.token_urlsafe(16)
            participant = {
                "pseudonym": self._pseudonym(visitor),
                "token": token,
                "preview": visitor.prolific_id is None,
                "prolific_id": visitor.prolific_id,
                "prolific_study_id": visitor.study_id,
                "session_id": visitor.session_id,
                "consent_version": consent_version,
                "stage": Stage.DEMOGRAPHICS,
                "started_at": now,
                "last_seen_at": now,
            }
            connection.execute(_ADD_PARTICIPANT, participant)
        return Decision(token, visitor.session_id)

    def assign(self, token: str, answers: dict[str, str]) -> None:
        """Store a participant's demographics, then choose and reserve their items."""
        settings = self._settings
        answer = answers.get("rater_group_answer")
        group = answer if answer in settings.rater_group.groups else NO_GROUP
        with self._database.write() as connection:
            row = connection.execute(_AT_DEMOGRAPHICS, {"token": token}).first()
            if row is None:
                return
            now = time.time()
            taken = tally.current_counts(connection, group, settings, now)
            counts = [taken.get(item, 0) for item in self._item_ids]
            changes = {"participant": row.id, "rater_group": group, "last_seen_at": now}
            may_close = settings.rater_group.close_when_full and not row.preview
            has_target = bool(group) or not settings.rater_group.groups
            if may_close and has_target and min(counts) >= settings.ratings_per_group:
                connection.execute(_UPDATE, {**changes, "stage": Stage.GROUP_FULL})
                return
            plan = self._plan(row.id, counts, self._random(row.pseudonym))
            changes |= {"demographics": json.dumps(answers), "page_count": len(plan)}
            with tally.recounting(connection, row.id, settings, now):
                connection.execute(_UPDATE, {**changes, "stage": Stage.RATING})
                connection.execute(_ADD_PAGES, plan)

    def _random(self, seed: str | None) -> Random:
        """A rehearsal repeats exactly. Nothing about a real rater follows from their id."""
        return Random(seed if self._keys.simulated else None)

    def _pseudonym(self, visitor: Visitor) -> str:
        return "P" + "".join(self._random(visitor.prolific_id).choices(PLAIN_CHARACTERS, k=8))

    def _plan(
        self, participant: int, counts: list[int], rng: Random
    ) -> list[dict[str, int | None]]:
        settings = self._settings
        chosen = choose_items(counts, self._strata, settings.items_per_participant, rng)
        plan = add_checks(chosen, settings.attention_checks, settings.shortest_scale, rng)
        return [
            {
                "participant_id": participant,
                "position": position,
                "item_id": None if isinstance(page, AttentionCheck) else self._item_ids[page],
                "check_answer": page.answer if isinstance(page, AttentionCheck) else None,
            }
            for position, page in enumerate(plan)
        ]

    def _decision(self, connection: Connection, visitor: Visitor) -> Decision | None:
        if visitor.prolific_id is None:
            return None
        if row := connection.execute(_BY_PROLIFIC_ID, {"visitor": visitor.prolific_id}).first():
            return Decision(row.token, row.session_id)
        if connection.scalar(_REFUSED, {"visitor": self._keys.refusal(visitor.prolific_id)}):
            return Decision(None)
        return None
