"""Server CPU per page: each task against oTree, and Likert with 10,000 participants stored.

    python -m venv /tmp/otree && /tmp/otree/bin/pip install otree==6.0.15
    python -m analysis.survey_speed /tmp/otree/bin/otree

Each round starts each server afresh, warms it up, and sends 50 raters at once through 30 pages.
A page costs its post, and the get of the next page.
"""

import argparse
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median

import httpx
import pandas as pd
from sqlalchemy import insert, select

import crowdval
from crowdval.assembly.loading import load_study
from crowdval.simulation.arrivals import recruit, send
from crowdval.simulation.browser import Browser
from crowdval.simulation.server import free_port, wait_for_page
from crowdval.store import tally
from crowdval.store.opening import database_file, open_database, sqlite_url
from crowdval.store.schema import pages, participants, shown_items, stored_answers, stored_items
from crowdval.tasks.rater_model import PAPER_MIX
from tests.servers import Server, cpu_seconds, kill_tree, process_tree, write_study
from tests.simulation.scenarios import REAL, seat

RATERS, WARM_UP, PAGES, ITEMS, STORED = 50, 4, 30, 120, 10_000
LABELS = "Economy|Crime|Health|Schools|Environment"


class OtreeRater:
    """Takes the oTree study with the same client as crowdval's simulated raters."""

    def __init__(self, link):
        self._link, self._visitor, self._page = link, Browser(link), None

    def go(self, until=None):
        self._page = self._page or self._visitor.get(self._link)
        mark = {"item": "/Rate/", "debrief": "/Done/", None: "/Done/"}[until]
        while mark not in self._page.url:
            form = self._page.forms[0]
            answers = {name: values[-1] for name, values in form.choices.items()}
            following = self._visitor.submit(form, answers | {"age": "30"})
            if following.url == self._page.url:
                raise RuntimeError(f"oTree refused {following.url}")
            self._page = following
        self._visitor.close()


