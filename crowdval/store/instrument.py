"""What raters were asked: stored when the server starts, and fixed by the first real rating."""

import json
import secrets
import time
from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python
from sqlalchemy import ColumnElement, Connection, delete, exists, insert, select, update

from crowdval.errors import CrowdvalError
from crowdval.store import tally
from crowdval.store.database import EDITION
from crowdval.store.notes import read_note, write_note
from crowdval.store.opening import URL_VARIABLE
from crowdval.store.ownership import open_study_database
from crowdval.store.schema import (
    Stage,
    notes,
    pages,
    participants,
    shown_items,
    stored_answers,
    stored_items,
)
from crowdval.store.served_files import store_files, store_predictions
from crowdval.store.usable import IS_REAL
from crowdval.study import Item, Study
from crowdval.study.folder import ITEMS_FILE, PREDICTIONS_FILE, SETTINGS_FILE
from crowdval.study.items import split_choices
from crowdval.study.origin import ORIGIN_FILE
from crowdval.study.settings import Settings
from crowdval.study.settings_file import key_name, own_keys
from crowdval.vocabulary import NO_GROUP

_UNFINISHED = (Stage.DEMOGRAPHICS, Stage.RATING)
_FIXED_SETTINGS = ("instructions", "rater_group", "demographics")
"""Besides these, the first real rating fixes the task and all of its settings."""
_REGRADE = " If the new answer is the right one, run `crowdval regrade`; otherwise change it back."


@dataclass(frozen=True)
class Snapshot:
    """A study as it stood when its first real rating was saved."""

    taken_at: datetime
    study: Study


def has_ratings(folder: str | Path, simulated: bool = False) -> bool:
    """Say whether a real person's ratings are stored, or a rehearsal's. Nothing is created."""
    with open_study_database(Path(folder), simulated) as database, database.read() as connection:
        return _has_ratings(connection)


def read_snapshot(connection: Connection, study: Study) -> Snapshot | None:
    """Return the study as it stood at its first rating, or None if there is none.

    The stored settings are validated afresh. One that a later release has added then takes its
    default, just as it does in an unchanged ``study.toml``.
    """
    state = read_note(connection, "snapshot")
    if state is None or not _has_ratings(connection):
        return None
    task = own_keys(Settings, state["settings"]).task
    if task != study.settings.task:
        raise CrowdvalError(
            f'{SETTINGS_FILE}: task has changed; it was "{task}". Ratings exist, so '
            "change it back, and use a new folder for another task."
        )
    return Snapshot(datetime.fromtimestamp(state["taken_at"], UTC), _from_state(state, study))


def as_served(connection: Connection, study: Study) -> tuple[Study, str | None]:
    """Return the study that the stored ratings were answers to, and how its files now differ."""
    snapshot = read_snapshot(connection, study)
    change = snapshot and next(_changes(connection, study, snapshot), None)
    if not (snapshot and change):
        return study, None
    latest = read_note(connection, "served")
    served = _from_state(latest, study) if latest else snapshot.study
    known = {(item.theme, item.item): item for item in (*study.items, *served.items)}
    items = []
    for row in connection.execute(select(stored_items)):
        item = known.get((row.theme, row.item)) or Item(row.theme, row.item)
        items.append(replace(item, **{name: getattr(row, name) for name in _as_stored(item)}))
    fixed = {key: getattr(served.settings, key) for key in _FIXED_SETTINGS}
    settings = study.settings.model_copy(update=fixed)
    return replace(served, settings=settings, items=tuple(items)), change


def _state(study: Study) -> dict[str, Any]:
    return {
        "taken_at": time.time(),
        "settings": to_jsonable_python(study.all_settings()),
        "items": [asdict(item) for item in study.items],
    }


def _from_state(state: dict[str, Any], study: Study) -> Study:
    return replace(
        study,
        settings=own_keys(Settings, state["settings"]),
        task_settings=own_keys(type(study.task_settings), state["settings"]),
        items=tuple(Item(**item) for item in state["items"]),
    )


def take_snapshot(connection: Connection, study: Study) -> None:
    """Keep the settings and items that the first rating is made under. Later calls do nothing."""
    if not connection.scalar(select(exists().where(notes.c.name == "snapshot"))):
        write_note(connection, "snapshot", _state(study))


def refuse_changed_meaning(connection: Connection, study: Study, simulated: bool) -> None:
    """Raise if the study's files no longer describe what its stored ratings were answers to."""
    snapshot = read_snapshot(connection, study)
    change = snapshot and next(_changes(connection, study, snapshot), None)
    if change and simulated:
        change = change.removesuffix(_REGRADE)
        raise CrowdvalError(f"{change} Run `crowdval simulate` again to rehearse the new study.")
    if change and change.endswith(_REGRADE):
        raise CrowdvalError(change)
    if change:
        database = "" if connection.dialect.name == "sqlite" else f" and a new {URL_VARIABLE}"
        files = f"{SETTINGS_FILE} and {ITEMS_FILE}"
        if (study.folder / PREDICTIONS_FILE).exists():
            files = f"{ORIGIN_FILE}, {PREDICTIONS_FILE}, {files}"
        raise CrowdvalError(
            f"{change} Real ratings exist, so change it back, or let `crowdval recover` do it. "
            "To run a changed study, as after a "
            f"pilot, copy {files} to a new folder, edit them there, and "
            f"use `--study NEW_FOLDER`{database}. If the ratings are your own trials, "
            "`crowdval erase` them."
        )


