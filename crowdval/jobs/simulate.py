"""Rehearse a study with simulated raters."""

import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from rich.console import Console
from rich.progress import Progress

from crowdval.errors import CrowdvalError
from crowdval.simulation.crowd import recruit, send
from crowdval.simulation.model import RaterModel, Truth
from crowdval.simulation.raters import Population, Sitting
from crowdval.simulation.rehearsal import rehearsal_server
from crowdval.study import load_study
from crowdval.survey.database import database_file
from crowdval.survey.records import Status, open_records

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
    truths: dict[str, Truth] = field(repr=False)


def simulate(
    study: str | Path = "instance",
    *,
    participants: int | None = None,
    mix: Mapping[str, float] | None = None,
    dropout: float = 0.0,
    inattentive: float = 0.0,
    concurrency: int = 4,
    seed: int = 0,
    model: RaterModel | None = None,
    progress: bool = False,
) -> Rehearsal:
    """Start the real server on loopback and send simulated raters through its forms.

    Their answers go to a database of their own, which replaces the last rehearsal's. Real data
    is neither read nor written, and no other server can be named.

    Args:
        study: The study folder.
        participants: How many arrive; by default as many as meet the target under equal quotas.
        mix: The relative size of each rater group, such as ``{"liberal": 62, "centrist": 19,
            "conservative": 19}``; by default equal. ``"declined"`` names no group.
        dropout: The share who leave at some item page.
        inattentive: The share who answer at random, attention checks included.
        concurrency: How many are in the survey at once.
        seed: Seeds the true values, the arrivals and the answers.
        model: The sizes of the effects in people's answers.
        progress: Show a progress bar.
    """
    loaded = load_study(study)
    if not 1 <= concurrency <= MAX_CONCURRENCY:
        raise CrowdvalError(f"--concurrency is {concurrency}; choose 1 to {MAX_CONCURRENCY}.")
    people = recruit(
        loaded, participants, mix=mix, dropout=dropout, inattentive=inattentive, seed=seed
    )
    population = Population(loaded, seed, model)
    console = Console(stderr=True)
    bar = Progress(console=console, transient=True, disable=not (progress and console.is_terminal))
    with rehearsal_server(loaded.folder) as url, bar:
        sittings = [Sitting(url, population, person) for person in people]
        task = bar.add_task("Simulated raters", total=len(people))
        start = time.perf_counter()
        send(sittings, concurrency, in_turn=True, on_finish=lambda: bar.advance(task))
        seconds = time.perf_counter() - start
    with open_records(loaded, simulated=True) as records:
        raters = records.raters()
    statuses = Counter(rater.status for rater in raters)
    return Rehearsal(
        database=database_file(loaded.folder, simulated=True),
        participants=len(raters),
        complete=statuses[Status.COMPLETE],
        excluded=statuses[Status.EXCLUDED],
        unfinished=statuses[Status.UNFINISHED],
        turned_away=statuses[Status.GROUP_FULL],
        items_rated=sum(rater.rated for rater in raters),
        seconds=seconds,
        median_wait=median(wait for sitting in sittings for wait in sitting.waits),
        truths=population.truths,
    )
