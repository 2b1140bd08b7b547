"""Where a study's database is, and how it is opened."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import (
    ExitStack,
    contextmanager,
    suppress,
)
from functools import partial
from pathlib import Path

from sqlalchemy import (
    URL,
    StaticPool,
    create_engine,
    event,
    exists,
    make_url,
    select,
)
from sqlalchemy.exc import ArgumentError, DBAPIError

from crowdval.errors import CrowdvalError
from crowdval.store.database import Database
from crowdval.store.schema import metadata, participants
from crowdval.store.sqlite_file import copy_into_memory, is_read_only

URL_VARIABLE = "CROWDVAL_DATABASE_URL"
POSTGRESQL_MARK = "uses-postgresql.txt"
"""A file that `serve` leaves in a study folder whose data is not in the folder."""
MAX_CONNECTIONS = 8
_WAIT_SECONDS = 20


def database_file(folder: Path, simulated: bool = False) -> Path:
    """Return the path of a study's SQLite database, which need not exist."""
    return folder / ("simulated.sqlite" if simulated else "survey.sqlite")


def delete_simulated(folder: Path) -> None:
    """Forget every rehearsal. No rehearsal server may be running."""
    for suffix in ("-wal", "-shm", ""):
        Path(f"{database_file(folder, simulated=True)}{suffix}").unlink(missing_ok=True)


def database_url(folder: Path, simulated: bool = False) -> URL:
    """Say where a study's data is. Simulated data is always in a file of its own.

    Raises:
        CrowdvalError: If the folder shows that its data is not where the environment says. The
            study would seem empty, or another would be read and changed in its place.
    """
    local = sqlite_url(database_file(folder, simulated))
    if simulated:
        return local
    given = os.environ.get(URL_VARIABLE, "").strip()
    if not given:
        if (folder / POSTGRESQL_MARK).exists():
            raise CrowdvalError(
                f"{folder} keeps its data in PostgreSQL, but {URL_VARIABLE} is not set; set it as "
                f"for `crowdval serve`. To use SQLite instead, delete {folder / POSTGRESQL_MARK}."
            )
        return local
    url = _postgresql_url(given)
    with open_database(local) as database, database.read() as connection:
        if connection.scalar(select(exists().where(~participants.c.preview))):
            raise CrowdvalError(
                f"{database_file(folder)} holds this study's participants, but {URL_VARIABLE} "
                "names another database; unset it, or move that file away to start afresh."
            )
    return url


def _postgresql_url(given: str) -> URL:
    with suppress(ArgumentError, ValueError):
        url = make_url(given)
        if url.get_backend_name() in ("postgres", "postgresql"):
            return url.set(drivername="postgresql+psycopg")
    raise CrowdvalError(
        f"{URL_VARIABLE} is not a PostgreSQL address; write it as "
        "postgresql://user:password@host/database, or unset it to use SQLite."
    )


def sqlite_url(path: Path) -> URL:
    """Return the address of a SQLite file."""
    return URL.create("sqlite", database=str(path.absolute()))


def connect(url: URL, durable: bool = True) -> Database:
    """Make a pool for a database. A missing SQLite file is created, for its owner alone.

    Args:
        url: The database.
        durable: Whether a commit waits for the disk. Only a rehearsal can do without.
    """
    # Transactions are begun by hand, so the drivers are told to begin none.
    options = {
        "isolation_level": "AUTOCOMMIT",
        "hide_parameters": True,
        "pool_size": MAX_CONNECTIONS,
        "max_overflow": 0,
        "pool_use_lifo": True,
    }
    if url.get_backend_name() != "sqlite":
        waits = {"connect_timeout": 5, "tcp_user_timeout": _WAIT_SECONDS * 1000}
        # A pooler such as PgBouncer hands each transaction to whichever connection is free, and
        # a statement that was prepared on one does not exist on the next.
        arguments = {**waits, "prepare_threshold": None}
        return Database(create_engine(url, pool_pre_ping=True, connect_args=arguments, **options))
    with suppress(FileExistsError):
        Path(str(url.database)).touch(0o600, exist_ok=False)
    engine = create_engine(
        url, paramstyle="named", connect_args={"timeout": _WAIT_SECONDS}, **options
    )
    event.listen(engine, "connect", partial(_configure_sqlite, durable))
    return Database(engine)


@contextmanager
def open_database(url: URL, *, create: bool = False) -> Iterator[Database]:
    """Open a database for one job, and turn its failures into one line.

    Without ``create``, a study that was never served reads as empty and nothing is written, and
    one on a read-only disk can be read.
    """
    is_sqlite = url.get_backend_name() == "sqlite"
    try:
        with ExitStack() as stack:
            yield _open(url, create, stack)
    except (DBAPIError, sqlite3.Error) as error:
        place = url.database if is_sqlite else f"The database at {URL_VARIABLE}"
        remedy = "the file and its disk" if is_sqlite else "the address and that PostgreSQL is up"
        raise CrowdvalError(f"{place}: {describe_failure(error)}; check {remedy}.") from error


def _open(url: URL, create: bool, stack: ExitStack) -> Database:
    def closed_at_the_end(database: Database) -> Database:
        stack.callback(database.engine.dispose)
        return database

    path = Path(str(url.database))
    if url.get_backend_name() == "sqlite" and not create:
        if not path.exists():
            return closed_at_the_end(_empty_database())
        if is_read_only(path):
            # An older format is brought up to date in the copy alone.
            memory = copy_into_memory(path)
            database = closed_at_the_end(_in_memory(memory))
            database.migrate()
            memory.execute("PRAGMA query_only=ON")
            return database
    database = closed_at_the_end(connect(url))
    if not (create or database.revision()):
        return closed_at_the_end(_empty_database())
    database.migrate()
    return database


def describe_failure(error: BaseException) -> str:
    """Give a driver's complaint without its later lines, which can quote a participant's row."""
    cause = error.orig if isinstance(error, DBAPIError) else error
    return str(cause).partition("\n")[0].rstrip(".")


def _empty_database() -> Database:
    database = _in_memory(sqlite3.connect(":memory:", check_same_thread=False))
    metadata.create_all(database.engine)
    return database


def _in_memory(connection: sqlite3.Connection) -> Database:
    engine = create_engine(
        "sqlite://", creator=lambda: connection, isolation_level="AUTOCOMMIT", poolclass=StaticPool
    )
    return Database(engine)


def _configure_sqlite(durable: bool, connection: sqlite3.Connection, _record: object) -> None:
    flush = f"synchronous={'FULL' if durable else 'NORMAL'}"
    for pragma in ("journal_mode=WAL", flush, "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