def install(
    connection: Connection, study: Study, simulated: bool, check_answers: Collection[str]
) -> tuple[list[int], str]:
    """Make the database ready to serve a study. Return each item's id, and the study's edition.

    `check_answers` are those that an attention check can still ask for.
    """
    refuse_changed_meaning(connection, study, simulated)
    is_new_edition = _differs_from_last_served(connection, study)
    if not _has_ratings(connection):
        connection.execute(delete(notes).where(notes.c.name == "snapshot"))
        if is_new_edition:
            _start_over(connection, IS_REAL & participants.c.stage.in_(_UNFINISHED))
    edition = read_note(connection, EDITION)
    if is_new_edition or edition is None:
        write_note(connection, EDITION, edition := secrets.token_hex(8))
    write_note(connection, "served", _state(study))
    store_files(connection, study.folder)
    if not simulated:
        store_predictions(connection, study.folder, _has_ratings(connection))
    item_ids = _store_items(connection, study)
    _restart_stranded(connection, study, item_ids, check_answers)
    consent = study.settings.consent
    write_note(connection, f"consent {consent.version}", consent.text)
    tally.rebuild(connection, item_ids, study.settings, time.time())
    return item_ids, edition


def _has_ratings(connection: Connection) -> bool:
    has_rated = exists().where(stored_answers.c.participant_id == participants.c.id)
    return bool(connection.scalar(select(exists().where(IS_REAL, has_rated))))


def _differs_from_last_served(connection: Connection, study: Study) -> bool:
    """Say whether a page of the last server to start would mean something else in this study."""
    state = read_note(connection, "served")
    if state is None:
        return False
    if own_keys(Settings, state["settings"]).task != study.settings.task:
        return True
    last = _from_state(state, study)
    before, now = (
        {(i.theme, i.item, *_as_stored(i).values()) for i in s.items} for s in (last, study)
    )
    return not before <= now or any(_changed_settings(last, study))


def _changed_settings(earlier: Study, study: Study) -> Iterator[str]:
    before, now = (to_jsonable_python(each.all_settings()) for each in (earlier, study))
    before["rater_group"]["close_when_full"] = now["rater_group"]["close_when_full"]
    for key in (*type(study.task_settings).model_fields, *_FIXED_SETTINGS):
        for location, old in _differences([key], before[key], now[key]):
            was = json.dumps(old, ensure_ascii=False)
            yield f"{SETTINGS_FILE}: {key_name(location)} has changed; it was {was}."


def _changes(connection: Connection, study: Study, snapshot: Snapshot) -> Iterator[str]:
    yield from _changed_settings(snapshot.study, study)
    current = {(item.theme, item.item): item for item in study.items}
    for stored in connection.execute(select(stored_items)).all():
        item = current.get((stored.theme, stored.item))
        remedy = ""
        if item is None:
            change = "is gone"
        elif item.shown != stored.display:
            change = f"was shown as {stored.display!r}"
        elif item.item_group != stored.item_group:
            change = f"had the item_group {stored.item_group!r}"
        elif item.offered != split_choices(stored.options):
            change = f"had the options {stored.options!r}"
        elif item.answer != stored.answer:
            change = f"had the answer {stored.answer!r}" if stored.answer else "had no answer"
            remedy = _REGRADE
        else:
            continue
        given = (
            select(shown_items)
            .join(participants, participants.c.id == shown_items.c.participant_id)
            .where(IS_REAL, shown_items.c.item_id == stored.id)
        )
        if connection.scalar(select(given.exists())):
            theme = f" (theme {stored.theme!r})" if stored.theme else ""
            yield f"{ITEMS_FILE}: {stored.item!r}{theme} {change}.{remedy}"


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


def _as_stored(item: Item) -> dict[str, str]:
    return {
        "item_group": item.item_group,
        "display": item.shown,
        "options": "|".join(item.offered),
        "answer": item.answer,
    }


def _store_items(connection: Connection, study: Study) -> list[int]:
    stored = {(row.theme, row.item): row for row in connection.execute(select(stored_items))}
    added = []
    for item in study.items:
        values = _as_stored(item)
        row = stored.get((item.theme, item.item))
        if row is None:
            added.append({"theme": item.theme, "item": item.item, **values})
        elif any(getattr(row, name) != value for name, value in values.items()):
            connection.execute(update(stored_items).where(stored_items.c.id == row.id), values)
    if added:
        connection.execute(insert(stored_items), added)
    ids = {(row.theme, row.item): row.id for row in connection.execute(select(stored_items))}
    return [ids[item.theme, item.item] for item in study.items]


def _restart_stranded(
    connection: Connection, study: Study, item_ids: list[int], check_answers: Collection[str]
) -> None:
    """Start over anyone whose pages or group an edit has removed. None has a real rating."""
    gone = set(connection.scalars(select(stored_items.c.id))) - set(item_ids)
    groups = [*study.settings.rater_group.groups, NO_GROUP]
    has_lost_item = exists().where(
        shown_items.c.participant_id == participants.c.id, shown_items.c.item_id.in_(gone)
    )
    has_lost_check = exists().where(
        pages.c.participant_id == participants.c.id, pages.c.expected.not_in(check_answers)
    )
    stranded = participants.c.rater_group.not_in(groups) | has_lost_item | has_lost_check
    connection.execute(delete(participants).where(participants.c.preview, stranded))
    _start_over(connection, stranded & (participants.c.stage == Stage.RATING))


def _start_over(connection: Connection, who: ColumnElement[bool]) -> None:
    for participant in connection.scalars(select(participants.c.id).where(who)).all():
        connection.execute(delete(pages).where(pages.c.participant_id == participant))
        # A new token, so that a form still open in their browser is not saved to another item.
        token = secrets.token_urlsafe(16)
        fresh = {"stage": Stage.DEMOGRAPHICS, "token": token, "demographics": "{}"}
        connection.execute(
            update(participants).where(participants.c.id == participant),
            {**fresh, "position": 0, "page_count": 0, "checks_failed": 0, "rater_group": NO_GROUP},
        )
