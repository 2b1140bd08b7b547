"""The real server under simultaneous raters, crashes and outages."""

import sys
import time
from contextlib import ExitStack

import pytest
from sqlalchemy import update

from crowdval.simulation.arrivals import recruit, send
from crowdval.store.opening import URL_VARIABLE, database_url, open_database
from crowdval.store.schema import participants
from crowdval.tasks.rater_model import PAPER_MIX
from tests.servers import Server, postgres_database, postgres_outage, write_study
from tests.simulation.scenarios import (
    REAL,
    Audit,
    audit,
    count_ranges,
    killed,
    replacement_for,
    seat,
    send_through,
    writes_refused,
)

PAGES = 5
QUESTIONS = 2


@pytest.fixture
def study(tmp_path):
    return write_study(tmp_path, items=18, items_per_participant=PAGES, attention_checks=1)


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, monkeypatch):
    with ExitStack() as stack:
        url = stack.enter_context(postgres_database()) if request.param == "postgresql" else None
        monkeypatch.setenv(URL_VARIABLE, url or "")
        yield url


def all_kept(people):
    return Audit(finished=people, acknowledged=people * PAGES * QUESTIONS, lost=0, doubled=0)


def widest_spread(study, url):
    return max(most - fewest for fewest, most in count_ranges(study, url).values())


def test_two_servers_keep_groups_balanced_through_a_rush_and_dropouts(study, url):
    with Server(study.folder, database_url=url) as a, Server(study.folder, database_url=url) as b:
        sittings = seat(study, recruit(study, 40, mix=PAPER_MIX, id_prefix=REAL), a, b)
        send(sittings, concurrency=40)
        assert audit(study, sittings, url) == all_kept(40)
        assert widest_spread(study, url) <= 1

        people = recruit(study, 30, mix=PAPER_MIX, dropout=0.4, seed=1, id_prefix=REAL)
        send(seat(study, people, a, b), concurrency=30)
        assert widest_spread(study, url) > 1
        with open_database(database_url(study.folder)) as database, database.write() as connection:
            long_ago = time.time() - 60 * study.settings.reservation_minutes - 1
            connection.execute(update(participants).values(last_seen_at=long_ago))
        dropouts = [person for person in people if person.leaves_after is not None]
        send(seat(study, map(replacement_for, dropouts), a, b), concurrency=30)
        assert widest_spread(study, url) <= 1


def test_a_killed_server_loses_and_doubles_no_acknowledged_rating(study, url):
    with Server(study.folder, workers=2, database_url=url) as server:
        sittings = seat(study, recruit(study, 20, id_prefix=REAL), server, patience=120)
        send_through(killed(server), sittings, after_items=20)
        assert audit(study, sittings, url) == all_kept(20)


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's writes")
def test_a_disk_that_takes_no_writes_gives_a_retry_page_that_keeps_the_answers(study):
    with Server(study.folder) as server:
        sittings = seat(study, recruit(study, 10, id_prefix=REAL), server, patience=120)
        send_through(writes_refused(server), sittings, after_items=10)
        assert not any(sitting.failed_connections for sitting in sittings)
        assert audit(study, sittings) == all_kept(10)


def test_a_database_outage_gives_a_retry_page_that_keeps_the_answers(study):
    with postgres_database() as url, Server(study.folder, database_url=url) as server:
        sittings = seat(study, recruit(study, 10, id_prefix=REAL), server, patience=120)
        send_through(postgres_outage(url), sittings, after_items=5)
        assert not any(sitting.failed_connections for sitting in sittings)
        assert audit(study, sittings, url) == all_kept(10)
        assert "The database failed" in server.log()
        assert REAL not in server.log()


def test_the_audit_notices_a_lost_and_a_doubled_answer(study):
    with Server(study.folder) as server:
        (sitting,) = seat(study, recruit(study, 1, id_prefix=REAL), server)
        sitting.go()
    sitting.ratings[0] = sitting.ratings[1]
    assert audit(study, [sitting]) == Audit(1, PAGES * QUESTIONS, QUESTIONS, QUESTIONS)
