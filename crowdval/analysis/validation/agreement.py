"""Every measure of one question's models, as rows with intervals."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import combinations

import numpy as np

from crowdval.analysis.frames import Row
from crowdval.analysis.inference import Estimate, Floats, TooLittleData, sums
from crowdval.analysis.validation import measures
from crowdval.analysis.validation.alt_test import alt_test
from crowdval.analysis.validation.choices import ChoiceScorer, same_order
from crowdval.analysis.validation.matching import RatedSample
from crowdval.analysis.validation.measures import Measure
from crowdval.analysis.validation.models import ModelAnswers
from crowdval.analysis.validation.scoring import Scorer
from crowdval.analysis.validation.uncertainty import (
    FEWEST_ITEMS,
    Influence,
    correlation_interval,
    positive_interval,
    share_interval,
)

OFF_SCALE = "the scores are not known to be points of the raters' scale"

_OF_LABELS = {"accuracy": measures.accuracy, "macro_f1": measures.macro_f1, "kappa": measures.kappa}
_OF_POINTS = {"spearman": measures.spearman, "bias": measures.bias, "mae": measures.mae}
_SHARES = ("accuracy", "macro_f1", "precision", "recall", "advantage", "winning_rate")
_HELD_OUT = ("accuracy", "kappa", "spearman", "mae")
_FEW_SHOWINGS = 5


def main_measure(sample: RatedSample) -> str:
    """Name the measure that the verdict rests on. A model that knows nothing has 0."""
    return "kappa" if sample.crowd.labels else "spearman"


def with_interval(name: str, estimate: Estimate, n_items: int, size: float) -> Row:
    """Make a measure's row. `size` is the effective number of items."""
    row: Row = {"value": estimate.value, "n_items": n_items}
    if n_items < FEWEST_ITEMS:
        return row | {"reason": f"no interval, since there are under {FEWEST_ITEMS} items"}
    if name in _SHARES:
        low, high = share_interval(estimate, size)
    elif name in ("kappa", "spearman"):
        low, high = correlation_interval(estimate, size)
    elif name == "mae":
        low, high = positive_interval(estimate)
    else:
        low, high = estimate.interval()
        row["p_value"] = estimate.p_value if estimate.se else float(abs(estimate.value) < 1e-9)
    return row | {"ci_low": low, "ci_high": high, "se": estimate.se, "df": estimate.df}


def attempt(measure: str, compute: Callable[[], Row]) -> Row:
    """Give a measure's row, or the reason why the data allow none."""
    try:
        return {"measure": measure} | compute()
    except TooLittleData as reason:
        return {"measure": measure, "reason": str(reason)}