@contextmanager
def otree_side(program, folder):
    shutil.copytree(Path(__file__).with_name("otree_study"), folder)
    address = f"127.0.0.1:{free_port()}"
    environment = {"OTREE_PRODUCTION": "1", "PATH": f"{program.parent}{os.pathsep}{os.defpath}"}
    process = subprocess.Popen(
        [program, "prodserver", address],
        cwd=folder,
        env=environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    try:
        wait_for_page(process, f"http://{address}/api/otree_version")
        session = {"session_config_name": "rate", "num_participants": WARM_UP + RATERS}
        reply = httpx.post(
            f"http://{address}/api/sessions", json=session, timeout=120, trust_env=False
        )
        link = reply.json()["session_wide_url"]
        # oTree's second process, which polls for timeouts, is not charged to it.
        yield [OtreeRater(link) for _ in range(WARM_UP + RATERS)], process_tree(process)[:1]
    finally:
        kill_tree(process)


@contextmanager
def crowdval_side(study, folder, stored=None):
    shutil.copytree(study.folder, folder)
    if stored:
        shutil.copy(stored, database_file(folder))
        os.sync()
    people = recruit(study, WARM_UP + RATERS, mix=PAPER_MIX, id_prefix=REAL)
    with Server(folder) as server:
        yield seat(study, people, server), server.processes()


def measure(raters, processes):
    """Return CPU ms per item page, the same over whole visits, and pages a second."""

    def advance(group, until):
        """Bring these raters to a page, and return the CPU and wall seconds that it took."""
        before = cpu_seconds(processes), time.perf_counter()
        with ThreadPoolExecutor(len(group)) as pool:
            list(pool.map(lambda rater: rater.go(until), group))
        after = cpu_seconds(processes), time.perf_counter()
        return after[0] - before[0], after[1] - before[1]

    advance(raters[:WARM_UP], None)
    phases = [advance(raters[WARM_UP:], until) for until in ("item", "debrief", None)]
    count = RATERS * PAGES
    cpu, wall = phases[1]
    return 1000 * cpu / count, 1000 * sum(cpu for cpu, _ in phases) / count, count / wall


def write_task_study(folder, task):
    """Make a study with the task's own defaults, but for 30 pages and no attention checks."""
    if task == "intrusion":  # 150 topics with five intruders each, so that pages seldom repeat
        words = [(n // 10, n % 10 + 1, f"word{n}") for n in range(1500)]
        topics = pd.DataFrame(words, columns=["topic", "rank", "word"])
        crowdval.build_items(folder, topics=topics, rater_groups="political")
    else:
        items = pd.DataFrame({"item": [f"word {n}" for n in range(ITEMS)]})
        crowdval.import_items(items, folder, task=task, labels=LABELS if task == "category" else ())
    path = folder / "study.toml"
    text = path.read_text(encoding="utf-8")
    each = PAGES * load_study(folder).task_settings.items_per_page
    for key, value in {"items_per_participant": each, "attention_checks": 0}.items():
        text = re.sub(rf"(?m)^{key} = .*$", f"{key} = {value}", text)
    path.write_text(text, encoding="utf-8")
    return load_study(folder)


def store_many(study, folder):
    """Make a database of `STORED` participants, a tenth of them dropouts, by copying 50."""
    shutil.copytree(study.folder, folder)
    people = recruit(study, RATERS, mix=PAPER_MIX, dropout=0.1, seed=1, id_prefix=REAL)
    with Server(folder) as server:
        send(seat(study, people, server), RATERS)
    path = database_file(folder)
    with open_database(sqlite_url(path)) as database, database.write() as connection:
        first = {
            table: connection.execute(select(table)).mappings().all()
            for table in (participants, pages, shown_items, stored_answers)
        }
        for shift in range(RATERS, STORED, RATERS):
            for table, rows in first.items():
                connection.execute(insert(table), [_copy(row, shift) for row in rows])
        item_ids = connection.scalars(select(stored_items.c.id)).all()
        tally.rebuild(connection, item_ids, study.settings, time.time() + 3600)
    return path


def _copy(row, shift):
    numbers = {key: row[key] + shift for key in ("id", "participant_id") if key in row}
    names = {
        key: f"{row[key]}.{shift}" for key in ("pseudonym", "token", "visitor_id") if key in row
    }
    return {**row, **numbers, **names}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("otree", type=Path, help="the otree program, in its own environment")
    parser.add_argument("--rounds", type=int, default=2)
    arguments = parser.parse_args()
    results = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        likert = write_study(root / "likert", items=ITEMS, attention_checks=0)
        stored = store_many(likert, root / "stored")
        sides = {
            "oTree": partial(otree_side, arguments.otree.absolute()),
            "likert": partial(crowdval_side, likert),
            f"likert, {STORED:,} stored": partial(crowdval_side, likert, stored=stored),
        }
        for task in ("category", "intrusion", "pairs", "best-worst"):
            sides[task] = partial(crowdval_side, write_task_study(root / task, task))
        for number in range(arguments.rounds):
            for name, side in sides.items():
                with side(root / "run") as (raters, processes):
                    results[name].append(measure(raters, processes))
                shutil.rmtree(root / "run")
                print(f"round {number + 1}, {name}:", *(f"{x:.2f}" for x in results[name][-1]))

    print("\nMedian (worst round) on item pages, and then over whole visits")
    for name, rounds in results.items():
        cells = []
        for column in (0, 1):
            cpu = [row[column] for row in rounds]
            saving = [otree[column] / own for otree, own in zip(results["oTree"], cpu, strict=True)]
            cells.append(
                f"{median(cpu):5.2f} ms a page, {median(saving):.1f}x ({min(saving):.1f}x)"
            )
        print(f"{name:22}", *cells, sep="   ")


if __name__ == "__main__":
    main()
