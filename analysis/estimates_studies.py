"""Resampled and simulated studies with a known truth, for the figures of corrected estimates."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from crowdval.analysis.estimates.correction import corrected, from_crowd
from crowdval.analysis.estimates.evidence import gather_evidence
from crowdval.analysis.estimates.predictors import predictor_columns
from crowdval.analysis.options import Scale
from crowdval.analysis.validation.crowd import CrowdAnswers
from crowdval.analysis.validation.matching import RatedSample
from crowdval.analysis.validation.predictions import Predictions


def corpus_of(units, probability=None, **columns):
    """Make a table of predictions. Without `probability`, the sample is declared random."""
    cells = {
        name: pd.Categorical(np.asarray(values).astype(str)) for name, values in columns.items()
    }
    blank = pd.Categorical([""] * units)
    design = {name: cells.get(name, blank) for name in ("author", "document", "stratum")}
    return Predictions(
        "predictions.csv",
        pd.Index(np.arange(units).astype(str)),
        **design,
        probability=probability,
        models={},
        columns=cells,
        random_sample=probability is None,
    )


def sample_of(corpus, unit, rater, value, scale=None, labels=(), group=None):
    """Make a rated sample from each answer's unit, rater and value."""
    rows, item = np.unique(unit, return_inverse=True)
    crowd = CrowdAnswers(
        "rating",
        pd.DataFrame(index=rows),
        (),
        item,
        rater,
        np.zeros_like(item) if group is None else group,
        value.astype(float),
        1 / np.bincount(item)[item],
        scale,
        labels,
    )
    return RatedSample(crowd, corpus, rows, ())


@dataclass
class Tally:
    """The crowd's and the corrected intervals of many studies, against the truth."""

    covered: list = field(default_factory=list)
    widths: list = field(default_factory=list)

    def add(self, sample, predictions, targets, truth):
        evidence = gather_evidence(sample)
        crowd = from_crowd(targets, evidence)
        columns = predictor_columns(predictions, sample.row, bool(sample.crowd.labels))
        fits = crowd, corrected(targets, evidence, columns, crowd)
        holds = [(fit.interval.low <= truth) & (truth <= fit.interval.high) for fit in fits]
        self.widths.append([fit.width for fit in fits])
        self.covered.append(np.where(np.isnan(self.widths[-1]), np.nan, holds))

    @property
    def coverage(self):
        """Of the crowd's intervals and of the corrected ones, each with a value a quantity."""
        return np.nanmean(self.covered, axis=0).reshape(2, -1)

    @property
    def width_ratio(self):
        crowd, helped = np.nanmean(self.widths, axis=0).reshape(2, -1)
        return helped / crowd


@dataclass(frozen=True)
class RatedCorpus:
    """A corpus whose every unit has answers, so that the truth is known."""

    unit: np.ndarray
    rater: np.ndarray
    value: np.ndarray
    predictions: np.ndarray
    scale: Scale | None = None
    labels: tuple = ()
    columns: dict = field(default_factory=dict)

    @property
    def means(self):
        """Each unit's mean answer, or a column for each label's share."""
        values = [self.value == k for k in range(len(self.labels))] or [self.value]
        totals = [np.bincount(self.unit, column) for column in values]
        return np.transpose(totals / np.bincount(self.unit))


def resample(rated, size, aim, runs, model=None, odds=None, seed=0):
    """Draw `size` units with their answers, again and again.

    `aim` makes the targets of a corpus, and `model` makes new predictions of a generator. With
    `odds`, each unit is drawn on its own, with a probability in proportion to them.
    """
    rng, units, tally = np.random.default_rng(seed), len(rated.predictions), Tally()
    probability = None if odds is None else np.minimum(size * odds / odds.sum(), 1)
    corpus = corpus_of(units, probability, **rated.columns)
    targets = aim(corpus)
    truth = targets.contrasts @ targets.fit(rated.means)
    for _ in range(runs):
        drawn = rng.permutation(units) < size if odds is None else rng.random(units) < probability
        keep = drawn[rated.unit]
        answers = rated.unit[keep], rated.rater[keep], rated.value[keep]
        sample = sample_of(corpus, *answers, rated.scale, rated.labels)
        tally.add(sample, model(rng) if model else rated.predictions, targets, truth)
    return tally


@dataclass(frozen=True)
class NewRaters:
    """A SIMULATED study whose raters are new each time.

    An answer is the unit's true value, plus the rater's offset, plus the rater's own slant on
    the unit's side, plus noise. True values differ by side and by document.

    Attributes:
        documents: Draw this many whole documents of 10 units, in place of `size` single units.
        blocks: The same raters share one block of items, as in batches of crowd work.
        unrated: The chance that a drawn unit with a high prediction gets no rating.
        compared: Raters choose between pairs, in place of rating.
    """

    units: int = 5_000
    size: int = 300
    ratings: int = 3
    each: int = 20
    rater_sd: float = 0.5
    slant_sd: float = 0.2
    documents: int = 0
    blocks: bool = False
    stratified: bool = False
    unrated: float = 0
    compared: bool = False

    def run(self, aim, runs, seed=0):
        rng, tally = np.random.default_rng(seed), Tally()
        document = np.arange(self.units) // 10
        side = (rng.random(document[-1] + 1) < 0.4)[document]
        true = 0.5 * side + rng.normal(0, 0.6, len(side))[document] + rng.normal(0, 0.6, len(side))
        error = rng.normal(0, 0.3, len(side))[document] + rng.normal(0, 0.4, len(side))
        predictions = 1 + 2 * (true + error) + 0.5 * side
        band = pd.qcut(predictions, 5, labels=False) if self.stratified else 0 * document
        wanted = np.array([1.5, 0.75, 0.5, 0.75, 1.5]) / 5 if self.stratified else np.ones(1)
        sizes = np.round(wanted * self.size).astype(int)
        corpus = corpus_of(self.units, side=side, document=document, stratum=band)
        if self.stratified:
            corpus = replace(corpus, probability=(sizes / np.bincount(band))[band])
        targets = aim(corpus)
        values = true
        if self.compared:
            rivals = rng.choice(true, 2_000)
            values = np.array([np.mean(np.tanh((own - rivals) / 2)) for own in true])
        truth = targets.contrasts @ targets.fit(values[:, None])
        for _ in range(runs):
            rows = np.concatenate(
                [rng.choice(np.flatnonzero(band == k), n, False) for k, n in enumerate(sizes)]
            )
            if self.documents:
                rows = np.flatnonzero(
                    (rng.permutation(document[-1] + 1) < self.documents)[document]
                )
            rows = rows[rng.random(len(rows)) >= self.unrated * (band[rows] >= 3)]
            tally.add(self._rate(corpus, rows, true, side, rng), predictions, targets, truth)
        return tally

    def _rate(self, corpus, rows, true, side, rng):
        orders = [rng.permutation(rows) for _ in range(self.ratings)]
        unit = np.tile(orders[0], self.ratings) if self.blocks else np.concatenate(orders)
        rater = np.arange(len(unit)) // self.each
        offset, slant = rng.normal(size=(2, rater[-1] + 1))[:, rater]
        seen = true[unit] + self.rater_sd * offset + self.slant_sd * slant * (2 * side[unit] - 1)
        if self.compared:
            first = np.sign(seen[::2] - seen[1::2] + rng.logistic(size=len(unit) // 2))
            return sample_of(corpus, unit, rater, np.column_stack([first, -first]).ravel())
        return sample_of(corpus, unit, rater, seen + rng.normal(0, 0.8, len(unit)), Scale(-9, 9))
