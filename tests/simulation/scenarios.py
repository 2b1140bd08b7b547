"""Hard days for the survey server. Tests run them small, and analysis/survey_stress.py large."""

import os
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import cycle
from unittest.mock import patch

import psutil

from crowdval.recruiters.prolific.settings import prolific_settings
from crowdval.simulation.sitting import Population, Sitting
from crowdval.store.opening import URL_VARIABLE
from crowdval.store.records import open_records
from crowdval.tasks.likert.settings import questions_of
from tests.servers import stored_ratings

REAL = "tester-"
"""An id prefix that a real server, not a rehearsal, admits."""


def seat(study, people, *servers, **manner):
    """Give each person a sitting, at each of the servers in turn."""
    population = Population(study)
    return [
        Sitting(server.url, population, person, **manner)
        for person, server in zip(people, cycle(servers))
    ]


def read_stored(study, database_url=None):
    """Return the raters, and every rating, as `export --all` would write them."""
    with patch.dict(os.environ, {URL_VARIABLE: database_url or ""}), open_records(study) as records:
        return records.raters(), stored_ratings(records)


@dataclass(frozen=True)
class Audit:
    """The answers that raters saw acknowledged, set against those in the database.

    A lost page would be asked and acknowledged again, so it shows even after the rater goes on.
    """

    finished: int
    acknowledged: int
    lost: int
    doubled: int


def audit(study, sittings, database_url=None):
    raters, rows = read_stored(study, database_url)
    ids = {rater.participant: rater.visitor_id for rater in raters}
    stored = Counter((ids[r.participant], r.theme, r.item, r.question, str(r.value)) for r in rows)
    sent = Counter(
        (sitting.person.id, item.theme, item.item, question, value)
        for sitting in sittings
        for (item,), answers in sitting.ratings
        for question, value in answers.items()
    )
    code = prolific_settings(study).codes.completed
    finished = sum(sitting.page.text("code") == code for sitting in sittings)
    return Audit(finished, sent.total(), (sent - stored).total(), (stored - sent).total())


def count_ranges(study, database_url=None):
    """For each rater group, the fewest and the most usable ratings that an item has."""
    question = questions_of(study)[0].name
    counts = Counter(
        (row.rater_group, row.theme, row.item)
        for row in read_stored(study, database_url)[1]
        if row.status == "complete" and row.question == question
    )
    by_group = {
        group: [counts[group, item.theme, item.item] for item in study.items]
        for group in study.settings.rater_group.groups
    }
    return {group: (min(each), max(each)) for group, each in by_group.items()}


def replacement_for(person):
    """Someone from a dropout's group, who stays to the end."""
    return replace(
        person,
        number=person.number + 10**6,
        id=f"{person.id}r",
        leaves_after=None,
    )


def send_through(trouble, sittings, after_items):
    """Send everyone at once, and enter the context `trouble` after so many items are rated.

    Nobody finishes before the trouble starts, and it lasts until half have had to try again.
    """
    started = threading.Event()

    def take(sitting):
        sitting.go(until="debrief")
        started.wait()
        sitting.go()

    def wait_for(count, enough):
        while sum(map(count, sittings)) < enough:
            ended = [visit.result() for visit in visits if visit.done()]
            assert 2 * len(ended) <= len(visits), "most finished in spite of the trouble"
            time.sleep(0.005)

    with ThreadPoolExecutor(len(sittings)) as pool:
        visits = [pool.submit(take, sitting) for sitting in sittings]
        try:
            wait_for(lambda sitting: len(sitting.ratings), after_items)
            with trouble:
                started.set()
                wait_for(lambda s: s.retry_pages + s.failed_connections > 0, len(sittings) / 2)
        finally:
            started.set()
    for visit in visits:
        visit.result()


@contextmanager
def killed(server):
    """`kill -9` the server and its workers, and start it again afterward."""
    server.kill()
    try:
        yield
    finally:
        server.start()


@contextmanager
def writes_refused(server):
    """Make every write to a file fail for this server, much as a full disk does (Linux only)."""
    limits = {process: process.rlimit(psutil.RLIMIT_FSIZE) for process in server.processes()}
    for process, (_, hard) in limits.items():
        process.rlimit(psutil.RLIMIT_FSIZE, (0, hard))
    try:
        yield
    finally:
        for process, limit in limits.items():
            process.rlimit(psutil.RLIMIT_FSIZE, limit)