class Agreement:
    """Measures a sample's models, each on the items for which it has a prediction."""

    def __init__(self, sample: RatedSample) -> None:
        crowd = sample.crowd
        # A majority is a count of heads. A mean is balanced, and leaves out raters of no weight.
        self.everyone = replace(sample, crowd=crowd.unbalanced())
        self.sample = self.everyone if crowd.labels else sample.where(crowd.share > 0)
        self._scorer_of = cache(self._scorer_of_items)
        self._scored = cache(self._score)

    def scorer(self, *models: ModelAnswers) -> Scorer:
        """Give the scorer of the items that all these models predict."""
        known = np.all([np.isfinite(model.values[self.sample.row]) for model in models], axis=0)
        if not known.any():
            raise TooLittleData("no rated item has a prediction")
        return self._scorer_of(known.tobytes())

    def _scorer_of_items(self, known: bytes) -> Scorer:
        return Scorer(self.sample.of_items(np.frombuffer(known, bool)))

    def _score(self, scorer: Scorer, name: str, model: ModelAnswers) -> Influence:
        return scorer.against_crowd(self._measure(name, model), _predicted(scorer, model))

    @property
    def names(self) -> list[str]:
        """The measures of items that this question has."""
        if self.sample.crowd.labels:
            return list(_OF_LABELS)
        return list(_OF_POINTS) if self.sample.crowd.scale else ["spearman"]

    def _measure(self, name: str, model: ModelAnswers) -> Measure:
        if name in ("bias", "mae") and not model.on_scale:
            raise TooLittleData(OFF_SCALE)
        return (_OF_LABELS | _OF_POINTS)[name]

    def against_crowd(self, model: ModelAnswers) -> Iterator[Row]:
        """Yield the model's agreement with the whole crowd."""

        def of_items(name: str) -> Row:
            scorer = self.scorer(model)
            return _row(name, scorer, self._scored(scorer, name, model))

        for name in self.names:
            yield attempt(name, partial(of_items, name))
        if self.sample.crowd.preferences is not None:
            yield attempt("accuracy", partial(self._of_choices, model))

    def _of_choices(self, model: ModelAnswers, less: ModelAnswers | None = None) -> Row:
        scorer = self.scorer(model, less or model)
        choices = _choices(scorer)
        right = same_order(choices.pairs, _predicted(scorer, model))
        if less is not None:
            right = right - same_order(choices.pairs, _predicted(scorer, less))
        estimate, n_items = choices.mean(right), len(scorer.sample.row)
        return with_interval("difference" if less else "accuracy", estimate, n_items, choices.size)

    def like_for_like(self, model: ModelAnswers) -> Iterator[Row]:
        """Yield a held-out rater's agreement with the others, the model's, and the gap."""
        if self.sample.crowd.preferences is None:
            names = [name for name in self.names if name in _HELD_OUT]
            compare = partial(self._beside_a_rater, model)
        else:
            names, compare = ["accuracy"], partial(self._beside_a_raters_choices, model)
        for name in names:
            titles = (f"held_out_{name}", f"matched_{name}", f"{name}_gap")
            try:
                rows = compare(name)
            except TooLittleData as reason:
                rows = [{"reason": str(reason)}] * len(titles)
            yield from ({"measure": title} | row for title, row in zip(titles, rows, strict=True))

    def _beside_a_rater(self, model: ModelAnswers, name: str) -> list[Row]:
        scorer, measure = self.scorer(model), self._measure(name, model)
        rater = scorer.held_out(measure)
        own = scorer.against_others(measure, _predicted(scorer, model))
        n_items = int(scorer.has_others.sum())
        clusters = scorer.clusters
        of_rater, of_model, gap = map(clusters.estimate, (rater, own, own - rater))
        if clusters.allows_for_raters:  # Their agreement with each other rests on them twice.
            of_rater = replace(of_rater, df=min(of_rater.df, 2 * (clusters.n_raters - 1)))
        return [
            with_interval(kind, estimate, n_items, n_items)
            for kind, estimate in ((name, of_rater), (name, of_model), ("difference", gap))
        ]

    def _beside_a_raters_choices(self, model: ModelAnswers, name: str) -> list[Row]:
        scorer = self.scorer(model)
        pairs = _choices(scorer).pairs
        pairs = pairs.where(np.isfinite(pairs.others))
        if not len(pairs.others):
            raise TooLittleData("no pair of items is put in order by other raters too")
        choices, with_rater = ChoiceScorer(pairs, scorer.clusters), pairs.others
        chosen = same_order(pairs, _predicted(scorer, model))
        own = np.where(with_rater == 1, chosen, 1 - chosen)
        # A good rater also improves the others' order: less so, the more often each item is shown.
        # The model gains from that in proportion to its own lead over chance.
        n_items = len(scorer.sample.row)
        again = with_rater * min(_FEW_SHOWINGS * n_items / len(scorer.sample.crowd.item), 1)
        lead = np.clip((own.mean() - 0.5) / max(with_rater.mean() - 0.5, 0.05), -2, 2)
        return [
            with_interval(name, choices.mean(with_rater, again), n_items, choices.size),
            with_interval(name, choices.mean(own, lead * again), n_items, choices.size),
            with_interval("difference", choices.mean(own - with_rater), n_items, choices.size),
        ]

    def alt_test(self, model: ModelAnswers, epsilon: float) -> list[Row]:
        """Give the alt-test's two rows. The winning rate's interval is over raters alone."""
        known = np.isfinite(model.values[self.everyone.row])
        try:
            test = alt_test(self.everyone.of_items(known), model, epsilon)
        except TooLittleData as why:
            return [{"measure": name, "reason": str(why)} for name in ("winning_rate", "advantage")]
        clusters, n_raters = test.clusters, len(test.p_adjusted)
        n_items = len(clusters.weight)
        low, high = share_interval(Estimate(test.winning_rate, 0, np.inf), n_raters)
        rate: Row = {"value": test.winning_rate, "ci_low": low, "ci_high": high, "n_items": n_items}
        advantage = clusters.estimate(test.advantage)
        return [
            {"measure": "winning_rate", "n_raters": n_raters} | rate,
            {"measure": "advantage", "n_raters": n_raters}
            | with_interval("advantage", advantage, n_items, clusters.size),
        ]

    def by_label(self, model: ModelAnswers) -> Iterator[Row]:
        """Yield each label's precision and recall."""

        def of_label(name: str, label: int) -> Row:
            scorer = self.scorer(model)
            predicted = _predicted(scorer, model)
            measure = measures.precision if name == "precision" else measures.recall
            influence = scorer.against_crowd(partial(measure, label), predicted)
            whole = scorer.whole
            given = predicted[whole.owner] if name == "precision" else whole.value
            n_items = round(float(whole.part @ (given == label)))
            return with_interval(name, scorer.clusters.estimate(influence), n_items, n_items)

        for place, label in enumerate(self.sample.crowd.labels):
            for name in ("precision", "recall"):
                yield {"label": label} | attempt(name, partial(of_label, name, place))

    def paired_tests(self) -> Iterator[Row]:
        """Yield the difference of each two models, on the items that both predict."""

        def of_items(name: str, a: ModelAnswers, b: ModelAnswers) -> Row:
            scorer = self.scorer(a, b)
            difference = self._scored(scorer, name, a) - self._scored(scorer, name, b)
            return _row("difference", scorer, difference)

        for a, b in combinations(self.sample.models, 2):
            pair: Row = {"model_a": a.name, "model_b": b.name}
            for name in self.names:
                if name != "bias" and (name != "mae" or (a.on_scale and b.on_scale)):
                    yield pair | attempt(name, partial(of_items, name, a, b))
            if self.sample.crowd.preferences is not None:
                yield pair | attempt("accuracy", partial(self._of_choices, a, b))


def _predicted(scorer: Scorer, model: ModelAnswers) -> Floats:
    return model.values[scorer.sample.row]


def _choices(scorer: Scorer) -> ChoiceScorer:
    pairs = scorer.sample.crowd.preferences
    if pairs is None or not len(pairs.winner):
        raise TooLittleData("no page has two items with a prediction")
    return ChoiceScorer(pairs, scorer.clusters)


def _row(name: str, scorer: Scorer, influence: Influence) -> Row:
    clusters, n_items = scorer.clusters, len(scorer.sample.row)
    size = clusters.size
    if name == "kappa":  # If it has no error, it rests on the items outside the commonest label.
        whole = scorer.whole
        shares = sums(whole.value.astype(np.intp), clusters.weight[whole.owner] * whole.part)
        size *= min(2 * (1 - shares.max()), 1)
    return with_interval(name, clusters.estimate(influence), n_items, size)
