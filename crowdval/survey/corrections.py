"""Changes that the researcher, or Prolific's records, make to stored participants."""

import secrets
import time
from collections.abc import Mapping, Sequence

from sqlalchemy import ColumnElement, Connection, delete, func, or_, select, update

from crowdval.errors import CrowdvalError
from crowdval.study import Study
from crowdval.survey import tally
from crowdval.survey.database import Database, database_url, open_database
from crowdval.survey.instrument import refuse_changed_meaning
from crowdval.survey.keys import study_keys
from crowdval.survey.schema import Stage, participants, refusals

_who = participants.c


def set_exclusion(study: Study, names: Sequence[str], reason: str | None) -> list[str]:
    """Leave raters out of the analysis and free their items or, with no reason, take them back.

    Args:
        study: The study.
        names: Pseudonyms or Prolific ids.
        reason: Shown in the report.

    Returns:
        Their pseudonyms.
    """
    with open_database(database_url(study.folder)) as database, database.write() as connection:
        refuse_changed_meaning(connection, study, simulated=False)
        found = _find(connection, names)
        for participant in found:
            with tally.recounting(connection, participant, study.settings, time.time()):
                _update(connection, participant, researcher_exclusion=reason)
    return list(found.values())


def record_prolific(study: Study, updates: Mapping[str, tuple[str | None, str | None]]) -> None:
    """Store what Prolific says of participants, all in one transaction.

    Someone unfinished who has timed out loses their reservation, but may still finish.

    Args:
        study: The study.
        updates: By pseudonym, Prolific's status and the reason to exclude them, or None.
    """
    with open_database(database_url(study.folder)) as database, database.write() as connection:
        for row in connection.execute(select(participants).where(~_who.preview)).all():
            stored = row.prolific_status, row.prolific_exclusion
            status, exclusion = updates.get(row.pseudonym, stored)
            if exclusion != row.prolific_exclusion:
                with tally.recounting(connection, row.id, study.settings, time.time()):
                    _update(connection, row.id, prolific_exclusion=exclusion)
            if status != row.prolific_status:
                _update(connection, row.id, prolific_status=status)
                if status == "TIMED-OUT" and row.stage == Stage.RATING:
                    tally.release(connection, row.id)


def count_unpaid(study: Study, names: Sequence[str]) -> int:
    """Count who, of those named or else of everyone, finished and is not approved on Prolific."""
    unpaid = select(func.count()).where(
        tally.IS_COMPLETE,
        _who.prolific_id.is_not(None),
        _who.prolific_status.is_distinct_from("APPROVED"),
    )
    if names:
        unpaid = unpaid.where(or_(*map(_is_named, names)))
    with open_database(database_url(study.folder)) as database, database.read() as connection:
        return connection.scalar(unpaid) or 0


def erase_raters(study: Study, names: Sequence[str]) -> list[str]:
    """Delete everything stored about some raters, and return their pseudonyms.

    Someone who did not consent has none, and is returned as named.
    """
    keys = study_keys(study.folder)
    with open_database(database_url(study.folder)) as database:
        with database.write() as connection:
            refusers = []
            for name in names:
                theirs = refusals.c.visitor == keys.refusal(name.strip())
                if connection.execute(delete(refusals).where(theirs)).rowcount:
                    refusers.append(name)
            found = _find(connection, [name for name in names if name not in refusers])
            for participant in found:
                tally.release(connection, participant)
                connection.execute(delete(participants).where(_who.id == participant))
        _scrub(database)
    return [*found.values(), *refusers]


def erase_prolific_ids(study: Study) -> list[str]:
    """Delete all that links ratings to Prolific accounts, and return the pseudonyms affected."""
    with open_database(database_url(study.folder)) as database:
        with database.write() as connection:
            known = _who.prolific_id.is_not(None)
            erased = list(connection.scalars(select(_who.pseudonym).where(known)))
            ids = _who.prolific_id, _who.prolific_study_id, _who.session_id
            # People often sign their comment with their id.
            unsigned = {
                text: func.replace(text, _who.prolific_id, "[id]")
                for text in (_who.comment, _who.researcher_exclusion)
            }
            connection.execute(update(participants).where(known).values(unsigned))
            connection.execute(update(participants).values(dict.fromkeys(ids)))
            # The hashes could be matched against a list of ids by someone who has the secret.
            for visitor in connection.scalars(select(refusals.c.visitor)).all():
                refusal = update(refusals).where(refusals.c.visitor == visitor)
                connection.execute(refusal, {"visitor": secrets.token_hex(16)})
        _scrub(database)
    return erased


def _is_named(name: str) -> ColumnElement[bool]:
    name = name.strip()
    return ~_who.preview & or_(_who.pseudonym == name.upper(), _who.prolific_id == name)


def _find(connection: Connection, names: Sequence[str]) -> dict[int, str]:
    found = {}
    for name in names:
        row = connection.execute(select(participants).where(_is_named(name))).first()
        if row is None:
            raise CrowdvalError(
                f"No participant has the pseudonym or Prolific id {name!r}, so nothing was "
                "changed; `crowdval status --participants` lists them."
            )
        found[row.id] = row.pseudonym
    return found


def _update(connection: Connection, participant: int, **values: str | None) -> None:
    connection.execute(update(participants).where(_who.id == participant), values)


def _scrub(database: Database) -> None:
    """Rewrite the files, in which deleted rows would otherwise linger."""
    with database.engine.connect() as connection:
        if not database.is_sqlite:
            # ANALYZE replaces the sample values that the query planner keeps.
            connection.exec_driver_sql("VACUUM (FULL, ANALYZE) participant, page, rating, refusal")
            return
        connection.exec_driver_sql("VACUUM")
        if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
            raise CrowdvalError(
                "The rows are deleted, but another program is reading the database, so copies "
                "remain in its -wal file; close that program and restart `crowdval serve`."
            )
