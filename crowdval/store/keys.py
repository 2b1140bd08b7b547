"""The study's generated secret, and everything that is derived from it."""

import hashlib
import hmac
import json
import secrets
from dataclasses import astuple, dataclass
from pathlib import Path

from sqlalchemy import Connection, delete

from crowdval.errors import CrowdvalError
from crowdval.store.database import Database
from crowdval.store.notes import read_note, write_note
from crowdval.store.opening import database_file, database_url
from crowdval.store.ownership import open_study_database
from crowdval.store.schema import notes
from crowdval.store.sqlite_file import is_read_only
from crowdval.study import Study

SECRET_FILE = "secret.key"
SECRET_NOTE = "secret"
_LASTING_NOTE = "lasting key"


@dataclass(frozen=True, repr=False)
class Keys:
    """Values that differ between studies, and between a study and its rehearsal.

    Attributes:
        lasting_key: Made from the study's first secret, and kept in its database.
    """

    secret: str
    simulated: bool
    lasting_key: str

    def derive(self, purpose: str) -> str:
        """Return 128 bits, in hexadecimal, that reveal nothing about any other purpose's."""
        return _derive(self.secret, self.simulated, purpose)

    def derive_lasting(self, purpose: str) -> str:
        """Do `derive` for what people are given to keep, which a new secret must not change."""
        return _derive(self.lasting_key, self.simulated, purpose)

    def refusal(self, visitor_id: str | None) -> str:
        """Return what is stored in place of the id of someone who did not consent."""
        return self.derive(f"refusal {visitor_id}")

    @property
    def password(self) -> str:
        """The dashboard's password."""
        return self.derive("dashboard password")[:24]

    @property
    def preview(self) -> str:
        """The secret part of the link for trying the survey."""
        return self.derive("preview")[:16]

    @property
    def preview_path(self) -> str:
        """That link's path, below the public address."""
        return f"/preview/{self.preview}"

    def health(self, study: Study) -> dict[str, str | bool]:
        """Return the health endpoint's reply.

        ``study`` identifies the study, and ``version`` the settings and items being served.
        """
        parts = study.settings.model_dump_json(), study.task_settings.model_dump_json()
        served = json.dumps([*parts, study.recruiter_settings.for_server()])
        items = json.dumps([astuple(item) for item in study.items])
        return {
            "status": "ok",
            "study": self.derive("study")[:16],
            "version": self.derive(f"version {served} {items}")[:16],
            "simulated": self.simulated,
        }


def _derive(key: str, simulated: bool, purpose: str) -> str:
    message = json.dumps([simulated, purpose]).encode()
    return hmac.new(key.encode(), message, hashlib.sha256).hexdigest()[:32]


def load_keys(folder: Path, database: Database, simulated: bool) -> Keys:
    """Read a study's keys, and store whichever it does not have yet."""
    secret = _load_secret(folder, database)
    with database.write() as connection:
        keys = _keys_from(secret, connection, simulated)
        if read_note(connection, _LASTING_NOTE) is None:
            write_note(connection, _LASTING_NOTE, keys.lasting_key)
    return keys


def _keys_from(secret: str, connection: Connection, simulated: bool) -> Keys:
    stored = read_note(connection, _LASTING_NOTE)
    return Keys(secret, simulated, stored or _derive(secret, simulated, _LASTING_NOTE))


def _load_secret(folder: Path, database: Database) -> str:
    """Read the secret, generating it the first time.

    With PostgreSQL it is kept in the database, so that all hosts agree and none needs a disk.
    A backup holds it there too. Once restored, it moves to the file, so the study is the same one
    to its refusers and to its recruiter.
    """
    path = folder / SECRET_FILE
    with database.write() as connection:
        stored = read_note(connection, SECRET_NOTE)
        if not database.is_sqlite:
            if stored is None:
                write_note(connection, SECRET_NOTE, stored := secrets.token_hex(32))
            return str(stored)
        if not path.exists():
            path.touch(0o600)
        if not path.stat().st_size:
            path.write_text(stored or secrets.token_hex(32), encoding="latin-1")
        if stored:
            connection.execute(delete(notes).where(notes.c.name == SECRET_NOTE))
    return _read_secret(folder, database)


def _read_secret(folder: Path, database: Database) -> str:
    path = folder / SECRET_FILE
    if not path.exists():  # A backup on a read-only disk holds its own secret.
        with database.read() as connection:
            if stored := read_note(connection, SECRET_NOTE):
                return str(stored)
    secret = path.read_bytes().strip().decode("latin-1")
    if len(secret) < 32:
        raise CrowdvalError(f"{path} is too short to be safe; delete it and a new one is made.")
    return secret


def study_keys(folder: Path, simulated: bool = False) -> Keys:
    """Return the keys that a server of this study uses."""
    url = database_url(folder, simulated)
    create = url.get_backend_name() != "sqlite"
    with open_study_database(folder, simulated, create=create) as database:
        if is_read_only(database_file(folder, simulated)) and database.is_sqlite:
            secret = _read_secret(folder, database)
            with database.read() as connection:
                return _keys_from(secret, connection, simulated)
        return load_keys(folder, database, simulated)
