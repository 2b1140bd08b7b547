"""Forecasts of how well a study will know each item's shares."""

import numpy as np

from crowdval.analysis.dataset import Dataset
from crowdval.analysis.inference import ALPHA
from crowdval.analysis.options import Options
from crowdval.errors import CrowdvalError
from crowdval.study import Study
from crowdval.tasks.category.contested import compare_groups
from crowdval.tasks.category.settings import questions_of
from crowdval.tasks.category.shares import wilson
from crowdval.tasks.trial_planner import StudyTrial, TrialPlanner

_LOWEST_ALPHA, _HIGHEST_ALPHA = 0.02, 0.95
_MOST_ITEMS = 200  # Items are drawn independently, so more would only take longer.


class CategoryPlanner(TrialPlanner):
    """Items' true shares are Dirichlet, and `effect` is a gap between two shares."""

    largest_effect = 1.0

    def __init__(self, study: Study, runs: int, seed: int) -> None:
        super().__init__(study, runs, seed)
        self._first = questions_of(study)[0]
        self._groups = max(len(study.settings.rater_group.groups), 1)
        self._alpha, self._gap, self._unsure = 0.4, 0.5, 0.0
        self._usual = np.full(len(self._first.labels), 1 / len(self._first.labels))
        self.question = f"each item's shares on {self._first.name}"
        self.claims = {"majority": "most people give an item one label"}
        if self._groups > 1:
            self.claims["groups"] = "rater groups label an item differently"

    def assume(self, effect: float | None, pilot: tuple[Study, Dataset] | None) -> None:
        self._gap = self._gap if effect is None else effect
        if pilot is None:
            return
        from crowdval.tasks.category.statistics import analyze_labels

        results = analyze_labels(pilot[1], Options("none"))
        alpha, name = results.agreement.iloc[0], results.finding.question
        if np.isnan(alpha["value"]):
            raise CrowdvalError(
                f"The pilot shows no agreement to go by: {alpha['reason']}. Plan without --pilot."
            )
        self._alpha = float(np.clip(alpha["value"], _LOWEST_ALPHA, _HIGHEST_ALPHA))
        shares = results.item_shares[results.item_shares["question"] == name]
        counts = shares.groupby("label")["n"].sum().to_numpy() + 1
        self._usual = counts / counts.sum()
        items = results.item_labels[results.item_labels["question"] == name]
        self._unsure = items["n_unsure"].sum() / (items["n_unsure"].sum() + items["n"].sum())

    def assumptions(self) -> str:
        high = (1 + self._gap) / 2
        text = (
            f"alpha is {self._alpha:.2f}, and rater groups count equally. Errors are in shares "
            f"from 0 to 1. The majority to be shown is one of {high:.0%}"
        )
        if self._groups > 1:
            text += (
                f"; the difference, {high:.0%} in the first group and {1 - high:.0%} in the last"
            )
        return text

    def trial(self, study: Study, rng: np.random.Generator) -> StudyTrial:
        n_items = min(len(study.items), _MOST_ITEMS)
        each = max(study.quota * study.items_each // len(study.items), 1)
        sizes = np.maximum(rng.binomial(each, 1 - self._unsure, self._groups), 1)
        n = sizes.sum()
        # Shares drawn from Dirichlet(c * usual) give a nominal alpha of 1 / (1 + c).
        truth = rng.dirichlet((1 / self._alpha - 1) * self._usual, n_items)
        shares = rng.multinomial(n, truth) / n
        low, high = wilson(shares, np.array(float(n)))

        most = (1 + self._gap) / 2
        least_share, _ = wilson(np.array(rng.binomial(n, most) / n), np.array(float(n)))
        chosen = rng.binomial(sizes, np.linspace(most, 1 - most, self._groups))
        table = np.column_stack([chosen, sizes - chosen])
        is_testable = self._groups > 1 and table.any(axis=0).all()
        shown = {
            "majority": bool(least_share > 0.5),
            "groups": bool(is_testable and compare_groups([table], rng, 2_500).exact_p[0] < ALPHA),
        }
        return StudyTrial(
            float(np.mean((shares - truth) ** 2)), float(np.mean(high - low) / 2), shown
        )
