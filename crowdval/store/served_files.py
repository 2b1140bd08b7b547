"""The study's files as they were last served, kept in its database."""

import zlib
from base64 import b64decode, b64encode
from dataclasses import astuple
from pathlib import Path

from sqlalchemy import Connection

from crowdval.store.notes import read_note, write_note
from crowdval.store.ownership import open_study_database
from crowdval.study import Item
from crowdval.study.folder import ITEMS_FILE, PREDICTIONS_FILE, SETTINGS_FILE
from crowdval.study.items import COLUMNS
from crowdval.study.origin import ORIGIN_FILE
from crowdval.tables import table_bytes

_NOTE, _PREDICTIONS_NOTE = "served files", "served predictions"
_NAMES = (SETTINGS_FILE, ITEMS_FILE, ORIGIN_FILE)


def store_files(connection: Connection, folder: Path) -> None:
    """Keep the files that are about to be served."""
    stored: dict[str, str | None] = dict.fromkeys(_NAMES)
    for name in _NAMES:
        if (folder / name).exists():
            stored[name] = b64encode((folder / name).read_bytes()).decode()
    write_note(connection, _NOTE, stored)


def store_predictions(connection: Connection, folder: Path, has_ratings: bool) -> None:
    """Keep a sample's predictions, without which its ratings give no estimates.

    Once there are ratings the copy stays, so that a lost or damaged file cannot replace it.
    """
    if has_ratings and read_note(connection, _PREDICTIONS_NOTE):
        return
    path = folder / PREDICTIONS_FILE
    packed = zlib.compress(path.read_bytes(), level=1) if path.is_file() else b""
    write_note(connection, _PREDICTIONS_NOTE, b64encode(packed).decode())


def served_files(folder: Path) -> dict[str, bytes | None]:
    """Return them by name, with None for one that the study did not have.

    A database of version 1 has only the items of its first rating.
    """
    with open_study_database(folder) as database, database.read() as connection:
        stored, snapshot = read_note(connection, _NOTE), read_note(connection, "snapshot")
        predictions = read_note(connection, _PREDICTIONS_NOTE)
    if stored:
        files = {name: stored[name] and b64decode(stored[name]) for name in _NAMES}
        if predictions:
            files[PREDICTIONS_FILE] = zlib.decompress(b64decode(predictions))
        return files
    if snapshot:
        rows = [astuple(Item(**item)) for item in snapshot["items"]]
        return {ITEMS_FILE: table_bytes(COLUMNS, rows)}
    return {}
