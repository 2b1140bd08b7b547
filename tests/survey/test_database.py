import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import CheckConstraint, inspect
from sqlalchemy.exc import IntegrityError

from crowdval.errors import CrowdvalError
from crowdval.store.database import REVISION
from crowdval.store.opening import URL_VARIABLE, database_url
from crowdval.store.schema import metadata


@pytest.mark.filterwarnings("ignore:.*expression-based index")
def test_the_migrations_build_exactly_the_declared_tables(backend, site):
    assert site.database.revision() == REVISION
    with site.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
        for table in metadata.sorted_tables:
            stored = inspect(connection).get_check_constraints(table.name)
            declared = {c.name for c in table.constraints if isinstance(c, CheckConstraint)}
            assert {check["name"] for check in stored} == declared


def test_the_database_itself_refuses_impossible_rows(backend, site):
    site.complete(), site.complete()

    for statement in [
        "UPDATE answer SET value = ''",
        "INSERT INTO answer SELECT * FROM answer",
        "UPDATE answer SET position = position + 1000",
        "UPDATE shownitem SET item_id = item_id + 1000",
        "UPDATE participant SET visitor_id = 'same'",
        "UPDATE participant SET stage = 'lost'",
        "UPDATE participant SET preview = true",
        "UPDATE tally SET taken = -1",
    ]:
        with pytest.raises(IntegrityError), site.database.write() as connection:
            connection.exec_driver_sql(statement)


def test_sqlite_commits_are_durable(site):
    with site.database.read() as connection:
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"
        assert connection.exec_driver_sql("PRAGMA synchronous").scalar() == 2


def test_a_failed_write_frees_sqlite_while_its_error_still_holds_the_cursor(site):
    def fail(cursor):
        cursor.execute("INSERT INTO note SELECT * FROM note")

    with pytest.raises(sqlite3.IntegrityError) as kept:
        site.database.write_own_rows(fail)

    with closing(sqlite3.connect(site.database.engine.url.database, timeout=0)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert other.in_transaction
    assert "UNIQUE" in str(kept.value)


def test_exporting_during_a_burst_of_ratings_loses_nothing(backend, site):
    with ThreadPoolExecutor(8) as pool:
        burst = [pool.submit(site.complete) for _ in range(16)]
        sizes = [len(site.export()) for _ in range(5)]

    assert [future.result().page.kind for future in burst] == ["done"] * 16
    assert all(size % 12 == 0 for size in sizes)
    assert len(site.export()) == 16 * 12


def test_a_database_from_a_newer_release_is_refused(site, cli):
    with site.database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '99'")

    assert "upgrade crowdval" in cli("status", "--study", site.folder, fails=True).output


def test_a_damaged_file_is_named_and_left_alone(site, cli):
    site.stop()
    (site.folder / "survey.sqlite").write_bytes(b"not a database" * 100)

    assert (
        "survey.sqlite: file is not a" in cli("status", "--study", site.folder, fails=True).output
    )
    assert (site.folder / "survey.sqlite").read_bytes() == b"not a database" * 100


@pytest.mark.parametrize("url", ["mysql://me:hunter2@127.0.0.1/x", "hunter2"])
def test_a_wrong_database_address_is_refused_without_showing_it(site, cli, monkeypatch, url):
    monkeypatch.setenv(URL_VARIABLE, url)

    output = cli("status", "--study", site.folder, fails=True).output

    assert "postgresql://" in output
    assert "hunter2" not in output


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no permission bits")
def test_the_database_and_the_secret_are_for_their_owner_only(site, cli):
    (site.folder / "secret.key").chmod(0o644)
    site.restart()
    site.complete()
    cli("backup", "--study", site.folder)

    files = [*site.folder.rglob("*.sqlite*"), site.folder / "secret.key"]
    assert [path.stat().st_mode & 0o777 for path in files] == [0o600] * 5


@pytest.mark.parametrize("backend", ["postgresql"], indirect=True)
def test_a_study_on_postgresql_does_not_seem_empty_without_the_address(
    backend, site, cli, monkeypatch
):
    site.complete()
    items = (site.folder / "items.csv").read_bytes()
    monkeypatch.delenv(URL_VARIABLE)

    for command in "status", "build-items":
        output = cli(command, "--study", site.folder, fails=True).output
        assert f"{URL_VARIABLE} is not set" in output
    with pytest.raises(CrowdvalError, match="keeps its data in PostgreSQL"):
        site.restart()

    assert (site.folder / "items.csv").read_bytes() == items
    assert not (site.folder / "survey.sqlite").exists()


def test_a_study_on_sqlite_never_stands_for_another_on_postgresql(site, cli, monkeypatch):
    site.visit(site.keys.preview_path).begin().rate()
    with monkeypatch.context() as patch:
        patch.setenv(URL_VARIABLE, "postgresql://127.0.0.1:1/other")
        assert database_url(site.folder).database == "other"
    site.complete()
    monkeypatch.setenv(URL_VARIABLE, "postgresql://127.0.0.1:1/other")

    output = cli("erase", "--prolific-ids", "--yes", "--study", site.folder, fails=True).output

    assert "survey.sqlite holds this study's participants" in output
