"""Opening a study's database, and the kinds of transaction on it."""

import json
import os
import secrets
import sqlite3
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import (
    AbstractContextManager,
    ExitStack,
    closing,
    contextmanager,
    nullcontext,
    suppress,
)
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import (
    URL,
    ClauseElement,
    Connection,
    Engine,
    PoolProxiedConnection,
    StaticPool,
    create_engine,
    event,
    exists,
    inspect,
    make_url,
    select,
)
from sqlalchemy.engine.interfaces import DBAPICursor
from sqlalchemy.exc import ArgumentError, DBAPIError, SQLAlchemyError

from crowdval.errors import CrowdvalError
from crowdval.store.schema import metadata, notes, participants
from crowdval.store.sqlite_file import LiveFile, MustRestartError, copy_into_memory, is_read_only

URL_VARIABLE = "CROWDVAL_DATABASE_URL"
POSTGRESQL_MARK = "uses-postgresql.txt"
"""A file that `serve` leaves in a study folder whose data is not in the folder."""
REVISION = "2"
"""The newest migration: the format version of the database."""
EDITION = "edition"
"""The note that changes whenever a server starts with other questions or items."""
STORED_EDITION = select(notes.c.value).where(notes.c.name == EDITION).scalar_subquery()
MAX_CONNECTIONS = 8
_WAIT_SECONDS = 20
_POSTGRESQL_LOCK = 0x63726F776476616C  # "crowdval" in ASCII

_Lender = Callable[[], AbstractContextManager[PoolProxiedConnection]]


@dataclass(slots=True)
class _Change:
    run: Callable[[DBAPICursor], object]
    is_settled: bool = False
    failure: BaseException | None = None


