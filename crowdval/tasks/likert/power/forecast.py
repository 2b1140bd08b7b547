"""A design's precision and power, by simulation, and the search for a better design."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from crowdval.analysis.frames import ALL
from crowdval.analysis.group_model import fit_each_theme
from crowdval.study.items import MAX_ITEMS
from crowdval.tasks.likert.power.claims import Claim, claims_of, compared_groups
from crowdval.tasks.likert.power.design import Design, simulate_runs
from crowdval.tasks.likert.statistics.shrinkage import shrink
from crowdval.tasks.planner import MAX_PARTICIPANTS, Forecast
from crowdval.tasks.rater_model import PAPER_MIX, RaterModel
from crowdval.vocabulary import CONTROL, REFERENCES

PAPER_GAP = 0.27
"""The difference that the paper found between neighborhood and reference words, on [-1, 1]."""

PAPER_ARRIVALS_PER_QUOTA = 476 / 90
"""The paper paid 476 people to get about 90 from each of its smaller groups."""

MAX_RATINGS_PER_GROUP = 200

_WORD_FACTORS = (1.0, 0.5, 1.5, 2.0, 3.0)
_SHRINK_EVERY = 20  # runs; only the gain over the plain mean is taken from them
_ITEMS_TO_SHRINK = 3_600  # over all those runs
_RATINGS_TO_SIMULATE = 8_000_000
_FEWEST_RUNS = 40


def assumed_model(design: Design, effect: float | None, pilot: RaterModel | None) -> RaterModel:
    """Settle where the item groups truly lie.

    Without a pilot, the target is centered on 0, the groups compared with it are `effect` away,
    and controls lean by the margin. With one, the pilot's means stand unless `effect` is given.
    """
    model = pilot or RaterModel()
    gap = PAPER_GAP if effect is None else effect * 2 / (1 - design.scale.floor)
    base = 0.0 if design.scale.bipolar else model.unipolar_center
    centers = dict.fromkeys(design.catalog.groups, base) | {CONTROL: base + design.options.margin}
    centers |= dict(zip(REFERENCES, (base - gap, base + gap), strict=True))
    if pilot:
        centers |= pilot.centers
    if (pair := compared_groups(design)) and (effect or not pilot or pair[1] not in pilot.centers):
        centers[pair[1]] = centers[pair[0]] + (-gap if pair[1] == REFERENCES[0] else gap)
    return replace(model, centers=centers)


def papers_way(design: Design) -> Design | None:
    """Recruit for the same items as the paper did: no quotas, random items, down-sampling."""
    if set(design.rater_groups) != set(PAPER_MIX):
        return None
    return replace(
        design,
        arrivals=round(design.quota * PAPER_ARRIVALS_PER_QUOTA),
        mix=tuple(PAPER_MIX[group] for group in design.rater_groups),
        options=replace(design.options, balance="downsample"),
    )


def affordable_runs(design: Design, runs: int) -> int:
    """A large study needs fewer runs for its error, and could not wait for as many."""
    return min(runs, max(_RATINGS_TO_SIMULATE // (design.participants * design.each), _FEWEST_RUNS))


def forecast(design: Design, model: RaterModel, runs: int, seed: int) -> Forecast:
    """Simulate a design, and analyze each run as `analyze` would."""
    claims, runs = claims_of(design), affordable_runs(design, runs)
    shown = dict.fromkeys(claims, 0)
    squares, widths = [], []
    gains: list[tuple[float, float]] = []
    for number, run in enumerate(simulate_runs(design, model, runs, seed)):
        question = run.question
        rated = question.means.n > 0
        squares.append(np.mean((question.means.mean - run.truth)[rated] ** 2))
        low, high = question.means.intervals(question.scale.floor, 1)
        widths += ((high - low)[np.isfinite(low)] / 2).tolist()
        if number % _SHRINK_EVERY == 0 and len(gains) * len(design.items) < _ITEMS_TO_SHRINK:
            best = shrink(question, fit_each_theme(replace(question, by_theme=False))[ALL])[0]
            gains.append((float(np.mean((best - run.truth)[rated] ** 2)), float(squares[-1])))
        for name, claim in claims.items():
            shown[name] += claim.shown_by(question)
    error, (shrunk, plain) = float(np.mean(squares)) ** 0.5, np.sum(gains, axis=0)
    return Forecast(
        item_rmse=error,
        shrunk_rmse=error * float(shrunk / plain) ** 0.5,
        half_width=float(np.mean(widths)) if widths else float("nan"),
        power={name: count / runs for name, count in shown.items()},
        runs=runs,
    )


def power_of(
    design: Design, claim: Claim, model: RaterModel, runs: int, seed: int, near: float | None = None
) -> float:
    """The share of simulated runs that show the claim. It stops once that is clearly not `near`."""
    shown = done = 0
    for run in simulate_runs(design, model, affordable_runs(design, runs), seed):
        shown, done = shown + claim.shown_by(run.question), done + 1
        if (
            near
            and done >= _FEWEST_RUNS
            and (shown - near * done) ** 2 > 12 * near * (1 - near) * done
        ):
            break
    return shown / done


def solve(
    design: Design,
    claim: Claim | None,
    model: RaterModel,
    target: float | None,
    most_participants: int,
    runs: int,
    seed: int,
) -> Design | None:
    """Choose items and ratings together.

    With a `target` power this is the design with the fewest participants that reaches it.
    Without one, or where none does, it is the most powerful design within `most_participants`.
    None means that even the fewest ratings an item need more people than that.
    """
    largest = list(_largest_designs(design, claim, min(most_participants, MAX_PARTICIPANTS)))
    if claim is None or not largest:
        return next(iter(largest), None)
    tried: list[tuple[Design, float]] = []

    def power(candidate: Design) -> float:
        tried.append((candidate, power_of(candidate, claim, model, runs, seed, target)))
        return tried[-1][1]

    best: Design | None = None
    for candidate in largest:
        cheaper = _within(candidate, best.participants - 1) if best else candidate
        if target is None:
            power(candidate)
        elif cheaper:
            best = _fewest_ratings(cheaper, power, target) or best
    if best:
        return best
    # Powers within 2 points are a tie. It goes to the cheapest design if a target was missed, and
    # otherwise to the first, which has the study's own items.
    close = [own for own, found in tried if found > max(p for _, p in tried) - 0.02]
    return min(close, key=lambda own: own.participants) if target else close[0]


def _largest_designs(design: Design, claim: Claim | None, participants: int) -> Iterator[Design]:
    sizes = set()
    for factor in _WORD_FACTORS if claim else (1.0,):
        resized = design.resized(claim.groups, factor) if claim and factor != 1 else design
        if len(resized.items) not in sizes and len(resized.items) <= MAX_ITEMS:
            sizes.add(len(resized.items))
            if largest := _within(resized, participants):
                yield largest


def _within(design: Design, participants: int) -> Design | None:
    """Give the items as many ratings as this many participants can."""
    quota = participants // max(len(design.rater_groups), 1)
    ratings = min(quota * design.each // len(design.items), MAX_RATINGS_PER_GROUP)
    return replace(design, ratings_per_group=ratings) if ratings >= _fewest(design) else None


def _fewest(design: Design) -> int:
    """No verdict on lean is possible until an item has two ratings."""
    return 1 if len(design.rater_groups) > 1 else 2


def _fewest_ratings(most: Design, power: Callable[[Design], float], target: float) -> Design | None:
    """Double the ratings until the power is reached, up to those of `most`; then bisect."""

    def reaches(ratings: int) -> bool:
        return power(replace(most, ratings_per_group=ratings)) >= target

    low, high = _fewest(most) - 1, min(8, most.ratings_per_group)
    while not reaches(high):
        if high == most.ratings_per_group:
            return None
        low, high = high, min(2 * high, most.ratings_per_group)
    while high - low > max(1, high // 16):
        middle = (low + high) // 2
        low, high = (low, middle) if reaches(middle) else (middle, high)
    return replace(most, ratings_per_group=high)
