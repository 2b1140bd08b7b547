"""Who arrives, and how many of them take the survey at once."""

import math
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from crowdval.errors import CrowdvalError
from crowdval.simulation.sitting import Person, Sitting
from crowdval.study import Study
from crowdval.survey.entry import SIMULATED_PREFIX
from crowdval.vocabulary import DECLINED

MAX_REHEARSED = 10_000


def recruit(
    study: Study,
    participants: int | None = None,
    *,
    mix: Mapping[str, float] | None = None,
    dropout: float = 0.0,
    inattentive: float = 0.0,
    seed: int = 0,
    id_prefix: str = SIMULATED_PREFIX,
) -> list[Person]:
    """List people in order of arrival. Every share is met as exactly as whole numbers allow.

    Args:
        participants: How many; by default as many as meet the study's target under equal quotas.
        mix: The relative number giving each answer to the group question; by default equal groups.
        dropout: The share who leave at some item page.
        inattentive: The share who answer at random.
    """
    settings = study.settings
    groups = list(settings.rater_group.groups) or [DECLINED]
    mix = mix or dict.fromkeys(groups, 1.0)
    _check_mix(mix, [*settings.rater_group.answers, DECLINED])
    pages = study.pages_each
    if participants is None:
        participants = study.participants_needed
    if not 1 <= participants <= MAX_REHEARSED:
        raise CrowdvalError(
            f"A rehearsal takes 1 to {MAX_REHEARSED:,} participants, not {participants:,}; "
            "choose a number with --participants."
        )
    if not (0 <= dropout <= 1 and 0 <= inattentive <= 1):
        raise CrowdvalError("The shares who drop out or are inattentive must be from 0 to 1.")
    rng = np.random.default_rng([seed, 0, 2])

    def deal(shares: Sequence[float]) -> list[int]:
        bounds = np.rint(np.cumsum([0, *shares]) / sum(shares) * participants).astype(int)
        return list(rng.permutation(np.repeat(range(len(shares)), np.diff(bounds))))

    names = list(mix)
    traits = zip(
        deal(list(mix.values())),
        deal([1 - inattentive, inattentive]),
        deal([1 - dropout, dropout]),
        rng.integers(pages, size=participants).tolist(),
        strict=True,
    )
    return [
        Person(
            number,
            f"{id_prefix}{seed}-{number}",
            names[group],
            bool(is_inattentive),
            last_page if leaves else None,
        )
        for number, (group, is_inattentive, leaves, last_page) in enumerate(traits)
    ]


def send(
    sittings: Sequence[Sitting],
    concurrency: int,
    *,
    over_seconds: float = 0.0,
    in_turn: bool = False,
    on_finish: Callable[[], None] = lambda: None,
) -> None:
    """Run the sittings, and raise the first failure among them.

    Args:
        concurrency: The most people who are in the survey at once.
        over_seconds: Spread the arrivals evenly over this time.
        in_turn: Let each person get their items before the next arrives, and those who may be
            excluded finish too, so that timing has no bearing on who gets which items.
        on_finish: Called as each person finishes or leaves.
    """
    seats = threading.Semaphore(concurrency)
    failures: list[BaseException] = []

    def leave(future: Future[None]) -> None:
        if failure := future.exception():
            failures.append(failure)
        seats.release()
        on_finish()

    start = time.monotonic()
    with ThreadPoolExecutor(concurrency) as pool:
        for number, sitting in enumerate(sittings):
            time.sleep(max(0, start + over_seconds * number / len(sittings) - time.monotonic()))
            seats.acquire()
            if failures:
                break
            if in_turn:
                sitting.go(until=None if sitting.person.inattentive else "item")
            pool.submit(sitting.go).add_done_callback(leave)
    if failures:
        raise failures[0]


def _check_mix(mix: Mapping[str, float], answers: list[str]) -> None:
    for name, share in mix.items():
        if name not in answers:
            raise CrowdvalError(
                f'The mix names "{name}", which this study does not offer; '
                f"choose from {', '.join(answers)}."
            )
        if not 0 <= share < math.inf:
            raise CrowdvalError(f"The mix gives {name} {share:g}; give a share of 0 or more.")
    if not any(mix.values()):
        raise CrowdvalError("Every share in the mix is 0; give at least one group more.")
