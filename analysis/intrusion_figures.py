"""Regenerate docs/figures/intrusion.md: coverage, false positives, and a million answers.

    python analysis/intrusion_figures.py calibration [RUNS]
    python analysis/intrusion_figures.py million FOLDER

The second writes a file of simulated answers, and analyzes it in a process of its own.
"""

import resource
import subprocess
import sys
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from crowdval.analysis.balance import apply_balance
from crowdval.analysis.inference import ALPHA, Floats, Integers, TooLittleData
from crowdval.analysis.ratings import Answers
from crowdval.tasks.intrusion.shares import (
    SharesRight,
    over_topics,
    p_above,
    share_interval,
    shares_of,
)
from crowdval.tasks.intrusion.truth import Difficulty, draw_ease, share_right, true_shares

CHANCE, INTRUDERS, GROUPS = 1 / 6, 5, ("a", "b", "c")


@dataclass(frozen=True)
class Scenario:
    """Two models of equal quality, with `topics` each.

    Attributes:
        apart: Whether each rater sees only one model's topics.
        mix: The rater groups' shares of those who arrive. They are weighted equally.
    """

    topics: int
    raters: int
    pages: int
    model: Difficulty = field(default_factory=Difficulty)
    apart: bool = False
    mix: tuple[float, ...] = (1 / 3, 1 / 3, 1 / 3)


SCENARIOS = {
    "50 topics, 150 raters of 20 pages": Scenario(50, 150, 20),
    "10 topics, 30 raters of 20 pages": Scenario(10, 30, 20),
    "5 topics, 30 raters of 10 pages": Scenario(5, 30, 10),
    "50 topics, 20 very unequal raters of 100 pages": Scenario(
        50, 20, 100, Difficulty(rater_sd=1.5)
    ),
    "30 topics, 40 raters who see one model each": Scenario(
        30, 40, 30, Difficulty(rater_sd=1.2), apart=True
    ),
    "50 topics, 150 raters in groups of 62%, 19%, 19%": Scenario(
        50, 150, 30, mix=(0.62, 0.19, 0.19)
    ),
}


def assign(case: Scenario, rng: np.random.Generator) -> tuple[Integers, Integers]:
    """Give each answer's rater and item. A topic's intruders take turns."""
    order = rng.random((case.raters, 2 * case.topics))
    if case.apart:
        order[::2, : case.topics] += 1
        order[1::2, case.topics :] += 1
    topic = np.argsort(order, axis=1)[:, : case.pages].ravel()
    turn = pd.Series(topic).groupby(topic).cumcount().to_numpy()
    return np.repeat(np.arange(case.raters), case.pages), topic * INTRUDERS + turn % INTRUDERS


class Simulated(NamedTuple):
    """One study's shares right: by topic, by item, and by topic in the last rater group."""

    topics: SharesRight
    items: SharesRight
    last_group: SharesRight
    true_of_items: Floats


def study(case: Scenario, rng: np.random.Generator) -> Simulated:
    """Simulate one study."""
    topic = np.arange(2 * case.topics * INTRUDERS) // INTRUDERS
    ease, (rater, item) = draw_ease(topic, case.model, rng), assign(case, rng)
    skill = rng.normal(0, case.model.rater_sd, case.raters)
    right = rng.random(len(item)) < share_right(ease[item] + skill[rater], CHANCE)
    places = (rng.permutation(case.raters) + 0.5) / case.raters
    group = np.searchsorted(np.cumsum(case.mix), places)
    answers, chance = Answers(rater, item, right.astype(float)), np.full(len(topic), CHANCE)
    balanced = apply_balance(answers, group, GROUPS, "equal", 0)
    last = apply_balance(answers.where(group[rater] == len(GROUPS) - 1), group, GROUPS, "none", 0)
    return Simulated(
        shares_of(balanced, topic, chance),
        shares_of(balanced, np.arange(len(topic)), chance),
        shares_of(last, topic, chance),
        true_shares(ease, CHANCE, case.model.rater_sd),
    )


def covered(shares: SharesRight, truth: Floats) -> float:
    """Give the share of the answered units whose interval has their true value."""
    low, high = shares.interval()
    return float(np.mean(((low <= truth) & (truth <= high))[shares.n > 0]))


def calibrate(case: Scenario, runs: int) -> dict[str, float]:
    """Give the share of intervals that cover, and of true nulls that are rejected."""
    model, rng = case.model, np.random.default_rng(0)
    spread = float(np.linalg.norm([model.topic_sd, model.intruder_sd, model.rater_sd]))
    true_mean = true_shares(np.array([model.center]), CHANCE, spread)[0]
    guessing = replace(case, model=replace(model, center=-40))
    first, second = np.arange(2 * case.topics).reshape(2, -1)
    seen = defaultdict(list)
    for _ in range(runs):
        shares, items, group, truth = study(case, rng)
        seen["item covered"].append(covered(items, truth))
        seen["topic covered"].append(covered(shares, truth.reshape(-1, INTRUDERS).mean(axis=1)))
        with suppress(TooLittleData):
            least, most = share_interval(over_topics(group, first[group.n[first] > 0]))
            seen["rater group covered"].append(least <= true_mean <= most)
        with suppress(TooLittleData):
            least, most = share_interval(over_topics(shares, first))
            seen["model covered"].append(least <= true_mean <= most)
        seen["models differ"].append(over_topics(shares, first, second).p_value < ALPHA)
        shares, items, *_ = study(guessing, rng)
        seen["item above chance"].append(float(np.mean(items.p_values()[items.n > 0] < ALPHA)))
        seen["topic above chance"].append(float(np.mean(shares.p_values() < ALPHA)))
        with suppress(TooLittleData):  # A few topics may all have the same share.
            seen["model above chance"].append(p_above(over_topics(shares, first), CHANCE) < ALPHA)
    return {name: round(100 * float(np.mean(values)), 1) for name, values in seen.items()}


def million(folder: Path) -> None:
    """Time `crowdval analyze` on 20,000 raters' answers to 4,000 topics of four models."""
    rng, raters, pages, topics = np.random.default_rng(0), 20_000, 50, 4_000
    ease = draw_ease(np.arange(topics * INTRUDERS) // INTRUDERS, Difficulty(), rng)
    rater, item = np.repeat(np.arange(raters), pages), rng.integers(len(ease), size=raters * pages)
    topic = pd.Series(item // INTRUDERS).astype(str)
    intruder = "intruder" + pd.Series(item).astype(str)
    frame = pd.DataFrame(
        {
            "participant": rater,
            "rater_group": np.array(GROUPS)[rater % 3],
            "theme": "topic " + topic,
            "item": item,
            "item_group": item // INTRUDERS % 4,
            "value": intruder.where(rng.random(len(item)) < share_right(ease[item], CHANCE), "a"),
            "answer": intruder,
            "options": "a|b|c|d|word" + topic + "|" + intruder,
            "simulated": True,
        }
    )
    folder.mkdir(parents=True, exist_ok=True)
    frame.to_csv(folder / "million.csv", index=False)
    command = ["analyze", "million.csv", "--task", "intrusion"]
    subprocess.run([sys.executable, "-m", "crowdval", *command], cwd=folder, check=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{used.ru_utime + used.ru_stime:.1f} CPU seconds, {used.ru_maxrss / 1e6:.2f} GB")


if __name__ == "__main__":
    if sys.argv[1] == "million":
        million(Path(sys.argv[2]))
    else:
        runs = int(sys.argv[2]) if sys.argv[2:] else 2_000
        for name, case in SCENARIOS.items():
            print(name, calibrate(case, runs), flush=True)
