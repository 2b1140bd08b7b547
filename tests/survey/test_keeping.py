"""Ratings are neither lost nor mixed: other studies, other meanings, and troubled disks."""

import os
import re
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from crowdval.errors import CrowdvalError
from crowdval.simulation.arrivals import recruit, send
from crowdval.simulation.browser import Browser
from crowdval.store.opening import POSTGRESQL_MARK, URL_VARIABLE
from tests.servers import Server, pgbouncer, postgres_database, write_study
from tests.simulation.scenarios import REAL, audit, seat, writes_refused

RELEASED = Path(__file__).parents[1] / "released" / "version_1"
on_postgresql = pytest.mark.parametrize("backend", ["postgresql"], indirect=True)
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits on a process")


def copy_files(source, target, names=("study.toml", "items.csv")):
    target.mkdir(exist_ok=True)
    for name in names:
        shutil.copy(source / name, target)
    return target


def health(site):
    return site.app.test_client().get("/health").status_code


def take_part(study, server, people, **options):
    sittings = seat(study, recruit(study, people, id_prefix=REAL, **options), server)
    send(sittings, concurrency=people)
    return sittings


def participants_in(path):
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return connection.execute("SELECT count(*) FROM participant").fetchone()[0]


@on_postgresql
@pytest.mark.parametrize("made", ["anew", "by copying", "anew in the same place"])
def test_a_new_folder_cannot_use_the_pilots_database(backend, site, open_site, cli, tmp_path, made):
    site.complete()
    if made == "by copying":
        main = copy_files(site.folder, tmp_path / "main")
    else:
        if made != "anew":
            shutil.rmtree(site.folder)
        folder = tmp_path / "main" if made == "anew" else site.folder
        main = write_study(folder, 12, items_per_participant=6).folder

    for command in ["status"], ["export", "-o", main / "r.csv"], ["erase", "--ids", "--yes"]:
        assert "belongs to another study" in cli(*command, "--study", main, fails=True).output
    with pytest.raises(CrowdvalError, match="belongs to another study"):
        open_site(main.name)


@on_postgresql
@pytest.mark.parametrize("has_code", [True, False])
def test_a_second_link_study_in_the_same_place_is_another_study(
    backend, open_site, cli, tmp_path, has_code
):
    folder, items = tmp_path / "study", tmp_path / "words.csv"

    def build(words):
        items.write_text("item\n" + "\n".join(words), encoding="utf-8")
        cli("build-items", "--from", items, "--recruiter", "link", "--study", folder)
        if not has_code:
            settings = folder / "study.toml"
            text = re.sub(r"study_code = .*", "", settings.read_text("utf-8"))
            settings.write_text(text, encoding="utf-8")

    build(["tax", "levy"])
    pilot = open_site()
    pilot.visit("/?id=77").begin().finish()
    (folder / POSTGRESQL_MARK).unlink()
    if has_code:
        pilot.edit("study.toml", "margin = 0.2", "margin = 0.3")
    pilot.restart()
    assert pilot.status().funnel["Usable"] == 1

    shutil.rmtree(folder)
    with pytest.MonkeyPatch.context() as elsewhere:
        elsewhere.delenv(URL_VARIABLE)
        build(["tax", "levy"] if has_code else ["tax", "levy", "toll"])

    assert "belongs to another study" in cli("status", "--study", folder, fails=True).output


@pytest.mark.parametrize("name", ["study.zip", "archive"])
def test_an_archive_of_another_study_is_not_replaced(open_site, cli, tmp_path, name):
    pilot, main = open_site("pilot"), open_site("main")
    pilot.complete(), main.complete()
    command = ["export", "--archive", "-o", tmp_path / name, "--study"]
    cli(*command, pilot.folder)

    assert "another study" in cli(*command, main.folder, fails=True).output

    pilot.complete()
    cli(*command, pilot.folder)