class _KeptConnection:
    """A connection that stays out of the pool, for one thread at a time.

    On SQLite, the pool's work for each loan costs more than a rating page's query.
    """

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._lock = threading.Lock()
        self._connection: PoolProxiedConnection | None = None
        event.listen(engine, "engine_disposed", lambda _engine: self._close())

    @contextmanager
    def __call__(self) -> Iterator[PoolProxiedConnection]:
        with self._lock:
            if self._connection is None:
                self._connection = self._engine.raw_connection()
            try:
                yield self._connection
            except BaseException:
                # Closing is not enough: SQLite keeps its lock for as long as the error's
                # traceback keeps a cursor alive.
                with suppress(sqlite3.Error):
                    self._connection.rollback()
                self._close()
                raise

    def _close(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            connection.invalidate()


class Database:
    """A connection pool."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.is_sqlite = engine.dialect.name == "sqlite"
        self.failures = (SQLAlchemyError, engine.dialect.loaded_dbapi.Error, MustRestartError)
        self._file: LiveFile | None = None
        self._edition = ""
        self._read_edition: Compiled | None = None
        self._begin_writing = "BEGIN IMMEDIATE" if self.is_sqlite else "BEGIN"
        self._reader: _Lender = self._borrow
        self._writer: _Lender = self._borrow
        self._waiting: deque[_Change] = deque()
        # Threads queue here, since SQLite's own way of waiting is to sleep and try again.
        self._turn: AbstractContextManager[object] = (
            threading.Lock() if self.is_sqlite else nullcontext()
        )

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """See one moment of the data, without holding up any writer."""
        self._check_file()
        with self.engine.begin() as connection:
            isolation = "" if self.is_sqlite else " ISOLATION LEVEL REPEATABLE READ READ ONLY"
            connection.exec_driver_sql(f"BEGIN{isolation}")
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """Change the data, all or nothing, and alone: every other such call, on any host, waits."""
        self._check_file()
        with self._turn, self.engine.begin() as connection:
            connection.exec_driver_sql(self._begin_writing)
            if not self.is_sqlite:
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_POSTGRESQL_LOCK})")
            self._check_edition(connection.connection.cursor())
            yield connection
        self._check_file()

    def write_own_rows(self, run: Callable[[DBAPICursor], object]) -> None:
        """Change one participant's rows with `Compiled` statements, leaving the tally as it is.

        SQLite has one writer, and each commit waits for the disk. So the changes that arrive
        during a commit share the next one, and succeed or fail together.
        """
        change = _Change(run)
        if self.is_sqlite:
            self._waiting.append(change)
            with self._turn:
                if not change.is_settled:
                    self._commit([self._waiting.popleft() for _ in range(len(self._waiting))])
        else:
            self._commit([change])
        if change.failure:
            raise change.failure

    def _commit(self, changes: list[_Change]) -> None:
        failure = None
        try:
            self._check_file()
            with self._writer() as connection:
                cursor = connection.cursor()
                cursor.execute(self._begin_writing)
                self._check_edition(cursor)
                for change in changes:
                    change.run(cursor)
                connection.commit()
            self._check_file()
        except BaseException as error:  # noqa: BLE001 - raised by each thread that is waiting
            failure = error
        for change in changes:
            change.failure, change.is_settled = failure, True

    def read_rows(self, query: "Compiled", values: Mapping[str, object]) -> Sequence[Any]:
        """Run one query, outside any transaction. Its last column must be `STORED_EDITION`.

        That column is checked and taken off, which saves a second query.
        """
        self._check_file()
        with self._reader() as connection:
            cursor = connection.cursor()
            rows = query.run(cursor, values).fetchall()
            if not rows or rows[0][-1] != self._edition:
                self._check_edition(cursor)
        return [row[:-1] for row in rows]

    def fold_log(self) -> None:
        """Empty SQLite's log into the main file now, so that no deleted row lingers in either."""
        if self._file:
            self._file.fold_log()

    def serve_only(self, edition: str) -> None:
        """Make this a server's pool, which stores nothing that it could lose or mislabel.

        From now on, every use fails if the SQLite file has been replaced, or if another server
        has since started with another `edition` of the study's questions and items.
        """
        self._edition = json.dumps(edition)
        self._read_edition = Compiled(select(STORED_EDITION), self)
        if self.is_sqlite:
            self._reader, self._writer = _KeptConnection(self.engine), _KeptConnection(self.engine)
            file = self._file = LiveFile(Path(str(self.engine.url.database)))
            event.listen(self.engine, "engine_disposed", lambda _engine: file.stop())

    def stamp_file(self) -> None:
        """Mark a SQLite file as a served one, which a backup that is copied over it is not."""
        if self.is_sqlite:
            with self.write() as connection:
                if not connection.exec_driver_sql("PRAGMA user_version").scalar():
                    stamp = 1 + secrets.randbelow(2**31 - 1)
                    connection.exec_driver_sql(f"PRAGMA user_version={stamp}")
            with self.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)")

    def _borrow(self) -> AbstractContextManager[PoolProxiedConnection]:
        """On closing, the pool rolls back whatever was not committed."""
        return closing(self.engine.raw_connection())

    def _check_file(self) -> None:
        if self._file:
            self._file.check()

    def _check_edition(self, cursor: DBAPICursor) -> None:
        if self._read_edition is None:
            return
        stored = [row[0] for row in self._read_edition.run(cursor, {}).fetchall()]
        if stored != [self._edition]:
            raise MustRestartError(
                "another server has started with other questions or items; restart this one"
            )

    def revision(self) -> str | None:
        """Return the stored format version, or None if there are no tables yet."""
        with self.read() as connection:
            if not inspect(connection).has_table("alembic_version"):
                return None
            return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()

    def migrate(self) -> None:
        """Create the tables, or bring older ones up to date."""
        revision = self.revision()
        if revision == REVISION:
            return
        if revision is not None and not (revision.isdigit() and int(revision) < int(REVISION)):
            raise CrowdvalError(
                f"The database has format {revision}, but this crowdval reads up to {REVISION}; "
                "upgrade crowdval."
            )
        from alembic import command, config

        with self.write() as connection:
            settings = config.Config(attributes={"connection": connection})
            settings.set_main_option("script_location", "crowdval.store:migrations")
            command.upgrade(settings, "head")


class Compiled:
    """A Core statement turned into SQL once, and run on the driver's own cursor.

    On the rating pages, SQLAlchemy's work for each execution would cost more than the database's.
    """

    def __init__(self, statement: ClauseElement, database: Database) -> None:
        compiled = statement.compile(dialect=database.engine.dialect)
        self._sql = str(compiled)
        self._constants = dict(compiled.params or {})

    def run(self, cursor: DBAPICursor, values: Mapping[str, object]) -> DBAPICursor:
        """Execute the statement, and return the cursor for its rows or its ``rowcount``."""
        cursor.execute(self._sql, {**self._constants, **values})
        return cursor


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
