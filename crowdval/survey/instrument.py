"""What raters were asked: stored when the server starts, and fixed by the first real rating."""

import json
import secrets
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, delete, exists, insert, select, update

from crowdval.errors import CrowdvalError
from crowdval.study import Item, Study
from crowdval.study.folder import ITEMS_FILE, SETTINGS_FILE
from crowdval.study.settings_file import key_name
from crowdval.survey import tally
from crowdval.survey.database import URL_VARIABLE, database_url, open_database
from crowdval.survey.schema import (
    NO_GROUP,
    Stage,
    notes,
    pages,
    participants,
    ratings,
    stored_items,
)

_FIXED_SETTINGS = ("questions", "instructions", "rater_group", "demographics")
_REAL = ~participants.c.preview


@dataclass(frozen=True)
class Snapshot:
    """A study as it stood at its first real rating.

    Attributes:
        taken_at: When that rating was saved.
        settings: ``Settings.model_dump(mode="json")``.
        items: The items that were being served.
    """

    taken_at: datetime
    settings: dict[str, Any]
    items: tuple[Item, ...]


def has_ratings(folder: str | Path) -> bool:
    """Say whether a real person's ratings are stored. Nothing is created."""
    with open_database(database_url(Path(folder))) as database, database.read() as connection:
        return _has_ratings(connection)


def read_snapshot(folder: str | Path, simulated: bool = False) -> Snapshot | None:
    """Return the study as it stood at its first rating, or None if there is none."""
    url = database_url(Path(folder), simulated)
    with open_database(url) as database, database.read() as connection:
        return _snapshot(connection)


def take_snapshot(connection: Connection, study: Study) -> None:
    """Keep the settings and items that the first rating is made under. Later calls do nothing."""
    if not connection.scalar(select(exists().where(notes.c.name == "snapshot"))):
        state = {
            "taken_at": time.time(),
            "settings": study.settings.model_dump(mode="json"),
            "items": [asdict(item) for item in study.items],
        }
        write_note(connection, "snapshot", state)


def read_note(connection: Connection, name: str) -> Any:
    """Return a stored fact about the study, or None."""
    return json.loads(
        connection.scalar(select(notes.c.value).where(notes.c.name == name)) or "null"
    )


def write_note(connection: Connection, name: str, value: object) -> None:
    """Store a fact about the study, in a transaction that runs alone."""
    connection.execute(delete(notes).where(notes.c.name == name))
    connection.execute(insert(notes), {"name": name, "value": json.dumps(value)})


def refuse_changed_meaning(connection: Connection, study: Study, simulated: bool) -> None:
    """Raise if the study's files no longer describe what its stored ratings were answers to."""
    snapshot = _snapshot(connection)
    change = snapshot and next(_changes(connection, study, snapshot), None)
    if change and simulated:
        raise CrowdvalError(f"{change} Run `crowdval simulate` again to rehearse the new study.")
    if change:
        database = "" if connection.dialect.name == "sqlite" else f" and a new {URL_VARIABLE}"
        raise CrowdvalError(
            f"{change} Real ratings exist, so change it back. To run a changed study, as after a "
            f"pilot, copy {SETTINGS_FILE} and {ITEMS_FILE} to a new folder, edit them there, and "
            f"use `--study NEW_FOLDER`{database}. If the ratings are your own trials, "
            "`crowdval erase` them."
        )


def install(connection: Connection, study: Study, simulated: bool) -> list[int]:
    """Make the database ready to serve a study, and return the id of each of its items."""
    _check_themes(study)
    refuse_changed_meaning(connection, study, simulated)
    if not _has_ratings(connection):
        connection.execute(delete(notes).where(notes.c.name == "snapshot"))
    item_ids = _store_items(connection, study)
    _restart_stranded(connection, study, item_ids)
    consent = study.settings.consent
    write_note(connection, f"consent {consent.version}", consent.text)
    tally.rebuild(connection, item_ids, study.settings, time.time())
    return item_ids


def _has_ratings(connection: Connection) -> bool:
    has_rated = exists().where(ratings.c.participant_id == participants.c.id)
    return bool(connection.scalar(select(exists().where(_REAL, has_rated))))


