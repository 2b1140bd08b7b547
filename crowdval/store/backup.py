"""Copy a database, live or not, into a SQLite file."""

from pathlib import Path

from sqlalchemy import delete, func, insert, select
from sqlalchemy.dialects import sqlite

from crowdval.errors import CrowdvalError
from crowdval.store.keys import SECRET_NOTE, study_keys
from crowdval.store.notes import write_note
from crowdval.store.opening import open_database, sqlite_url
from crowdval.store.ownership import open_study_database
from crowdval.store.partial_files import private_partial
from crowdval.store.schema import identities, metadata, notes, participants

_BATCH_ROWS = 20_000


def copy_database(folder: Path, output: Path) -> int:
    """Write one moment of a study's real data, and its secret, and return its participant count.

    The file appears only when it is whole, and only its owner can read it.
    """
    if output.exists():
        raise CrowdvalError(f"{output} exists, and a backup replaces nothing; choose a new name.")
    with open_study_database(folder) as source, source.read() as reading:
        if not reading.scalar(select(func.count()).select_from(notes)):
            raise CrowdvalError(f"{folder} has no survey data to back up; it was never served.")
        with (
            private_partial(folder, output) as partial,
            open_database(sqlite_url(partial), create=True) as copy,
            copy.write() as writing,
        ):
            writing.execute(delete(identities))  # The copy is of the same study.
            for table in metadata.sorted_tables:
                # Rows go to the driver as they are, which is several times faster.
                add = str(insert(table).compile(dialect=sqlite.dialect(paramstyle="qmark")))
                for rows in reading.execute(select(table)).partitions(_BATCH_ROWS):
                    writing.exec_driver_sql(add, list(map(tuple, rows)))
            write_note(writing, SECRET_NOTE, study_keys(folder).secret)
        return reading.scalar(select(func.count()).where(~participants.c.preview)) or 0