@on_postgresql
def test_further_hosts_and_fresh_containers_serve_the_same_study(
    backend, site, open_site, tmp_path, monkeypatch
):
    site.complete()
    copy_files(site.folder, tmp_path / "marked", ["study.toml", "items.csv", POSTGRESQL_MARK])
    open_site("marked").complete()
    monkeypatch.setattr("socket.gethostname", lambda: "second-host")
    copy_files(site.folder, tmp_path / "second")
    second = open_site("second")
    second.complete()
    site.complete()

    monkeypatch.setattr("socket.gethostname", lambda: "next-container")
    (second.folder / POSTGRESQL_MARK).unlink()
    second.edit("study.toml", "margin = 0.2", "margin = 0.3")
    second.restart()

    assert second.status().funnel["Usable"] == 4


@on_postgresql
def test_a_study_does_not_seem_empty_in_another_database(backend, site, cli, monkeypatch):
    site.complete()
    with postgres_database() as other:
        monkeypatch.setenv(URL_VARIABLE, other)
        assert "is empty" in cli("status", "--study", site.folder, fails=True).output
        with pytest.raises(CrowdvalError, match="is empty"):
            site.restart()


@on_postgresql
def test_a_database_of_version_1_knows_its_study(backend, cli, tmp_path):
    with psycopg.connect(os.environ[URL_VARIABLE]) as connection:
        connection.execute((RELEASED / "postgresql" / "dump.sql").read_text(encoding="utf-8"))
    own = copy_files(RELEASED / "postgresql" / "study", tmp_path / "container")

    refusal = cli("status", "--study", write_study(tmp_path / "new").folder, fails=True)

    assert "belongs to another study" in refusal.output
    assert "Consented 27" in " ".join(cli("status", "--study", own).output.split())


def test_a_server_whose_labels_were_superseded_stores_nothing(backend, site, open_site):
    waiting = site.begin()
    site.edit("study.toml", '["Very liberal", "", ', '["Very conservative", "", ')
    second = open_site()

    assert waiting.rate().page.status != 200
    assert site.arrive().submit(consent="yes").page.status == 503
    assert (health(site), health(second)) == (503, 200)
    waiting.site = second
    assert waiting.submit().page.status == 404  # the answer was given under the old labels
    second.complete()
    assert len(second.export(everyone=True)) == 12


def test_a_second_server_of_the_same_study_leaves_the_first_serving(backend, site, open_site):
    waiting = site.begin()
    site.edit("study.toml", "margin = 0.2", "margin = 0.3")
    open_site()

    assert waiting.finish().page.kind == "done"


def test_items_that_were_rebuilt_while_served_are_recovered(backend, site, cli, tmp_path):
    served = (site.folder / "items.csv").read_bytes()
    for word in ("first", "second"):
        (tmp_path / "own.csv").write_text(f"theme,item\ngun,{word}\n", encoding="utf-8")
        cli("build-items", "--from", tmp_path / "own.csv", "--study", site.folder)
    person = site.complete()

    assert {row["item"] for row in site.export()} == set(person.answers)
    assert "crowdval recover" in cli("status", "--study", site.folder, fails=True).output
    cli("recover", "--study", site.folder)

    assert (site.folder / "items.csv").read_bytes() == served
    assert not (site.folder / "items.json").exists()
    assert b"second" in b"".join(p.read_bytes() for p in site.folder.glob("items.previous*.csv"))
    assert site.status().funnel["Usable"] == 1


def test_a_backup_alone_gives_the_whole_study_back(site, cli, tmp_path):
    site.complete()
    cli("backup", "--study", site.folder, "-o", tmp_path / "new" / "survey.sqlite")

    cli("recover", "--study", tmp_path / "new")

    assert (
        "12 answers" in cli("export", "--study", tmp_path / "new", "-o", tmp_path / "r.csv").output
    )


