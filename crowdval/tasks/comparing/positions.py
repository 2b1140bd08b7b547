"""Each item's position on one line, from choices among items by raters who may be careless.

    position of item i      x_i ~ a scale times Student's t with 6 degrees of freedom
    rater r is careless     with some probability, and then picks at random
    or has a sharpness      s_r ~ Normal(1, sharpness_sd^2), and picks
      i as best             with probability proportional to exp(s_r x_i)
      j as worst            among the rest, proportional to exp(-s_r x_j)

With two items on a page this is Bradley and Terry's model: a difference of positions is the log
odds that an attentive rater of average sharpness picks the higher one. The prior keeps an item
that never loses finite, and its heavy tails let a few items lie far from the rest. The scale, the
SD of sharpness and the share of careless raters are estimated from the answers.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.special import ndtri

from crowdval.analysis.inference import ALPHA, TINY, Floats
from crowdval.tasks.comparing.answers import Compared
from crowdval.tasks.comparing.fitting import ChoiceFit, slot_chances
from crowdval.tasks.comparing.precision import Precision

REACH = float(ndtri(1 - ALPHA / 2))
"""Half a 95% interval, in standard errors."""
_NUDGE = 0.3  # of a log variance, or of log odds


@dataclass(frozen=True, eq=False)
class Positions:
    """A fitted model.

    Attributes:
        mean: Each item's position. They average 0.
        precision: Of the positions, given the items' scale, the careless share and the unit.
        added_variance: What doubt about those three adds to each position's variance.
        scale_variance: What it gives to the log of a distance, once the prior's pull is undone.
        attentive: For each rater, the probability that they did not answer at random.
        sharpness: For each rater, if attentive.
        chances: The probability of each pick; shape (picks, slots, pages).
        pull: The slope of each page's log likelihood in the position of each of its slots.
    """

    mean: Floats
    precision: Precision
    added_variance: Floats
    scale_variance: float
    attentive: Floats
    sharpness: Floats
    chances: Floats
    pull: Floats

    @property
    def item_sd(self) -> float:
        return float(self.mean.std())


def fit_positions(
    answers: Compared, shares: Floats | None = None, weigh_raters: bool = True
) -> Positions:
    """Fit the model.

    Args:
        answers: The pages.
        shares: How much each rater group counts. None counts every page the same.
        weigh_raters: False takes every rater for attentive, with a sharpness of 1.
    """
    fit = ChoiceFit(answers, shares, weigh_raters and answers.rater is not None)
    fit.settle()
    added, of_scale = _doubt_about_parameters(fit)
    if answers.rater is not None:
        # The unit is the average sharpness of these raters, who are a sample.
        pages = fit.pages_of_rater * fit.attentive
        of_unit = fit.sharpness_variance * float(pages @ pages / pages.sum() ** 2)
        added, of_scale = added + of_unit * fit.mean**2, of_scale + of_unit
    attentive = fit.attentive[fit.rater]
    chances = attentive * fit.chances + (1 - attentive) * slot_chances(answers, 0 * fit.places)
    return Positions(
        fit.mean, fit.precision, added, of_scale, fit.attentive, fit.sharpness, chances, fit.pull
    )


def standard_errors(answers: Compared, positions: Positions) -> Floats:
    """Give each position's posterior SD."""
    variances = positions.precision.variances() * _design_effect(answers, positions.pull)
    return np.asarray(np.sqrt(variances + positions.added_variance))


def _design_effect(answers: Compared, pull: Floats) -> float:
    """Allow for raters who meet an item again, and repeat a view of their own.

        sum over raters and items of (total pull)^2 / sum over pages and slots of pull^2

    The pulls on an item cancel out, so independent answers give less than 1. For an item shown n
    times, k of them to each rater, they give (n - sum of k^2 / n) / (n - 1).
    """
    if answers.rater is None:
        return 1.0
    cells = np.broadcast_to(answers.rater, answers.shown.shape).ravel(), answers.shown.ravel()
    totals = coo_array((pull.ravel(), cells)).tocsr()
    meetings = coo_array((np.ones(pull.size), cells)).tocsr()
    times = answers.times_shown
    lost = np.sum(meetings.data**2 / times[meetings.indices])
    independent = (times.sum() - lost) / max(times.sum() - np.count_nonzero(times), 1)
    found = np.sum(totals.data**2) / np.sum(pull**2)
    return max(float(found / max(independent, 0.5)), 1.0)  # Two raters give 0.5.


def _doubt_about_parameters(fit: ChoiceFit) -> tuple[Floats, float]:
    """Give the variance that the parameters add to each position, and to the log of the scale.

    Widely spread items and many careless raters look much like close items and few of them, so
    the two parameters are less certain together than either alone. Each is nudged in turn. The
    change in the posterior's slopes gives their information matrix I, and with d the change in
    an estimate, the added variance is d' inverse(I) d (Kass and Steffey 1989).
    """

    def estimates(at: ChoiceFit) -> Floats:
        return np.append(at.mean, math.log(at.mean.std() / max(at.kept, TINY) + TINY))

    prior, slopes, changes = np.diag(fit.prior_information()), [], []
    for steps in _NUDGE * np.eye(len(prior)):
        nudged = fit.nudged(steps)
        slopes.append((fit.parameter_slopes() - nudged.parameter_slopes()) / _NUDGE)
        changes.append((estimates(nudged) - estimates(fit)) / _NUDGE)
        del nudged  # It is as large as the fit.
    # The answers cannot tell less than nothing, though the approximations may say so.
    values, vectors = np.linalg.eigh((np.array(slopes) + np.array(slopes).T) / 2 - prior)
    information = (vectors * np.maximum(values, 0)) @ vectors.T + prior
    variances = np.sum(np.array(changes) * np.linalg.solve(information, changes), axis=0)
    return variances[:-1], float(variances[-1])
