"""How simulated people rate: one model for rehearsals and for planning.

On a scale from -1 to 1, rater r of rater group g sees item i at

    center[item group] + theme + item[i] + bias[g] + item_by_group[g, i] + rater[r] + noise

and picks the nearest scale point. The centers and the biases are fixed; the other terms are normal.
The item term is correlated with the text model's score, so simulated ratings agree with the model
by construction and are evidence of nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from crowdval.tasks.rater_model import RaterModel

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

AVERAGE_GROUP = -1
"""The group index of a rater who names no group, and who rates like the average group."""


class RatedItem(Protocol):
    """What the model reads of an item."""

    @property
    def theme(self) -> str: ...
    @property
    def item_group(self) -> str: ...
    @property
    def score(self) -> float | None: ...


@dataclass(frozen=True)
class Truth:
    """What a population thinks of each item, on one question.

    Attributes:
        points: The length of the scale.
        latent: (rater groups + 1, items) positions before rounding; `AVERAGE_GROUP` is last.
    """

    model: RaterModel
    points: int
    latent: Floats

    def centered_on(self, positions: Sequence[float]) -> "Truth":
        """Move the items to these positions. The rater groups differ as much as before."""
        return replace(self, latent=self.latent - self.latent[AVERAGE_GROUP] + np.array(positions))

    def draw_raters(self, count: int, rng: np.random.Generator) -> Floats:
        """Draw each rater's own tendency to answer high or low."""
        return rng.normal(0.0, self.model.rater_sd, count)

    def answer(
        self, groups: Integers, items: Integers, raters: Floats, rng: np.random.Generator
    ) -> Integers:
        """Draw scale points, from 1 to `points`.

        The group indexes, item indexes and rater tendencies broadcast against one another.
        """
        position = self.latent[groups, items] + raters
        position = position + rng.normal(0.0, self.model.noise_sd, position.shape)
        return np.searchsorted(self._thresholds(), position).astype(np.int64) + 1

    def expected(self) -> Floats:
        """Give the mean answer of endlessly many raters: (rater groups, items), on [-1, 1].

        Estimates are to be scored against this and not `latent`, since the ends of the scale pull
        answers inward. Its mean over the first axis is the true balanced mean.
        """
        from scipy.special import ndtr  # Rehearsals do not need scipy, which is slow to import.

        spread = np.hypot(self.model.rater_sd, self.model.noise_sd)
        steps_up = ndtr((self.latent[:-1, :, None] - self._thresholds()) / spread).sum(axis=2)
        means: Floats = 2 * steps_up / (self.points - 1) - 1
        return means

    def _thresholds(self) -> Floats:
        return (2 * np.arange(1, self.points, dtype=np.float64) - 1) / (self.points - 1) - 1


def draw_truth(
    items: Sequence[RatedItem],
    *,
    groups: int,
    points: int,
    bipolar: bool,
    model: RaterModel,
    rng: np.random.Generator,
) -> Truth:
    """Draw the true values of `items` on one question, for `groups` rater groups (0 for none)."""
    if bipolar:
        centers = np.array([model.centers.get(item.item_group, 0.0) for item in items])
        followed = model.score_correlation * _standardize_scores(items, centers)
        scored = np.where(followed == 0, 0.0, model.score_correlation)
    else:
        centers = np.full(len(items), model.unipolar_center)
        followed = scored = np.zeros(len(items))
    own = model.item_sd * (followed + np.sqrt(1 - scored**2) * rng.normal(size=len(items)))
    themes, theme_of_item = np.unique([item.theme for item in items], return_inverse=True)
    means = centers + own + rng.normal(0.0, model.theme_sd, len(themes))[theme_of_item]

    by_group = means[None, :]
    if groups > 1:
        bias = np.linspace(model.group_bias, -model.group_bias, groups)[:, None]
        by_group = means + bias + rng.normal(0.0, model.item_by_group_sd, (groups, len(items)))
    return Truth(model, points, np.vstack([by_group, by_group.mean(axis=0)]))


def _standardize_scores(items: Sequence[RatedItem], centers: Floats) -> Floats:
    """Give z-scores among the items that share a center, and 0 where there is none to give."""
    scores = np.array([item.score for item in items], dtype=np.float64)
    standard = np.zeros(len(items))
    for center in np.unique(centers):
        among = (centers == center) & np.isfinite(scores)
        if among.any() and np.ptp(scores[among]) > 0:
            standard[among] = (scores[among] - scores[among].mean()) / scores[among].std()
    return standard