def test_the_main_file_alone_holds_everyone_after_a_kill(tmp_path, cli):
    study = write_study(tmp_path / "study", 12, items_per_participant=4)
    with Server(study.folder, workers=2) as server:
        take_part(study, server, 6)
        deadline = time.monotonic() + 60
        while (study.folder / "survey.sqlite-wal").stat().st_size:
            assert time.monotonic() < deadline
            time.sleep(0.05)

    copy = copy_files(study.folder, tmp_path / "copy", ["study.toml", "items.csv", "survey.sqlite"])
    assert "by 6 raters" in cli("export", "--study", copy, "--all", "-o", copy / "r.csv").output


@on_linux
@pytest.mark.parametrize("put_back", [os.replace, shutil.copyfile])
def test_a_server_whose_file_is_replaced_acknowledges_nothing(tmp_path, cli, put_back):
    study = write_study(tmp_path / "study", 12, items_per_participant=4)
    with Server(study.folder) as server, closing(Browser(server.url)) as visitor:
        take_part(study, server, 1)
        cli("backup", "--study", study.folder, "-o", tmp_path / "old.sqlite")
        take_part(study, server, 2, seed=1)
        consent = visitor.get(f"{server.url}/?PROLIFIC_PID=late")
        while put_back is shutil.copyfile and (study.folder / "survey.sqlite-wal").stat().st_size:
            time.sleep(0.05)

        put_back(tmp_path / "old.sqlite", study.folder / "survey.sqlite")

        assert visitor.submit(consent.forms[0], {"consent": "yes"}).status == 503
        assert visitor.get(f"{server.url}/health").status == 503
        assert "replaced" in server.log()
        while put_back is os.replace and "is saved in" not in server.log():
            time.sleep(0.05)
    assert participants_in(study.folder / "survey.sqlite") == 1
    rescued = [participants_in(path) for path in study.folder.glob("backups/rescued-*.sqlite")]
    assert rescued == ([3] if put_back is os.replace else [])


def test_everyone_finishes_through_pgbouncer_in_transaction_mode(tmp_path):
    study = write_study(tmp_path, 18, items_per_participant=5)
    with (
        postgres_database() as direct,
        pgbouncer(direct) as url,
        Server(study.folder, database_url=url) as server,
    ):
        sittings = take_part(study, server, 40)
        result = audit(study, sittings, url)

    assert (result.finished, result.lost, result.doubled) == (40, 0, 0)
    assert not any(sitting.retry_pages for sitting in sittings)


@on_linux
def test_health_fails_while_the_disk_takes_no_writes(tmp_path):
    with Server(write_study(tmp_path, 12).folder) as server, closing(Browser(server.url)) as probe:
        with writes_refused(server):
            assert probe.get(f"{server.url}/health").status == 503
        assert probe.get(f"{server.url}/health").status == 200


@on_linux
@pytest.mark.parametrize("state", ["version 1", "killed", "killed, without -shm"])
def test_a_study_on_a_read_only_disk_is_exported_and_backed_up(site, tmp_path, state):
    folder, expected = tmp_path / "frozen", "by 1 rater"
    if state == "version 1":
        shutil.copytree(RELEASED / "sqlite" / "study", folder)
        expected = "by 17 raters"
    else:
        with site.database.read() as reader:  # which keeps the ratings in the log
            reader.exec_driver_sql("SELECT * FROM note").all()
            site.complete()
            subprocess.run(["cp", "-r", site.folder, folder], check=True)
        if "without" in state:
            (folder / "survey.sqlite-shm").unlink()
    before = {path: path.read_bytes() for path in folder.iterdir()}
    for path in [*before, folder]:
        path.chmod(0o500 if path.is_dir() else 0o400)
    # Root is held to the permissions only once it has given up its exemption.
    program = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    program += [sys.executable, "-m", "crowdval"]

    def run(*arguments):
        return subprocess.check_output([*program, *arguments, "--study", folder], text=True)

    assert expected in run("export", "-o", tmp_path / "ratings.csv")
    assert "Copied" in run("backup", "-o", tmp_path / "copy.sqlite")
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
    folder.chmod(0o700)
