"""Measure pairs and best-worst, for docs/figures/comparisons.md.

python -m analysis.comparing_figures PART
PART: calibration TASK DESIGN [RUNS SEED] | million TASK [ITEMS RATERS] | movies FOLDER
DESIGN is `default`, or a key of `DESIGNS`.
`movies` needs crowd-kit, and the folder of movie_pairs.csv.
"""

import resource
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from crowdval.jobs.analyze import analyze
from crowdval.tasks.comparing.answers import Compared
from crowdval.tasks.comparing.checks import opposed_raters, reason_to_count_alike, sides, split_half
from crowdval.tasks.comparing.contrasts import GroupContrasts
from crowdval.tasks.comparing.positions import REACH, fit_positions, standard_errors
from tests.tasks.comparing.simulated import PICKS, SLOTS, as_table, draw


@dataclass(frozen=True)
class Design:
    """A kind of SIMULATED study. `draw` explains `taste` and `quirk`.

    Attributes:
        seen: How many items a rater sees, counting each time.
        groups: The share of raters in each rater group. The groups get equal weight.
        stay: Draws the share of their pages that so many raters answer.
        spread: Draws the positions of so many items within their groups.
    """

    items: int
    raters: int
    careless: float = 0.1
    taste: float = 0.0
    quirk: float = 0.0
    seen: int = 60
    anonymous: bool = False
    groups: tuple[float, ...] = ()
    stay: Callable[[np.random.Generator, int], np.ndarray] = lambda _, n: np.ones(n)
    spread: Callable[[np.random.Generator, int], np.ndarray] = np.random.Generator.standard_normal


DESIGNS = {
    "careless": Design(60, 45, 0.2),
    "opinionated": Design(120, 30, taste=0.5),
    "very-careless": Design(120, 30, 0.3),
    "few-items": Design(8, 20, quirk=0.3, seen=24),
    "dense": Design(20, 60, taste=0.3, quirk=0.3, seen=100),
    "few-raters": Design(30, 5, 0, quirk=0.3, seen=200),
    "brief-raters": Design(40, 300, 0.15, seen=8),
    "anonymous": Design(80, 30, 0, anonymous=True),
    "heavy-tails": Design(60, 30, spread=lambda rng, n: 0.7 * rng.standard_t(3, n)),
    "extremes": Design(60, 30, spread=lambda rng, n: np.r_[5, 5, -5, -5, rng.normal(size=n - 4)]),
    "equal": Design(60, 30, spread=lambda _, n: np.zeros(n)),
    "lopsided": Design(
        100,
        60,
        taste=0.3,
        seen=240,
        groups=(0.6, 0.25, 0.15),
        stay=lambda rng, n: rng.beta(0.7, 2, n),
        spread=lambda rng, n: rng.exponential(size=n),
    ),
}
DEFAULTS = {
    "pairs": Design(179, 135, groups=(1 / 3,) * 3),
    "best-worst": Design(179, 81, seen=80, groups=(1 / 3,) * 3),
}


def simulated_study(
    task: str, design: Design, truth: np.ndarray, rng: np.random.Generator
) -> tuple[Compared, np.ndarray | None]:
    """Draw the answers, and give the weights of the rater groups."""
    pages, likings = design.seen // SLOTS[task], {"taste": design.taste, "quirk": design.quirk}
    answers = draw(task, truth, design.raters, pages, rng, design.careless, **likings)
    stay = np.repeat(design.stay(rng, design.raters), pages)
    answers = answers.where(np.tile(np.arange(pages), design.raters) < stay * pages)
    if design.anonymous:
        return replace(answers, rater=None), None
    if not design.groups:
        return answers, None
    group = np.searchsorted(np.cumsum(design.groups), (answers.rater + 0.5) / design.raters)
    return replace(answers, group=group), np.full(len(design.groups), 1 / len(design.groups))


def calibration(task: str, name: str, runs: str = "1200", seed: str = "2") -> None:
    """Print the coverage of intervals and the level of tests, in SIMULATED studies."""
    design = DEFAULTS[task] if name == "default" else DESIGNS[name]
    rng, group, found = np.random.default_rng(int(seed)), np.arange(design.items) % 2, []
    for run in range(int(runs)):
        gap = run % 2  # Every other study has a true difference.
        truth = design.spread(rng, design.items)
        truth = rng.permutation(truth) + gap * group
        answers, shares = simulated_study(task, design, truth, rng)
        fit, half = fit_positions(answers, shares), split_half(answers, run, 5)["split_half"]
        if half < 0.25:  # Only here could the report's greater number of splits matter.
            half = split_half(answers, run)["split_half"]
        if reason_to_count_alike(answers, fit, opposed_raters(answers, fit), half):
            fit = fit_positions(answers, shares, weigh_raters=False)
        covered = np.abs(fit.mean - truth + truth.mean()) < REACH * standard_errors(answers, fit)
        tested = GroupContrasts(answers, fit, group).difference(1, 0)
        low, high = tested.interval()
        found.append(
            {
                "positions": covered.mean(),
                "the two ends": covered[[truth.argmin(), truth.argmax()]].mean(),
                "gap": low < gap < high,
                "false gap": np.nan if gap else float(tested.p_value < 0.05),
                "false side": sides(answers, fit, PICKS[task])["p_adjusted"].min() < 0.05,
            }
        )
    print(task, name, (100 * pd.DataFrame(found).mean()).round(1).to_dict(), flush=True)


def million(task: str, items: str = "20000", raters: str = "20000") -> None:
    """Time the whole command `analyze` on a million SIMULATED pages from three rater groups."""
    rng, pages = np.random.default_rng(0), 1_000_000 // int(raters)
    table = as_table(task, draw(task, rng.standard_normal(int(items)), int(raters), pages, rng))
    table["rater_group"] = np.array(["a", "b", "c"])[table["participant"] % 3]
    with TemporaryDirectory() as folder:
        table.to_csv(f"{folder}/answers.csv", index=False)
        options = [f"{folder}/answers.csv", "--task", task, "-o", f"{folder}/report"]
        subprocess.run([sys.executable, "-m", "crowdval", "analyze", *options], check=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{task}: {used.ru_utime + used.ru_stime:.0f} CPU seconds, {used.ru_maxrss // 1024} MB")


def movies(folder: str) -> None:
    """Set the positions and their time beside crowd-kit's noisy Bradley-Terry."""
    from crowdkit.aggregation import NoisyBradleyTerry

    table = pd.read_csv(Path(folder) / "movie_pairs.csv")
    stars = pd.read_csv(Path(folder) / "movie_pairs.predictions.csv", index_col="item")["stars"]
    theirs = table.set_axis(["worker", "left", "right", "label"], axis=1)

    def ours() -> pd.Series:
        scores = analyze(table, task="pairs", write=False).results.item_scores
        return scores.set_index("item")["mean"]

    ours()  # so that imports are not timed
    methods = {"crowdval": ours, "crowd-kit": lambda: NoisyBradleyTerry().fit_predict(theirs)}
    for name, method in methods.items():
        start = time.process_time()
        scores = method()
        seconds = time.process_time() - start
        print(f"{name}: {scores.corr(stars, method='spearman'):.4f} in {seconds:.2f} CPU seconds")


if __name__ == "__main__":
    parts = {"calibration": calibration, "million": million, "movies": movies}
    parts[sys.argv[1]](*sys.argv[2:])
