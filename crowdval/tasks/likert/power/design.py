"""A study as planning sees it, and simulated runs of it, from assignment to analysis."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from random import Random

import numpy as np
import pandas as pd

from crowdval.analysis.balance import group_weights
from crowdval.analysis.frames import ALL
from crowdval.analysis.items import Items
from crowdval.analysis.options import Options, Scale
from crowdval.analysis.question import RatedQuestion
from crowdval.analysis.raters import Raters
from crowdval.analysis.ratings import Answers, find_target, main_first
from crowdval.study import Item, Study
from crowdval.study.folder import raters_needed
from crowdval.tasks.assignment import choose_items
from crowdval.tasks.likert.settings import questions_of
from crowdval.tasks.likert.truth import Floats, Integers, draw_truth
from crowdval.tasks.rater_model import RaterModel
from crowdval.vocabulary import UNGROUPED, UNSTATED, Status, settle_balance

_RUNS_PER_ASSIGNMENT = 50
"""Assigning is the slowest step and its luck matters least, so runs share an assignment."""
_MOST_TO_WEIGH = 100_000
"""The survey weighs every item for every rater. Above this product, it is run only once."""


@dataclass(frozen=True, eq=False)
class Design:
    """Who rates what, on the main question.

    Attributes:
        rater_groups: In the study's order; empty if it has none.
        ratings_per_group: The target for each item in each rater group, which sets equal quotas.
        arrivals: Instead of quotas, this many people, from the groups in the shares `mix`, each
            given random items. This is how the paper recruited.
    """

    items: tuple[Item, ...]
    question: str
    scale: Scale
    dont_know: bool
    rater_groups: tuple[str, ...]
    items_per_participant: int
    ratings_per_group: int
    options: Options
    arrivals: int | None = None
    mix: tuple[float, ...] = ()

    @classmethod
    def of(cls, study: Study) -> "Design":
        """Describe a study as it stands."""
        settings = study.settings
        questions = {question.name: question for question in questions_of(study)}
        scales = {name: Scale(1, own.points, own.bipolar) for name, own in questions.items()}
        main, groups = main_first(scales)[0], tuple(settings.rater_group.groups)
        options = Options(settings.analysis.balance, settings.analysis.margin)
        return cls(
            tuple(replace(item, item_group=item.item_group or UNGROUPED) for item in study.items),
            main,
            scales[main],
            questions[main].dont_know,
            groups,
            settings.items_per_participant,
            settings.ratings_per_group,
            replace(options, balance=settle_balance(options.balance, groups)),
        )

    @property
    def each(self) -> int:
        """The items that one participant rates."""
        return min(self.items_per_participant, len(self.items))

    @property
    def quota(self) -> int:
        """The participants needed from each rater group."""
        return raters_needed(len(self.items) * self.ratings_per_group, self.each)

    @property
    def participants(self) -> int:
        return self.arrivals or self.quota * max(len(self.rater_groups), 1)

    @cached_property
    def catalog(self) -> Items:
        """The items as the analysis takes them."""
        table = pd.DataFrame(map(asdict, self.items))
        table["theme"] = table["theme"].replace("", ALL)
        return Items(table, find_target(table["item_group"], None))

    @cached_property
    def cell_sizes(self) -> Mapping[tuple[str, str], int]:
        """The number of items in each theme and item group."""
        return Counter((item.theme, item.item_group) for item in self.items)

    def resized(self, groups: frozenset[str], factor: float) -> "Design":
        """Give these item groups `factor` times their items, and at least two, in every theme."""
        items: list[Item] = []
        for (theme, group), size in self.cell_sizes.items():
            wanted = max(round(size * factor), min(size, 2)) if group in groups else size
            items += [Item(theme, f"word {len(items) + k}", group) for k in range(wanted)]
        return replace(self, items=tuple(items))


@dataclass(frozen=True, eq=False)
class Run:
    """One simulated study, ready for any statistic.

    Attributes:
        truth: Each item's true balanced mean.
        by_group: (rater groups, items) true means.
    """

    question: RatedQuestion
    truth: Floats
    by_group: Floats


def simulate_runs(design: Design, model: RaterModel, runs: int, seed: int) -> Iterator[Run]:
    """Draw new items' true values, new raters and their ratings, for each run."""
    rng, scale = np.random.default_rng(seed), design.scale
    names = design.rater_groups or (UNSTATED,)
    pattern = None
    if not design.arrivals and len(design.items) * design.participants > _MOST_TO_WEIGH:
        pattern = _fill_quota(design, Random(seed))
    for run in range(runs):
        if run % _RUNS_PER_ASSIGNMENT == 0:
            group, rater, item = _assign(design, rng, pattern)
            people = {"rater_group": np.array(names)[group], "status": Status.COMPLETE.value}
            raters = Raters(pd.DataFrame(people).assign(reason="", flagged=False, barred=False))
            sizes = np.array(design.mix or [1.0] * len(names))
            weights = group_weights(design.options.balance, names, sizes)
        truth = draw_truth(
            design.items,
            groups=len(design.rater_groups),
            points=int(scale.high),
            bipolar=True,  # So that item groups have their own centers on any question.
            model=model,
            rng=rng,
        )
        habits = truth.draw_raters(len(group), rng)
        values = scale.rescale(truth.answer(group[rater], item, habits[rater], rng).astype(float))
        if design.dont_know:
            values[rng.random(len(values)) < model.unsure_rate] = np.nan
        answers = Answers(rater, item, values)
        options = replace(design.options, seed=run)
        question = RatedQuestion(design.question, scale, answers, design.catalog, raters, options)
        by_group = scale.floor + (truth.expected() + 1) / 2 * (1 - scale.floor)
        yield Run(question, weights @ by_group, by_group)


def _assign(
    design: Design, rng: np.random.Generator, pattern: Integers | None
) -> tuple[Integers, Integers, Integers]:
    """Give each rater's group, then each rating's rater and item, sorted by item.

    With a `pattern` of one group's items, every group gets it, with like items changing places.
    """
    if design.arrivals:
        shares = (np.arange(design.arrivals) + 0.5) / design.arrivals
        group = np.searchsorted(np.cumsum(design.mix), shares)
        chosen = [rng.choice(len(design.items), design.each, replace=False) for _ in group]
    else:
        group = np.arange(design.participants) // design.quota
        chooser = Random(int(rng.integers(2**32)))
        chosen = [
            _fill_quota(design, chooser) if pattern is None else _shuffled(design, rng)[pattern]
            for _ in range(group[-1] + 1)
        ]
    item = np.array(chosen).ravel()
    order = np.argsort(item, kind="stable")
    return group, order // design.each, item[order]


def _fill_quota(design: Design, chooser: Random) -> Integers:
    """Give a row of items to each rater of one group, as the survey would."""
    strata = [(item.item_group, item.theme) for item in design.items]
    counts, chosen = [0] * len(strata), []
    for _ in range(design.quota):
        chosen.append(choose_items(counts, strata, design.each, chooser))
        for index in chosen[-1]:
            counts[index] += 1
    return np.array(chosen)


def _shuffled(design: Design, rng: np.random.Generator) -> Integers:
    """Send each item to a random one of its own theme and item group."""
    cells = {cell: code for code, cell in enumerate(design.cell_sizes)}
    cell = np.array([cells[item.theme, item.item_group] for item in design.items])
    places = np.empty(len(cell), np.intp)
    places[np.argsort(cell)] = np.argsort(cell + rng.random(len(cell)))
    return places
