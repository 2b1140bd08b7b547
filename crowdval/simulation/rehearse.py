"""Send a crowd through a rehearsal's server, and count what it stored."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

from rich.console import Console
from rich.progress import Progress

from crowdval.errors import CrowdvalError
from crowdval.simulation.arrivals import send
from crowdval.simulation.server import rehearsal_server
from crowdval.simulation.sitting import Person, Population, Sitting
from crowdval.store.opening import database_file
from crowdval.store.records import open_records
from crowdval.vocabulary import Status

MAX_CONCURRENCY = 200


@dataclass(frozen=True)
class Rehearsal:
    """What the server stored of a crowd of simulated raters.

    Attributes:
        complete: People whose ratings the analysis uses.
        excluded: People who finished but failed attention checks.
        unfinished: People who dropped out.
        turned_away: People whose group was full.
        items_rated: Item pages saved, by anyone.
        seconds: From the first arrival to the last departure.
        median_wait: Seconds from a click to the next page.
        truths: By question, the true values that the answers were drawn from.
    """

    database: Path
    participants: int
    complete: int
    excluded: int
    unfinished: int
    turned_away: int
    items_rated: int
    seconds: float
    median_wait: float
    truths: dict[str, Any] = field(repr=False)


def rehearse(
    population: Population, people: Sequence[Person], concurrency: int, progress: bool
) -> Rehearsal:
    """Replace the last rehearsal with one of these people, `concurrency` at a time."""
    if not 1 <= concurrency <= MAX_CONCURRENCY:
        raise CrowdvalError(f"--concurrency is {concurrency}; choose 1 to {MAX_CONCURRENCY}.")
    study = population.study
    console = Console(stderr=True)
    bar = Progress(console=console, transient=True, disable=not (progress and console.is_terminal))
    with rehearsal_server(study.folder) as url, bar:
        sittings = [Sitting(url, population, person) for person in people]
        task = bar.add_task("Simulated raters", total=len(people))
        start = time.perf_counter()
        send(sittings, concurrency, in_turn=True, on_finish=lambda: bar.advance(task))
        seconds = time.perf_counter() - start
    with open_records(study, simulated=True) as records:
        raters = records.raters()
    statuses = Counter(rater.status for rater in raters)
    return Rehearsal(
        database=database_file(study.folder, simulated=True),
        participants=len(raters),
        complete=statuses[Status.COMPLETE],
        excluded=statuses[Status.EXCLUDED],
        unfinished=statuses[Status.UNFINISHED],
        turned_away=statuses[Status.GROUP_FULL],
        items_rated=sum(rater.rated for rater in raters),
        seconds=seconds,
        median_wait=median(wait for sitting in sittings for wait in sitting.waits),
        truths=dict(population.crowd.truths),
    )
