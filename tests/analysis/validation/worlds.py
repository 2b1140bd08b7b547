"""Simulated corpora, raters and two equally good models, for tests and for the measured figures."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from crowdval.analysis.options import Scale
from crowdval.analysis.validation.crowd import CrowdAnswers
from crowdval.analysis.validation.matching import RatedSample
from crowdval.analysis.validation.models import ModelAnswers
from crowdval.analysis.validation.predictions import Predictions

LABELS = ("low", "middle", "high")


@dataclass(frozen=True)
class World:
    """Authors differ in their mean, and in how each model errs. Raters differ in shift and noise.

    With `unequal`, items whose first prediction is above the middle are drawn a third as often.
    With `groups`, each rating of an item comes from another rater group, and the groups differ.
    """

    items: int = 300
    authors: int | None = 40
    raters: int = 30
    ratings: int = 3
    unequal: bool = False
    groups: bool = False

    def draw(self, rng, labels):
        pool = self.items * (3 if self.unequal else 1)
        author = rng.integers(self.authors, size=pool) if self.authors else np.arange(pool)
        n_authors = author.max() + 1
        truth = 0.4 * rng.normal(size=n_authors)[author] + 0.9 * rng.normal(size=pool)
        guesses = [
            truth
            + 0.1
            + 0.2 * rng.normal(size=n_authors)[author]
            + 0.6 * np.exp(0.2 * rng.normal(size=n_authors))[author] * rng.normal(size=pool)
            for _ in range(2)
        ]
        chance = np.where(guesses[0] > 0, 1 / 6, 1 / 2) if self.unequal else np.ones(pool)
        row = np.flatnonzero(rng.random(pool) < chance)
        item = np.repeat(np.arange(len(row)), self.ratings)
        rater = _different_raters(rng, len(row), self.raters, self.ratings)
        shift, group = 0.25 * rng.normal(size=self.raters), np.zeros(len(item), np.intp)
        if self.groups:
            group = np.arange(len(item)) % self.ratings
            rater = rater // self.ratings * self.ratings + group
            shift += 0.4 * (np.arange(self.raters) % self.ratings - 1)
        noise = 0.7 * np.exp(0.25 * rng.normal(size=self.raters))
        seen = truth[row][item] + shift[rater] + noise[rater] * rng.normal(size=len(item))

        def answer(values):
            if labels:
                return np.digitize(values, [-0.3, 0.7]).astype(float)
            return np.clip(np.rint(3 + values), 1, 5)

        crowd = CrowdAnswers(
            question="q",
            items=pd.DataFrame({"item": row, "display": row}),
            groups=("left", "center", "right", "unstated"),
            item=item,
            rater=rater,
            group=group,
            value=answer(seen),
            share=np.full(len(item), 1 / self.ratings),
            scale=None if labels else Scale(1, 5),
            labels=LABELS if labels else (),
            is_balanced=self.groups,
        )
        blank = pd.Categorical.from_codes(np.zeros(pool, int), [""])
        authors = pd.Categorical(author) if self.authors else blank
        predictions = Predictions("p", pd.RangeIndex(pool), authors, blank, blank, chance, {}, {})
        models = [
            ModelAnswers(n, answer(g), not labels) for n, g in zip("ab", guesses, strict=True)
        ]
        return RatedSample(crowd, predictions, row, tuple(models))


def _different_raters(rng, items, raters, ratings):
    chosen = rng.integers(raters, size=(items, ratings))
    while (again := (np.diff(np.sort(chosen), axis=1) == 0).any(axis=1)).any():
        chosen[again] = rng.integers(raters, size=(again.sum(), ratings))
    return chosen.ravel()