def _snapshot(connection: Connection) -> Snapshot | None:
    state = read_note(connection, "snapshot")
    if state is None or not _has_ratings(connection):
        return None
    items = tuple(Item(**item) for item in state["items"])
    return Snapshot(datetime.fromtimestamp(state["taken_at"], UTC), state["settings"], items)


def _check_themes(study: Study) -> None:
    bare = next((item for item in study.items if not item.theme), None)
    for question in study.settings.questions:
        if bare and "{theme}" in question.prompt:
            raise CrowdvalError(
                f"{SETTINGS_FILE}: the question {question.name} names {{theme}}, but "
                f"{bare.item[:60]!r} in {ITEMS_FILE} has none; give it one, or reword the question."
            )


def _changes(connection: Connection, study: Study, snapshot: Snapshot) -> Iterator[str]:
    before, now = snapshot.settings, study.settings.model_dump(mode="json")
    before["rater_group"]["close_when_full"] = now["rater_group"]["close_when_full"]
    for key in _FIXED_SETTINGS:
        for location, old in _differences([key], before[key], now[key]):
            was = json.dumps(old, ensure_ascii=False)
            yield f"{SETTINGS_FILE}: {key_name(location)} has changed; it was {was}."

    current = {(item.theme, item.item): item for item in study.items}
    for stored in connection.execute(select(stored_items)).all():
        item = current.get((stored.theme, stored.item))
        if item is None:
            change = "is gone"
        elif item.shown != stored.display:
            change = f"was shown as {stored.display!r}"
        elif item.item_group != stored.item_group:
            change = f"had the item_group {stored.item_group!r}"
        else:
            continue
        given = select(pages).join(participants).where(_REAL, pages.c.item_id == stored.id)
        if connection.scalar(select(given.exists())):
            theme = f" (theme {stored.theme!r})" if stored.theme else ""
            yield f"{ITEMS_FILE}: {stored.item!r}{theme} {change}."


def _differences(
    location: list[int | str], old: Any, new: Any
) -> Iterator[tuple[list[int | str], Any]]:
    """Yield the innermost places at which two JSON values differ, each with its old value."""
    if isinstance(old, dict) and list(old) == list(new):
        for key in old:
            yield from _differences([*location, key], old[key], new[key])
    elif isinstance(old, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from _differences([*location, index], *pair)
    elif isinstance(old, str):
        if old.split() != new.split():
            yield location, old
    elif old != new:
        yield location, old


def _store_items(connection: Connection, study: Study) -> list[int]:
    stored = {(row.theme, row.item): row for row in connection.execute(select(stored_items))}
    added = []
    for item in study.items:
        values = {"item_group": item.item_group, "display": item.shown}
        row = stored.get((item.theme, item.item))
        if row is None:
            added.append({"theme": item.theme, "item": item.item, **values})
        elif (row.item_group, row.display) != (item.item_group, item.shown):
            connection.execute(update(stored_items).where(stored_items.c.id == row.id), values)
    if added:
        connection.execute(insert(stored_items), added)
    ids = {(row.theme, row.item): row.id for row in connection.execute(select(stored_items))}
    return [ids[item.theme, item.item] for item in study.items]


def _restart_stranded(connection: Connection, study: Study, item_ids: list[int]) -> None:
    """Start over anyone whose pages or group an edit has removed. None has a real rating."""
    gone = set(connection.scalars(select(stored_items.c.id))) - set(item_ids)
    groups = [*study.settings.rater_group.groups, NO_GROUP]
    has_lost_page = exists().where(
        pages.c.participant_id == participants.c.id,
        pages.c.item_id.in_(gone) | (pages.c.check_answer > study.settings.shortest_scale),
    )
    stranded = participants.c.rater_group.not_in(groups) | has_lost_page
    connection.execute(delete(participants).where(participants.c.preview, stranded))
    rating = participants.c.stage == Stage.RATING
    for participant in connection.scalars(select(participants.c.id).where(rating, stranded)).all():
        connection.execute(delete(pages).where(pages.c.participant_id == participant))
        # A new token, so that a form still open in their browser is not saved to another item.
        fresh = {"stage": Stage.DEMOGRAPHICS, "token": secrets.token_urlsafe(16)}
        connection.execute(
            update(participants).where(participants.c.id == participant),
            {**fresh, "position": 0, "page_count": 0, "checks_failed": 0, "rater_group": NO_GROUP},
        )
