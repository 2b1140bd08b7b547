"""An open database, and the kinds of transaction on it."""

import json
import secrets
import sqlite3
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import (
    AbstractContextManager,
    closing,
    contextmanager,
    nullcontext,
    suppress,
)
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import (
    ClauseElement,
    Connection,
    Engine,
    PoolProxiedConnection,
    event,
    inspect,
    select,
)
from sqlalchemy.engine.interfaces import DBAPICursor
from sqlalchemy.exc import SQLAlchemyError

from crowdval.errors import CrowdvalError
from crowdval.store.schema import notes
from crowdval.store.sqlite_file import LiveFile, MustRestartError

REVISION = "2"
"""The newest migration: the format version of the database."""
EDITION = "edition"
"""The note that changes whenever a server starts with other questions or items."""
STORED_EDITION = select(notes.c.value).where(notes.c.name == EDITION).scalar_subquery()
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
