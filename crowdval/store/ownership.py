"""Open a study's own database, and no other study's.

A SQLite file is in the study's folder. A PostgreSQL database has a random identity, which is
written into each folder that uses it. A folder without one, such as a further host's or a fresh
container's, has to show by its files that it is the same study.
"""

import hashlib
import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from sqlalchemy import Connection, exists, select

from crowdval.errors import CrowdvalError
from crowdval.store.database import Database
from crowdval.store.notes import read_note, write_note
from crowdval.store.opening import POSTGRESQL_MARK, URL_VARIABLE, database_url, open_database
from crowdval.store.schema import identities, participants
from crowdval.store.usable import IS_REAL
from crowdval.study.folder import ITEMS_FILE, SETTINGS_FILE
from crowdval.study.settings_file import read_toml

_CLAIM_NOTE = "claim"
_MOST_HOSTS = 100


@dataclass(frozen=True)
class _Claim:
    """Which study a database belongs to.

    Attributes:
        codes: Its completion codes, or else its recruiter's ``study_code``. Both are drawn at
            random for each new ``study.toml``.
        files: A digest of its settings and items as they were last served.
        folders: The study's folder on each host that has used the database.
    """

    codes: object
    files: str
    folders: dict[str, str] = field(default_factory=dict)


@contextmanager
def open_study_database(
    folder: Path, simulated: bool = False, *, create: bool = False, to_serve: bool = False
) -> Iterator[Database]:
    """Open a study's database for one job. Serving makes an unused database this study's."""
    with open_database(database_url(folder, simulated), create=create) as database:
        if database.is_sqlite and not simulated and _identity_in(folder):
            raise _stranger(folder, None)  # An empty PostgreSQL database reads as SQLite.
        if not database.is_sqlite:
            _admit(folder, database, to_serve)
        yield database


def _admit(folder: Path, database: Database, to_serve: bool) -> None:
    with database.write() if to_serve else database.read() as connection:
        identity = str(connection.scalar(select(identities.c.identity)))
        stored = read_note(connection, _CLAIM_NOTE)
        claim = _Claim(**stored) if stored else None
        is_used = bool(claim or connection.scalar(select(exists(participants).where(IS_REAL))))
        is_marked = _identity_in(folder) == identity
        if not (is_marked or _is_same_study(folder, connection, claim, is_used)):
            raise _stranger(folder, identity if is_used else None)
        if to_serve:
            _note_folder(connection, folder, claim, to_serve)
    if is_marked or not (to_serve or claim or (folder / POSTGRESQL_MARK).exists()):
        return
    if not to_serve and is_used:
        with suppress(*database.failures), database.write() as connection:
            _note_folder(connection, folder, claim, to_serve)
    if to_serve or is_used:
        with suppress(OSError):  # The folder may be read-only.
            text = f"This study's data is in the database that {URL_VARIABLE} names.\n"
            (folder / POSTGRESQL_MARK).write_text(f"{text}identity: {identity}\n", encoding="utf-8")


def _is_same_study(
    folder: Path, connection: Connection, claim: _Claim | None, is_used: bool
) -> bool:
    """Judge a folder that does not name this database's identity."""
    names_another = _identity_in(folder) is not None
    is_from_version_1 = (folder / POSTGRESQL_MARK).exists() and not names_another
    if not is_used:
        return not names_another
    if claim is None:  # The database predates identities, so only its first rating can tell.
        snapshot = read_note(connection, "snapshot")
        has_same_codes = not snapshot or snapshot["settings"].get("codes") == _codes(folder)
        return is_from_version_1 or has_same_codes
    if names_another or claim.codes != _codes(folder):
        return False
    if claim.codes is None and claim.files != _digest(folder):  # The path alone proves too little.
        return False
    if is_from_version_1 or str(folder.resolve()) in claim.folders.values():
        return True
    # On a host that already has this study, a copy in another folder is meant as another study.
    return socket.gethostname() not in claim.folders and claim.files == _digest(folder)


def _note_folder(
    connection: Connection, folder: Path, claim: _Claim | None, to_serve: bool
) -> None:
    folders = list(claim.folders.items())[-_MOST_HOSTS:] if claim else []
    if to_serve or claim is None:
        claim = _Claim(_codes(folder), _digest(folder))
    here = {socket.gethostname(): str(folder.resolve())}
    write_note(connection, _CLAIM_NOTE, asdict(claim) | {"folders": dict(folders) | here})


def _stranger(folder: Path, identity: str | None) -> CrowdvalError:
    mark = folder / POSTGRESQL_MARK
    if identity is None:
        return CrowdvalError(
            f"The database at {URL_VARIABLE} is empty, and {folder} keeps its data in another; "
            f"name that one. To start afresh in this one, delete {mark}."
        )
    return CrowdvalError(
        f"The database at {URL_VARIABLE} belongs to another study than {folder}; unset it, or "
        "name this study's own database. If this is that very study, write the line "
        f"'identity: {identity}' in {mark}."
    )


def _identity_in(folder: Path) -> str | None:
    mark = folder / POSTGRESQL_MARK
    found = re.findall(rb"identity: *([0-9a-f]{32})", mark.read_bytes() if mark.exists() else b"")
    return found[-1].decode() if found else None


def _codes(folder: Path) -> object:
    path = folder / SETTINGS_FILE
    keys = read_toml(path) if path.exists() else {}
    recruiting = keys.get(str(keys.get("recruiter")).strip())
    study_code = recruiting.get("study_code") if isinstance(recruiting, dict) else None
    return keys.get("codes") or study_code or None


def _digest(folder: Path) -> str:
    paths = [folder / name for name in (SETTINGS_FILE, ITEMS_FILE)]
    words = [word for path in paths if path.exists() for word in path.read_bytes().split()]
    return hashlib.sha256(b" ".join(words)).hexdigest()
